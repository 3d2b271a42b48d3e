//===- Blanks.cpp - Settings that the user has yet to fill in -------------===//
//
// An example script often has `IMAGE=""`, and refuses to go on until its user
// has written something there. It is read as it will be by then. If only a
// comment asks for the value, it may stay empty too.
//
//===----------------------------------------------------------------------===//

#include "Shell/Evaluator.h"

#include "llvm/Support/Regex.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using namespace meshc::shell;

/// Whether the comment on \p Line tells the reader to write something there.
static bool asksForValue(StringRef Line) {
  static const llvm::Regex Request(
      "(^|[^a-z])(todo[: ]+(put|set|fill|enter|specify|your|path)|fill in)",
      llvm::Regex::IgnoreCase);
  return Request.match(Line.split('#').second);
}

static std::string notFilledIn(StringRef Name) {
  return formatted("${} is yet to be filled in", Name);
}

/// Records \p A, which has just been made, if it is written without a value.
void Evaluator::noteBlank(const Assignment &A) {
  if (!A.Loc || A.IsArray || A.Index || A.Appends ||
      !llvm::all_of(A.Values[0], [](const Part &P) {
        return P.Type == Part::Literal && P.Chars.empty();
      }))
    return;
  if (BlankPlaces.try_emplace({A.Loc.File, A.Loc.Begin}, false).first->second)
    fillIn(A.Name);
  else if (!AssumesNothing && asksForValue(A.Loc.File->lineAt(A.Loc.Begin)))
    assign(A.Name, unknown(A.Loc, notFilledIn(A.Name)), A.Loc);
}

bool Evaluator::isBlank(StringRef Name) const {
  const Variable *V = Now.find(Name);
  return V && V->Items.size() == 1 && V->scalar().empty() &&
         BlankPlaces.count({V->Loc.File, V->Loc.Begin});
}

void Evaluator::fillIn(StringRef Name) {
  Location Loc = Now.find(Name)->Loc;
  BlankPlaces[{Loc.File, Loc.Begin}] = true;
  assign(Name,
         Text::hole(Loc,
                    uncertainty({.Reason = notFilledIn(Name), .IsWord = true})),
         Loc);
}

std::vector<std::string> Evaluator::blanksReadBy(function_ref<void()> Body) {
  std::vector<std::string> Names;
  {
    llvm::SaveAndRestore Recording(BlanksRead, &Names);
    Body();
  }
  llvm::sort(Names);
  Names.erase(std::unique(Names.begin(), Names.end()), Names.end());
  // A test may be part of a larger one.
  if (BlanksRead)
    llvm::append_range(*BlanksRead, Names);
  return Names;
}

/// Runs \p Body, the part of \p Whole that \p Blanks have led to. If that only
/// stops the script, it fills them in and runs \p Whole again.
Truth Evaluator::runOrFillIn(ArrayRef<std::string> Blanks,
                             const Statement &Whole, Action Body) {
  auto IsBlank = [&](StringRef Name) { return isBlank(Name); };
  if (llvm::none_of(Blanks, IsBlank))
    return Body();
  State Before = snapshot();
  size_t Earlier = Departures.size();
  unsigned ObservedBefore = Observed;
  Truth Status = Body();
  // A branch that runs a program and does not fail has done the script's work.
  if (Next != Flow::Exit ||
      (Status.Holds != false && Observed > ObservedBefore))
    return Status;
  Now = std::move(Before);
  Next = Flow::Normal;
  Departures.resize(Earlier);
  for (StringRef Name : llvm::make_filter_range(Blanks, IsBlank))
    fillIn(Name);
  return execute(Whole);
}
