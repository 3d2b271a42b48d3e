//===- Loss.cpp - How a script averages its loss --------------------------===//

#include "Frontend/Entry/Readers/Readers.h"

using namespace meshc;
using namespace meshc::entry;

/// The call that holds the settings, if \p E computes a loss over tokens.
static const Expr *criterionOf(const Expr &E) {
  if (E.calls("torch", "cross_entropy nll_loss"))
    return &E;
  return E.is(Expr::Call) &&
                 underlying(E[0]).calls("torch", "CrossEntropyLoss NLLLoss")
             ? &underlying(E[0])
             : nullptr;
}

static bool isTokenLoss(const Expr &E, StringRef Reduction) {
  const Expr *Criterion = criterionOf(underlying(E));
  const Expr *Given =
      Criterion ? Criterion->argument(ByKeyword, "reduction") : nullptr;
  return Given ? Given->is(Expr::String, Reduction)
               : Criterion && Reduction == "mean";
}

/// `loss[mask]` or `loss * mask`.
static bool isMaskedLoss(const Expr &Wrapped) {
  const Expr &E = underlying(Wrapped);
  if (E.is(Expr::Operator, "*"))
    return isTokenLoss(E[0], "none") || isTokenLoss(E[1], "none");
  return E.is(Expr::Index) && isTokenLoss(E[0], "none") &&
         !E[1].is(Expr::Operator, ":") && !E[1].is(Expr::Sequence) &&
         !E[1].is(Expr::Number);
}

static bool isIgnoredLabel(const Expr &E) {
  return E.is(Expr::Operator, "-") && E.Items.size() == 1 && E[0].Text == "100";
}

static bool masksLabels(const Expr &Loss, ArrayRef<Event> Earlier) {
  const Expr *Labels = Loss.argument(1, "target");
  return criterionOf(Loss)->argument(ByKeyword, "ignore_index") ||
         (Labels && (Labels->find(isIgnoredLabel) ||
                     llvm::any_of(Earlier, [&](const Event &E) {
                       const Expr &Store = *E.What;
                       return Store.is(Expr::Operator) &&
                              isIgnoredLabel(Store[1]) &&
                              Labels->contains(Store[0][0]);
                     })));
}

static bool countsTokens(const Expr &E) {
  return E.find([](const Expr &Part) {
    return isOneOf(Part.callee(), "sum numel count_nonzero");
  });
}

/// What \p Call runs backward from, without constant divisors and scaling.
static const Expr *lossOf(const Expr &Call) {
  const Expr *Loss = backwardFrom(Call);
  while (Loss) {
    if (Loss->receiverOf("scale") && Loss->Items.size() == 2)
      Loss = Loss->Items[1];
    else if (Loss->is(Expr::Operator, "/") && !countsTokens((*Loss)[1]))
      Loss = Loss->Items[0];
    else
      break;
  }
  return Loss;
}

static bool isMaskedMean(const Expr &Loss, ArrayRef<Event> Earlier) {
  if (const Expr *Terms = Loss.receiverOf("mean"))
    return underlying(*Terms).is(Expr::Index) && isMaskedLoss(*Terms);
  if (Loss.is(Expr::Operator, "/")) {
    const Expr *Terms = Loss[0].receiverOf("sum");
    return Loss[1].callee() != "numel" && !Loss[1].find([](const Expr &Part) {
      return isForeignCall(Part) && countsTokens(Part);
    }) && (isTokenLoss(Loss[0], "sum") || (Terms && isMaskedLoss(*Terms)));
  }
  return isTokenLoss(Loss, "mean") && masksLabels(underlying(Loss), Earlier);
}

void entry::lowerLoss(const EntryScript &Script, Role &R) {
  // A script that sums a token count over ranks may weigh the gradients later.
  bool CombinesACount = llvm::any_of(Script.events(), [](const Event &E) {
    const Expr *Tensor = combinedTensor(E);
    return Tensor && countsTokens(*Tensor) && !Tensor->find(criterionOf);
  });
  for (const Event &E : Script.events()) {
    const Expr *Loss = lossOf(*E.What);
    if (!Loss)
      continue;
    Provenance From = Script.shownBy(E);
    From.Loc = Loss->Loc;
    if (Loss->is(Expr::Operator, "/") &&
        isCombined((*Loss)[1], Script.before(E))) {
      R.Loss.WeightsTokens = {true, From};
    } else if (!CombinesACount && isMaskedMean(*Loss, Script.before(E))) {
      R.Loss = {{false, From},
                Flag::assumed(
                    false, "that the masks leave unequal numbers of tokens")};
      return;
    }
  }
}
