//===- RequiredEnv.cpp - The required-env rule ----------------------------===//

#include "Checks/Checks.h"

#include "llvm/Support/Regex.h"

using namespace meshc;

static bool seesEveryVariable(Checker &C) {
  return C.job().Launch.EnvIsWhole.is(true) ||
         C.skip(Lack::Other,
                "a container, or a file that meshc cannot read, may set "
                "variables");
}

/// Whether a guard tests a setting that has one of \p Words in its name.
static bool testsAny(const llvm::StringSet<> &Tested, StringRef Words) {
  return llvm::any_of(Tested.keys(),
                      [&](StringRef Name) { return mentions(Name, Words); });
}

/// Whether \p Source asks for \p Variable only on CUDA, and \p Script has
/// settings of another kind of accelerator.
static bool isForOtherDevices(StringRef Variable, const Checkout &Source,
                              StringRef Script) {
  return llvm::any_of(words("HPU_ NPU_ XPU_"),
                      [&](StringRef Mark) { return Script.contains(Mark); }) &&
         llvm::any_of(Source.Guards, [&](const llvm::StringSet<> &Tested) {
           return Tested.contains(Variable) && testsAny(Tested, "cuda");
         });
}

/// Whether \p Source stops a job over \p Need. Forks often only warn.
static bool demands(const VariableNeed &Need, const Checkout &Source) {
  return llvm::any_of(Source.Guards, [&](const llvm::StringSet<> &Tested) {
    // A guard that is only about FSDP forbids the value.
    return Tested.contains(Need.Name) &&
           (Need.IsForbidden || !testsAny(Tested, "fsdp fsdp2") ||
            testsAny(Tested, "tensor sequence context"));
  });
}

/// Whether \p Script leaves a blank such as `DATA=<your path>`. Nobody runs it
/// as it is, so what it lacks says little about the job that is made from it.
static bool leavesBlank(StringRef Script) {
  static const llvm::Regex Blank("^ *(export +)?[A-Za-z0-9_]+=<[A-Za-z][^>]*>",
                                 llvm::Regex::Newline);
  return Blank.match(Script);
}

static void checkNeed(Checker &C, const VariableNeed &Need) {
  const Job &J = C.job();
  const Word &Setting = J.Launch.variable(Need.Name.str());
  std::vector<Operand> Operands{Setting};
  llvm::append_range(Operands, Need.Because);
  if (Need.Name == MaxConnections && !Need.IsForbidden &&
      !Setting.is(Need.Text.str()) &&
      namesMachine(J, "b100 b200 b300 blackwell"))
    Operands.push_back(Flag::fixed(true).guessing(
        "that the job does not run on the Blackwell that its file names"));
  auto ReadsIt = [&](const Checkout &Source) {
    return demands(Need, Source) &&
           !isForOtherDevices(Need.Name, Source, J.Loc.File->text());
  };
  if (Setting.unset()) {
    if (Need.IsForbidden || !seesEveryVariable(C))
      return;
    Diagnostic &D = C.warning(
        formatted("{} needs {}={} for {}, and the script does not export it",
                  J.Framework.Name, Need.Name, Need.Text, Need.For),
        Operands);
    J.Framework.holdToSource(D, ReadsIt);
    D.Help = formatted("add `export {}={}`", Need.Name, Need.Text);
    StringRef Script = J.Loc.File->text();
    if (leavesBlank(Script))
      D.Level = Severity::Remark;
    // Another branch of the script may want it otherwise.
    if (Script.count(Need.Name) ==
            Script.count(formatted("{}={}", Need.Name, Need.Text)) &&
        (Need.ForbiddenWith.empty() || !Script.contains(Need.ForbiddenWith)))
      D.Fix = {exportAtTop(*J.Loc.File, Need.Name, Need.Text)};
  } else if (C.needs(Lack::Other, Setting) &&
             (*Setting == Need.Text) == Need.IsForbidden) {
    Diagnostic &D = C.error(formatted("{} {} {}={} for {}", J.Framework.Name,
                                      Need.IsForbidden ? "refuses" : "needs",
                                      Need.Name, Need.Text, Need.For),
                            Operands);
    J.Framework.holdToSource(D, ReadsIt);
  }
}

static void checkRequiredEnv(Checker &C) {
  const Role &R = C.role();
  const Launch &L = C.job().Launch;
  const Framework &F = frameworkOf(C.job());
  if (!L.IsScripted.is(true))
    return;
  for (const VariableNeed &Need :
       F.Variables ? F.Variables(R) : std::vector<VariableNeed>())
    checkNeed(C, Need);

  if (!F.ReadsOnlyTorchVariables || !L.Step.Launcher.known() ||
      L.Agent.Launcher.known() || L.Step.Tasks.is(1))
    return;
  SmallVector<StringRef> Missing;
  llvm::copy_if(words("RANK LOCAL_RANK WORLD_SIZE MASTER_ADDR MASTER_PORT"),
                std::back_inserter(Missing),
                [&](StringRef Name) { return L.variable(Name.str()).unset(); });
  if (Missing.empty() || !seesEveryVariable(C))
    return;
  Diagnostic &D = C.warning(
      formatted("{} does not read {}'s variables, and the script does "
                "not export {}",
                F.Name, L.Step.Launcher, listing(Missing, "or")),
      {L.Step.Launcher});
  D.Help = "export them in each task, or start the ranks with torchrun";
  // Older code picks its GPU by the global rank.
  bool LacksOnlyLocalRank = Missing.size() == 1 && Missing[0] == "LOCAL_RANK";
  if (const Release &Code = C.job().Framework;
      LacksOnlyLocalRank && !Code.Source && !Code.isPinned())
    D.Level = Severity::Remark;
  // Reading them is the commonest change that a site makes.
  C.job().Framework.holdToSource(D, [&](const Checkout &Source) {
    if (LacksOnlyLocalRank && !Source.mentions("LOCAL_RANK"))
      return false;
    return llvm::none_of(words("OMPI_COMM_WORLD PMI_RANK SLURM_PROCID mpi4py"),
                         [&](StringRef Name) { return Source.mentions(Name); });
  });
}

const RuleInfo rules::RequiredEnv{
    .Summary = "A variable that the framework needs is missing or wrong",
    .Explanation = R"(
Megatron and nanotron refuse tensor parallelism without
`CUDA_DEVICE_MAX_CONNECTIONS=1`, and Megatron refuses FSDP with it.

If srun or mpirun starts Megatron, nanotron or torchtitan without torchrun, each
task needs `RANK`, `LOCAL_RANK`, `WORLD_SIZE`, `MASTER_ADDR` and `MASTER_PORT`.
Open MPI over ssh, and `sbatch --export=NONE`, do not pass exported variables on
to the ranks.

A missing variable is a warning, since your own environment may supply it: say
so with `--env`. If the script sources a file that meshc cannot read, or uses a
container, the check is skipped. In a template that still has a blank such as
`DATA=<your path>`, a missing `CUDA_DEVICE_MAX_CONNECTIONS` is a remark. It is
also a remark in a file that names a Blackwell GPU, which does not need it, and
for a program with flags of its own whose Megatron is neither in the repository
nor pinned.
)",
    .Example = R"(
 #!/bin/bash
-CUDA_DEVICE_MAX_CONNECTIONS=1
+export CUDA_DEVICE_MAX_CONNECTIONS=1
 torchrun --nproc-per-node=8 pretrain_gpt.py --tensor-model-parallel-size 2
)",
    .Run = checkRequiredEnv,
};
