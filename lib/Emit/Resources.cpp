//===- Resources.cpp - What a script asks Slurm for -----------------------===//
//
// Slurm gives a task one CPU unless it is told otherwise, and torchrun with all
// its ranks is one task. So a job that fills its nodes takes them whole, and
// one that does not takes a share for each GPU.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Cost/Gpus.h"
#include "Emit/ScriptWriter.h"

using namespace meshc;

/// The share of a job that takes part of a node, unless the user states one. A
/// request that no node can meet never starts, so these are what even small GPU
/// nodes have.
constexpr int64_t DefaultCpusPerGpu = 4, DefaultMemoryPerGpuGiB = 32;

constexpr StringLiteral CpuCounts = "cpus-per-task cpus-per-gpu";
constexpr StringLiteral MemorySizes = "mem mem-per-cpu mem-per-gpu";

OldOption meshc::sbatchOption(StringRef Name, StringRef Value) {
  return {.Launcher = "sbatch",
          .Name = Name.str(),
          .Words = formatted("--{}{}", Name,
                             Value.empty() ? "" : "=" + quoteForSbatch(Value)),
          .Known = Value.str()};
}

static OldOption *findAny(std::vector<OldOption> &Options, StringRef Names) {
  auto Found = llvm::find_if(Options, [&](const OldOption &Next) {
    return isOneOf(Next.Name, Names);
  });
  return Found == Options.end() ? nullptr : &*Found;
}

static void removeAll(std::vector<OldOption> &Options, StringRef Names) {
  std::erase_if(Options, [&](const OldOption &Next) {
    return isOneOf(Next.Name, Names);
  });
}

bool ScriptWriter::fillsNodes() const {
  // A user's script may ask for one or two GPUs on each of several large nodes.
  constexpr int64_t SmallestNode = 4;
  int64_t Ranks = *On.RanksPerNode;
  auto Exclusive = J.Launch.SchedulerOptions.find("exclusive");
  if (On.GpusPerNode.exceeds(Ranks) ||
      (Exclusive != J.Launch.SchedulerOptions.end() &&
       !Exclusive->second.known()))
    return false;
  if (GpusInNode.known())
    return Ranks >= *GpusInNode;
  return Ranks >= gpuOf(On).PerNode ||
         (On.Nodes.exceeds(1) && (!Body.IsRetargeted || Ranks >= SmallestNode));
}

