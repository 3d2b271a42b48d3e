//===- Section.h - One section of verl's settings -------------------------===//

#ifndef MESHC_FRAMEWORKS_VERL_SECTION_H
#define MESHC_FRAMEWORKS_VERL_SECTION_H

#include "Frameworks/Verl/Verl.h"

namespace meshc::verl {

/// The keys of one section of the settings.
struct Section {
  const Settings &S;
  std::string Path;

  Section operator/(StringRef Name) const { return {S, joinPath(Path, Name)}; }
  /// Unknown if the user clears \p Name, and sets it in a section that upstream
  /// lacks.
  Count count(StringRef Name) const;
  Count size(StringRef Name) const { return S.size(joinPath(Path, Name)); }
  Flag flag(StringRef Name) const { return S.flag(joinPath(Path, Name)); }
  Word word(StringRef Name) const { return S.word(joinPath(Path, Name)); }
  /// What the user sets in it, without its subsections.
  Node written() const;
  /// Whether the user sets a key in it that has one of \p Words.
  bool sets(StringRef Words) const;
};

/// \p Own, or what its default follows.
template <typename T>
Value<T> following(const Value<T> &Own, const Value<T> &Leader) {
  return Own.unset() ? Leader : Own;
}

/// \p Own, with a default that changed with the release that \p IsNew.
template <typename T>
Value<T> orDefaultBy(const Value<T> &Own, const Flag &IsNew, T New, T Old) {
  Value<T> Result = Own.orDefault(*IsNew ? New : Old);
  if (Own.unset() && IsNew.From.isAssumed()) {
    Result.From = IsNew.From;
    Result.From.Name = Own.From.Name;
  }
  return Result;
}

} // namespace meshc::verl

#endif // MESHC_FRAMEWORKS_VERL_SECTION_H
