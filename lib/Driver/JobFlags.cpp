//===- JobFlags.cpp - The options that describe a job ---------------------===//

#include "Driver/JobFlags.h"

#include "Engines/Models.h"

#include "Frameworks/Native/Native.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;
namespace cl = llvm::cl;

Expected<int64_t> meshc::parseNumber(StringRef Flag, StringRef Text,
                                     int64_t Min, int64_t Max) {
  int64_t Number = 0;
  if (Text.getAsInteger(10, Number) || Number < Min || Number > Max)
    return failure(
        formatted("--{} takes a whole number from {} to {}, not '{}'", Flag,
                  Min, Max, Text));
  return Number;
}

llvm::Error meshc::parseCommandLine(ArrayRef<const char *> Arguments,
                                    StringRef Overview) {
  std::string Complaints;
  llvm::raw_string_ostream OS(Complaints);

  if (cl::ParseCommandLineOptions(static_cast<int>(Arguments.size()),
                                  Arguments.data(), Overview, &OS))
    return llvm::Error::success();
  std::vector<StringRef> Lines;
  for (StringRef Line : llvm::split(StringRef(Complaints).trim(), '\n'))
    Lines.push_back(Line.contains(": ") ? Line.split(": ").second : Line);
  // A bad value is reported straight to standard error.
  return failure(Complaints.empty() ? "see --help" : joined(Lines, " "));
}

JobFlags::JobFlags(cl::OptionCategory &Category,
                   ArrayRef<cl::SubCommand *> Commands,
                   ArrayRef<cl::SubCommand *> Writers)
    : Nodes("nodes", cl::desc("Number of nodes"), cl::value_desc("N"),
            cl::cat(Category), InCommands{Commands}, InCommands{Writers}),
      GpusPerNode("gpus-per-node",
                  cl::desc("Number of GPUs on each node, and so of ranks "
                           "unless the job's launcher says otherwise"),
                  cl::value_desc("N"), cl::cat(Category), InCommands{Commands},
                  InCommands{Writers}),
      FastDomain("fast-domain",
                 cl::desc("GPUs in one NVLink domain; the default is a node, "
                          "or a GB200 or GB300 rack"),
                 cl::value_desc("N"), cl::cat(Category), InCommands{Commands},
                 InCommands{Writers}),
      Gpu("gpu", cl::desc("Kind of GPU, such as H100"), cl::value_desc("NAME"),
          cl::cat(Category), InCommands{Commands}, InCommands{Writers}),
      GpuMemory("gpu-memory", cl::desc("Memory of a GPU, in GiB"),
                cl::value_desc("N"), cl::cat(Category), InCommands{Commands},
                InCommands{Writers}),
      ModelName("model",
                cl::desc("The model: a preset such as llama3-70b, or a Hugging "
                         "Face config.json"),
                cl::value_desc("NAME"), cl::cat(Category),
                InCommands{Commands}),
      Vocab("vocab", cl::desc("Size of the vocabulary"), cl::value_desc("N"),
            cl::cat(Category), InCommands{Commands}),
      Sequence("sequence", cl::desc("Sequence length, in tokens"),
               cl::value_desc("N"), cl::cat(Category), InCommands{Commands}),
      Hosts("hosts", cl::desc("Hosts in rank order, such as gpu[01-16]"),
            cl::value_desc("LIST"), cl::cat(Category), InCommands{Commands}),
      HostFile("hostfile",
               cl::desc("File that lists the hosts and their slots"),
               cl::value_desc("FILE"), cl::cat(Category), InCommands{Commands}),
      TopologyFile("topology",
                   cl::desc("Slurm's topology.conf or .yaml, or the output of "
                            "`scontrol show topology`"),
                   cl::value_desc("FILE"), cl::cat(Category),
                   InCommands{Commands}),
      FrameworkName(
          "framework",
          cl::desc(
              "The job's framework and its version, such as megatron@0.15"),
          cl::value_desc("NAME[@VERSION]"), cl::cat(Category),
          InCommands{Commands}, InCommands{Writers}),
      Checkpoint("checkpoint",
                 cl::desc("Checkpoint to resume from, or the config or script "
                          "that saved it"),
                 cl::value_desc("PATH"), cl::cat(Category),
                 InCommands{Commands}),
      Arguments(
          "args",
          cl::desc(
              "Arguments that the script is called with, as one quoted string"),
          cl::value_desc("WORDS"), cl::cat(Category), InCommands{Commands}),
      Env("env",
          cl::desc("An environment variable that is set when the script starts "
                   "(repeatable)"),
          cl::value_desc("NAME=VALUE"), cl::cat(Category),
          InCommands{Commands}) {}

Provenance meshc::givenBy(const cl::Option &Flag) {
  return {Origin::Written, formatted("--{}", Flag.ArgStr)};
}

llvm::Error meshc::readCount(const cl::opt<std::string> &Flag, int64_t Max,
                             Count &Into) {
  if (Flag.getNumOccurrences() == 0)
    return llvm::Error::success();
  Into.From = givenBy(Flag);
  return parseNumber(Flag.ArgStr, Flag, 1, Max).moveInto(Into.Contents);
}

