//===- Common.cpp - What several frameworks do alike ----------------------===//

#include "Frameworks/Common.h"

using namespace meshc;

Flag meshc::wordIs(const Word &Setting, StringRef Choice) {
  return Setting.map([&](StringRef Text) { return Text == Choice; });
}

Word meshc::recomputeIf(const Flag &Switch) {
  return Switch.map([](bool On) { return std::string(On ? "full" : "none"); });
}

Job meshc::jobWithStockLoop() {
  Job J;
  J.Batch.SplitOver = Value<Axes>::fixed({Axis::Dp});
  J.Training.ReplicasStartEqual = Flag::fixed(true);
  J.Gradients.NormOver = Value<Axes>::fixed(ArrayRef(MainAxes));
  J.Gradients.ReduceOver = Value<Axes>::fixed({Axis::Dp, Axis::Cp});
  J.Gradients.SyncTied = Flag::fixed(true);
  return J;
}

void meshc::lowerLiteralMaxNorm(Settings &S, Value<double> MaxNorm, Job &J) {
  if (MaxNorm.known() && *MaxNorm <= 0)
    MaxNorm = S.reject<double>(
        MaxNorm.From,
        formatted("{} = {} does not turn clipping off: it {} every gradient",
                  MaxNorm.From.Name, MaxNorm,
                  *MaxNorm == 0 ? "zeroes" : "reverses"));
  J.Gradients.Clipped =
      MaxNorm.map([](double) { return true; }).orDefault(false);
  J.Gradients.MaxNorm = std::move(MaxNorm);
}

std::vector<Split> meshc::attentionSplits(const Job &J) {
  return {
      {Rule::HeadsDivisibility, &J.Model.Heads, "attention head", {Axis::Tp}},
      {Rule::HeadsDivisibility, &J.Model.KvHeads, "key/value head", {Axis::Tp}},
  };
}

std::optional<Consequence> meshc::judgeAsPython(Deviation::Kind What,
                                                const Document &Doc) {
  if (What == Deviation::ByteOrderMark && Doc.format() == Format::Yaml)
    return std::nullopt;
  if (What == Deviation::DuplicateKey)
    return Consequence{Severity::Warning, "only the last value counts"};
  return Consequence{Severity::Error, "Python's reader refuses the file"};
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
  On.From.Kind = Origin::Assumed;
  On.From.Reason = formatted("that {} is off", On.From.Name);
  return {true, On.From};
}

MicrobatchLimits meshc::interleavedLimits(const Job &J) {
  const Count &Stages = J.Pipeline.VirtualStages;
  Word Schedule = Stages.map(
      [](int64_t) { return std::string("an interleaved pipeline"); });
  return {Schedule, 1, Stages.exceeds(1) ? *J.degree(Axis::Pp) : 1};
}

Diagnostic *meshc::reportHeadSize(Checker &C) {
  const Model &M = C.job().Model;
  if (!C.needs(M.Hidden, M.Heads) || *M.Hidden % *M.Heads == 0)
    return nullptr;
  return &C.error(formatted("a hidden size of {} does not divide among {}",
                            M.Hidden, counted(*M.Heads, "attention head")),
                  {M.Hidden, M.Heads});
}

void meshc::checkPositions(Checker &C) {
  const Count &Sequence = C.job().Batch.Sequence,
              &Positions = C.job().Extras.count("positions");
  if (Positions.known() && Sequence.exceeds(*Positions))
    C.error(
        formatted("sequences have {} tokens, but the model has {} positions",
                  Sequence, Positions),
        {Sequence, Positions});
}
