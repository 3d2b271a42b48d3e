//===- Sizing.cpp - Sizes a mesh one axis at a time -----------------------===//

#include "Plan/Sizing.h"

#include "Analysis/Infer.h"

#include <cmath>

using namespace meshc;

/// Whether the pipeline would be idle for over a tenth of the step.
static bool starves(const Tuning &T) {
  return T.Microbatches * T.VirtualStages < enoughMicrobatches(T.Pp);
}

namespace {
/// What the recipe does without for as long as it can, the dearest first.
enum Cost {
  Starving,
  Recomputing,
  Sharding,
  Context,
  Tensor,
  Depth,
  Interleaving,
  Batch,
  NumCosts
};
} // namespace

static std::array<int64_t, NumCosts> costsOf(const Tuning &T) {
  return {starves(T),
          static_cast<int64_t>(T.Recompute),
          std::max<int64_t>(T.Zero, 1),
          T.Cp,
          T.Tp,
          T.Pp,
          T.VirtualStages,
          T.Micro};
}

bool meshc::isSimpler(const Costed &Left, const Costed &Right) {
  auto Key = [](const Costed &C) {
    return std::tuple(costsOf(C.Tuning), C.Seconds, C.Needed, C.Tuning);
  };
  return Key(Left) < Key(Right);
}

/// Why the recipe cannot take a layout that has less of \p Which than \p Chosen
/// has, and as much of each dearer cost.
static std::string whyNoLess(const Candidate &Chosen, ArrayRef<Costed> All,
                             Cost Which) {
  auto Own = costsOf(Chosen.Tuning);
  double Least = HUGE_VAL, Capacity = Chosen.Estimate.Capacity;
  for (const Costed &Other : All)
    if (auto Its = costsOf(Other.Tuning);
        std::equal(Own.begin(), Own.begin() + Which, Its.begin()) &&
        Its[Which] < Own[Which])
      Least = std::min(Least, Other.Needed);
  if (Least == HUGE_VAL)
    return "with less, the batch does not divide or cannot keep the pipeline "
           "busy";
  if (Least <= Capacity)
    return "with less, no layout that fits passes the framework's checks";
  return formatted("with less, a rank needs {} of {}", spellBytes(Least),
                   spellBytes(Capacity));
}

std::vector<RecipeStep> meshc::explainRecipe(const Candidate &Chosen,
                                             ArrayRef<Costed> All,
                                             const Pins &Pinned) {
  const Tuning &T = Chosen.Tuning;
  std::vector<RecipeStep> Steps;
  auto Add = [&](StringRef Name, const auto &Chose, const auto &Pin,
                 const std::string &Reason) {
    Steps.push_back({formatted("{} {}", Name, Chose), Pin ? "pinned" : Reason});
  };
  auto Why = [&](Cost Which) { return whyNoLess(Chosen, All, Which); };

  Add("tp", T.Tp, Pinned.Tp,
      T.Tp == 1 ? "the layers fit whole"
                : "the smallest in a fast domain at which the layers fit; " +
                      Why(Tensor));
  Add("cp", T.Cp, Pinned.Cp,
      T.Cp == 1 ? "a whole sequence fits"
                : "tp alone is not enough; " + Why(Context));
  std::string Bubble = formatted(
      "{} {} 9 x (pp - 1) = {}",
      counted(T.Microbatches * T.VirtualStages, "microbatch"),
      starves(T) ? "fall short of" : "cover", enoughMicrobatches(T.Pp));
  Add("pp", T.Pp, Pinned.Pp,
      T.Pp == 1 ? "the model fits without a pipeline"
                : formatted("{}; {}", Why(Depth), Bubble));
  Add("dp", T.Dp, Pinned.Dp, "the rest of the ranks");
  if (T.Ep > 1)
    Add("ep", T.Ep, Pinned.Ep, "the fastest that fits");
  if (T.VirtualStages > 1)
    Add("virtual stages", T.VirtualStages, Pinned.VirtualStages,
        "they count as more microbatches");
  if (T.Zero > 1)
    Add("zero", T.Zero, Pinned.Zero, Why(Sharding));
  if (T.Recompute != Recompute::None)
    Add("recompute", T.Recompute, Pinned.Recompute, Why(Recomputing));
  return Steps;
}
