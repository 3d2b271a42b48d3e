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

namespace {
/// By each version at which keys come or go, how many more of them then agree
/// with a copy.
using Agreement = std::map<Version, int>;
} // namespace

static void compareKeys(const Checkout &Source, const Schema &Keys,
                        StringRef Path, Agreement &Into) {
  const Schema::Field &F = *Keys.find(Path);
  for (StringRef Child : F.Children)
    compareKeys(Source, Keys, joinPath(Path, Child), Into);
  if (F.isSection())
    return;
  int Gain = Source.definesKey(Path) ? 1 : -1;
  Into[F.Since] += Gain;
  Into[{F.Last.Major, F.Last.Minor, F.Last.Patch + 1}] -= Gain;
}

/// The versions whose keys are most like those that \p Source defines. A fork
/// adds and drops a few, so none need match.
static Release matchRelease(const Checkout &Source, const Schema &Keys) {
  Agreement Changes;
  compareKeys(Source, Keys, "", Changes);
  Release R;
  int Score = 0, Best = std::numeric_limits<int>::min();
  for (auto [At, Change] : Changes) {
    if (Score == Best)
      R.Newest = At.Patch ? Version{At.Major, At.Minor, At.Patch - 1} : At;
    if (At > Keys.newestVersion())
      break;
    Score += Change;
    if (Score > Best) {
      Best = Score;
      R.Oldest = At;
    }
  }
  R.Newest = std::min(R.Newest, Keys.newestVersion());
  R.Label.Contents = Keys.versionName(
      R.Oldest == Always || R.Newest == Keys.newestVersion() ? R.Newest
                                                             : R.Oldest);
  return R;
}

/// For a copy that does not say its version. \p Certainty is that of the copy's
/// being what runs.
static Release dateCopy(ArrayRef<KeyUse> Uses, const Schema &Keys,
                        const Checkout &Source, const Provenance &Certainty) {
  Release Guessed = guessRelease(Uses, Keys);
  if (Source.Lists != Checkout::Paths)
    return Guessed;
  Release R = matchRelease(Source, Keys);
  R.Label.From = Certainty;
  if (Certainty.isAssumed())
    R.Oldest = std::min(R.Oldest, Guessed.Oldest);
  return R;
}

Release meshc::chooseRelease(ArrayRef<KeyUse> Uses, const Schema &Keys,
                             const LoadContext &Around) {
  Release R;
  const std::optional<Pin> &Given = Around.Pinned;
  if (Given && Around.Source && !Around.Source->At) {
    R = dateCopy(Uses, Keys, *Around.Source, Given->Label.From);
  } else if (Given && (Around.Source || !Given->Label.From.isAssumed())) {
    // A release that meshc does not know yet may have dropped any rule.
    Version Known = Keys.newestVersion();
    bool IsNewer = std::pair(Given->At.Major, Given->At.Minor) >
                   std::pair(Known.Major, Known.Minor);
    R = {"", Given->Label,
         (Around.Source ? Given->Label.From.isAssumed() : IsNewer) ? Always
                                                                   : Given->At,
         Given->At};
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
  R.Source = Around.Source;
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
    // A newer key would be of no use to the repository's own copy.
    if (Guessed.Source && Guessed.Source->definesKey(U.path()))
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
