//===- Respell.cpp - Turns evaluated words back into bash -----------------===//

#include "Frontend/Script/Respell.h"

#include "Frontend/Script/Options.h"
#include "Shell/Parser.h"
#include "Support/Quoting.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using shell::Text;

/// What a second expansion takes out of its text.
constexpr StringLiteral WordSyntax = " \t\n'\"\\";

static bool isCertain(const Text &Written) {
  return !Written.trait() || Written.trait()->Level == shell::Trait::Certain;
}

/// The evaluator leaves globs, braces and tildes to bash.
static bool isPattern(const Text &Character) {
  return Character.isBare() && (StringRef("*?[]").contains(Character.str()) ||
                                Character.trait() == &shell::LeftToBash);
}

/// Whether \p Written, though it is a single word here, may become several.
static bool maySplit(const Text &Written) {
  for (size_t I = 0; I < Written.size(); ++I)
    if (Text One = Written.slice(I, I + 1);
        One.isBare() &&
        (!One.isCountable() || StringRef("*?[").contains(One.str())))
      return true;
  return false;
}

Respeller::Respeller(const shell::State &Shell,
                     std::vector<Location> Repeatable, Inherited Sees)
    : Shell(Shell), Repeatable(std::move(Repeatable)), Sees(Sees) {
  for (Location Loc : this->Repeatable)
    NamedHere.insert(leadingName(Loc.text().ltrim("${")));
  for (const auto &[Name, V] : Shell.Variables)
    index(Name, *V);
}

Respeller::Start Respeller::startOf(const Text &Written, size_t Offset) {
  Location Loc = Written.location(Offset, Offset + 1);
  return {Loc.File, Loc.Begin};
}

void Respeller::index(StringRef Name, const shell::Variable &V) {
  auto Add = [&](ArrayRef<Text> Words, std::string Spelled,
                 bool IsQuoted = false) {
    if (!Words.empty())
      Runs[startOf(Words[0])][Words.size()][shell::join(Words).str()].push_back(
          {Name, Words, std::move(Spelled), IsQuoted});
  };
  Text Whole = shell::join(V.Items);
  std::vector<Text> Split = shell::split(Whole);
  if (V.IsArray) {
    Add(V.Items, formatted("\"${{{}[@]}}\"", Name), /*IsQuoted=*/true);
    Add(Split, formatted("${{{}[@]}}", Name));
    return;
  }
  if (!Split.empty() && Split[0].size() < Whole.size())
    Add(Split, formatted("${{{}}}", Name));
  // A whole command in one variable has the program's words after its script.
  ArrayRef<Text> Tail = ArrayRef(Split).drop_until(
      [](const Text &Word) { return Word.str().ends_with(".py"); });
  if (Tail.size() > 1 && !isCertain(shell::join(Tail.drop_front())) &&
      Whole.str().count(".py ") == 1 && NamedHere.contains(Name))
    Add(Tail.drop_front(), formatted("${{{}#*.py }}", Name));

  if (Whole.empty())
    return;
  if (const Text &Value = *V.Items.begin();
      !Value.empty() && (Value.location() || !Value.known())) {
    auto &Equals = Values[startOf(Value)][Value.size()][Value.str()];
    Equals.emplace(NamedHere.contains(Name) ? Equals.begin() : Equals.end(),
                   Name, &Value);
  }
  for (size_t I = 0; I < Whole.size(); ++I) {
    Scalars[startOf(Whole, I)].emplace_back(Name, V.Items.begin());
    if (!WordSyntax.contains(Whole.str()[I]))
      break;
  }
}

std::optional<std::string> Respeller::takeWholeWords(ArrayRef<Text> &Words) {
  for (auto &[Count, ByText] : Runs[startOf(Words[0])]) {
    ArrayRef<Text> Next = Words.take_front(Count);
    Text Joined = shell::join(Next);
    for (const Run &Made : ByText[Joined.str()])
      if (std::ranges::equal(Made.Words, Next, &Text::hasSameOrigin) &&
          (!Made.IsQuoted ||
           maySplit(shell::join(Made.Words)) == maySplit(Joined))) {
        Words = Words.drop_front(Count);
        Read.insert(Made.Name.str());
        return Made.Spelled;
      }
  }
  return std::nullopt;
}

std::optional<std::string> Respeller::takeVariable(Text &Rest) {
  for (auto &[Size, ByText] : Values[startOf(Rest)]) {
    Text Next = Rest.slice(0, Size);
    for (auto [Name, Value] : ByText[Next.str()])
      if (Value->hasSameOrigin(Next)) {
        Rest = Rest.slice(Size);
        Read.insert(Name.str());
        return maySplit(Next) ? formatted("${{{}}}", Name)
                              : formatted("\"${}\"", Name);
      }
  }
  return std::nullopt;
}

/// Whether \p Source is `$X`, `${X}` or `${X:-text}` of the caller's X.
bool Respeller::isInherited(StringRef Source) const {
  if (!(Source.consume_front("${") || Source.consume_front("$")) ||
      Source.find_first_of("$`\\=(") != StringRef::npos || Source.empty())
    return false;
  if (Source.front() == '@' ||
      (llvm::isDigit(Source.front()) && Source.front() != '0'))
    return Sees.Arguments;
  StringRef Name = leadingName(Source);
  return Sees.Variables && !Name.empty() && !Shell.find(Name) &&
         !isOneOf(Name, "PWD RANDOM SECONDS");
}

