//===- Resume.cpp - Finds what a job resumes from -------------------------===//

#include "Frontend/Checkpoint/Resume.h"

#include "Frontend/Checkpoint/Formats.h"
#include "Support/Paths.h"

#include "IR/Fields.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using namespace meshc::checkpoint;

constexpr StringLiteral Trackers =
    "latest latest_checkpointed_iteration.txt latest.txt latest_universal";

static std::string nameOf(StringRef Folder) {
  return llvm::sys::path::filename(absolutePath(Folder)).str();
}

static bool readStep(const Folder &Step, Saved &Into) {
  for (auto *Read : {readMegatronTorch, readMegatronDist, readDeepSpeed,
                     readNanotron, readTrainer, readVerl, readDcp})
    if (Read(Step, Into))
      return true;
  return false;
}

static void giveUp(Saved &Into, StringRef Reason) {
  Into.Format = Value<CheckpointFormat>::unknown(Reason);
}

/// torchtitan passes over a step that is not finished. The Trainer does not.
static std::optional<Folder> newestStep(const Folder &Run, StringRef Prefix) {
  std::vector<Numbers> Steps = Run.match(Prefix.str() + "#");
  for (const Numbers &Step : llvm::reverse(Steps))
    if (Folder Found = Run.below(formatted("{}{}", Prefix, Step[0]));
        Prefix != "step-" ||
        Found.hasAny(".metadata model.safetensors.index.json"))
      return Found;
  return std::nullopt;
}

static std::string trackedStep(const Folder &Run, StringRef Tracker) {
  std::string Text = Run.textOf(Tracker);
  // verl has Megatron's tracker, and its own names for the steps.
  if (!Run.match("global_step_#").empty())
    return "global_step_" + Text;
  int64_t Number = 0;
  return Tracker.contains("iteration") &&
                 !StringRef(Text).getAsInteger(10, Number)
             ? "iter_" + zeroPadded(Number, 7)
             : Text;
}

static bool readFound(const Folder &Step, Role &R) {
  // From a release or from step 0, the frameworks take only the weights.
  if (std::string Name = nameOf(Step.path());
      Name == "release" || Name == "step-0")
    R.Checkpoint.LoadsOptimizer = R.Checkpoint.LoadsPosition =
        Flag::fixed(false);
  return readStep(Step, R.Saved);
}

static void readPicked(const Folder &Step, StringRef By, Role &R) {
  if (!Step.exists())
    R.Saved.MissingWeights = Step.states(
        formatted("{} names {}, which is missing", By, Step.path()));
  else if (!readFound(Step, R))
    giveUp(R.Saved,
           formatted("meshc does not know the format of {}", Step.path()));
}

/// Reads the step that \p How picks in \p Top. False if it picks none.
static bool pick(const Folder &Top, const Checkpoint &How, Role &R) {
  if (How.Step.known()) {
    readPicked(Top.below(*How.Step), How.Step.From.Name, R);
    return true;
  }
  std::optional<Folder> Newest =
      How.StepPrefix.known() ? newestStep(Top, *How.StepPrefix) : std::nullopt;
  const Folder &Run = Newest ? *Newest : Top;
  readTrainerState(Run, R.Saved);
  if (How.Tracker.known() && Run.has(*How.Tracker)) {
    if (std::string Step = trackedStep(Run, *How.Tracker); Step.empty())
      R.Saved.MissingWeights =
          Run.states(Run.pathOf(*How.Tracker) + " is empty");
    else
      readPicked(Run.below(Step), *How.Tracker, R);
    return true;
  }
  if (!Newest || How.Tracker.known())
    return How.TakesStepFolder.is(true) && readFound(Run, R);
  readPicked(Run, "", R);
  return true;
}

