//===- ForkFlags.cpp - Holds settings against a fork's source -------------===//

#include "Config/ForkFlags.h"

#include "llvm/ADT/StringSet.h"

using namespace meshc;

/// Whether no parser but that of \p Source could take the flag, and it does
/// not.
static bool isUndefined(const KeyUse &U, const Checkout &Source) {
  // The user may have written it in the fork's spelling, with underscores.
  StringRef Written = U.Written->KeyLoc.text();
  return Written.starts_with("--") && !Source.Options.count(U.path()) &&
         !Source.Options.count(Written) &&
         !(Source.HasLibraryFlags && Written.contains('_'));
}

static bool isOutsideChoices(const Node &Given,
                             const Checkout::Option &Defined) {
  return !Defined.Choices.empty() && Given.is(Node::String) &&
         Given.Doubt.empty() && !isPlaceholder(Given) &&
         !StringRef(Given.Text).contains(' ') &&
         !isOneOf(Given.Text, Defined.Choices);
}

bool meshc::judgeByFork(const Node &Root, const KeyUse &U,
                        const LoadContext &Around, Validation &Result,
                        Diagnostics &Found) {
  const Checkout &Source = *Around.Source;
  const std::string &Flag = U.path();
  if (Around.SeesEveryFlag && isUndefined(U, Source)) {
    Diagnostic &D = Found.emplace_back(Diagnostic{
        Rule::UnknownKey, Severity::Error, U.Written->KeyLoc,
        formatted("{} defines no flag {}, so the job refuses to start",
                  Source.Parser, Flag)});
    noteAssumption(atKey(*U.Written), D);
    Result.Unreadable[Flag] = formatted("{} is not read", Flag);
    std::vector<StringRef> Known(Source.Options.keys().begin(),
                                 Source.Options.keys().end());
    llvm::sort(Known);
    if (std::optional<StringRef> Near = nearMiss(Flag, Known)) {
      D.Help = formatted("did you mean '{}'?", *Near);
      U.distrust(*Near, Root, Result);
    }
    return true;
  }

  const Checkout::Option *Defined = Source.find(Flag);
  if (!Defined)
    return !U.Field &&
           (Source.hasName(Flag) ||
            (Around.Program && Around.Program->text().contains(Flag)));

  const Node &Given = *U.Written->Value;
  if (isOutsideChoices(Given, *Defined)) {
    Found.push_back(
        {Rule::InvalidValue,
         Around.SeesEveryFlag ? Severity::Error : Severity::Remark,
         Given.Loc,
         formatted("{} must be {}, not {}", Flag,
                   listing(words(Defined->Choices), "or"), Given),
         {{{}, formatted("those are the choices in {}", Source.Parser)}}});
    Result.Unreadable[Flag] = formatted("{} is invalid", Flag);
    return true;
  }
  if (U.Field && !U.Field->Holds.convert(Given) &&
      U.Field->Holds.What != Type::Integer) {
    Result.Unreadable[Flag] =
        !Given.Doubt.empty()
            ? Given.Doubt
            : formatted("{} takes other values in this fork", Flag);
    return true;
  }
  return !U.Field;
}

bool meshc::differsFromUpstream(const KeyUse &U, const Checkout &Source,
                                Version In) {
  if (!U.Field)
    return true;
  const Node &Given = *U.Written->Value;
  if (U.Field->isSection())
    return U.predatesSection();
  return !U.Field->Holds.convert(Given) &&
         (!U.Field->existsIn(In) || (U.Field->Holds.What == Type::Choice &&
                                     Source.mentions('"' + Given.Text + '"')));
}

static bool isRefusal(const Diagnostic &D) {
  return D.Id == Rule::UnknownKey && D.Level > Severity::Remark;
}

static std::vector<Diagnostic *> refusalsFrom(size_t First,
                                              Diagnostics &Found) {
  std::vector<Diagnostic *> Refusals;
  for (Diagnostic &D : llvm::drop_begin(Found, First))
    if (isRefusal(D))
      Refusals.push_back(&D);
  return Refusals;
}

/// The number of mistakes behind \p Found.
static size_t countCauses(ArrayRef<Diagnostic *> Found) {
  llvm::StringSet<> Causes;
  for (const Diagnostic *D : Found)
    Causes.insert(D->Cause.empty() ? D->Message : D->Cause);
  return Causes.size();
}

bool meshc::groupLackingSettings(Diagnostics &Found, size_t First) {
  std::vector<Diagnostic *> Lacking = refusalsFrom(First, Found);
  // A misspelling has a cure of its own, so it stays apart.
  std::erase_if(Lacking, [](const Diagnostic *D) {
    return StringRef(D->Help).starts_with("did you mean");
  });
  constexpr size_t Many = 4;
  if (countCauses(Lacking) < Many)
    return false;
  bool IsAssumed = llvm::none_of(
      Lacking, [](const Diagnostic *D) { return D->Level == Severity::Error; });
  // The first of them stands for the command.
  std::string Cause = Lacking.front()->Message;
  for (Diagnostic *D : Lacking) {
    D->Cause = Cause;
    if (IsAssumed)
      D->Level = Severity::Remark;
  }
  return IsAssumed;
}

void meshc::foldForksKeys(const Release &R, Diagnostics &Found, size_t First) {
  if (R.Source && R.Source->listsFlags())
    groupLackingSettings(Found, First);
  if (R.Source || !R.ForkKey.known())
    return;
  // One key that resembles a known one is a slip. Several, beside a key that
  // resembles none, show a job for a fork that is not here.
  std::vector<Diagnostic *> Refused = refusalsFrom(First, Found);
  if (countCauses(Refused) < 2)
    return;
  Diagnostic Summary{
      Rule::UnknownKey, Severity::Remark, R.ForkKey.From.Loc,
      formatted("{} lacks '{}' and more of these settings, so the job seems to "
                "be written for a fork",
                R.Name, R.ForkKey)};
  for (const Diagnostic *D : Refused)
    Summary.Notes.push_back({D->Loc, D->Message});
  Found.erase(
      std::remove_if(Found.begin() + ptrdiff_t(First), Found.end(), isRefusal),
      Found.end());
  Found.push_back(std::move(Summary));
}
