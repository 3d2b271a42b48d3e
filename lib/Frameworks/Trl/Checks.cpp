//===- Checks.cpp - What GRPO requires ------------------------------------===//

#include "Analysis/Cost/Estimate.h"
#include "Analysis/Placement.h"
#include "Analysis/Remedy.h"
#include "Frameworks/Trl/Trl.h"

using namespace meshc;
using namespace meshc::trl;

/// Whether a script runs the program as one process, with no launcher.
static bool runsAlone(const Checker &C) {
  const Launch &L = C.job().Launch;
  return !C.role().Cluster.WorldSize.known() && L.IsScripted.is(true) &&
         L.Agent.Launcher.unset() && L.Step.Launcher.unset() &&
         L.variable("WORLD_SIZE").unset();
}

static Count ranksOf(const Checker &C) {
  return runsAlone(C)
             ? Count::assumed(1, "that nothing starts the script on more ranks")
             : C.role().Cluster.WorldSize;
}

/// Reports if \p Size completions, which \p How explains, make no whole groups.
/// The rule needs a trainer that \p Tests this, and holds \p InRelease.
static void reportBrokenGroup(Checker &C, StringRef Batch, const Count &Size,
                              StringRef How, const Count &Group,
                              const Flag &Tests, const Flag &InRelease) {
  if (*Size % *Group == 0)
    return;
  Diagnostic &D = C.error(
      formatted("the {} batch of {}{} is not a multiple of {} {}, so the job "
                "stops at start-up",
                Batch, Size, How, Group.From.Name, Group),
      {Group, Size, Tests, InRelease});
  D.Help = useOneOf({tryNearest(C, Group, 1, *Size)});
  // One group size may break both the training and the evaluation.
  D.Cause = formatted("the group size at {}", D.Loc.Begin);
}

// trl/trainer/grpo_config.py: __post_init__, and before 0.18 grpo_trainer.py.
// Both count every rank, whatever the mesh.
void trl::checkGenerationBatch(Checker &C) {
  const Role &R = C.role();
  const Release &Trl = C.job().Framework;
  Count World = ranksOf(C);
  const Count &Micro = R.Batch.Micro, &Group = R.Extras[key::Generations],
              &Stated = R.Extras[key::GenerationBatch];
  const Count &Steps = R.Extras[key::Steps].unset() ? R.Batch.Microbatches
                                                    : R.Extras[key::Steps];
  const Flag &Uses = R.Extras[key::UsesTrainer],
             &Tests = R.Extras[key::TestsGroups];
  Flag HasRule = likelySince(Trl, {0, 15});
  if (!*HasRule || !C.needs(Lack::Understanding, Group))
    return;
  Count AtOnce = productOf({World, Micro}, "ranks x micro");
  if (!Stated.unset()) {
    if (!C.needs(Lack::Understanding, Stated))
      return;
    // The first releases with the key tested it against the micro batch alone.
    Flag Divides = likelySince(Trl, {0, 19, 1});
    if (!*Divides || !C.needs(AtOnce) || *Stated % *AtOnce == 0) {
      reportBrokenGroup(C, "generation", Stated, "", Group, Uses, HasRule);
      return;
    }
    Diagnostic &D = C.error(
        formatted("the generation batch of {} is not a multiple of {} x "
                  "micro {}, so the job stops at start-up",
                  Stated, counted(*World, "rank"), Micro),
        {Stated, AtOnce, Uses, Divides});
    D.Help = useOneOf({tryNearest(C, Stated, *AtOnce)});
    return;
  }

  Count Whole = productOf({AtOnce, Steps}, "ranks x micro x steps");
  if (!C.needs(Whole))
    return;
  std::string How =
      formatted(" ({} x micro {}", counted(*World, "rank"), Micro);
  if (*Trl.since({0, 17}))
    reportBrokenGroup(C, "generation", Whole,
                      formatted("{} x {})", How, counted(*Steps, "step")),
                      Group, Tests, HasRule);
  else
    reportBrokenGroup(C, "generation", AtOnce,
                      How + "; accumulation counts only from TRL 0.17)", Group,
                      Tests,
                      *Whole % *Group == 0 ? isThisRelease(Trl) : HasRule);
}

// The same files. 0.20 and 0.21 lack the test.
void trl::checkEvalBatch(Checker &C) {
  const Role &R = C.role();
  const Release &Trl = C.job().Framework;
  Count World = ranksOf(C);
  const Count &Micro = R.Extras[key::EvalMicro],
              &Own = R.Extras[key::EvalGenerations];
  const Count &Group = Own.unset() ? R.Extras[key::Generations] : Own;
  Flag HasRule =
      likelySince(Trl, *Trl.since({0, 20}) ? Version{0, 22} : Version{0, 15});
  Count Size = productOf({World, Micro}, "ranks x micro");
  if (*HasRule && !Micro.unset() && C.needs(Size, Group))
    reportBrokenGroup(
        C, "evaluation", Size,
        formatted(" ({} x micro {})", counted(*World, "rank"), Micro), Group,
        R.Extras[key::UsesTrainer], HasRule);
}

