//===- JobBuilder.cpp - Makes one job of several files --------------------===//

#include "Frontend/JobBuilder.h"

#include "Analysis/Infer.h"
#include "Analysis/Merge.h"
#include "Config/ForkFlags.h"
#include "Frameworks/DeepSpeed/DeepSpeed.h"
#include "Frameworks/Lightning/Lightning.h"
#include "Frameworks/PyTorch/PyTorch.h"
#include "Frontend/ConfigDocument.h"
#include "Frontend/Hyperparameters.h"
#include "Frontend/Places.h"
#include "Frontend/Repository/Checkout.h"
#include "Frontend/Script/Ranks.h"

using namespace meshc;
using shell::Text;

JobFiles JobFiles::beside(const SourceFile &Owner, SourceManager &Sources) {
  return {[&](StringRef Path) -> std::optional<Text> {
            const SourceFile *Named =
                llvm::expectedToStdOptional(openBeside(Owner, Path, Sources))
                    .value_or(nullptr);
            return Named ? std::optional(Text::of(*Named)) : std::nullopt;
          },
          [&](StringRef Path) { return folderBeside(Owner, Path, Sources); }};
}

Document *JobBuilder::open(const Argument &Path, Format Language,
                           std::string &Missing) {
  std::optional<Text> Contents = Around.Read(Path.Text);
  if (!Contents || Contents->empty()) {
    Missing = Path.known() ? formatted("{} is not here", Path.Text)
                           : Path.From.Reason.str();
    return nullptr;
  }
  if (const SourceFile *File = Contents->wholeFile();
      File && isLfsPointer(File->text())) {
    Missing = lfsAdvice(File->path());
    return nullptr;
  }
  Document &Doc = *Documents.emplace_back(
      parseConfig(*Contents, Language, Context.Sources));
  if (Doc.root() && Doc.root()->is(Node::Map)) {
    Configs.push_back(Doc.root()->Loc);
    if (Contents->hasTag(shell::GuessedFileTag))
      GuessedConfigs.push_back(Doc.root()->Loc.File);
    return &Doc;
  }
  Missing = Contents->known() ? "its config does not parse"
                              : Contents->uncertainty()->Reason;
  if (Contents->known() && Doc.error() && Doc.error()->Loc)
    Out.Found.push_back(*Doc.error());
  return nullptr;
}

const Node *JobBuilder::peek(StringRef Path, Format Language) {
  auto [Place, IsNew] = Peeked.try_emplace({Path.str(), Language});
  const Node *&Root = Place->second;
  std::optional<Text> Contents = IsNew ? Around.Read(Path) : std::nullopt;
  const SourceFile *OnDisk = Contents ? Contents->wholeFile() : nullptr;
  const Document *Shared =
      OnDisk ? &Context.Configs.parse(*OnDisk, Language) : nullptr;
  if (Shared && Shared->isIncomplete())
    return nullptr;
  if (Shared && !Contents->uncertainty()) {
    Root = Shared->root();
    if (!Root && Language == Format::Yaml)
      Unparsed.push_back(Shared);
    // A table of its own, which records the doubt, is not worth making for
    // data.
  } else if (Shared ? Shared->root() && Shared->root()->is(Node::Map)
                    : Contents && !Contents->empty()) {
    Root = Documents
               .emplace_back(parseConfig(*Contents, Language, Context.Sources))
               ->root();
  }
  return Root && Root->is(Node::Map) ? Root : nullptr;
}

void JobBuilder::reportUnparsed() {
  for (const Document *Doc : Unparsed) {
    Diagnostic D = *Doc->error();
    if (isTemplate(Doc->file()) ||
        llvm::any_of(Out.Found, [&](const Diagnostic &Earlier) {
          return Earlier.Loc == D.Loc;
        }))
      continue;
    // The program's own reader may be more lenient.
    D.Level = Severity::Warning;
    D.Notes.push_back({Loc, "this job uses the file"});
    Out.Found.push_back(std::move(D));
    Out.Skipped.push_back(
        {Rule::Syntax, formatted("{} does not parse", Doc->file().path())});
  }
}

