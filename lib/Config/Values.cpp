//===- Values.cpp - Holds a config's values to their types ----------------===//

#include "Config/Values.h"
#include "Config/Invocation.h"

using namespace meshc;

bool ValueChecker::testsAsWritten(const KeyUse &U) const {
  return Keys.TestsAsWritten &&
         Keys.TestsAsWritten(U.Section, Result.Framework.Newest);
}

/// Python takes every string but the empty one for true.
void ValueChecker::reportTakenForTrue(const KeyUse &U) {
  const Node &N = *U.Written->Value;
  Diagnostic &D = Found.emplace_back(Diagnostic{
      Rule::InvalidValue, Severity::Warning, N.Loc,
      formatted("{} is {}, which {} takes for true", U.path(), N, Keys.Name)});
  D.Help =
      N.Quoted ? "write true or false, without quotes" : "write true or false";
  noteAssumption(atValue(N), D);
  Result.Unreadable[U.path()] = formatted("{} is invalid", U.path());
}

void ValueChecker::checkTruth(const KeyUse &U) {
  const Node &N = *U.Written->Value;
  if (!N.Quoted || !testsAsWritten(U))
    return;
  const Type &Holds = U.Field->Holds;
  if (Holds.What == Type::Bool ? !Holds.convert(N)->Whole
                               : StringRef(N.Text).equals_insensitive("false"))
    reportTakenForTrue(U);
}

/// A variable that gives several keys a bad value is one mistake, in one place.
void ValueChecker::report(const KeyUse &U, Diagnostic D) {
  auto [First, IsNew] = BadValues.try_emplace(
      {D.Loc.File, D.Loc.Begin, D.Level, U.Written->Value->Text}, Found.size());
  if (IsNew || !D.Loc)
    Found.push_back(std::move(D));
  else
    Found[First->second].Notes.push_back({U.Written->KeyLoc, D.Message});
}

/// Whether the program of \p Call gives an attribute named \p Key a new value.
static bool isReplacedBy(const Invocation *Call, StringRef Key) {
  const SourceFile *Program = Call ? Call->programFile() : nullptr;
  std::string Assignment = formatted(".{} = ", Key);
  return Program &&
         llvm::any_of(llvm::split(Program->text(), '\n'), [&](StringRef Line) {
           StringRef New = Line.split('#').first.split(Assignment).second;
           return !New.empty() && !New.contains(Key);
         });
}

void ValueChecker::check(const KeyUse &U) {
  const Node &N = *U.Written->Value;
  const Type &Holds = U.Field->Holds;
  const std::string &Path = U.path();
  if (N.is(Node::Null) && (!Keys.IsClosed || U.Field->isSection()))
    return;
  if (U.Field->isSection() &&
      (N.is(Node::Map) || (N.is(Node::List) && !Keys.IsClosed)))
    return;
  if (!Keys.IsClosed &&
      (isPlaceholder(N) ||
       (N.is(Node::String) && !N.Text.empty() && N.Text == Keys.Deferred))) {
    Result.Unreadable[Path] =
        !N.Doubt.empty() ? N.Doubt
                         : formatted("{} is {}, which another program fills in",
                                     Path, N.Loc.text());
    return;
  }
  bool NeedsTable = U.Field->isSection() && Holds.What == Type::Any;
  if (!NeedsTable && Holds.convert(N))
    return checkTruth(U);

  // People write a huge period or limit to mean "never".
  if (std::optional<Node> Huge =
          Type::integer(MaxCount).taking(Holds.Takes).convert(N);
      Huge && !Keys.IsClosed && Holds.Min == -MaxCount) {
    Result.Unreadable[Path] = formatted("{} is {}", Path, N);
    return;
  }

  if (!Keys.IsClosed && !U.Field->isSection() &&
      (Holds.What == Type::Choice ? isBlank(N.Text, N.Loc)
                                  : isBlankForNumber(N))) {
    Result.Unreadable[Path] = formatted("{} is yet to be filled in", Path);
    return;
  }

  if (Holds.What == Type::Bool && N.is(Node::String) && !N.Text.empty() &&
      testsAsWritten(U))
    return reportTakenForTrue(U);

  Diagnostic D{Rule::InvalidValue, Severity::Error, N.Loc,
               formatted("{} must be {}, not {}", Path,
                         U.Field->isSection() ? "a table" : describe(Holds, N),
                         N)};
  noteAssumption(atValue(N), D);
  if (Holds.What == Type::Choice) {
    if (std::optional<StringRef> Near = nearMiss(N.Text, words(Holds.Choices)))
      D.Help = formatted("did you mean \"{}\"?", *Near);
  } else if (N.is(Node::String) && !NeedsTable &&
             Holds.taking(Type::Coerced).convert(N)) {
    if (N.Quoted)
      D.Help = "remove the quotes";
    else if (Holds.What == Type::Number)
      D.Help =
          "YAML needs a dot and a signed exponent in a number, as in 1.0e-5";
  }
  // Nobody writes a size of 0 or -1 by mistake. It stands in for one that a
  // script's caller or the program gives, or that a fork works out or does not
  // use. Even a fork divides by most sizes, though.
  StringRef Written = N.Loc.text();
  if (isOneOf(Written, "0 -1") &&
      (!N.Doubt.empty() || isReplacedBy(Around.Call, U.Written->Key)))
    D.Level = Severity::Remark;
  else if (Around.Source &&
           (Written == "-1" ||
            (Written == "0" && mentions(U.Written->Key, "batch layers"))))
    noteAssumption({.Kind = Origin::Assumed,
                    .Reason = "that the repository's copy gives this value no "
                              "meaning of its own",
                    .IsGuess = true},
                   D);
  report(U, std::move(D));
  Result.Unreadable[Path] = formatted("{} is invalid", Path);
}
