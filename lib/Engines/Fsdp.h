//===- Fsdp.h - PyTorch's fully sharded data parallelism ------------------===//

#ifndef MESHC_ENGINES_FSDP_H
#define MESHC_ENGINES_FSDP_H

#include "Analysis/Checker.h"
#include "Syntax/Node.h"

namespace meshc::fsdp {

/// Reads the strategies in \p Root that shard over fewer than all ranks.
void lowerShardingStrategy(const Node &Root, Memory &M);

/// Reports that \p Who cannot combine unsharded replicas with \p Other.
Diagnostic &reportPlainDdp(Checker &C, StringRef Who, Axis Other);

} // namespace meshc::fsdp

#endif // MESHC_ENGINES_FSDP_H
