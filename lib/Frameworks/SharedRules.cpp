//===- SharedRules.cpp - What several frameworks require alike ------------===//

#include "Frameworks/SharedRules.h"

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

std::optional<Consequence> meshc::severityInPython(Deviation::Kind What,
                                                   const Document &Doc) {
  if (What == Deviation::ByteOrderMark && Doc.format() == Format::Yaml)
    return std::nullopt;
  if (What == Deviation::DuplicateKey)
    return Consequence{Severity::Warning, "only the last value counts"};
  return Consequence{Severity::Error, "Python's reader refuses the file"};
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

Diagnostic &meshc::reportPlainDdp(Checker &C, StringRef Who, Axis Other) {
  const Job &J = C.job();
  const Count &Replicate = J.degree(Axis::DpReplicate);
  return C.error(
      formatted("{} replicas with a shard degree of 1 mean plain DDP, which "
                "{} cannot combine with {}",
                Replicate, Who, Other),
      {Replicate, J.degree(Axis::DpShard), J.degree(Other)});
}
