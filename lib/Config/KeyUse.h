//===- KeyUse.h - A key as a config uses it -------------------------------===//

#ifndef MESHC_CONFIG_KEYUSE_H
#define MESHC_CONFIG_KEYUSE_H

#include "Config/Validation.h"
#include "Support/Blank.h"

namespace meshc {

/// A key of a config, with its place in the schema if it has one.
struct KeyUse {
  std::string Section, Path;
  const Node *Table;
  const Entry *Written;
  const Schema::Field *Field;

  const std::string &path() const { return Path; }
  /// Whether the config itself brings the key, so that no release need have it.
  bool isOwn() const { return Written->From != Entry::Expected; }
  /// Whether only the releases that have the key can read the config.
  bool datesConfig() const { return Field && !isOwn() && !predatesSection(); }
  /// Whether it holds a plain value under a name that upstream only later gave
  /// to a section, as a fork's own key may.
  bool predatesSection() const;
  /// Keeps a default from standing in at \p Meant, which this key was to set.
  void distrust(StringRef Meant, const Node &Root, Validation &Result) const;
};

/// The keys of \p Root and of the sections that \p Keys knows, in order.
std::vector<KeyUse> usesIn(const Node &Root, const Schema &Keys);

/// Whether another program, or the reader, is to fill \p N in.
bool isPlaceholder(const Node &N);
/// Whether \p N, which should be a number, is a blank. `NUM_GPUS` is one too.
bool isBlankForNumber(const Node &N);

} // namespace meshc

#endif // MESHC_CONFIG_KEYUSE_H