/// Adds to \p Options, which are the script's own, what neither they nor the
/// user's settings ask for.
void ScriptWriter::requestCpusAndMemory(std::vector<OldOption> &Options) {
  const Launch &L = J.Launch;
  int64_t Ranks = *On.RanksPerNode;
  auto IsGiven = [&](StringRef Names) {
    return llvm::any_of(L.SchedulerOptions, [&](const auto &Given) {
      return Given.second.known() && isOneOf(Given.first, Names);
    });
  };
  bool HasCpus = IsGiven(CpuCounts), HasMemory = IsGiven(MemorySizes);
  if (HasCpus || L.CpusPerGpu.known())
    removeAll(Options, CpuCounts);
  if (HasMemory || L.MemoryPerGpuGiB.known())
    removeAll(Options, MemorySizes);

  std::optional<int64_t> Cpus =
      L.CpusPerGpu.known() ? *L.CpusPerGpu * Ranks : Body.CpusPerNode;
  bool IsExclusive = IsGiven("exclusive") || findAny(Options, "exclusive");
  bool AsksForNone = !HasCpus && !Cpus && !IsExclusive &&
                     !findAny(Options, "cpus-per-gpu mincpus") &&
                     !IsGiven("mincpus tres-per-task");
  OldOption *PerCpu = findAny(Options, "mem-per-cpu");
  int64_t OldCpus =
      Body.CpusPerNode.value_or(Body.Tasks.AllocatedPerNode.value_or(1));
  bool TakesNodes = AsksForNone && !PerCpu && fillsNodes();
  if (AsksForNone && PerCpu && OldCpus >= Ranks) {
    Cpus = OldCpus;
  } else if (AsksForNone && !TakesNodes) {
    Cpus = DefaultCpusPerGpu * Ranks;
    note(formatted("the job takes part of a node, and asks for {} CPUs with "
                   "each GPU; --cpus-per-gpu states its share",
                   DefaultCpusPerGpu));
  }

  if (Cpus && !HasCpus) {
    CpusPerTask = std::max<int64_t>(*Cpus / *TasksPerNode, 1);
    // Other CPUs must not bring other memory.
    StringRef Unit = PerCpu ? StringRef(*PerCpu->Known) : "";
    if (int64_t Size = 0; *CpusPerTask * *TasksPerNode != OldCpus &&
                          !IsExclusive && !Unit.consumeInteger(10, Size))
      *PerCpu = sbatchOption("mem", formatted("{}{}", Size * OldCpus, Unit));
    Options.insert(Options.begin(),
                   sbatchOption("cpus-per-task", toText(*CpusPerTask)));
  }
  CountsCpusByTask = CpusPerTask || IsGiven("cpus-per-task");
  if (TakesNodes)
    Options.insert(Options.begin(), sbatchOption("exclusive"));

  if (HasMemory || findAny(Options, MemorySizes))
    return;
  // A script that ran with the site's default memory keeps that, or gets more.
  bool IsNewRequest = !Body.Tasks.AllocatedPerNode;
  if (L.MemoryPerGpuGiB.known())
    Options.push_back(
        sbatchOption("mem", formatted("{}G", *L.MemoryPerGpuGiB * Ranks)));
  else if (TakesNodes || (IsNewRequest && (IsExclusive || fillsNodes())))
    Options.push_back(sbatchOption("mem", "0"));
  else if (IsNewRequest)
    Options.push_back(
        sbatchOption("mem", formatted("{}G", DefaultMemoryPerGpuGiB * Ranks)));
}

void ScriptWriter::writeSbatchOptions() {
  HasSbatchOptions = true;
  const std::map<std::string, Word> &Given = J.Launch.SchedulerOptions;
  std::vector<OldOption> Own;
  for (const OldOption &Next : Body.Options) {
    if (Next.Launcher != "sbatch" || Given.contains(Next.Name) ||
        (Next.Name == "nodelist" && On.Hosts.known()))
      continue;
    if (isTiedToOtherTasks(Next))
      note(formatted("sbatch's option --{} is left out: it was written for "
                     "other tasks",
                     Next.Name));
    else
      Own.push_back(Next);
  }
  requestCpusAndMemory(Own);

  std::vector<std::string> Lines{
      formatted("--nodes={}", On.Nodes),
      formatted("--ntasks-per-node={}", *TasksPerNode)};
  // GPUs are asked for by node: by task, each rank would see only device 0.
  auto Gres = Given.find("gres");
  if (Body.NeedsGpuRequest &&
      (Gres == Given.end() || !StringRef(toText(Gres->second)).contains("gpu")))
    Lines.push_back(formatted("--gpus-per-node={}", On.RanksPerNode));
  if (On.Hosts.known())
    Lines.push_back(formatted("--nodelist={}", On.Hosts->withoutSlots()));
  for (const OldOption &Next : Own)
    Lines.push_back(Next.Words);
  for (const auto &[Name, Value] : Given)
    if (Value.known())
      Lines.push_back(sbatchOption(Name, *Value).Words);
  *this << "\n#SBATCH " << joined(Lines, "\n#SBATCH ") << "\n";

  auto Stated = Given.find("cpus-per-task");
  if (int64_t Cpus = 0;
      Stated != Given.end() &&
      !StringRef(toText(Stated->second)).getAsInteger(10, Cpus)) {
    CpusPerTask = Cpus;
    if (Cpus * *TasksPerNode < *On.RanksPerNode)
      note(formatted("a task is the torchrun of a whole node, so its {} ranks "
                     "share {}; --cpus-per-gpu counts by rank [cpu-allocation]",
                     On.RanksPerNode, counted(Cpus, "CPU")));
  }
}
