//===- Repeats.h - Says each thing once -----------------------------------===//

#ifndef MESHC_WORKSPACE_REPEATS_H
#define MESHC_WORKSPACE_REPEATS_H

#include "Support/Diagnostic.h"

#include <map>
#include <set>

namespace meshc {

/// Reports a fault in a file that several jobs share only once, or once for
/// each file that starts such jobs.
class RepeatFilter {
public:
  enum Scope { Once, OnceForEachJobFile };
  explicit RepeatFilter(Scope Kept) : Kept(Kept) {}

  /// Learns of findings that will be given to apply, which keeps the most
  /// severe of equal ones, and of those that launches with other numbers have
  /// at one place in a program.
  void foresee(const Diagnostics &Found);
  void apply(Diagnostics &Found);

private:
  Scope Kept;
  std::set<
      std::tuple<const SourceFile *, const SourceFile *, size_t, std::string>>
      Reported;
  /// The highest level that any job gives to a message at a place.
  std::map<std::tuple<const SourceFile *, size_t, std::string>, Severity>
      Highest;
  /// For each place and rule, the first file whose job had a finding there.
  std::map<std::tuple<const SourceFile *, size_t, Rule, Severity>,
           const SourceFile *>
      Owners;
  /// For each place in a program and rule, the level that is yet to be
  /// reported.
  std::map<std::tuple<const SourceFile *, size_t, Rule>,
           std::optional<Severity>>
      Gravest;
};

/// Gives one cause to findings that differ only in their place, as those of the
/// launches in a sweep do.
void markRepeats(Diagnostics &Found);

/// Of the findings in a file that have one cause and one level, keeps the
/// first, with the others as its notes. This comes after all that hides some.
void foldByCause(Diagnostics &Found);

} // namespace meshc

#endif // MESHC_WORKSPACE_REPEATS_H