static bool pickAnyhow(const Folder &Run, Role &R) {
  std::optional<Folder> Newest = newestStep(Run, "step-");
  if (!Newest)
    Newest = newestStep(Run, "checkpoint-");
  const Folder &Step = Newest ? *Newest : Run;
  Checkpoint How{.Tracker = R.Checkpoint.Tracker,
                 .TakesStepFolder = Flag::fixed(true)};
  for (StringRef Tracker : words(Trackers))
    if (!How.Tracker.known() || !Step.has(*How.Tracker))
      How.Tracker = Word::fixed(Tracker.str());
  return pick(Step, How, R);
}

/// Empty if the job may well be a first run, which makes the folder its own.
static std::string explainAbsence(const Folder &Run, const Checkpoint &How) {
  std::string Wanted = How.Tracker.known()
                           ? *How.Tracker
                           : formatted("finished {}N", How.StepPrefix);
  if (Saved Unused; readStep(Run, Unused) && !Run.has("trainer_state.json"))
    return formatted("{} is the folder of one step, and has no {}", Run.path(),
                     Wanted);
  bool HasSteps =
      llvm::any_of(words("iter_# global_step# step-# #"),
                   [&](StringRef Pattern) { return Run.extent(Pattern) > 0; });
  if (HasSteps || How.StopsIfAbsent.is(true) || !How.Save.known() ||
      absolutePath(*How.Save) != absolutePath(*How.Resume))
    return formatted("{} has {}no {}", Run.path(),
                     HasSteps ? "saved steps, but " : "", Wanted);
  return "";
}

static Checkpoint fallbackOf(const Checkpoint &How) {
  bool IsWhole = How.FallbackIsWhole.is(true);
  return {.Resume = How.Fallback,
          .LoadsOptimizer = IsWhole ? How.LoadsOptimizer : Flag::fixed(false),
          .LoadsPosition = IsWhole ? How.LoadsPosition : Flag::fixed(false),
          .Writes = How.Writes,
          .NeedsAllShards = How.NeedsAllShards,
          .Preferred = std::make_shared<Checkpoint>(How)};
}

void checkpoint::readNamed(Role &R, Finder Find, const SourceManager &Sources) {
  const Checkpoint &How = R.Checkpoint;
  if (How.Resume.unset())
    return;
  if (How.Resume.is(""))
    return giveUp(R.Saved, "the checkpoint's path is empty (--checkpoint)");
  Word Path = How.Resume.known() ? Find(*How.Resume) : How.Resume;
  for (const Word *Setting : {&How.Step, &How.Tracker})
    if (Setting->From.Kind == Origin::Unknown)
      Path = *Setting;
  Folder Run(Path.Contents.value_or(""), Sources);
  Saved Stated = std::exchange(R.Saved, {});
  bool HasRule = How.Tracker.known() || How.StepPrefix.known();
  if (Run.exists() && (HasRule ? pick(Run, How, R) : pickAnyhow(Run, R)))
    return;

  R.Saved = Stated;
  if (!How.Fallback.unset()) {
    Checkpoint Next = fallbackOf(How);
    if (!Run.exists())
      Next.Resume.From.Inputs.push_back(Flag::assumed(
          true, "that the job's own folder holds no checkpoint yet"));
    R.Checkpoint = std::move(Next);
    return readNamed(R, Find, Sources);
  }
  if (Run.exists() && HasRule) {
    if (std::string Why = explainAbsence(Run, How); !Why.empty())
      R.Saved.Absence = Run.states(Why);
  } else if (Stated.Format.unset() && How.Resume.From.Kind != Origin::Default) {
    giveUp(R.Saved, Path.known()
                        ? formatted("meshc finds no checkpoint in {}", Path)
                        : Path.From.Reason + " (--checkpoint)");
  } else if (Stated.Format.is(CheckpointFormat::Sharded) &&
             Stated.Degrees[Axis::Tp].unset()) {
    giveUp(R.Saved, "the mesh that saved the checkpoint is not known");
  }
}

