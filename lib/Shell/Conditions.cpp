//===- Conditions.cpp - test, [[ ]] and patterns --------------------------===//

#include "Shell/Evaluator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace meshc;
using namespace meshc::shell;

static bool isInClass(StringRef Name, char C) {
  return llvm::StringSwitch<bool>(Name)
      .Case("alnum", llvm::isAlnum(C))
      .Case("alpha", llvm::isAlpha(C))
      .Case("blank", C == ' ' || C == '\t')
      .Case("digit", llvm::isDigit(C))
      .Case("lower", llvm::toUpper(C) != C)
      .Case("upper", llvm::toLower(C) != C)
      .Case("space", llvm::isSpace(C))
      .Case("xdigit", llvm::isHexDigit(C))
      .Case("punct", llvm::isPrint(C) && !llvm::isAlnum(C) && C != ' ')
      .Default(llvm::isPrint(C) == (Name != "cntrl"));
}

/// Consumes the `[...]` that \p Pattern starts with, if it does. Returns
/// whether it holds \p C.
static std::optional<bool> matchesSet(StringRef &Pattern, char C) {
  StringRef Rest = Pattern;
  if (!Rest.consume_front("["))
    return std::nullopt;
  bool IsNegated = Rest.consume_front("!") || Rest.consume_front("^"),
       Found = false;
  while (!Rest.empty()) {
    if (Rest.consume_front("[:")) {
      Found |= isInClass(Rest.split(":]").first, C);
      Rest = Rest.split(":]").second;
    } else {
      bool IsRange = Rest.size() > 2 && Rest[1] == '-' && Rest[2] != ']';
      Found |= Rest[0] <= C && C <= Rest[IsRange ? 2 : 0];
      Rest = Rest.drop_front(IsRange ? 3 : 1);
    }
    if (Rest.consume_front("]")) {
      Pattern = Rest;
      return Found != IsNegated;
    }
  }
  return std::nullopt;
}

/// Consumes one element of \p Pattern. Returns whether it matches \p C.
static bool matchesOne(StringRef &Pattern, char C) {
  if (std::optional<bool> IsInSet = matchesSet(Pattern, C))
    return *IsInSet;
  bool IsEscaped = Pattern.size() > 1 && Pattern.consume_front("\\");
  char Wanted = Pattern.front();
  Pattern = Pattern.drop_front();
  return Wanted == C || (Wanted == '?' && !IsEscaped);
}

// llvm::GlobPattern refuses a lone '[', and before LLVM 18 it is exponential.
bool shell::matchesGlob(StringRef Pattern, StringRef Subject) {
  std::optional<std::pair<StringRef, StringRef>> AfterStar;
  while (!Subject.empty()) {
    if (Pattern.consume_front("*")) {
      AfterStar = {Pattern, Subject};
    } else if (!Pattern.empty() && matchesOne(Pattern, Subject.front())) {
      Subject = Subject.drop_front();
    } else if (AfterStar) {
      AfterStar->second = AfterStar->second.drop_front();
      std::tie(Pattern, Subject) = *AfterStar;
    } else {
      return false;
    }
  }
  return Pattern.ltrim('*').empty();
}

/// Whether \p Pattern is safe to match. Counts and back-references may cost
/// without bound.
static bool isCheapRegex(StringRef Pattern) {
  constexpr size_t MaxLength = 256;
  for (size_t I = 0; I + 1 < Pattern.size(); ++I) {
    bool IsEscape = Pattern[I] == '\\';
    if (IsEscape ? llvm::isAlnum(Pattern[I + 1]) : Pattern[I] == '{')
      return false;
    I += IsEscape;
  }
  return Pattern.size() <= MaxLength && !Pattern.contains(Text::Hole);
}

Truth Evaluator::matchRegex(const Text &Subject, const RawWord &Pattern,
                            Location Loc) {
  std::string Source = expandPattern(Pattern, "\\.*+?^$|()[]{}");
  spend(Subject.size() * Source.size(), Loc);
  const Uncertainty *Why =
      leastKnown(Subject.uncertainty(), expandJoined(Pattern).uncertainty());
  llvm::Regex Compiled(isCheapRegex(Source) ? Source : "(");
  if (Stopped || !Subject.known() || !Compiled.isValid() || Now.IgnoresCase) {
    loseTrackOf("BASH_REMATCH", Loc);
    return {std::nullopt, Why};
  }
  SmallVector<StringRef> Groups;
  bool Matches = Compiled.match(Subject.str(), &Groups);
  Variable Found{.IsArray = true};
  for (StringRef Group : Groups)
    Found.Items.append(Subject.slice(Group));
  Now.set("BASH_REMATCH", std::move(Found));
  return {Matches, Why};
}

const Text &Evaluator::asTested(const Text &Subject) const {
  for (const Condition &Test : Now.Conditions)
    if (Test.Shows && Test.Shows->Unknown.hasSameOrigin(Subject))
      return Test.Shows->Value;
  return Subject;
}

Truth Evaluator::match(const Text &Given, const RawWord &Pattern) {
  Text Subject = asTested(Given);
  std::string Glob = expandPattern(Pattern);
  if (Glob == "*")
    return {true, Subject.known() && !AssumesNothing ? Subject.uncertainty()
                                                     : nullptr};
  spend(Subject.size() * Glob.size(), Subject.location());
  if (Stopped || !Subject.known() || StringRef(Glob).contains(Text::Hole))
    return {std::nullopt, Subject.known() ? nullptr : Subject.uncertainty()};
  bool Matches = matchesGlob(Glob, Subject.str());
  if (Now.IgnoresCase &&
      Matches != matchesGlob(StringRef(Glob).lower(), Subject.str().lower()))
    return {};
  return {Matches, Subject.uncertainty()};
}

