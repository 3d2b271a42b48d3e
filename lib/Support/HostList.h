//===- HostList.h - Slurm host lists --------------------------------------===//

#ifndef MESHC_SUPPORT_HOSTLIST_H
#define MESHC_SUPPORT_HOSTLIST_H

#include "Support/LLVM.h"

namespace meshc {

/// An ordered list of distinct hosts, written as Slurm does: "gpu[01-04,9],x".
/// Hosts may have slots, as in "gpu[1-2]:8,x:4". Ranges stay unexpanded, but to
/// look for a host that two patterns name.
class HostList {
public:
  static constexpr int64_t MaxHosts = 1 << 20;

  struct Host {
    std::string Name;
    /// 0 if the list gives none.
    int64_t Slots = 0;
  };

  static Expected<HostList> parse(StringRef Text);
  /// Reads the lines of a host file: "a", "a:4", "a*4" or "a slots=4". A host
  /// may be repeated on the next line, and the slots then add up.
  static Expected<HostList> parseFile(StringRef Text);
  /// \p Hosts are distinct, and either all or none have slots.
  static HostList of(ArrayRef<Host> Hosts);

  int64_t size() const { return Size; }
  std::string operator[](int64_t Index) const;
  std::vector<Host> expand() const;

  /// The slots of all the hosts together.
  int64_t totalSlots() const;
  /// The slots of each host, if they are the same.
  std::optional<int64_t> equalSlots() const;

  HostList takeFront(int64_t Count) const;
  /// The hosts that \p Count ranks fill, with the slots that they use.
  HostList takeSlots(int64_t Count) const;
  HostList withoutSlots() const;

  /// The list in the form that parse reads.
  std::string str() const;
  /// Words that bash expands to the names: "gpu{01..04}".
  std::vector<std::string> bashWords() const;

private:
  /// Prefix, a number padded to Width, Suffix. Width 0 is a name without one.
  struct Run {
    std::string Prefix;
    int64_t First = 0;
    int64_t Count = 1;
    size_t Width = 0;
    std::string Suffix;
    int64_t Slots = 0;

    std::string number(int64_t Index) const;
    std::string name(int64_t Index) const;
  };

  llvm::Error append(const std::string &Prefix, StringRef Pattern,
                     int64_t Slots);
  std::optional<std::string> findRepeat() const;
  Expected<HostList> finish() &&;

  std::vector<Run> Runs;
  int64_t Size = 0;
};

inline std::string toText(const HostList &Hosts) { return Hosts.str(); }

} // namespace meshc

#endif // MESHC_SUPPORT_HOSTLIST_H
