//===- LaunchFlags.cpp - The options that stand for [launch] --------------===//

#include "Driver/LaunchFlags.h"

#include "Frameworks/Native/Native.h"

using namespace meshc;
namespace cl = llvm::cl;

LaunchFlags::LaunchFlags(cl::OptionCategory &Category, cl::SubCommand &Command)
    : Slurm("slurm",
            cl::desc("An #SBATCH option, such as partition=gpu (repeatable)"),
            cl::value_desc("NAME[=VALUE]"), cl::cat(Category),
            cl::sub(Command)),
      Pbs("pbs",
          cl::desc("A resource of a PBS job, such as walltime (repeatable)"),
          cl::value_desc("NAME=VALUE"), cl::cat(Category), cl::sub(Command)),
      Resources(
          "resource",
          cl::desc(
              "A resource of each pod, such as an RDMA device (repeatable)"),
          cl::value_desc("NAME=AMOUNT"), cl::cat(Category), cl::sub(Command)),
      Mounts("mount",
             cl::desc("A folder to mount in the container (repeatable)"),
             cl::value_desc("SOURCE[:TARGET[:ro]]"), cl::cat(Category),
             cl::sub(Command)),
      CpusPerGpu("cpus-per-gpu", cl::desc("The CPUs to ask for with each GPU"),
                 cl::value_desc("N"), cl::cat(Category), cl::sub(Command)),
      MemoryPerGpu(
          "memory-per-gpu",
          cl::desc("The host's memory to ask for with each GPU, in GiB"),
          cl::value_desc("N"), cl::cat(Category), cl::sub(Command)),
      MasterSuffix("master-suffix",
                   cl::desc("Suffix that gives the master's host name on the "
                            "fast network, such as -ib"),
                   cl::value_desc("TEXT"), cl::cat(Category), cl::sub(Command)),
      FlightRecorder("flight-recorder",
                     cl::desc("Turn on PyTorch's Flight Recorder, and keep its "
                              "dumps below this folder"),
                     cl::value_desc("FOLDER"), cl::cat(Category),
                     cl::sub(Command)),
      Queue("queue", cl::desc("The PBS or Kueue queue to submit to"),
            cl::value_desc("NAME"), cl::cat(Category), cl::sub(Command)),
      Account("account", cl::desc("The account that PBS charges"),
              cl::value_desc("NAME"), cl::cat(Category), cl::sub(Command)),
      Mpi("mpi", cl::desc("The MPI launcher that starts the ranks under PBS"),
          cl::value_desc("openmpi|pals"), cl::cat(Category), cl::sub(Command)),
      Namespace("namespace", cl::desc("The namespace of a Kubernetes job"),
                cl::value_desc("NAME"), cl::cat(Category), cl::sub(Command)),
      WorkingFolder("workdir", cl::desc("The folder that each pod starts in"),
                    cl::value_desc("FOLDER"), cl::cat(Category),
                    cl::sub(Command)),
      Image("image", cl::desc("The container image that the ranks run in"),
            cl::value_desc("IMAGE"), cl::cat(Category), cl::sub(Command)),
      Runtime("container",
              cl::desc("The container runtime: pyxis or apptainer"),
              cl::value_desc("NAME"), cl::cat(Category), cl::sub(Command)),
      NoBind("no-bind",
             cl::desc("Let every rank run on all of its node's CPUs"),
             cl::cat(Category), cl::sub(Command)),
      BindNearGpu("bind-near-gpu",
                  cl::desc("Bind each rank to the CPUs next to its GPU"),
                  cl::cat(Category), cl::sub(Command)),
      LabelOutput(
          "label-output",
          cl::desc("Start each line of output with its rank or its node"),
          cl::cat(Category), cl::sub(Command)) {}

static Word givenAs(const cl::Option &Flag, StringRef Text) {
  return {Text.str(), givenBy(Flag)};
}

static llvm::Error refuseIf(const cl::Option &Flag, StringRef Fault) {
  return Fault.empty() ? llvm::Error::success()
                       : failure(formatted("--{}: {}", Flag.ArgStr, Fault));
}

