//===- OwnValues.cpp - Values that differ from rank to rank ---------------===//

#include "Frontend/Entry/Readers/OwnValues.h"

using namespace meshc;
using namespace meshc::entry;

void OwnValues::addLoss(const Expr &Loss) {
  constexpr size_t MaxLosses = 100;
  if (Losses.size() > MaxLosses || llvm::is_contained(Losses, &Loss) ||
      !Loop.Models.findForward(Loss) || isCombined(Loss, {}))
    return;
  Losses.push_back(&Loss);
  if (const Expr *Terms = Loss.receiverOf("mean sum"))
    addLoss(*Terms);
  if (Loss.is(Expr::Operator, "+ - * /") || Loss.is(Expr::Choice) ||
      Loss.receiverOf("scale"))
    for (const Expr *Term :
         llvm::drop_begin(Loss.Items, Loss.is(Expr::Operator) ? 0 : 1))
      addLoss(*Term);
}

OwnValues::OwnValues(const TrainingLoop &Loop) : Loop(Loop) {
  for (const Event &E : Loop.Script.events()) {
    if (const Expr *Loss = backwardFrom(*E.What))
      addLoss(*Loss);
    const Expr *Tensor = E.What->callee().contains("broadcast")
                             ? E.What->argument(0, "tensor")
                             : combinedTensor(E);
    // Accelerate's calls return their result, and leave the argument alone.
    if (Tensor && (*E.What)[0].is(Expr::Attribute) &&
        isAccelerator((*E.What)[0][0]))
      continue;
    // These share their memory with the tensor that they come from.
    for (; Tensor; Tensor = Tensor->is(Expr::Attribute, "data")
                                ? Tensor->Items[0]
                                : Tensor->receiverOf("detach view"))
      for (const Expr *Each : Tensor->alternatives())
        Combined.push_back(Each);
  }
}

/// Whether \p Call is to one of PyTorch's losses, as a function or as a module.
static bool isLossFunction(const Expr &Call) {
  if (!Call.is(Expr::Call))
    return false;
  const Expr &Named = Call[0].is(Expr::Call) ? Call[0] : Call;
  return Named[0].is(Expr::Global) && Named[0].Text.starts_with("torch.nn.") &&
         (Named.callee().ends_with_insensitive("loss") ||
          Named.callee().contains("cross_entropy"));
}

/// Only what is known to keep a difference is searched. \p IsSummedUp says that
/// the contents of \p E count, and not just its shape or its kind.
const Expr *OwnValues::search(const Expr &E, bool IsSummedUp) {
  if (llvm::any_of(Combined,
                   [&](const Expr *Tensor) { return Tensor->isSame(E); }))
    return nullptr;
  for (const Expr *Loss : Losses)
    if (Loss->isSame(E))
      return Loss;
  if (IsSummedUp && llvm::any_of(loadersOf(E), [](const Expr *Loader) {
        const Expr *Sampler = Loader->argument(3, "sampler");
        return Sampler && Sampler->calls("torch", "DistributedSampler");
      }))
    return &E;
  std::pair<const Expr *, unsigned> Key{&E, IsSummedUp};
  auto [Known, IsNew] = Searched.try_emplace(Key, nullptr);
  if (!IsNew)
    return Known->second;

  constexpr StringLiteral Summaries =
      "sum any all max min mean isnan isinf isfinite count_nonzero";
  bool IsComputed = isLossFunction(E) || Loop.Models.forwardThrough(E);
  IsSummedUp |= IsComputed || isOneOf(E.callee(), Summaries);
  ArrayRef<const Expr *> Parts;
  if (E.is(Expr::Operator) && !E.is(Expr::Operator, "is in"))
    Parts = E.Items;
  else if (E.is(Expr::Index) || E.is(Expr::Keyword) ||
           E.is(Expr::Attribute, "data loss"))
    Parts = ArrayRef(E.Items).take_front();
  else if (E.receiverOf(Summaries) ||
           E.receiverOf("item detach clone cpu abs long eq ne"))
    Parts = E[0].Items;
  else if (E.is(Expr::Choice) || IsComputed || E.calls("torch", Summaries) ||
           E.calls("math", Summaries) || E.calls("numpy", Summaries) ||
           E.calls("", "float int bool abs torch.tensor"))
    Parts = ArrayRef(E.Items).drop_front();
  for (const Expr *Part : Parts)
    if (const Expr *Found = search(*Part, IsSummedUp))
      return Searched[Key] = Found;
  return nullptr;
}

const Expr *OwnValues::findIn(const Expr &Test) { return search(Test, false); }