LoadContext JobBuilder::identifyCode(const Framework &F) {
  LoadContext Load;
  const Project &Nearest = Context.Projects.nearest(Loc.File->path());
  if (Context.Options.Preferred == &F)
    Load.Pinned = Context.Options.Pinned;
  if (!Load.Pinned && Nearest.Pins.count(F.Name))
    Load.Pinned = Nearest.Pins.lookup(F.Name);
  if (Load.Pinned)
    return Load;

  Value<const SourceFile *> Program;
  if (F.Source && Around.FindProgram)
    Program = Around.FindProgram();
  Load.Program = Program.Contents.value_or(nullptr);
  for (const SourceFile *From : {Load.Program, Loc.File})
    if (From && !Load.Source)
      Load.Source = Context.Code.checkoutFor(F, *From);
  if (Load.Source && !F.Source->OnlyCastsDoubt &&
      isPatchedBy(Load.Program, *Load.Source, *F.Source, Context.Sources)) {
    Load.Source = nullptr;
    return Load;
  }
  if (!Load.Source) {
    Load.Pinned = Context.Code.requirementFor(F, *Loc.File);
    return Load;
  }
  Load.Pinned = {Load.Source->Label, Load.Source->At.value_or(Always)};
  if (Provenance &From = Load.Pinned->Label.From;
      Program.From.Kind != Origin::Unset &&
      (!Program.known() || Program.From.isAssumed())) {
    From.assume("that the job runs the repository's copy of the framework");
  } else {
    Load.SeesEveryFlag = Load.Program && Load.Source->HasAllOptions &&
                         leavesFlagsTo(*Load.Program, *Load.Source, *F.Source);
  }
  if (!Load.Source->Unread.empty())
    Out.Skipped.push_back(
        {Rule::UnknownKey, formatted("{} was not read: {}", Load.Source->Parser,
                                     Load.Source->Unread)});
  return Load;
}

Job JobBuilder::build(const Framework &F, Document &Doc) {
  return lower(F, Doc, {}, identifyCode(F));
}

Job JobBuilder::lower(const Framework &F, Document &Doc,
                      ArrayRef<const Node *> More, LoadContext Load,
                      const Invocation *Call) {
  const JobOptions &Options = Context.Options;
  if (F.Prepare) {
    Preparation Step{Doc, More, Load.Unseen, Out.Found, *this, Load, Call};
    F.Prepare(Step);
  }
  if (Options.Patch)
    Options.Patch->applyTo(Doc, F, ConfigFiles::Call);
  llvm::append_range(Out.Found,
                     Context.Projects.nearest(Loc.File->path()).Found);

  reportDeviations(Doc, F, Out.Found);
  const Node *Table = F.Section.empty() ? nullptr : Doc.root()->find(F.Section);
  const Schema &Keys = F.keysFor(*Doc.root());
  // A pin is read as a version of the framework's usual schema. Another
  // generation of its keys has its own releases, which may not include that.
  if (Load.Pinned && &Keys != &F.Keys()) {
    if (std::optional<Version> At =
            llvm::expectedToStdOptional(Keys.parseVersion(*Load.Pinned->Label)))
      Load.Pinned->At = *At;
    else
      Load.Pinned.reset();
  }
  Load.Job = Loc;
  Load.Call = ConfigFiles::Call;
  size_t Earlier = Out.Found.size();
  Settings S(Table ? *Table : *Doc.root(), Keys, Load, Out);
  foldForksKeys(S.release(), Out.Found, Earlier);
  Job J = F.Lower(S, *this);
  // A lowering may know the version better than the keys tell.
  if (J.Framework.Name != Keys.Name)
    J.Framework = S.release();
  J.Loc = Loc;

  Role &R = J.trained();
  readHyperparameters(S.root(), R);
  if (Options.Model) {
    Model Own = std::exchange(R.Model, *Options.Model);
    R.Model.Family = Own.Family;
    R.Model.VocabMultiple = Own.VocabMultiple;
  }
  if (Options.Vocab.known())
    R.Model.Vocab = Options.Vocab;
  if (Options.Sequence.known())
    R.Batch.Sequence = Options.Sequence;
  return J;
}