Truth Evaluator::isEmpty(const Text &Value) {
  const Uncertainty *Why = Value.uncertainty();
  if (Why && Why->Tag == IfInstalledTag)
    return {std::nullopt, Why};
  if (Value.known())
    return {Value.empty(), Why};
  if (Value.size() > Value.str().count(Text::Hole) || Value.isCountable())
    return {false};
  if (Why->Level == Uncertainty::Inherited)
    return {true, uncertainty({Uncertainty::Assumed, "that " + Why->Reason})};
  return {std::nullopt, Why};
}

Truth Evaluator::compare(const Text &Subject, StringRef Operator,
                         const Text &Right) {
  const Text &Left = asTested(Subject);
  const Uncertainty *Why = leastKnown(Left.uncertainty(), Right.uncertainty());
  bool IsEquality = Operator == "=" || Operator == "==";
  if ((IsEquality || Operator == "!=") && Right.empty())
    return IsEquality ? isEmpty(Left) : isEmpty(Left).negated();
  if (IsEquality && Left.size() == 1 && !Left.known() && Right.known())
    return {std::nullopt, Why,
            std::make_shared<Equality>(Equality{Left, Right})};
  if (!Left.known() || !Right.known())
    return {std::nullopt, Why};
  if (IsEquality || Operator == "!=")
    return {(Left.str() == Right.str()) == IsEquality, Why};

  std::optional<int64_t> A = Left.integer(), B = Right.integer();
  if (!A || !B)
    return {};
  return {llvm::StringSwitch<std::optional<bool>>(Operator)
              .Case("-eq", A == B)
              .Case("-ne", A != B)
              .Case("-lt", A < B)
              .Case("-le", A <= B)
              .Case("-gt", A > B)
              .Case("-ge", A >= B)
              .Default(std::nullopt),
          Why};
}

static Truth both(const Truth &Left, const Truth &Right) {
  if (Left.Holds == false || Right.Holds == false)
    return Left.Holds == false ? Left : Right;
  return {Left.Holds && Right.Holds ? std::optional(true) : std::nullopt,
          leastKnown(Left.Why, Right.Why)};
}

/// Evaluates a condition with `!`, parentheses, and and or. \p Token gives the
/// text of a word, and \p Primary judges a run of words without any of those.
template <typename Word>
static Truth evaluate(ArrayRef<Word> Words,
                      function_ref<StringRef(const Word &)> Token,
                      function_ref<Truth(ArrayRef<Word>)> Primary) {
  if (Words.size() > Parser::MaxDepth)
    return {};
  auto Recurse = [&](ArrayRef<Word> Some) {
    return evaluate(Some, Token, Primary);
  };
  for (StringRef Joiners : {"|| -o", "&& -a"}) {
    int Open = 0;
    for (size_t I = 0; I + 1 < Words.size(); ++I) {
      Open += (Token(Words[I]) == "(") - (Token(Words[I]) == ")");
      if (I == 0 || Open != 0 || !isOneOf(Token(Words[I]), Joiners))
        continue;
      Truth Left = Recurse(Words.take_front(I)),
            Right = Recurse(Words.drop_front(I + 1));
      return Joiners.starts_with("&")
                 ? both(Left, Right)
                 : both(Left.negated(), Right.negated()).negated();
    }
  }
  if (Words.size() > 1 && Token(Words.front()) == "!")
    return Recurse(Words.drop_front()).negated();
  if (Words.size() > 2 && Token(Words.front()) == "(" &&
      Token(Words.back()) == ")")
    return Recurse(Words.drop_front().drop_back());
  return Primary(Words);
}

Truth Evaluator::test(ArrayRef<Text> Words) {
  return evaluate<Text>(
      Words, [](const Text &Word) { return Word.str(); },
      [&](ArrayRef<Text> Run) -> Truth {
        if (Run.size() <= 1)
          return isEmpty(join(Run)).negated();
        if (Run.size() == 3)
          return compare(Run[0], Run[1].str(), Run[2]);
        if (Run.size() == 2 && (Run[0].str() == "-z" || Run[0].str() == "-n"))
          return Run[0].str() == "-z" ? isEmpty(Run[1])
                                      : isEmpty(Run[1]).negated();
        // A file that meshc can read is there when the job runs. One that is
        // missing may yet be there by then.
        if (Run.size() == 2 && isOneOf(Run[0].str(), "-f -e -r") &&
            !AssumesNothing)
          if (std::optional<Text> Held = readFile(Run[1]);
              Held && (Held->known() || Held->size() > 1))
            return {true};
        return {};
      });
}

Truth Evaluator::testBrackets(const Statement &S) {
  auto Token = [](const RawWord &Word) {
    return Word.size() == 1 && !Word[0].Quoted ? Word[0].Chars.str() : "";
  };
  return evaluate<RawWord>(S.Words, Token, [&](ArrayRef<RawWord> Run) {
    std::vector<Text> Words;
    for (const RawWord &Word : Run)
      Words.push_back(expandJoined(Word));
    StringRef Operator = Run.size() == 3 ? Words[1].str() : "";
    if (Operator == "=~")
      return matchRegex(Words[0], Run[2], S.Loc);
    if (!Operator.ends_with("=") ||
        (Words[2].str().find_first_of("*?[") == StringRef::npos &&
         (!Now.IgnoresCase || Words[2].empty())))
      return test(Words);
    Truth Matches = match(Words[0], Run[2]);
    return Operator == "!=" ? Matches.negated() : Matches;
  });
}
