//===- Versions.cpp - Which release reads a config ------------------------===//

#include "Config/Versions.h"

using namespace meshc;

static Release guessRelease(ArrayRef<KeyUse> Uses, const Schema &Keys) {
  Release R{.Newest = Keys.newestVersion()};
  for (const KeyUse &U : Uses)
    if (U.datesConfig())
      R.Oldest = std::max(R.Oldest, U.Field->Since);
  R.Newest = std::max(R.Newest, R.Oldest);
  // A key that was retired before the file's newest key came is a leftover, and
  // says nothing about the version.
  for (const KeyUse &U : Uses)
    if (U.datesConfig() && U.Field->Last >= R.Oldest)
      R.Newest = std::min(R.Newest, U.Field->Last);
  if (Keys.Releases.empty())
    return R;
  R.Label = Word::assumed(Keys.versionName(R.Newest),
                          "the newest version that the file's keys allow");
  R.Label.From.IsGuess = true;
  return R;
}

Release meshc::chooseRelease(ArrayRef<KeyUse> Uses, const Schema &Keys,
                             const LoadContext &Around) {
  Release R;
  const std::optional<Pin> &Given = Around.Pinned;
  if (Given && (Around.Source || !Given->Label.From.isAssumed())) {
    // A release that meshc does not know yet may have dropped any rule.
    Version Known = Keys.newestVersion();
    bool IsNewer = std::pair(Given->At.Major, Given->At.Minor) >
                   std::pair(Known.Major, Known.Minor);
    R = {"", Given->Label,
         (Around.Source ? Given->Label.From.isAssumed() : IsNewer) ? Always
                                                                   : Given->At,
         Given->At, Around.Source};
  } else {
    R = guessRelease(Uses, Keys);
    // Keys that the required version lacks show that another one runs.
    if (Given && R.Oldest <= Given->At &&
        (Given->At <= R.Newest || R.Newest == Keys.newestVersion()))
      R = {"", Given->Label, R.Oldest, Given->At};
  }
  // No key lasts beyond this.
  R.Newest = std::min(R.Newest, StillCurrent);
  R.Name = Keys.Name;
  return R;
}

void meshc::remarkOnRetired(ArrayRef<KeyUse> Uses, const Schema &Keys,
                            const Release &Guessed, Diagnostics &Found) {
  Diagnostic *D = nullptr;
  for (const KeyUse &U : Uses) {
    if (!U.datesConfig() || U.Field->isSection() ||
        !U.Field->existsIn(Guessed.Newest) ||
        U.Field->Last >= Keys.newestVersion())
      continue;
    std::string Fate =
        U.Field->Successor.empty()
            ? formatted("'{}' is retired", U.path())
            : formatted("'{}' is now '{}'", U.path(), U.Field->Successor);
    if (D)
      D->Notes.push_back({U.Written->KeyLoc, Fate});
    else
      D = &Found.emplace_back(Diagnostic{
          Rule::UnknownKey,
          Severity::Remark,
          U.Written->KeyLoc,
          formatted("{}, so this file is for {} of {} or earlier", Fate,
                    Keys.Name, Guessed.Label),
          {},
          formatted("update the keys, or pin your version with --framework "
                    "{}@VERSION or in meshc.toml",
                    Keys.Name)});
  }
}
