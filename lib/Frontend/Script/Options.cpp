//===- Options.cpp - A launcher's options ---------------------------------===//

#include "Frontend/Script/Options.h"

#include "Support/Arithmetic.h"

using namespace meshc;
using shell::Text;
using shell::Trait;

Provenance meshc::provenanceOf(const Text &Written, StringRef Name,
                               Location Use) {
  const Trait *Why = Written.trait();
  Origin Kind = !Written.known()                     ? Origin::Unknown
                : Why && Why->Level > Trait::Certain ? Origin::Assumed
                                                     : Origin::Written;
  Location Loc = Written.location();
  return {.Kind = Kind,
          .Name = Name.str(),
          .Reason = Kind == Origin::Written ? "" : Why->Reason,
          .Loc = Loc ? Loc : Use,
          .Use = Use};
}

Word meshc::wordOf(const Text &Written, StringRef Name, Location Use) {
  return {Written.known() ? std::optional(Written.str().str()) : std::nullopt,
          provenanceOf(Written, Name, Use)};
}

Count meshc::countOf(const Word &Given, int64_t Min) {
  int64_t Number = 0;
  if (!Given.known())
    return {std::nullopt, Given.From};
  if (!StringRef(*Given).trim().getAsInteger(10, Number) && Min <= Number &&
      Number <= MaxCount)
    return {Number, Given.From};
  return {std::nullopt,
          {Origin::Unknown, Given.From.Name,
           formatted("{} is '{}'", Given.From.Name, Given), Given.From.Loc}};
}

const Trait *meshc::indexIn(const Text &Written) {
  const Trait *Why = Written.size() == 1 ? Written.trait() : nullptr;
  return Why && Why->CountsFrom >= 0 ? Why : nullptr;
}

Flag meshc::namesAHost(const Text &Address, Location Use) {
  bool IsHost = Address.hasTag(tags::SomeHost);
  if (!IsHost && !Address.hasTag(tags::HostList))
    return {};
  return {IsHost, {Origin::Written, "", "", Use}};
}

static std::string longName(StringRef Spelled, StringRef Aliases) {
  std::string Name = hyphenated(Spelled.ltrim('-'));
  for (StringRef Alias : words(Aliases))
    if (Alias.split(':').first == Name)
      return Alias.split(':').second.str();
  return Name;
}

/// Whether \p Words are such as follow `python`.
static bool arePythonArguments(ArrayRef<Text> Words) {
  Words = Words.drop_while([](const Text &Word) { return Word.str() == "-u"; });
  return !Words.empty() && (Words[0].str().ends_with(".py") ||
                            (Words[0].str() == "-m" && Words.size() > 1 &&
                             Words[1].str().contains('.')));
}

LauncherOptions::LauncherOptions(ArrayRef<Text> &Words,
                                 const OptionSyntax &Syntax) {
  while (!Words.empty()) {
    const Text &Word = Words.front();
    StringRef Spelled = Word.str().split('=').first;
    bool IsGap = Word.size() == 1 && !Word.known() && !Word.isCountable();
    if (IsGap ? Syntax.RunsAnyProgram && arePythonArguments(Words.drop_front())
              : !Spelled.starts_with("-"))
      return;
    Words = Words.drop_front();
    if (Spelled == "--")
      return;
    if (IsGap) {
      Gaps.push_back(Word.trait());
      continue;
    }

    bool IsJoined =
        Syntax.JoinsShort && !Spelled.starts_with("--") && Word.size() > 2;
    Spelled = IsJoined ? Spelled.take_front(2) : Spelled;
    Option Next{longName(Spelled, Syntax.Aliases),
                Word.slice(Spelled).location(),
                Word.slice(Spelled.size() + !IsJoined),
                {Word}};
    auto IsIn = [&](StringRef List) { return isOneOf(Next.Name, List); };
    if (Spelled.size() == Word.size() && !IsIn(Syntax.Switches) &&
        !Words.empty() && !Words.front().str().starts_with("--")) {
      ArrayRef<Text> Values = Words.take_front(
          IsIn(Syntax.TakeTwo) && !Words.front().str().contains('=') ? 2 : 1);
      Next.Value = shell::join(Values, "=");
      llvm::append_range(Next.Words, Values);
      Words = Words.drop_front(Values.size());
    }
    All.push_back(std::move(Next));
  }
}

const LauncherOptions::Option *LauncherOptions::find(StringRef Name) const {
  for (const Option &Next : llvm::reverse(All))
    if (Next.Name == Name)
      return &Next;
  return nullptr;
}

Word LauncherOptions::word(StringRef Name) const {
  std::string Spelled = "--" + Name.str();
  auto Gap = llvm::find_if(Gaps, [](const Trait *Why) {
    return !Why->Candidates || !StringRef(*Why->Candidates).trim().empty();
  });
  const Option *Found = find(Name);
  if (!Found)
    return {std::nullopt,
            Gap == Gaps.end()
                ? Provenance{Origin::Unset, Spelled}
                : Provenance{Origin::Unknown, Spelled, (*Gap)->Reason}};
  Word Given = wordOf(Found->Value,
                      Found->Loc && Found->Loc.text().starts_with("-")
                          ? Found->Loc.text()
                          : Spelled,
                      Found->Loc);
  if (Gap != Gaps.end() && Given.known() && Found < All.data() + Inherited) {
    Given.From.Kind = Origin::Assumed;
    Given.From.Reason = formatted("that no unknown word overrides {}; {}",
                                  Spelled, (*Gap)->Reason);
  }
  return Given;
}

void LauncherOptions::inherit(const LauncherOptions &Earlier) {
  All.insert(All.begin(), Earlier.All.begin(), Earlier.All.end());
  Inherited += Earlier.All.size();
}

void LauncherOptions::reportMisspelt(StringRef Launcher, StringRef Known,
                                     Diagnostics &Found) const {
  SmallVector<StringRef> Names = words(Known);
  for (const Option &Next : All) {
    // Both getopt and argparse take the start of a name for the whole.
    if (!Next.Loc || llvm::any_of(Names, [&](StringRef Name) {
          return Name.starts_with(Next.Name);
        }))
      continue;
    if (std::optional<StringRef> Meant = nearMiss(Next.Name, Names))
      Found.push_back({Rule::BrokenCommand,
                       Severity::Error,
                       Next.Loc,
                       formatted("{} has no option --{}", Launcher, Next.Name),
                       {},
                       formatted("did you mean --{}?", *Meant)});
  }
}
