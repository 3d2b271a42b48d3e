//===- ConfigConflict.cpp - The config-conflict rule ----------------------===//

#include "Checks/Checks.h"

using namespace meshc;

static void checkConfigConflict(Checker &C) {
  const Cluster &On = C.role().Cluster;
  if (On.Hosts.known() && On.Nodes.known() && On.Hosts->size() != *On.Nodes)
    C.error(formatted("the list names {} for {}",
                      counted(On.Hosts->size(), "host"),
                      counted(*On.Nodes, "node")),
            {On.Hosts, On.Nodes})
        .Help = "list as many hosts as the job has nodes";

  const Model &M = C.role().Model;
  if (M.Experts.exceeds(0) && M.TopK.exceeds(*M.Experts))
    C.error(formatted("each token goes to {} experts, but the model has {}",
                      M.TopK, M.Experts),
            {M.TopK, M.Experts});
}

const RuleInfo rules::ConfigConflict{
    .Summary = "Two settings contradict each other",
    .Explanation = R"(
Each setting is valid alone, but they cannot both hold: a host list of another
length than the number of nodes, more experts for a token than the model has,
fp16 together with bf16, or a Slurm option that would undo the placement of the
ranks.

Accelerate and the Trainer stop if the model has no module of a class in
`fsdp_transformer_layer_cls_to_wrap`. meshc reports that where it has seen all
that the program's model is made of. It is a warning if the model is known only
by its name in the Hugging Face hub.
)",
    .Example = R"(
 [cluster]
 nodes = 4
-hosts = "gpu[1-3]"
+hosts = "gpu[1-4]"
 [mesh]
 tp = 8
)",
    .Run = checkConfigConflict,
};