Job JobBuilder::build(const Framework &F, Binding Bound) {
  llvm::append_range(Out.Found, Bound.Found);
  std::string Missing;
  auto Open = [&](const Argument &Path) {
    std::optional<Format> Named = formatOf(Path.Text);
    return open(Path,
                Named && llvm::is_contained(F.Formats, *Named)
                    ? *Named
                    : F.Formats.front(),
                Missing);
  };
  Document *Doc = Bound.Config ? Open(*Bound.Config) : nullptr;
  std::vector<const Node *> More;
  for (const Argument &Path : Bound.MoreConfigs)
    if (const Document *Next = Open(Path))
      More.push_back(Next->root());
  // Each override searches the table that it goes into.
  constexpr size_t MaxOverrides = 2000;
  if (Bound.Overrides.size() > MaxOverrides ||
      (Bound.Call && Bound.Call->Arguments.size() > MaxOverrides)) {
    Missing = formatted("the program has more than {} flags", MaxOverrides);
    Bound.Overrides.clear();
    Bound.Call = nullptr;
    Out.stopAt(Loc, Missing);
  }
  if (!Missing.empty()) {
    Bound.Unseen.Anything = Missing;
    Out.Skipped.push_back({Rule::InvalidValue, Missing});
  }
  if (!Doc)
    Doc = Documents.emplace_back(std::make_unique<Document>(Loc)).get();
  LoadContext Load = identifyCode(F);
  Load.Unseen = Bound.Unseen;
  Load.IsExtended = Bound.IsExtended;
  const Schema &Keys = F.keysFor(*Doc->root());
  for (CommandLineFlag &Flag : Bound.Overrides) {
    // A fork may give upstream's flags underscores, or a second name.
    if (Load.Source && !Keys.find(Flag.Name))
      if (std::string Usual = Load.Source->Options.lookup(Flag.Name).Name;
          !Usual.empty() && Keys.find(Usual))
        Flag.Name = Usual;
    if (Flag.From.Kind != Origin::Unknown)
      Doc->set(Flag.Name, Flag.Loc ? Flag.Loc : Loc,
               nodeOf(Flag, F.keysFor(*Doc->root()), *Doc));
  }
  return lower(F, *Doc, More, std::move(Load), Bound.Call);
}

Role JobBuilder::lowerPart(const Framework &F, const Node &Named) {
  if (Named.is(Node::Map)) {
    Document &Doc =
        *Documents.emplace_back(std::make_unique<Document>(Named.Loc));
    Doc.setRoot(Doc.copy(Named));
    return build(F, Doc).trained();
  }
  return build(F,
               Binding{Argument{Named.Text,
                                {Named.is(Node::Placeholder) ? Origin::Unknown
                                                             : Origin::Written,
                                 "", Named.Doubt}}})
      .trained();
}

/// The options say what Ray has, since a driver says itself what it takes.
static void sizeRayCluster(const Cluster &Given, RayCluster &Ray) {
  if (Given.Nodes.known() && !Ray.Nodes.From.isAssumed())
    Ray.Nodes = Given.Nodes;
  if (Given.GpusPerNode.known() && !Ray.GpusPerNode.known())
    Ray.GpusPerNode = Given.GpusPerNode;
}

