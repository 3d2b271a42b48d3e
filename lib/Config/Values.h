//===- Values.h - Holds a config's values to their types ------------------===//

#ifndef MESHC_CONFIG_VALUES_H
#define MESHC_CONFIG_VALUES_H

#include "Config/KeyUse.h"

#include <map>

namespace meshc {

/// Reports the values of one config that the framework would refuse or misread.
/// Such a value, or a blank, becomes unreadable in the Validation.
class ValueChecker {
public:
  ValueChecker(const Schema &Keys, const LoadContext &Around,
               Validation &Result, Diagnostics &Found)
      : Keys(Keys), Around(Around), Result(Result), Found(Found) {}

  /// \p U is a key that the schema has.
  void check(const KeyUse &U);

private:
  bool testsAsWritten(const KeyUse &U) const;
  void reportTakenForTrue(const KeyUse &U);
  void checkTruth(const KeyUse &U);
  void report(const KeyUse &U, Diagnostic D);

  const Schema &Keys;
  const LoadContext &Around;
  Validation &Result;
  Diagnostics &Found;
  /// The finding for a bad value, by its place, its level and its text.
  std::map<std::tuple<const SourceFile *, size_t, Severity, std::string>,
           size_t>
      BadValues;
};

} // namespace meshc

#endif // MESHC_CONFIG_VALUES_H
