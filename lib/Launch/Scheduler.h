//===- Scheduler.h - What a script asks its scheduler for -----------------===//

#ifndef MESHC_LAUNCH_SCHEDULER_H
#define MESHC_LAUNCH_SCHEDULER_H

#include "IR/Job.h"
#include "Launch/LauncherOptions.h"
#include "Shell/Evaluator.h"

namespace meshc {

struct Scheduler;

/// The resources of a batch job. What the user's options say of the cluster
/// beats the script's directives, as it would on the submitting command.
struct Allocation {
  /// Null if the script has no directives.
  const Scheduler *By = nullptr;
  /// The directives, by their long names.
  LauncherOptions Options;
  Count Nodes, GpusPerNode;
  /// The GPUs on each node that the directives alone ask for.
  Count RequestedGpus;
  /// The GPUs on a node for a program that no srun starts. If it is assumed,
  /// the job may have more.
  Count GpusOutsideSteps;
  Word GpuKind;
  /// The tasks in all, and on each node, if the job states them.
  Count Tasks, StatedTasksPerNode;
  /// The tasks on each node, which is one unless the job says otherwise.
  Count TasksPerNode;
  /// As Step::Cpus, for a program that the batch shell starts.
  Count CpusPerNode;
  /// The scheduler's variables that these directives leave without a value.
  std::vector<StringRef> UnsetVariables;
  /// In a heterogeneous job, the components after this first one.
  std::vector<Allocation> OtherComponents;

  /// Reports each of \p Given whose value is one of the unset variables.
  void reportUnsetVariables(const LauncherOptions &Given,
                            Diagnostics &Found) const;

  /// For a step whose host file cannot be read: if it has as many tasks as the
  /// job asks for, assumes that they lie as the job's do.
  void assumeFilledBy(Step &S) const;
};

/// Shell commands, with the resources that they run on.
struct Submission {
  shell::Text Script;
  Allocation Resources;
  /// The directives that the scheduler ignores or misreads.
  Diagnostics Found;
};

struct Scheduler {
  /// The program that submits a script, and how it spells its options.
  StringLiteral Program;
  const OptionSyntax &Syntax;
  /// \p CommandLine has the options of that program.
  Submission (*Read)(const shell::Text &Script, const Cluster &Given,
                     const LauncherOptions &CommandLine);
  /// Sets the variables that the batch shell gets.
  void (*Enter)(const Allocation &, shell::Evaluator &);
};

extern const Scheduler Sbatch;

/// The scheduler to which \p Program submits, or null.
const Scheduler *findScheduler(StringRef Program);

/// Reads \p File as the scheduler would whose directives it has.
Submission readSubmission(const SourceFile &File, const Cluster &Given);

} // namespace meshc

#endif // MESHC_LAUNCH_SCHEDULER_H
