//===- Divisibility.cpp - Sizes that degrees must divide ------------------===//

#include "Checks/Checks.h"

#include "Analysis/Infer.h"
#include "Analysis/Remedy.h"
#include "Analysis/Summary.h"
#include "Frameworks/Registry.h"

using namespace meshc;

static std::vector<Divisibility> constraintsOf(const Framework &F,
                                               const Role &R) {
  std::vector<Divisibility> All;
  if (F.Constraints)
    All = F.Constraints(R);
  for (const Engine *E : F.Engines)
    if (E->Constraints && (!E->Runs || E->Runs(R)))
      llvm::append_range(All, E->Constraints(R));
  return All;
}

static void checkDivisibility(Checker &C) {
  const Role &R = C.role();
  for (const Divisibility &S : constraintsOf(frameworkOf(C.job()), R)) {
    assert(llvm::is_contained(
               llvm::map_range(divisibilityChecks(), std::mem_fn(&Check::Id)),
               S.Id) &&
           "no check would read this constraint");
    if (S.Id != C.rule() || S.Applies.is(false))
      continue;
    Count Parts = productOf({degreeProduct(R, S.Over), Count::fixed(S.Factor)},
                            "the number of parts");
    const Count &Whole = *S.Dimension;
    if (Parts.is(1) || !C.needs(Parts) || !C.needs(Lack::Other, S.Applies) ||
        !C.needs(S.Id == Rule::SequenceDivisibility ? Lack::Other : Lack::Model,
                 Whole) ||
        *Whole % *Parts == 0)
      continue;

    std::string Divisor = spellProduct(R, S.Over);
    if (S.Factor > 1)
      Divisor =
          formatted("{} x {} = {}", S.Factor, joined(S.Over, " x "), Parts);
    // The model is a given, and so the degree is at fault; a length is a
    // choice.
    bool IsChoice = &Whole == &R.Batch.Sequence;
    Diagnostic &D = C.report(
        S.Workaround.empty() ? Severity::Error : Severity::Warning,
        formatted("{} cannot be split evenly by {}{}{}",
                  counted(*Whole, S.Unit), Divisor,
                  S.Workaround.empty() ? "" : ", so ", S.Workaround),
        {IsChoice ? Whole : Parts, IsChoice ? Parts : Whole, S.Applies});
    D.Help = useOneOf({IsChoice ? tryNearest(C, Whole, *Parts)
                                : tryOtherDegrees(C, S.Over.front())});
    return;
  }
}

ArrayRef<Check> meshc::divisibilityChecks() {
  static constexpr Cause UnevenGroups[] = {{Rule::HeadsDivisibility}};
  static constexpr Check All[] = {
      {Rule::HeadsDivisibility, checkDivisibility, UnevenGroups},
      {Rule::LayersDivisibility, checkDivisibility},
      {Rule::SequenceDivisibility, checkDivisibility},
      {Rule::ExpertsDivisibility, checkDivisibility}};
  return All;
}