template <SpelledEnum E>
static llvm::Error readChoice(const cl::opt<std::string> &Flag,
                              Value<E> &Into) {
  if (Flag.getNumOccurrences() == 0)
    return llvm::Error::success();
  Into = asEnum<E>(givenAs(Flag, Flag));
  if (Into.known())
    return llvm::Error::success();
  return failure(formatted("--{} takes {}, not '{}'", Flag.ArgStr,
                           listing(Spelling<E>::Names, "or"), Flag.getValue()));
}

static llvm::Error readTable(const cl::list<std::string> &Flag, StringRef Path,
                             WordTable &Into) {
  for (StringRef Setting : Flag) {
    auto [Key, Text] = Setting.split('=');
    if (llvm::Error Failure =
            refuseIf(Flag, native::judgeEntry(Path, Key, Text)))
      return Failure;
    Into[Key.str()] = givenAs(Flag, Text);
  }
  return llvm::Error::success();
}

llvm::Error LaunchFlags::readRequest(Request &Into) const {
  for (auto [Given, Share] : {std::pair{&CpusPerGpu, &Into.CpusPerGpu},
                              {&MemoryPerGpu, &Into.MemoryPerGpuGiB}})
    if (llvm::Error Failure = readCount(*Given, MaxDomainSize, *Share))
      return Failure;

  if (NoBind && BindNearGpu)
    return failure("--no-bind and --bind-near-gpu contradict each other");
  if (NoBind || BindNearGpu)
    Into.BindsCpus = Flag::fixed(!NoBind);
  for (auto [Given, Switch] : {std::pair{&BindNearGpu, &Into.BindsNearGpu},
                               {&LabelOutput, &Into.LabelsOutput}})
    if (Given->getNumOccurrences() > 0)
      *Switch = Flag::fixed(*Given);

  for (auto [Given, Path, Setting] :
       {std::tuple{&MasterSuffix, "launch.master_suffix", &Into.MasterSuffix},
        {&FlightRecorder, "launch.flight_recorder", &Into.FlightRecorder},
        {&Queue, "launch.pbs.queue", &Into.Pbs.Queue},
        {&Account, "launch.pbs.account", &Into.Pbs.Account},
        {&Namespace, "launch.kubernetes.namespace", &Into.Kubernetes.Namespace},
        {&WorkingFolder, "launch.kubernetes.workdir",
         &Into.Kubernetes.WorkingFolder}}) {
    if (Given->getNumOccurrences() == 0)
      continue;
    if (llvm::Error Failure =
            refuseIf(*Given, native::judgeSetting(Path, *Given)))
      return Failure;
    *Setting = givenAs(*Given, Given->getValue());
  }
  // Kueue takes fewer names than PBS, and the manifest's writer sees to that.
  Into.Kubernetes.Queue = Into.Pbs.Queue;

  if (llvm::Error Failure =
          readTable(Pbs, "launch.pbs.resources", Into.Pbs.Resources))
    return Failure;
  if (llvm::Error Failure = readTable(Resources, "launch.kubernetes.resources",
                                      Into.Kubernetes.Resources))
    return Failure;
  return readChoice(Mpi, Into.Pbs.Mpi);
}

Expected<Launch> LaunchFlags::read() const {
  Launch Result;
  for (StringRef Setting : Slurm) {
    auto [Name, Text] = Setting.split('=');
    if (std::optional<native::Objection> Why =
            native::judgeSlurmOption(Name, Text))
      return refuseIf(Slurm, Why->Message);
    Result.SchedulerOptions[Name.str()] =
        Text == "false" ? Word::unknown("it is turned off")
                        : Word::fixed(Text.str());
  }
  if (!Image.empty())
    Result.Container.Image = Word::fixed(Image);
  if (!Mounts.empty())
    Result.Container.Mounts = Words::fixed({Mounts.begin(), Mounts.end()});
  if (llvm::Error Failure = readChoice(Runtime, Result.Container.Runtime))
    return Failure;
  if (llvm::Error Failure = readRequest(Result.Request))
    return Failure;
  return Result;
}
