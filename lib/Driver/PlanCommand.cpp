//===- PlanCommand.cpp - meshc estimate and meshc plan --------------------===//

#include "Analysis/Merge.h"
#include "Driver/LayoutTrial.h"
#include "Driver/Output.h"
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

/// Runs \p Use on the job file \p Text, which has no place on the disk.
static ExitStatus withJobFile(
    StringRef Name, StringRef Text, Options Given, SourceManager &Sources,
    raw_ostream &Err,
    function_ref<ExitStatus(Session &, CheckedFile &, const Options &)> Use) {
  Given.Paths = {Name.str()};
  Given.Job.Preferred = &native::Descriptor;
  Given.Job.Pinned.reset();
  Session S(Sources, Given.Job);
  S.sources().add(Name, Text);
  return withJobs(S, Given, Err,
                  [&](CheckedFile &File) { return Use(S, File, Given); });
}

/// Runs \p Use on the file of \p Given, or else on the job that its options
/// describe, with the settings of \p Stated.
static ExitStatus withFileOrOptions(
    Options Given, const PlanRequest &Stated, SourceManager &Sources,
    raw_ostream &Err,
    function_ref<ExitStatus(Session &, CheckedFile &, const Options &)> Use) {
  if (!Given.Paths.empty()) {
    Session S(Sources, Given.Job);
    return withJobs(S, Given, Err,
                    [&](CheckedFile &File) { return Use(S, File, Given); });
  }
  Cluster &On = Given.Job.Cluster;
  Cluster Usual =
      mergeOver(ProjectFinder(Sources).nearest(OptionsFile).Cluster, On);
  if (std::optional<Gpu> Card = findGpu(toText(Usual.Gpu));
      Card && Usual.GpusPerNode.unset() && Usual.Nodes.known())
    On.GpusPerNode = Count::fixed(Card->PerNode);
  std::string Text = jobFileOf(Stated);
  if (!Stated.Pinned.Zero)
    Text += "mesh.zero = 0\n";
  return withJobFile(OptionsFile, Text + "[launch]\n", Given, Sources, Err,
                     Use);
}

ExitStatus meshc::runEstimate(const Options &Asked, SourceManager &Sources,
                              raw_ostream &Out, raw_ostream &Err) {
  Options Given = Asked;
  takeModelFromFile(Given, Sources);
  if (!Given.Paths.empty() && !jobFileOf(Given.Planned).empty())
    return complain(Err, "a job's file gives its layout and its batch; `meshc "
                         "plan` tries others");
  return withFileOrOptions(Given, Given.Planned, Sources, Err,
                           [&](Session &, CheckedFile &File, const Options &) {
                             (Given.Format == OutputFormat::Json
                                  ? printEstimateJson
                                  : printEstimateText)(File.Jobs, Out);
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
      Err << "note: the job has the best layout already\n";
  }
  if (Given.Output.empty())
    return Success;
  Format Language =
      formatOf(Given.Output) == Format::Yaml ? Format::Yaml : Format::Toml;
  std::string Text = formatted("# {}\n{}", JobFileSignature,
                               jobFileOf(Best.Inferred, Language));
  return writeOutput({Text, JobFileSignature}, Best.Inferred, Given, Sources,
                     Out, Err);
}

static ExitStatus plan(Session &S, const CheckedFile &File,
                       const Options &Given, raw_ostream &Out,
                       raw_ostream &Err) {
  Expected<size_t> Index = trainingJobOf(File.Jobs);
  if (!Index)
    return complain(Err, toString(Index.takeError()));
  const Job &J = File.Jobs[*Index].Inferred;
  LayoutTrial Reader(S.sources(),
                     llvm::cantFail(S.sources().open(Given.Paths.front())),
                     *Index, J, Given.Job);
  if (!Reader.isPossible() && &frameworkOf(J) != &native::Descriptor &&
      estimate(J.trained()).Parameters > 0) {
    std::string Why =
        formatted("meshc cannot change the layout in these settings of {}",
                  J.Framework.Name);
    if (Given.PrintsDiff)
      return complain(Err, "no patch was made: " + Why, FoundProblems);
    Err << "note: " << Why << ", so this plans a job with a loop of its own\n";
    return withJobFile(
        formatted("<{}>", Given.Paths.front()), jobFileOf(J, Format::Toml),
        Given, S.sources(), Err,
        [&](Session &Own, CheckedFile &Native, const Options &Same) {
          return plan(Own, Native, Same, Out, Err);
        });
  }

  if (J.trained().Checkpoint.Resume.known() &&
      !J.trained().Saved.Format.known())
    printNote(Err, formatted("meshc read no checkpoint in {}; if there is one, "
                             "another layout may not load it (--checkpoint)",
                             J.trained().Checkpoint.Resume));
  PlanRequest Request = Given.Planned;
  Request.Read = std::bind_front(&LayoutTrial::read, &Reader);
  Plan P = planFor(J, Request);
  if (!Given.PrintsDiff && Given.Output != "-")
    (Given.Format == OutputFormat::Json ? printPlanJson : printPlanText)(J, P,
                                                                         Out);
  return Given.PrintsDiff || !Given.Output.empty()
             ? deliver(P, Reader, Given, S.sources(), Out, Err)
             : Success;
}

ExitStatus meshc::runPlan(const Options &Asked, SourceManager &Sources,
                          raw_ostream &Out, raw_ostream &Err) {
  Options Given = Asked;
  takeModelFromFile(Given, Sources);
  if (Given.PrintsDiff && Given.Paths.empty())
    return complain(
        Err, "--diff needs a job to patch, and this file is only a model");
  return withFileOrOptions(
      Given, {.GlobalBatch = Given.Planned.GlobalBatch}, Sources, Err,
      [&](Session &S, CheckedFile &File, const Options &Complete) {
        return plan(S, File, Complete, Out, Err);
      });
}