template <typename T>
static llvm::Error readFile(const cl::opt<std::string> &Flag,
                            Expected<T> (*Parse)(StringRef),
                            SourceManager &Sources, Value<T> &Into) {
  if (Flag.getNumOccurrences() == 0)
    return llvm::Error::success();
  Expected<const SourceFile &> File = Sources.open(Flag);
  Into.From = givenBy(Flag);
  if (llvm::Error Failure =
          File ? Parse(File->text()).moveInto(Into.Contents) : File.takeError())
    return failure(formatted("--{} {}: {}", Flag.ArgStr, Flag.getValue(),
                             toString(std::move(Failure))));
  return llvm::Error::success();
}

static llvm::Error readFramework(const cl::opt<std::string> &Flag,
                                 JobOptions &Into) {
  if (Flag.getNumOccurrences() == 0)
    return llvm::Error::success();
  auto [Name, Version] = StringRef(Flag).split('@');
  Into.Preferred = findFramework(Name);
  if (!Into.Preferred)
    return failure(formatted("--framework takes {}, not '{}'",
                             listing(frameworkNames(), "or"), Name));
  if (!StringRef(Flag).contains('@'))
    return llvm::Error::success();
  Pin &Pinned = Into.Pinned.emplace(Pin{{Version.str(), givenBy(Flag)}});
  return Into.Preferred->Keys().parseVersion(Version).moveInto(Pinned.At);
}

/// The other options describe the new job, so none of them applies here.
static std::vector<Job> readSavingJobs(StringRef Path,
                                       const Framework *Preferred,
                                       SourceManager &Sources) {
  const SourceFile *File = Sources.tryOpen(Path);
  if (!File)
    return {};
  return Frontend(Sources, {.Preferred = Preferred})
      .read(*File, /*IsNamed=*/true)
      .Jobs;
}

Expected<JobOptions> JobFlags::read(SourceManager &Sources) const {
  JobOptions Result;
  Cluster &On = Result.Cluster;
  Count Memory;
  for (auto [Flag, Max, Into] : {std::tuple{&Nodes, MaxCount, &On.Nodes},
                                 {&GpusPerNode, MaxDomainSize, &On.GpusPerNode},
                                 {&FastDomain, MaxDomainSize, &On.FastDomain},
                                 {&GpuMemory, MaxCount, &Memory},
                                 {&Vocab, MaxCount, &Result.Vocab},
                                 {&Sequence, MaxCount, &Result.Sequence}})
    if (llvm::Error Failure = readCount(*Flag, Max, *Into))
      return Failure;
  On.GpuMemoryGiB = Memory.map([](int64_t Size) { return double(Size); });
  if (ModelName.getNumOccurrences() > 0)
    if (llvm::Error Failure =
            modelNamed({ModelName.getValue(), givenBy(ModelName)}, Sources)
                .moveInto(Result.Model))
      return failure("--model: " + toString(std::move(Failure)));
  if (llvm::Error Failure = readFramework(FrameworkName, Result))
    return Failure;
  if (Checkpoint.getNumOccurrences() > 0) {
    if (std::error_code Failure =
            Sources.fileSystem()->status(Checkpoint).getError())
      return failure(formatted("--checkpoint {}: {}", Checkpoint.getValue(),
                               Failure.message()));
    Result.Checkpoint = {Checkpoint.getValue(), givenBy(Checkpoint)};
    if (!Sources.status(Checkpoint).isDirectory())
      Result.SavingJobs = std::make_shared<std::vector<Job>>(
          readSavingJobs(Checkpoint, Result.Preferred, Sources));
  }
  if (Arguments.getNumOccurrences() > 0)
    Result.Script.Arguments = Arguments;
  for (StringRef Setting : Env) {
    auto [Name, Text] = Setting.split('=');
    if (!Setting.contains('=') || !isVariableName(Name))
      return failure(formatted("--env takes NAME=VALUE, not '{}'", Setting));
    Result.Script.Env.emplace_back(Name, Text);
  }
  if (Gpu.getNumOccurrences() > 0)
    On.Gpu = {Gpu.getValue(), givenBy(Gpu)};
  if (llvm::Error Failure =
          readFile(TopologyFile, native::parseTopology, Sources, On.Topology))
    return Failure;
  if (llvm::Error Failure =
          readFile(HostFile, HostList::parseFile, Sources, On.Hosts))
    return Failure;
  if (On.Hosts.known() && Hosts.getNumOccurrences() > 0)
    return failure("--hosts and --hostfile both give the hosts");
  if (Hosts.getNumOccurrences() > 0) {
    On.Hosts.From = givenBy(Hosts);
    if (llvm::Error Failure =
            HostList::parse(Hosts).moveInto(On.Hosts.Contents))
      return failure("--hosts is not a host list: " +
                     toString(std::move(Failure)));
  }
  return Result;
}
