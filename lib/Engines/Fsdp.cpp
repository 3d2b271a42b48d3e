//===- Fsdp.cpp - PyTorch's fully sharded data parallelism ----------------===//

#include "Engines/Fsdp.h"

using namespace meshc;

void fsdp::lowerShardingStrategy(const Node &Root, Memory &M) {
  for (StringRef Path : words("fsdp fsdp_config.sharding_strategy "
                              "fsdp_config.fsdp_sharding_strategy")) {
    const Node *N = Root.find(Path);
    std::string Text = !N              ? ""
                       : N->isScalar() ? StringRef(N->Text).lower()
                                       : N->Loc.text().lower();
    if (StringRef(Text).contains("hybrid_shard"))
      M.ShardsByNode = Flag::fixed(true);
    if (StringRef(Text).contains("no_shard"))
      M.ShardRanks = Count::fixed(1);
  }
}

Diagnostic &fsdp::reportPlainDdp(Checker &C, StringRef Who, Axis Other) {
  const Role &R = C.role();
  const Count &Replicate = R.degree(Axis::DpReplicate);
  return C.error(
      formatted("{} replicas with a shard degree of 1 mean plain DDP, which "
                "{} cannot combine with {}",
                Replicate, Who, Other),
      {Replicate, R.degree(Axis::DpShard), R.degree(Other)});
}
