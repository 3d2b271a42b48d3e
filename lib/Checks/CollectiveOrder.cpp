//===- CollectiveOrder.cpp - The collective-order rule --------------------===//

#include "Checks/Checks.h"

using namespace meshc;

static void checkCollectiveOrder(Checker &C) {
  const Role &R = C.role();
  const Program &P = R.Program;
  const Count &World = R.Cluster.WorldSize;
  if (!P.LoneCall.known() || World.is(1))
    return;
  C.error(formatted("only some ranks call {}, and they wait for the others",
                    P.LoneCall),
          {P.LoneCall, P.RankTest,
           World.known() ? Count() : Count::assumed(2, "more than one rank")})
      .Help = "call it on every rank, outside the test";
}

const RuleInfo rules::CollectiveOrder{
    .Summary = "Only some ranks reach a call that needs them all",
    .Explanation = R"(
A collective returns when every rank of its group has called it. Every rank of
the job must also call `init_device_mesh` and `new_group`, even for a group that
it is not in. Under a test such as `if rank == 0`, or after a `return` under
one, the ranks that get there hang until the timeout, or are matched with some
later call of the others.

meshc reads this from the entry script. It stays silent if the other ranks make
the same call in a branch of their own, if they call code there that it has not
seen, and for a collective on a group other than the default one.
)",
    .Example = R"(
 import torch.distributed as dist
 dist.init_process_group()
 if dist.get_rank() == 0:
     print("saving")
-    dist.barrier()
+dist.barrier()
)",
    .Run = checkCollectiveOrder,
};
