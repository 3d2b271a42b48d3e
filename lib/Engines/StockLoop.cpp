//===- StockLoop.cpp - What stock training loops share --------------------===//

#include "Engines/StockLoop.h"

using namespace meshc;

Flag meshc::wordIs(const Word &Setting, StringRef Choice) {
  return Setting.map([&](StringRef Text) { return Text == Choice; });
}

Value<Recompute> meshc::recomputeIf(const Flag &Switch) {
  return Switch.map(
      [](bool On) { return On ? Recompute::Full : Recompute::None; });
}

Role meshc::roleWithStockLoop() {
  Role R;
  R.Batch.SplitOver = Value<Axes>::fixed({Axis::Dp});
  R.Training.ReplicasStartEqual = Flag::fixed(true);
  R.Gradients.NormOver = Value<Axes>::fixed(ArrayRef(MainAxes));
  R.Gradients.ReduceOver = Value<Axes>::fixed({Axis::Dp, Axis::Cp});
  R.Gradients.SyncTied = Flag::fixed(true);
  return R;
}

void meshc::lowerLiteralMaxNorm(Settings &S, Value<double> MaxNorm, Role &R) {
  if (MaxNorm.known() && *MaxNorm <= 0)
    MaxNorm = S.reject<double>(
        MaxNorm.From,
        formatted("{} = {} does not turn clipping off: it {} every gradient",
                  MaxNorm.From.Name, MaxNorm,
                  *MaxNorm == 0 ? "zeroes" : "reverses"));
  R.Gradients.Clipped =
      MaxNorm.map([](double) { return true; }).orDefault(false);
  R.Gradients.MaxNorm = std::move(MaxNorm);
}

std::string meshc::precisionOf(StringRef Dtype) {
  return Dtype == "bfloat16"  ? "bf16"
         : Dtype == "float16" ? "fp16"
         : Dtype == "float32" ? "fp32"
                              : Dtype.str();
}

Flag meshc::clipsAt(const Value<double> &MaxNorm) {
  return MaxNorm.map([](double Limit) { return Limit > 0; });
}

Flag meshc::unless(const Flag &Switch) {
  Flag On = Switch.orDefault(false);
  if (On.known())
    return On.map(std::logical_not());
  On.From.assume(formatted("that {} is off", On.From.Name));
  return {true, On.From};
}

Value<Axes> meshc::overlapsOf(const Settings &S, StringRef DpKey,
                              StringRef TpKey) {
  Axes Overlapped;
  for (auto [A, Key] : {std::pair{Axis::Dp, DpKey}, {Axis::Tp, TpKey}})
    if (S.isOn(Key).is(true))
      Overlapped.push_back(A);
  return Value<Axes>::fixed(Overlapped);
}
