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

static std::string longName(StringRef Spelled, StringRef Aliases) {
  std::string Name = Spelled.ltrim('-').str();
  std::replace(Name.begin(), Name.end(), '_', '-');
  for (StringRef Alias : words(Aliases))
    if (Alias.split(':').first == Name)
      return Alias.split(':').second.str();
  return Name;
}

LauncherOptions::LauncherOptions(ArrayRef<Text> &Words,
                                 const OptionSyntax &Syntax) {
  while (!Words.empty()) {
    const Text &Word = Words.front();
    StringRef Spelled = Word.str().split('=').first;
    bool IsGap = Word.size() == 1 && !Word.known() && !Word.isCountable();
    if (!IsGap && !Spelled.starts_with("-"))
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
                Word.slice(Spelled.size() + !IsJoined)};
    auto IsIn = [&](StringRef List) {
      return llvm::is_contained(words(List), Next.Name);
    };
    if (Spelled.size() == Word.size() && !IsIn(Syntax.Switches) &&
        !Words.empty() && !Words.front().str().starts_with("--")) {
      ArrayRef<Text> Values = Words.take_front(IsIn(Syntax.TakeTwo) ? 2 : 1);
      Next.Value = shell::join(Values, "=");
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
  if (const Option *Found = find(Name))
    return wordOf(Found->Value,
                  Found->Loc && Found->Loc.text().starts_with("-")
                      ? Found->Loc.text()
                      : Spelled,
                  Found->Loc);
  for (const Trait *Gap : Gaps)
    if (!Gap->Candidates || !StringRef(*Gap->Candidates).trim().empty())
      return {std::nullopt, {Origin::Unknown, Spelled, Gap->Reason}};
  return {std::nullopt, {Origin::Unset, Spelled}};
}

void LauncherOptions::inherit(const LauncherOptions &Earlier) {
  All.insert(All.begin(), Earlier.All.begin(), Earlier.All.end());
}
