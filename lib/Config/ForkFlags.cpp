//===- ForkFlags.cpp - Holds settings against a fork's source -------------===//

#include "Config/ForkFlags.h"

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
  std::string Flag = U.path();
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

/// Takes the findings that \p Matches, from \p First on, out of \p Found,
/// unless there are fewer than \p AtLeast.
static Diagnostics
takeFindings(Diagnostics &Found, size_t First, unsigned AtLeast,
             function_ref<bool(const Diagnostic &)> Matches) {
  auto Own = llvm::drop_begin(Found, First);
  Diagnostics Taken;
  llvm::copy_if(Own, std::back_inserter(Taken), Matches);
  if (Taken.size() < AtLeast)
    return {};
  Found.erase(std::remove_if(Own.begin(), Own.end(), Matches), Found.end());
  return Taken;
}

void meshc::foldRefusedKeys(const Release &R, Diagnostics &Found,
                            size_t First) {
  auto IsRefused = [](const Diagnostic &D) {
    return D.Id == Rule::UnknownKey && D.Level > Severity::Remark;
  };
  auto Fold = [&](Diagnostic Into, ArrayRef<Diagnostic> Others) {
    for (const Diagnostic &Each : Others)
      Into.Notes.push_back({Each.Loc, Each.Message});
    Found.push_back(std::move(Into));
  };
  if (R.Source && R.Source->listsFlags()) {
    // A misspelling has a cure of its own, so it stays apart.
    Diagnostics Lacking =
        takeFindings(Found, First, 4, [&](const Diagnostic &D) {
          return IsRefused(D) && D.Level == Severity::Error && D.Help.empty();
        });
    if (!Lacking.empty())
      Fold(Lacking.front(), ArrayRef(Lacking).drop_front());
  } else if (!R.Source && R.ForkKey.known()) {
    // One key that resembles a known one is a slip. Several, beside a key that
    // resembles none, show a job for a fork that is not here.
    Diagnostics Refused = takeFindings(Found, First, 2, IsRefused);
    if (!Refused.empty())
      Fold({Rule::UnknownKey, Severity::Remark, R.ForkKey.From.Loc,
            formatted("{} lacks '{}' and more of these settings, so the job "
                      "seems to be written for a fork",
                      R.Name, R.ForkKey)},
           Refused);
  }
}
