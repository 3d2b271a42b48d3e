//===- Value.cpp - A value and where it came from -------------------------===//

#include "IR/Value.h"

#include "Support/Arithmetic.h"

#include "llvm/ADT/StringMap.h"

using namespace meshc;

bool Provenance::isAssumed() const {
  return Kind == Origin::Assumed || llvm::any_of(Inputs, [](const Operand &In) {
           return In.From.isAssumed();
         });
}

const Provenance &Provenance::cause() const {
  return Inputs.empty() ? *this : Inputs.front().From;
}

static bool restsOnGuess(const Provenance &From) {
  return From.IsGuess || llvm::any_of(From.Inputs, [](const Operand &In) {
           return restsOnGuess(In.From);
         });
}

InternedString meshc::notSet(StringRef Name) {
  // Every job leaves hundreds of values unset, and mostly the same ones.
  thread_local llvm::StringMap<InternedString> Reasons;
  InternedString &Reason = Reasons[Name];
  if (Reason.empty())
    Reason = Name + " is not set";
  return Reason;
}

void meshc::noteAssumption(const Provenance &Ground, Diagnostic &D) {
  if (!Ground.isAssumed())
    return;
  D.Level = std::min(D.Level, restsOnGuess(Ground) ? Severity::Remark
                                                   : Severity::Warning);
  const Provenance &Cause = Ground.cause();
  Note Assumption{Cause.Loc ? Cause.Loc : Ground.Loc,
                  "this assumes " + Cause.Reason, /*IsAssumption=*/true};
  // One assumption may reach several values, each in a place of its own.
  if (llvm::none_of(D.Notes, [&](const Note &Earlier) {
        return Earlier.Message == Assumption.Message;
      }))
    D.Notes.push_back(std::move(Assumption));
}

std::vector<Operand> meshc::leavesOf(ArrayRef<Operand> Operands) {
  std::vector<Operand> Leaves;
  for (const Operand &Op : Operands) {
    if (Op.From.Kind == Origin::Derived)
      llvm::append_range(Leaves, Op.From.Inputs);
    else
      Leaves.push_back(Op);
  }
  return Leaves;
}

Count meshc::productOf(ArrayRef<Count> Factors, StringRef How) {
  int64_t Product = 1;
  for (const Count &Factor : Factors) {
    if (!Factor.known())
      return Count::unknown(Factor.From.Reason);
    Product = saturatingProduct(Product, *Factor);
  }
  if (Product == INT64_MAX)
    return Count::unknown(formatted("{} overflows", How));
  return Count::derived(Product, How.str(),
                        std::vector<Operand>(Factors.begin(), Factors.end()));
}

Count meshc::quotientOf(const Count &Dividend, const Count &Divisor,
                        StringRef How) {
  for (const Count *Operand : {&Dividend, &Divisor})
    if (!Operand->known())
      return Count::unknown(Operand->From.Reason);
  if (*Dividend % *Divisor != 0)
    return Count::unknown(formatted("{} is not a whole number", How));
  return Count::derived(*Dividend / *Divisor, How.str(), {Dividend, Divisor});
}
