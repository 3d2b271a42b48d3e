//===- PlanCommand.cpp - meshc estimate and meshc plan --------------------===//

#include "Analysis/Merge.h"
#include "Driver/Commands.h"
#include "Driver/LayoutTrial.h"
#include "Driver/PlanFlags.h"
#include "Engines/Models.h"
#include "Frameworks/Native/Native.h"
#include "Plan/JobFile.h"
#include "Report/CostReport.h"

using namespace meshc;

/// The name of the job that options alone describe.
constexpr StringLiteral OptionsFile = "<options>";

/// Makes a Hugging Face config.json, given as the file, the --model.
static void takeModelFromFile(Options &Given, SourceManager &Sources) {
  if (Given.Paths.empty() || formatOf(Given.Paths[0]) != Format::Json)
    return;
  Expected<Model> Named =
      modelNamed({Given.Paths[0], {Origin::Written}}, Sources);
  if (llvm::errorToBool(Named.takeError()) || !Named->Layers.known() ||
      !Named->Vocab.known())
    return;
  Given.Job.Model = std::move(*Named);
  Given.Paths.clear();
}

/// Makes \p Text, a job file with no place on the disk, the file of \p Given.
static void useJobFile(StringRef Name, StringRef Text, Options &Given,
                       SourceManager &Sources) {
  Given.Paths = {Name.str()};
  Given.Job.Preferred = &native::Descriptor;
  Given.Job.Pinned.reset();
  Sources.add(Name, Text);
}

/// Gives \p Given, which names no file, a job file made of its options and the
/// settings of \p Stated.
static void useOptionsAsJob(Options &Given, const PlanRequest &Stated,
                            SourceManager &Sources) {
  Cluster &On = Given.Job.Cluster;
  Cluster Usual =
      mergeOver(ProjectFinder(Sources).nearest(OptionsFile).Cluster, On);
  if (std::optional<Gpu> Card = findGpu(toText(Usual.Gpu));
      Card && Usual.GpusPerNode.unset() && Usual.Nodes.known())
    On.GpusPerNode = Count::fixed(Card->PerNode);
  std::string Text = jobFileOf(Stated);
  if (!Stated.Pinned.Zero)
    Text += "mesh.zero = 0\n";
  useJobFile(OptionsFile, Text + "[launch]\n", Given, Sources);
}

ExitStatus meshc::runEstimate(const Options &Asked, SourceManager &Sources,
                              raw_ostream &Out, raw_ostream &Err) {
  Options Given = Asked;
  takeModelFromFile(Given, Sources);
  if (!Given.Paths.empty() && !jobFileOf(Given.Planned).empty())
    return complain(
        Err, "`estimate` takes the layout and the batch from the job's file; "
             "to try other values, give these options to `meshc plan`");
  if (Given.Paths.empty()) {
    Given.Planned.Pinned.Micro = Given.Planned.Pinned.Micro.value_or(1);
    useOptionsAsJob(Given, Given.Planned, Sources);
  }
  return withJobs(Given, Sources, Err, [&](const CheckedFile &File) {
    (Given.Format == OutputFormat::Json ? printEstimateJson
                                        : printEstimateText)(File.Jobs, Out);
    if (Given.Format == OutputFormat::Text)
      printProblems(File.Result.Findings.Found, Out);
    return Success;
  });
}

static ExitStatus deliver(const Plan &P, const LayoutTrial &Reader,
                          const Options &Given, SourceManager &Sources,
                          raw_ostream &Out, raw_ostream &Err) {
  if (P.Candidates.empty())
    return complain(Err, "nothing was written: " + P.Obstacle + P.WhyNone,
                    FoundProblems);
  const Candidate &Best = P.Candidates.front();
  if (Given.PrintsDiff) {
    Expected<std::string> Diff = Reader.diffTo(Best);
    if (!Diff)
      return complain(Err, "no patch was made: " + toString(Diff.takeError()),
                      FoundProblems);
    printVerbatim(*Diff, Out);
    if (Diff->empty())
      printNote(Err, "the job already has the best layout");
  }
  if (Given.Output.empty())
    return Success;
  if (Best.Tuning.Replicas > 1)
    printNote(Err, "the best layout uses hybrid sharding, which a job file "
                   "cannot express; the file shards over all of dp instead");
  Format Language =
      formatOf(Given.Output) == Format::Yaml ? Format::Yaml : Format::Toml;
  std::string Text = formatted("# {}\n{}", JobFileSignature,
                               jobFileOf(Best.Inferred, Language));
  return writeOutput({Text, JobFileSignature}, Best.Inferred, Given, Sources,
                     Out, Err);
}