void JobBuilder::place(Job &J, const Cluster &Stated) {
  const Project &Nearest = Context.Projects.nearest(Loc.File->path());
  Cluster Site = narrowToAllocation(Nearest.Cluster, J.Launch);
  const Cluster &Given = Context.Options.Cluster;
  Cluster Placed = mergeOver(mergeOver(Site, Stated), Given);
  if (frameworkOf(J).IsRayDriver)
    sizeRayCluster(Given, J.Launch.Ray);
  else
    for (Role &R : J.Roles)
      if (R.Pool == J.trained().Pool)
        R.Cluster = Placed;
  // A role keeps its own size, and shares the kind of hardware.
  Cluster Hardware = Placed;
  Hardware.Nodes = Hardware.GpusPerNode = Hardware.WorldSize = {};
  Hardware.Hosts = {};
  for (Role &R : J.Roles) {
    R.Cluster = mergeOver(Hardware, R.Cluster);
    if (R.Cluster.GpusPerNode.exceeds(MaxDomainSize))
      R.Cluster.GpusPerNode = Count::unknown(
          formatted("no node has {} GPUs", R.Cluster.GpusPerNode));
  }
  addConfigsTo(J);
}

void JobBuilder::addConfigsTo(Job &J) const {
  for (Location Config : Configs)
    if (!llvm::is_contained(J.Configs, Config))
      J.Configs.push_back(Config);
  J.GuessedConfigs = GuessedConfigs;
}

Expected<entry::Outcome> JobBuilder::readEntryScript(const SourceFile &File,
                                                     entry::ProgramStart Start,
                                                     Job &J, Findings &Into) {
  if (&File != Loc.File)
    J.Configs.push_back({&File});
  Start.Peek = [this](StringRef Path, Format Language) {
    return peek(Path, Language);
  };
  Start.LowerEngine = [this](const Node &Root, StringRef Unseen,
                             Findings &Own) {
    LoadContext Load = identifyCode(deepspeed::Descriptor);
    Load.Unseen.Anything = Unseen;
    Settings S(Root, deepspeed::keys(), Load, Own);
    return deepspeed::lower(S, *this).trained();
  };
  Start.LightningVersion = [this] {
    std::optional<Pin> Asked = identifyCode(lightning::Descriptor).Pinned;
    return Asked ? std::optional(Asked->At) : std::nullopt;
  };
  Start.RankFlag = J.Launch.Agent.RankFlag;
  if (Start.RankFlag.is("--local-rank")) {
    Flag IsRecent = hasTorchSince({2});
    if (IsRecent.is(false))
      Start.RankFlag = Word::assumed(
          "--local_rank", "the PyTorch 1 that the repository asks for");
    Start.RankFlag.From.IsGuess = IsRecent.From.IsGuess;
  }
  return entry::lower(File, Start, Context.Modules, J, Into);
}

/// The PyTorch that \p Named stands for, roughly if it is one of NVIDIA's
/// images, which are named by year and month.
static Version torchIn(Version Named) {
  return Named.Major < 17         ? Named
         : Named < Version{23, 3} ? Version{1, 13}
         : Named < Version{25, 1} ? Version{2}
                                  : Version{2, 7};
}

Flag JobBuilder::hasTorchSince(Version First) {
  if (std::optional<Pin> Given = identifyCode(pytorch::Descriptor).Pinned)
    return Flag::fixed(llvm::cantFail(pytorch::Library.Keys().parseVersion(
                           *Given->Label)) >= First);
  if (std::optional<Pin> Torch = identifyCode(pytorch::Library).Pinned)
    return Flag::fixed(torchIn(Torch->At) >= First);
  // A project's other packages may hold PyTorch back. Only a script that
  // comes with no setup of its own is taken to run under a current release.
  return Context.Code.describesSetup(*Loc.File)
             ? Flag::fixed(true).guessing("a current PyTorch")
             : Flag::fixed(true);
}

void JobBuilder::readCheckpoint(Job &J) {
  Role &R = J.trained();
  const Word &Given = Context.Options.Checkpoint;
  const std::vector<Job> *Savers = Context.Options.SavingJobs.get();
  if (Given.unset())
    checkpoint::readNamed(R, Around.FindFolder, Context.Sources);
  else if (!Savers)
    checkpoint::readGiven(R, Given, Context.Sources);
  else if (Savers->size() == 1)
    checkpoint::assumeSavedBy(R, Given, infer(Savers->front()));
  else
    R.Saved = {Value<CheckpointFormat>::unknown(
        formatted("{} holds {}", Given, counted(std::ssize(*Savers), "job")))};
}