Expected<std::string> Respeller::takeExpansion(Text &Rest) {
  Text First = Rest.slice(0, 1);
  Location Loc = First.location();

  if (tags::differsByTask(First.trait()->Tag))
    return failure(formatted("a value that differs from task to task ({})",
                             First.trait()->Reason));
  if (!llvm::is_contained(Repeatable, Loc) &&
      !(First.hasTag(shell::CallersTag) && Loc && isInherited(Loc.text())))
    return failure(Loc ? formatted("what depends on {}", Loc)
                       : "a value that is known only at run time");
  size_t Length = 1;
  while (Length < Rest.size() && Rest.location(Length, Length + 1) == Loc)
    ++Length;
  Rest = Rest.slice(Length);
  if (std::exchange(LastCopied, Loc) == Loc)
    return "";
  return First.isBare() ? Loc.text().str() : formatted("\"{}\"", Loc.text());
}

Expected<std::string> Respeller::spellWord(Text Rest) {
  std::string Spelled, Literal;
  auto Append = [&](StringRef Source) {
    Spelled += Literal.empty() ? "" : quoteForBash(std::exchange(Literal, ""));
    Spelled += Source;
  };
  auto IsPlain = [&](const Text &One) {
    return isCertain(One) && !isPattern(One) && Scalars[startOf(One)].empty();
  };
  if (Rest.empty())
    return "\"\"";
  while (!Rest.empty()) {
    Text First = Rest.slice(0, 1);
    if (std::optional<std::string> Variable = takeVariable(Rest)) {
      Append(*Variable);
    } else if (!isCertain(First)) {
      Expected<std::string> Expansion = takeExpansion(Rest);
      if (!Expansion)
        return Expansion;
      Append(*Expansion);
      continue;
    } else if (isPattern(First)) {
      Append(First.str());
      Rest = Rest.slice(1);
    } else {
      size_t Length = 1;
      while (Length < Rest.size() && IsPlain(Rest.slice(Length, Length + 1)))
        ++Length;
      Literal += Rest.str().take_front(Length);
      Rest = Rest.slice(Length);
    }
    LastCopied = {};
  }
  Append("");
  return Spelled;
}

Expected<std::vector<std::string>> Respeller::spell(ArrayRef<Text> Words) {
  std::vector<std::string> Spelled;
  LastCopied = {};
  while (!Words.empty()) {
    if (std::optional<std::string> Several = takeWholeWords(Words)) {
      Spelled.push_back(*Several);
      LastCopied = {};
      continue;
    }
    Expected<std::string> One = spellWord(Words.front());
    if (!One)
      return One.takeError();
    if (!One->empty())
      Spelled.push_back(*One);
    Words = Words.drop_front();
  }
  return Spelled;
}

/// How many of \p Words a second expansion makes of \p Code, if it makes them.
static size_t countParsed(const Text &Code, ArrayRef<Text> Words) {
  size_t At = 0, Count = 0;
  auto SkipSyntax = [&](const Text &Wanted) {
    while (At < Code.size() && !Code.slice(At, At + 1).hasSameOrigin(Wanted) &&
           WordSyntax.contains(Code.str()[At]))
      ++At;
  };
  for (const Text &Word : Words) {
    for (size_t I = 0; I < Word.size(); ++I) {
      SkipSyntax(Word.slice(I, I + 1));
      if (!Code.slice(At, At + 1).hasSameOrigin(Word.slice(I, I + 1)))
        return I == 0 && At == Code.size() ? Count : 0;
      ++At;
    }
    ++Count;
  }
  SkipSyntax({});
  return At == Code.size() ? Count : 0;
}

std::optional<std::string> Respeller::takeQuotedWords(ArrayRef<Text> &Words) {
  std::string Best;
  size_t Longest = 1;
  ArrayRef<Text> Filled = Words.drop_while(std::mem_fn(&Text::empty));
  for (auto [Name, Code] :
       Scalars[Filled.empty() ? Start() : startOf(Filled[0])])
    if (size_t Count = countParsed(*Code, Words); Count > Longest) {
      Longest = Count;
      // Left bare, its line breaks do not end the command.
      Best = Code->str().contains('\n') ? formatted("${}", Name)
                                        : formatted("\"${}\"", Name);
    }
  if (Best.empty())
    return std::nullopt;
  Words = Words.drop_front(Longest);
  return Best;
}

Expected<std::vector<std::string>> Respeller::spellCall(StringRef Function,
                                                        ArrayRef<Text> Words) {
  Expected<std::vector<std::string>> Plain = spell(Words);
  if (Plain) {
    Plain->insert(Plain->begin(), Function.str());
    return Plain;
  }
  llvm::consumeError(Plain.takeError());
  std::vector<std::string> Call{"eval", Function.str()};
  for (LastCopied = {}; !Words.empty();) {
    if (std::optional<std::string> Code = takeQuotedWords(Words)) {
      Call.push_back(*Code);
      continue;
    }
    Expected<std::string> One = spellWord(Words.front());
    if (!One)
      return One.takeError();
    Call.push_back(quoteForBash(*One));
    Words = Words.drop_front();
  }
  return Call;
}

Expected<std::string> Respeller::spellValue(const Text &Value) {
  LastCopied = {};
  return spellWord(Value);
}
