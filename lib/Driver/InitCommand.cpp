//===- InitCommand.cpp - meshc init ---------------------------------------===//

#include "Analysis/Cost/Gpus.h"
#include "Driver/Commands.h"
#include "Report/Json.h"
#include "Support/OutputFile.h"

using namespace meshc;

/// A comment with \p Example, unless an option has given the value.
template <typename T>
static std::string lineFor(StringRef Key, const Value<T> &Given,
                           StringRef Example) {
  if (!Given.known())
    return formatted("# {} = {}", Key, Example);
  std::string Line = Key.str() + " = ";
  llvm::raw_string_ostream(Line) << toJson(Given);
  return Line;
}

ExitStatus meshc::runInit(const Options &Given, SourceManager &Sources,
                          raw_ostream &Out, raw_ostream &Err) {
  if (Sources.status(ProjectFileName).exists())
    return complain(Err,
                    formatted("there is a {} here already", ProjectFileName));
  const JobOptions &Job = Given.Job;
  std::string Text = formatted(
      R"(# Settings for the training jobs in this folder and below it.
version = 1
# exclude = ["archive/"]
# baseline = "meshc-baseline.json"  # `meshc check --write-baseline` fills it

# For the jobs that do not say where they run.
[cluster]
{}
{}
{}
{}{}

# With a version pinned, a key that it lacks is an error.
[frameworks]
{}

# off, remark, warning or error. `meshc explain` lists the rules.
[rules]
# pipeline-bubble = "off"

# [[overrides]]
# files = ["debug/"]
# cluster = {{ nodes = 1 }}
# rules = {{ out-of-memory = "off" }}
)",
      lineFor("nodes", Job.Cluster.Nodes, "16"),
      lineFor("gpus_per_node", Job.Cluster.GpusPerNode, "8"),
      lineFor("gpu", Job.Cluster.Gpu, "\"H100\""),
      lineFor("gpu_memory_gib", Job.Cluster.GpuMemoryGiB, "80"),
      Job.Cluster.FastDomain.known()
          ? "\n" + lineFor("fast_domain", Job.Cluster.FastDomain, "")
          : "",
      Job.Pinned ? lineFor(Job.Preferred->Name, Job.Pinned->Label, "")
                 : lineFor("megatron", Word(), "\"0.21\""));
  if (llvm::Error Failure = writeFile(ProjectFileName, Text))
    return complain(Err, toString(std::move(Failure)));
  if (const Cluster &On = Job.Cluster;
      On.Gpu.known() && !findGpu(*On.Gpu) && !On.GpuMemoryGiB.known())
    printNote(Err, explainUnknownGpu(On, "gpu_memory_gib"));
  Out << formatted("wrote {}; now run `meshc check`\n", ProjectFileName);
  return Success;
}
