//===- LauncherOptions.cpp - A launcher's options -------------------------===//

#include "Launch/LauncherOptions.h"

#include "Launch/Launcher.h"
#include "Support/Arithmetic.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using shell::Text;
using shell::Uncertainty;

Provenance meshc::provenanceOf(const Text &Written, StringRef Name,
                               Location Use) {
  const Uncertainty *Why = Written.uncertainty();
  Origin Kind = !Written.known()                           ? Origin::Unknown
                : Why && Why->Level > Uncertainty::Certain ? Origin::Assumed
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

const Uncertainty *meshc::indexIn(const Text &Written) {
  const Uncertainty *Why =
      Written.size() == 1 ? Written.uncertainty() : nullptr;
  return Why && Why->CountsFrom >= 0 ? Why : nullptr;
}

static bool isGap(const Text &Word) {
  return Word.size() == 1 && !Word.known() && !Word.isCountable();
}

StringRef meshc::likelyText(const Text &Word) {
  if (!isGap(Word))
    return "";
  const Uncertainty &Why = *Word.uncertainty();
  return Why.Default      ? StringRef(*Why.Default).trim()
         : Why.Candidates ? StringRef(*Why.Candidates).trim()
                          : "";
}

StringRef meshc::programName(const Text &Word) {
  StringRef Likely = likelyText(Word);
  bool IsOneWord = !Likely.empty() && !Likely.contains(' ') &&
                   Word.uncertainty()->Default.has_value();
  return llvm::sys::path::filename(IsOneWord ? Likely : Word.str());
}

std::string OptionSyntax::nameOf(StringRef Spelled) const {
  std::string Name = hyphenated(Spelled.ltrim('-'));
  if (Aliases.contains(Name + ":"))
    for (StringRef Alias : llvm::split(Aliases, ' '))
      if (Alias.split(':').first == Name)
        return Alias.split(':').second.str();
  if (TakeOne.empty() || !Spelled.starts_with("--") || has(Name))
    return Name;
  SmallVector<StringRef, 2> Meant;
  for (StringRef List : {Switches, TakeOne})
    llvm::copy_if(llvm::split(List, ' '), std::back_inserter(Meant),
                  [&](StringRef Whole) { return Whole.starts_with(Name); });
  for (StringRef Alias : llvm::split(Aliases, ' '))
    if (auto [Other, Whole] = Alias.split(':');
        Other.starts_with(Name) && !llvm::is_contained(Meant, Whole))
      Meant.push_back(Whole);
  return Meant.size() == 1 ? Meant[0].str() : Name;
}

/// Whether \p Words are such as follow `python`.
static bool arePythonArguments(ArrayRef<Text> Words) {
  Words = Words.drop_while([](const Text &Word) { return Word.str() == "-u"; });
  return !Words.empty() && (Words[0].str().ends_with(".py") ||
                            (Words[0].str() == "-m" && Words.size() > 1 &&
                             Words[1].str().contains('.')));
}

/// Whether the unknown word at the front of \p Words is the launcher's program,
/// by what it is likely to be or else by what follows it.
static bool isProgramAt(ArrayRef<Text> Words, const OptionSyntax &Syntax,
                        bool FollowsOptions) {
  ArrayRef<Text> Rest = Words.drop_front();
  if (StringRef Likely = likelyText(Words[0]); !Likely.empty())
    return !Likely.starts_with("-") &&
           !Likely.starts_with(StringRef(&Text::Hole, 1));
  if (Syntax.RunsAnyProgram)
    return arePythonArguments(Rest);
  if (!FollowsOptions || Syntax.TakeOne.empty() ||
      Words[0].uncertainty()->Candidates)
    return false;
  return Rest.empty() ||
         (Rest[0].str().starts_with("-") &&
          !Syntax.has(Syntax.nameOf(Rest[0].str().split('=').first)));
}

static std::optional<std::string> optionsIn(const Text &Gap,
                                            const OptionSyntax &Syntax) {
  const std::optional<std::string> &Candidates = Gap.uncertainty()->Candidates;
  if (!Candidates)
    return std::nullopt;
  std::string Names;
  bool TakesValue = false;
  for (const Text &Word : shell::split(Text(*Candidates, {}))) {
    StringRef Spelled = Word.str().split('=').first;
    if (Spelled.starts_with(StringRef(&Text::Hole, 1)) && !TakesValue)
      return std::nullopt;
    TakesValue = false;
    if (!Spelled.starts_with("-"))
      continue;
    bool IsShort = Syntax.JoinsShort && !Spelled.starts_with("--");
    std::string Name = Syntax.nameOf(IsShort ? Spelled.take_front(2) : Spelled);
    TakesValue = Spelled == Word.str() && !isOneOf(Name, Syntax.Switches);
    Names += Name + " ";
  }
  return Names;
}

/// Returns whether more options may follow.
bool LauncherOptions::takeGap(ArrayRef<Text> &Words,
                              const OptionSyntax &Syntax) {
  bool IsProgram = isProgramAt(Words, Syntax, !All.empty());
  // Without a hint, it may as well start with more options.
  if (!IsProgram || (!Syntax.RunsAnyProgram && likelyText(Words[0]).empty()))
    Gaps.push_back({Words[0], All.size(), optionsIn(Words[0], Syntax)});
  Words = Words.drop_front(!IsProgram);
  return !IsProgram;
}

void LauncherOptions::takeOption(ArrayRef<Text> &Words,
                                 const OptionSyntax &Syntax) {
  // Each of these takes a value, if one is joined to it.
  constexpr StringLiteral MayTakeOne = "I K k";
  Text Word = Words.front();
  Words = Words.drop_front();
  auto IsCluster = [&] {
    return Syntax.JoinsShort && !Word.str().starts_with("--") &&
           Word.size() > 2;
  };
  while (IsCluster() && !isOneOf(Word.str().substr(1, 1), MayTakeOne) &&
         isOneOf(Syntax.nameOf(Word.str().take_front(2)), Syntax.Switches)) {
    Text First = Word.slice(0, 2);
    All.push_back({Syntax.nameOf(First.str()), First.location(), {}, {First}});
    Word = Word.slice(0, 1) += Word.slice(2);
  }

  StringRef Spelled =
      IsCluster() ? Word.str().take_front(2) : Word.str().split('=').first;
  Option Next{Syntax.nameOf(Spelled),
              Word.slice(Spelled).location(),
              Word.slice(Spelled.size() + !IsCluster()),
              {Word}};
  auto IsIn = [&](StringRef List) { return isOneOf(Next.Name, List); };
  StringRef Following = Words.empty() ? "--" : Words.front().str();
  // A site's plugin may add a switch, which no table can list.
  StringRef Program = llvm::sys::path::filename(Following);
  bool PrecedesProgram =
      !IsIn(Syntax.TakeOne) && !IsIn(Syntax.TakeTwo) && Syntax.RunsAnyProgram &&
      (isAgent(Program) || isOneOf(Program, "bash python python3"));
  if (Spelled.size() == Word.size() && !IsIn(Syntax.Switches) &&
      !Following.starts_with("--") && !PrecedesProgram) {
    ArrayRef<Text> Values = Words.take_front(
        IsIn(Syntax.TakeTwo) && !Following.contains('=') ? 2 : 1);
    Next.Value = shell::join(Values, "=");
    llvm::append_range(Next.Words, Values);
    Words = Words.drop_front(Values.size());
  }
  All.push_back(std::move(Next));
}

LauncherOptions::LauncherOptions(ArrayRef<Text> &Words,
                                 const OptionSyntax &Syntax) {
  while (!Words.empty()) {
    StringRef Word = Words.front().str();
    if (Word == "--") {
      Words = Words.drop_front();
      break;
    }
    if (Word.starts_with("-"))
      takeOption(Words, Syntax);
    else if (!isGap(Words.front()) || !takeGap(Words, Syntax))
      break;
  }
  PrecedeCommand = !Words.empty();
}

const LauncherOptions::Option *LauncherOptions::find(StringRef Name) const {
  for (const Option &Next : llvm::reverse(All))
    if (Next.Name == Name)
      return &Next;
  return nullptr;
}

Word LauncherOptions::word(StringRef Name) const {
  std::string Spelled = "--" + Name.str();
  const Uncertainty *Hiding = nullptr;
  for (const Gap &Next : llvm::reverse(Gaps))
    if (Next.mayHold(Name))
      Hiding = Next.Word.uncertainty();
  const Option *Found = find(Name);
  if (!Found)
    return {std::nullopt,
            !Hiding ? Provenance{Origin::Unset, Spelled}
                    : Provenance{Origin::Unknown, Spelled, Hiding->Reason}};
  Word Given = wordOf(Found->Value,
                      Found->Loc && Found->Loc.text().starts_with("-")
                          ? Found->Loc.text()
                          : Spelled,
                      Found->Loc);
  if (Hiding && Given.known() && Found < All.data() + Inherited) {
    Given.From.assume(formatted("that no unknown word overrides {}; {}",
                                Spelled, Hiding->Reason));
  }
  return Given;
}

void LauncherOptions::inherit(const LauncherOptions &Earlier) {
  All.insert(All.begin(), Earlier.All.begin(), Earlier.All.end());
  Inherited += Earlier.All.size();
}

void LauncherOptions::reportMisspelt(StringRef Launcher,
                                     const OptionSyntax &Syntax,
                                     StringRef Known,
                                     Diagnostics &Found) const {
  for (const Option &Next : All) {
    if (!Next.Loc || Syntax.has(Next.Name) ||
        StringRef(Next.Name).contains(Text::Hole))
      continue;
    SmallVector<StringRef> Names = words(Known);
    // Both getopt and argparse take the start of a name, if only one has it.
    std::vector<std::string> Started;
    for (StringRef Name : Names)
      if (Name.starts_with(Next.Name))
        Started.push_back("--" + Name.str());
    // A switch may be the whole name of one that a site's plugin adds.
    bool MayBeSites = Syntax.RunsAnyProgram && Next.Value.empty();
    if (Started.size() > 1 && !Next.Name.empty() && !MayBeSites &&
        Next.Words.front().str().starts_with("--"))
      Found.push_back(
          {Rule::BrokenCommand,
           Severity::Error,
           Next.Loc,
           formatted("{} refuses --{}, which is the start of several options",
                     Launcher, Next.Name),
           {},
           formatted("write {}", listing(Started, "or"))});
    if (!Started.empty())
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
