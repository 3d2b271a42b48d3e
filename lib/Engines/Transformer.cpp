//===- Transformer.cpp - What any transformer requires --------------------===//

#include "Engines/Transformer.h"

using namespace meshc;

std::vector<Divisibility> meshc::attentionConstraints(const Job &J) {
  return {
      {Rule::HeadsDivisibility, &J.Model.Heads, "attention head", {Axis::Tp}},
      {Rule::HeadsDivisibility, &J.Model.KvHeads, "key/value head", {Axis::Tp}},
  };
}

Divisibility meshc::expertConstraint(const Job &J, Axis Over) {
  return {Rule::ExpertsDivisibility, &J.Model.Experts, "expert", {Over}};
}

Divisibility meshc::sequenceConstraint(const Job &J, Axes Over, int64_t Factor,
                                       Flag Applies) {
  return {Rule::SequenceDivisibility,
          &J.Batch.Sequence,
          "token",
          std::move(Over),
          Factor,
          std::move(Applies)};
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
              &Positions = C.job().Extras[MaxPositions];
  if (Positions.known() && Sequence.exceeds(*Positions))
    C.error(
        formatted("sequences have {} tokens, but the model has {} positions",
                  Sequence, Positions),
        {Sequence, Positions});
}