/// Has \p R resume from \p Given. A job loads less from its fallback than from
/// its own checkpoint, so it matters which of the two \p Given is.
static void resumeFrom(Role &R, const Word &Given) {
  Checkpoint &How = R.Checkpoint;
  auto IsGiven = [&](const Word &Path) {
    return Path.known() && nameOf(*Path) == nameOf(*Given);
  };
  if (!How.Fallback.unset() && !IsGiven(How.Resume)) {
    if (IsGiven(How.Fallback))
      How = fallbackOf(How);
    else if (!How.FallbackIsWhole.is(true))
      for (Flag *Loads : {&How.LoadsOptimizer, &How.LoadsPosition})
        Loads->From.Inputs.push_back(
            Flag::assumed(true, "that the job resumes from it, and does not "
                                "only start from its weights"));
  }
  How.Resume = Given;
}

void checkpoint::readGiven(Role &R, const Word &Path,
                           const SourceManager &Sources) {
  R.Saved = {};
  resumeFrom(R, Path);
  if (!pickAnyhow(Folder(*Path, Sources), R))
    giveUp(R.Saved, formatted("meshc finds no checkpoint in {}", Path));
}

/// Visits the provenance of each field of \p R, and of what it is derived from.
static void forEachProvenance(Role &R, function_ref<void(Provenance &)> Visit) {
  auto Descend = [&](auto &Self, Provenance &From) -> void {
    Visit(From);
    for (Operand &Input : From.Inputs)
      Self(Self, Input.From);
  };
  forEachField(
      R, [&](StringRef, StringRef, auto &V) { Descend(Descend, V.From); });
}

/// What the inferred \p Saver writes.
static Saved savedBy(Role Saver) {
  // A finding belongs in the job that resumes, and so not where these are used.
  forEachProvenance(Saver, [](Provenance &From) { From.Use = {}; });
  auto AsSaved = [](Count Setting) {
    if (Setting.From.Kind == Origin::Default)
      Setting.From.Name = {};
    if (!Setting.known())
      return Count::unknown("in the job that saved the checkpoint, " +
                            Setting.From.Reason);
    return Setting;
  };
  const auto &M = Saver.Model;
  Saved Written{.Format = Saver.Checkpoint.Writes,
                .Zero = AsSaved(Saver.Mesh.Zero),
                .Shape = {AsSaved(M.Layers), AsSaved(M.Hidden),
                          AsSaved(M.Heads), AsSaved(M.KvHeads), AsSaved(M.Ffn),
                          AsSaved(M.Experts), AsSaved(M.ExpertFfn)}};
  for (Axis A : MainAxes)
    Written.Degrees[A] = AsSaved(Saver.degree(A));
  if (Saver.Pipeline.VirtualStages.known())
    Written.VirtualStages = AsSaved(Saver.Pipeline.VirtualStages);
  if (Saver.Checkpoint.CountsSteps.is(true))
    Written.GlobalBatch = AsSaved(Saver.Batch.Global);
  return Written;
}

void checkpoint::assumeSavedBy(Role &R, const Word &Path, const Job &Saving) {
  resumeFrom(R, Path);
  R.Saved = savedBy(Saving.trained());
  if (!R.Saved.Format.known())
    giveUp(R.Saved, formatted("meshc cannot tell in which format {} saves",
                              Saving.Loc.File->path()));
}

void checkpoint::assumeSavedByOldJob(Role &R, StringRef Folder,
                                     const Word &Saver, Role Old) {
  // No finding may point into the old files, which are not on the disk.
  forEachProvenance(Old, [](Provenance &From) {
    From.Loc = {};
    From.Name = {};
  });
  R.Checkpoint = Checkpoint(R.Checkpoint.preferred());
  if (Word &Resume = R.Checkpoint.Resume; !Resume.known())
    Resume = {Folder.str(), {Origin::Written, Resume.From.Name}};
  R.Saved = savedBy(Old);
  R.Saved.Saver = Saver;
}
