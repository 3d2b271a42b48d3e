//===- OutOfMemory.cpp - The out-of-memory rule ---------------------------===//

#include "Analysis/Cost/Estimate.h"
#include "Analysis/Remedy.h"
#include "Checks/Checks.h"

using namespace meshc;

/// \p Causes, the GPU, and the assumptions among \p Inputs.
static std::vector<Operand> operandsOf(const Role &R, ArrayRef<Operand> Causes,
                                       ArrayRef<Operand> Inputs) {
  std::vector<Operand> Operands = Causes;
  const Cluster &On = R.Cluster;
  Operands.push_back(On.GpuMemoryGiB.known() ? Operand(On.GpuMemoryGiB)
                                             : On.Gpu);
  llvm::append_range(Operands, Inputs);
  return Operands;
}

static std::string rankOf(const Estimate &E, const StageEstimate &S) {
  return E.Stages.size() > 1 ? formatted("each rank of stage {}", S.Holds.Index)
                             : "each rank";
}

static std::string help(Checker &C) {
  const Role &R = C.role();
  std::string Cure;
  for (int64_t Stage = R.Mesh.Zero.Contents.value_or(3) + 1;
       frameworkOf(C.job()).TakesZeroStage && Cure.empty() && Stage <= 3;
       ++Stage)
    Cure = tryChanges(C, {{&R.Mesh.Zero, Stage}});
  return formatted("{}`meshc estimate` shows the sum{}",
                   Cure.empty() ? "" : "use " + Cure + "; ",
                   C.job().Roles.size() > 1
                       ? ""
                       : ", and `meshc plan` looks for a layout that fits");
}

static void reportState(Checker &C, const Estimate &E) {
  const Role &R = C.role();
  const StageEstimate &S = E.worst(&Bytes::state);
  std::vector<std::string> Terms;
  for (auto [Size, Name] : {std::pair{S.Size.Weights, "weights"},
                            {S.Size.Gradients, "gradients"},
                            {S.Size.Optimizer, "optimizer state"}})
    if (Size > 0)
      Terms.push_back(formatted("{} of {}", spellBytes(Size), Name));
  std::vector<Operand> Assumed = assumptionsOf(R, Figure::State);
  if (Gpu Card = gpuOf(R.Cluster); S.Size.state() <= Card.LargerGiB * GiB)
    Assumed.push_back(assumeUsualMemory(Card));
  Diagnostic &D = C.report(
      E.Fits == false ? Severity::Error : Severity::Remark,
      formatted("the weights, gradients and optimizer state take {}{} on {}, "
                "and the GPU has {}",
                E.Uncounted.empty() ? "" : "at least ",
                spellBytes(S.Size.state()), rankOf(E, S),
                spellBytes(E.Capacity)),
      operandsOf(R, {R.Mesh.Zero, R.degree(Axis::Tp), R.degree(Axis::Pp)},
                 Assumed));
  D.Notes.push_back(
      {{},
       formatted("{} parameters{}{} need {}", grouped(S.Holds.parameters()),
                 E.Sharers.empty() ? "" : " and ", listing(E.Sharers),
                 listing(Terms))});
  D.Help = help(C);
}

static void reportPeak(Checker &C, const Estimate &E) {
  const Role &R = C.role();
  bool Overflows = E.peak() > E.Capacity;
  const StageEstimate &S =
      E.worst(Overflows ? &Bytes::allocated : &Bytes::needed);
  bool IsSure =
      E.worst(&Bytes::least).Size.least() > E.Capacity && E.Fits == false;
  Diagnostic &D = C.report(
      IsSure ? Severity::Warning : Severity::Remark,
      formatted("a step takes about {} on {}, {} {}",
                spellBytes(S.Size.allocated()), rankOf(E, S),
                Overflows ? "and the GPU has"
                          : "which leaves little room on a GPU of",
                spellBytes(E.Capacity)),
      operandsOf(R, {R.Batch.Micro, R.Batch.Sequence, R.Training.Recompute},
                 assumptionsOf(R, Figure::Peak)));
  D.Notes.push_back(
      {{},
       formatted("{} is weights, gradients and optimizer state, and {} is "
                 "activations",
                 spellBytes(S.Size.state()), spellBytes(S.Size.Activations))});
  D.Help = help(C);
}

