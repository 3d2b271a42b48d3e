//===- HostList.h - Slurm host lists --------------------------------------===//

#ifndef MESHC_SUPPORT_HOSTLIST_H
#define MESHC_SUPPORT_HOSTLIST_H

#include "Support/LLVM.h"

namespace meshc {

/// An ordered list of distinct hosts, written as Slurm does: "gpu[01-04,9],x".
/// Ranges stay unexpanded, so a list costs the same whatever its length.
class HostList {
public:
  static constexpr int64_t MaxHosts = 1 << 20;

  static Expected<HostList> parse(StringRef Text);

  int64_t size() const;
  std::string operator[](int64_t Index) const;
  HostList takeFront(int64_t Count) const;
  /// The list in the form that parse reads.
  std::string str() const;

private:
  /// Prefix, a number padded to Width, Suffix. Width 0 is a name without one.
  struct Run {
    std::string Prefix;
    int64_t First = 0;
    int64_t Count = 1;
    size_t Width = 0;
    std::string Suffix;

    std::string number(int64_t Index) const;
    std::string name(int64_t Index) const;
  };

  llvm::Error append(const std::string &Prefix, StringRef Pattern);
  std::optional<std::string> findRepeat() const;

  std::vector<Run> Runs;
  int64_t Size = 0;
};

inline std::string toText(const HostList &Hosts) { return Hosts.str(); }

} // namespace meshc

#endif // MESHC_SUPPORT_HOSTLIST_H