/// Megatron and others take the vocabulary from a tokenizer. A layout that was
/// sized without one may have no room for the embedding and the logits.
static Count guessVocabulary() {
  constexpr int64_t Large = 131072;
  return Count::fixed(Large).guessing(
      formatted("that the vocabulary has {} tokens, as its size is not known "
                "(--vocab)",
                grouped(double(Large))));
}

static CommandFunction planFile;

static ExitStatus plan(const CheckedFile &File, const Options &Given,
                       SourceManager &Sources, raw_ostream &Out,
                       raw_ostream &Err) {
  Expected<size_t> Index = trainingJobOf(File.Jobs);
  if (!Index)
    return complain(Err, toString(Index.takeError()));
  const Job &J = File.Jobs[*Index].Inferred;
  const Role &R = J.trained();
  if (J.Roles.size() > 1)
    return complain(
        Err,
        formatted("meshc plans the layout of one model, and this job has "
                  "several roles: {}",
                  listing(llvm::map_range(J.Roles, std::mem_fn(&Role::Name)))),
        FoundProblems);
  if (!R.Model.Vocab.known() && !Given.Job.Vocab.known()) {
    Options Guessing = Given;
    Guessing.Job.Vocab = guessVocabulary();
    return planFile(Guessing, Sources, Out, Err);
  }
  LayoutTrial Reader(Sources, llvm::cantFail(Sources.open(Given.Paths.front())),
                     *Index, J, Given.Job);
  if (&frameworkOf(J) != &native::Descriptor && estimate(R).Parameters > 0 &&
      !Reader.isPossible()) {
    std::string Why =
        formatted("meshc cannot edit the layout in this job's {} settings",
                  J.Framework.Name);
    if (Given.PrintsDiff)
      return complain(Err, "no patch was made: " + Why, FoundProblems);
    printNote(Err, Why + ", so the layouts are for a generic training loop, "
                         "and the framework may not support them all");
    Options AsNative = Given;
    AsNative.Planned.Written = &J;
    useJobFile(formatted("<{}>", Given.Paths.front()),
               jobFileOf(J, Format::Toml), AsNative, Sources);
    return planFile(AsNative, Sources, Out, Err);
  }
  if (R.Checkpoint.Resume.known() && !R.Saved.Format.known())
    printNote(Err,
              formatted("meshc read no checkpoint in {}, so it cannot tell "
                        "whether a new layout would load it; if the job has "
                        "saved one, give its path with --checkpoint",
                        R.Checkpoint.Resume));
  PlanRequest Request = Given.Planned;
  if (!Request.Written && Given.Paths.front() != OptionsFile)
    Request.Written = &J;
  Request.Read = std::bind_front(&LayoutTrial::read, &Reader);
  Plan P = planFor(J, Request);
  if (!Given.PrintsDiff && Given.Output != "-")
    (Given.Format == OutputFormat::Json ? printPlanJson : printPlanText)(J, P,
                                                                         Out);
  else
    printPlanNotes(J, P, Err);
  return Given.PrintsDiff || !Given.Output.empty()
             ? deliver(P, Reader, Given, Sources, Out, Err)
             : Success;
}

static ExitStatus planFile(const Options &Given, SourceManager &Sources,
                           raw_ostream &Out, raw_ostream &Err) {
  return withJobs(Given, Sources, Err, [&](const CheckedFile &File) {
    return plan(File, Given, Sources, Out, Err);
  });
}

ExitStatus meshc::runPlan(const Options &Asked, SourceManager &Sources,
                          raw_ostream &Out, raw_ostream &Err) {
  Options Given = Asked;
  takeModelFromFile(Given, Sources);
  if (Given.PrintsDiff && Given.Paths.empty())
    return complain(
        Err, "--diff needs a job to patch, and this file is only a model");
  if (Given.Paths.empty())
    useOptionsAsJob(Given, {.GlobalBatch = Given.Planned.GlobalBatch}, Sources);
  return planFile(Given, Sources, Out, Err);
}