static void checkOutOfMemory(Checker &C) {
  const Role &R = C.role();
  // An inference engine takes the share of the GPU that it is told to.
  if (R.Kind == RoleKind::Generates)
    return;
  if (R.Program.LoadsOntoOneGpu.is(true) && !R.Cluster.RanksPerNode.is(1))
    C.remark("all the ranks of a node load this file onto the same GPU",
             {R.Program.LoadsOntoOneGpu, severalRanks(R)})
        .Help = "give torch.load map_location=\"cpu\"";
  if (gpuOf(R.Cluster).MemoryGiB == 0) {
    // A job that names neither a GPU nor a model does not raise the question.
    if (R.Cluster.Gpu.known() || R.Model.Layers.known())
      C.skip(R.Cluster.Gpu.known() ? Lack::GpuMemory : Lack::Gpu,
             explainUnknownGpu(R.Cluster, "gpu_memory_gib"));
    return;
  }
  Estimate E = estimate(R, C.job().Roles);
  if (E.Stages.empty()) {
    C.skip(R.Model.Layers.known() ? Lack::MemoryInput : Lack::Model,
           E.WhyNoStages);
    return;
  }

  if (E.worst(&Bytes::state).Size.state() > E.Capacity)
    reportState(C, E);
  else if (E.needed() > E.Capacity)
    reportPeak(C, E);
  if (!E.Uncounted.empty() && E.Fits != false)
    C.skip(Lack::MemoryInput, "it does not count " + E.Uncounted.front());
}

const RuleInfo rules::OutOfMemory{
    .Summary = "A rank needs more memory than its GPU has",
    .Explanation = R"(
It is an error if the weights, the gradients and the optimizer state alone
exceed the GPU's memory. It is a warning if they fit but the activations and
buffers do not. It is a remark if everything fits but leaves too little room for
the CUDA runtime.

meshc counts only memory that the job is certain to need. With LoRA or frozen
layers it counts just the weights, and with offloading whatever stays on the
GPU. It does not check an architecture that it does not know.

The finding is only a remark if the program may save memory in ways that meshc
cannot see, if its samples may be shorter than the length limit, or if it uses
fp8 and half of the activations would fit. It is also a remark if a PyTorch loop
overflows only by memory that it need not hold at once, such as the gradients
and the logits. Some GPUs, such as the GH200, are sold with different amounts of
memory. A model that fits only the larger one gets a warning.

The GPU is named by `--gpu`, by `[cluster]` in the job file or `meshc.toml`, or
by a script's `--gres`, `--gpus-per-node` or `--constraint`. `meshc estimate`
shows the sum for each pipeline stage.

`torch.load` without `map_location` puts each tensor on the GPU that saved it, so
GPU 0 gets a copy from every rank of its node. The same goes for
`map_location="cuda:0"`. It is a remark, because meshc does not know the size of
the file, and a small one does no harm.
)",
    .Example = R"(
 [cluster]
 nodes = 1
 gpus_per_node = 8
 gpu = "H100"
 [mesh]
-zero = 0
+zero = 3
 [model]
 preset = "llama3-8b"
)",
    .Run = checkOutOfMemory,
    // A mesh that cannot start says nothing about memory.
    .YieldsTo = {{Rule::WorldSize, Severity::Error},
                 {Rule::HeadsDivisibility, Severity::Error},
                 {Rule::LayersDivisibility, Severity::Error},
                 {Rule::ExpertsDivisibility, Severity::Error}},
};