// trl/generation/vllm_generation.py: _init_vllm
void trl::checkLoneRank(Checker &C) {
  const Role &R = C.role();
  const Count &Tp = R.degree(Axis::Tp);
  if (R.Kind == RoleKind::Generates && R.Pool == C.job().trained().Pool &&
      Tp.exceeds(1) && runsAlone(C))
    C.error(
        formatted("vLLM's tp {} needs as many ranks, but no launcher starts "
                  "them, so the job stops at start-up",
                  Tp),
        {Tp, ranksOf(C)});
}

/// The first \p Count GPUs of \p Listed, which is empty if all are visible.
static std::vector<std::string> firstDevices(StringRef Listed, int64_t Count) {
  SmallVector<StringRef> Names;
  Listed.split(Names, ',', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  std::vector<std::string> Devices;
  for (int64_t I = 0; I < Count && (Names.empty() || I < std::ssize(Names));
       ++I)
    Devices.push_back(Names.empty() ? toText(I) : Names[I].trim().str());
  return Devices;
}

/// The actor's CUDA_VISIBLE_DEVICES, which is empty by default.
static Word devicesOfActor(const Launch &L) {
  if (L.Agent.Launcher.is("deepspeed") || !L.EnvIsWhole.is(true))
    return Word::unknown("the actor's GPUs are not known");
  auto Chosen = L.Implied.find("CUDA_VISIBLE_DEVICES");
  return (Chosen != L.Implied.end() ? Chosen->second
                                    : L.variable("CUDA_VISIBLE_DEVICES"))
      .orDefault("");
}

// trl/scripts/vllm_serve.py: init_communicator
void trl::checkServerGpus(Checker &C) {
  const Role &R = C.role();
  const Count &Size = C.job().Roles.back().Cluster.WorldSize,
              &Visible = R.Extras[key::ServerGpus];
  if (Visible.known() && Size.exceeds(*Visible)) {
    C.error(formatted("the vLLM server needs {} but sees {}, so it stops at "
                      "start-up",
                      counted(*Size, "GPU"), Visible),
            {Size, Visible});
    return;
  }
  const Word &Theirs = R.Extras[key::ServerDevices];
  Word Ours = devicesOfActor(C.job().Launch);
  if (Theirs.unset() || !C.needs(Lack::Other, Theirs, Ours))
    return;
  // Each has at least its first GPU.
  std::vector<std::string> Held =
                               firstDevices(*Theirs, Size.Contents.value_or(1)),
                           Used = firstDevices(
                               *Ours,
                               R.Cluster.RanksPerNode.Contents.value_or(1));
  auto Shared = std::ranges::find_first_of(Used, Held);
  if (Shared == Used.end())
    return;
  bool SendsWeights = Shared == Used.begin();
  C.report(SendsWeights ? Severity::Error : Severity::Warning,
           formatted("the vLLM server and rank {} both take GPU {}, so {}",
                     Shared - Used.begin(), *Shared,
                     SendsWeights
                         ? "the job stops when that rank joins the server's "
                           "NCCL group, before the first step"
                         : "that rank has only the memory that vLLM leaves"),
           {{Ours.From, Ours->empty() ? "every GPU" : *Ours},
            {Theirs.From, Theirs->empty() ? "every GPU" : *Theirs},
            R.Extras[key::CallsServer]})
      .Help = "give each its own GPUs with CUDA_VISIBLE_DEVICES";
}

// trl/trainer/grpo_trainer.py of 0.14 and 0.15. The latter shares a lone GPU.
void trl::checkNextGpu(Checker &C) {
  const Role &R = C.role();
  const Count &World = R.Cluster.WorldSize;
  Count Visible = visibleGpus(C.job().Launch);
  if (R.isOn(key::TakesNextGpu) && Visible.exceeds(1) && World.is(*Visible))
    C.error(formatted("vLLM takes the GPU after those of the {}, but the job "
                      "sees only {}, so it stops at start-up",
                      counted(*World, "rank"), Visible),
            {World, Visible, R.Extras[key::TakesNextGpu],
             R.Extras[key::UsesTrainer], isThisRelease(C.job().Framework)})
        .Help = "start one rank fewer";
}

void trl::checkHeldMemory(Checker &C) {
  const Role &R = C.role();
  const Count &Held = R.Extras[key::HeldPercent];
  if (!Held.known())
    return;
  Estimate E = estimate(R, C.job().Roles);
  if (E.Stages.empty() || E.Capacity == 0)
    return;
  double State = E.worst(&Bytes::state).Size.state(),
         Left = E.Capacity * static_cast<double>(100 - *Held) / 100;
  if (State <= Left)
    return;
  std::vector<Operand> Operands = assumptionsOf(R, Figure::State);
  Operands.insert(Operands.begin(), {Held.From, toText(double(*Held) / 100)});
  C.warning(formatted("vLLM holds {}% of each GPU and leaves {}, but the "
                      "weights, gradients and optimizer state take {}, so the "
                      "job stops by the end of its first step",
                      Held, spellBytes(Left), spellBytes(State)),
            Operands)
      .Help = "lower vllm_gpu_memory_utilization, or turn on "
              "vllm_enable_sleep_mode";
}
