//===- LaunchTranslator.cpp - Takes one launching command apart -----------===//

#include "Emit/Retarget/LaunchTranslator.h"

#include "Emit/Guards.h"
#include "Emit/Retarget/ScriptRewriter.h"
#include "Frameworks/Registry.h"
#include "Support/Paths.h"
#include "Support/Quoting.h"

#include "Launch/Launcher.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace meshc;
using shell::Text;
using Place = WordPrinter::Place;

static StringRef programOf(const Layer &Words) { return programName(Words[0]); }

static bool isLauncherLayer(const Layer &Words) {
  return isStepLayer(Words) || isAgentLayer(Words);
}

/// An expansion that also gave a launcher cannot stand for the program alone.
static std::vector<Location> repeatableIn(const shell::Statement &Command,
                                          const Launched &Start) {
  std::vector<Location> All = expansionsOf(Command);
  for (const Layer &Words : Start.Layers)
    if (isLauncherLayer(Words) && Words[0].size() > 1)
      std::erase(All, Words[0].location(0, 1));
  return All;
}

LaunchTranslator::LaunchTranslator(const Job &J, const Allocation &Slurm,
                                   const Launched &Start,
                                   const Launched &AsChecked,
                                   const shell::Statement &Command)
    : J(J), Start(Start), AsChecked(AsChecked), At(*Start.Site),
      Command(Command),
      Printer(At.Before, repeatableIn(Command, Start), Result),
      Options(J, Slurm, Printer, Result) {
  Printer.CallSeesArguments =
      !At.Before.Arguments && !Command.Loc.File->text().contains("shift");
}

void LaunchTranslator::describeOldTasks() {
  const Launch &L = J.Launch;
  OldTasks &Old = Result.Tasks;
  Old.AreRanks = llvm::none_of(Start.Layers, isAgentLayer);
  Old.PerNode = Old.AreRanks ? J.trained().Cluster.RanksPerNode.Contents
                             : L.Step.TasksPerNode.Contents.value_or(1);
  auto Step = llvm::find_if(Start.Layers, isStepLayer);
  if (Step == Start.Layers.end())
    return;
  Old.MayGiveRank = Old.AreRanks && L.variable("RANK").unset();
  bool IsOpenMpi = llvm::any_of(*Step, [](const Text &Word) {
    return isOneOf(Word.str(), "-x -mca --mca --map-by -npernode --npernode "
                               "--oversubscribe --allow-run-as-root");
  });
  if (programOf(*Step) != "srun")
    Old.Launcher =
        IsOpenMpi || programOf(*Step) == "mpirun" ? "openmpi" : "mpich";
  // Every MPI has an mpirun. The reader calls only a step of PALS mpiexec.
  if (IsOpenMpi || L.Step.Launcher.is("mpiexec"))
    Old.Mpi = IsOpenMpi ? MpiKind::OpenMpi : MpiKind::Pals;
}

/// Finds the exported variables that the program may read, not only a launcher.
void LaunchTranslator::findExports() {
  auto IsForLauncher = [&](const Text &Word) {
    return isLauncherLayer({Word}) ||
           (Word.str().starts_with("-") &&
            llvm::any_of(Start.Layers, [&](const Layer &Words) {
              return isLauncherLayer(Words) &&
                     llvm::any_of(Words,
                                  std::bind_front(&Text::hasSameOrigin, &Word));
            }));
  };
  for (const auto &[Name, V] : At.Before.Variables)
    if (V->IsExported && V->Loc &&
        llvm::none_of(shell::split(V->scalar()), IsForLauncher))
      Result.Exports.insert(Name);
}

llvm::Error LaunchTranslator::translateExports(const shell::State &From,
                                               const shell::State &To) {
  for (const auto &[Name, V] : To.Variables) {
    const shell::Variable *Old = From.find(Name);
    bool WasExported = Old && Old->IsExported;
    bool StaysInPlace = llvm::any_of(
        Command.Assignments,
        [Loc = V->Loc](const shell::Assignment &A) { return A.Loc == Loc; });
    // Where a rank sees only its own GPU, scripts give each the local rank 0.
    bool IsOwnLocalRank = Name == "LOCAL_RANK" && Result.Tasks.AreRanks &&
                          V->scalar().str() == "0" && isCertain(V->scalar());
    if (Old == V.get() || StaysInPlace || Name.starts_with("PET_") ||
        (isRankVariable(Name) && !IsOwnLocalRank))
      continue;
    if (WasExported && V->Items.empty())
      Result.TaskLines.push_back("unset " + Name);
    // One without a location comes from a launcher.
    if (!V->IsExported || !V->Loc || V->Items.empty() ||
        (WasExported && Old->scalar().hasSameOrigin(V->scalar())))
      continue;
    if (IsOwnLocalRank) {
      Result.RankLines.emplace_back("export LOCAL_RANK=0");
      continue;
    }
    Expected<std::string> Value = Printer.printValue(V->scalar(), Place::Task);
    if (!Value)
      return failure(
          formatted("{}, in {},", toString(Value.takeError()), Name));
    Result.TaskLines.push_back(formatted("export {}={}", Name, *Value));
    Result.ChoosesPort |= Name == "MASTER_PORT";
  }
  return llvm::Error::success();
}

/// What decides, inside the script's own command, whether it gets to \p Then.
ArrayRef<shell::Condition>
LaunchTranslator::conditionsOf(const shell::State &Then) const {
  return ArrayRef(Then.Conditions).drop_front(At.Before.Conditions.size());
}

static bool isLink(const shell::Condition &Test, StringRef Link) {
  return Test.Loc && Test.Loc.text() == Link;
}

static bool readsInput(const std::pair<std::string, Text> &Redirection) {
  return Redirection.first.starts_with('<');
}

static bool namesAFile(const std::pair<std::string, Text> &Redirection) {
  return !Redirection.first.ends_with('&') &&
         Redirection.second.str() != "/dev/null";
}

/// What runs between the script's own command and the program.
llvm::Error LaunchTranslator::translateTask() {
  if (At.WritesFiles)
    return failure("a file that this command writes");
  // After `a && b` or `a || exit`, the program runs only if all went well.
  ArrayRef<shell::Condition> Guards = conditionsOf(Start.Shell);
  for (const shell::Condition &Test : Guards)
    if (!isLink(Test, "&&") && !isLink(Test, "||"))
      return failure(
          formatted("the branch at {}", Test.Loc ? Test.Loc : Command.Loc));

  const shell::State *Done = &At.Before;
  for (size_t I = 0; I < At.Calls.size(); ++I) {
    const LaunchSite::Call &Next = At.Calls[I];
    StringRef Name = programOf(Next.Words);
    ArrayRef<shell::Condition> Own = conditionsOf(Next.Before);
    bool IsBefore = I < Start.CallsBefore;
    bool Leads = IsBefore && Next.End >= Start.CallsBefore;
    if (Leads && !Next.IsInTask && llvm::none_of(Next.Redirections, readsInput))
      llvm::append_range(Redirections, Next.Redirections);
    else if (llvm::any_of(Next.Redirections, namesAFile))
      return failure(formatted("the redirection of `{}`", Name));
    if (Name == "tee" && I == Start.CallsBefore && !Next.IsInTask) {
      Tee = Next.Words;
      continue;
    }
    bool Matters =
        Name == "set" ? IsBefore && Next.Words.size() > 1 &&
                            !isOneOf(Next.Words[1].str(), "-- -x +x")
        : Name == "exit"
            ? IsBefore && (Own.empty() || !isLink(Own.back(), "||"))
        : isOneOf(Name, "test [")
            ? IsBefore && !Guards.empty()
            : !isOneOf(Name, "echo printf true false : shift unset wait return "
                             "hostname date pwd printenv nvidia-smi");
    if (Leads || !Matters)
      continue;
    bool IsConditional = llvm::any_of(Own, [&](const shell::Condition &Test) {
      return llvm::none_of(Guards, [&](const shell::Condition &Shared) {
        return Shared.Loc == Test.Loc ||
               (isLink(Shared, "&&") && isLink(Test, "&&"));
      });
    });
    if (!IsBefore || Name == "exit" || Next.HasAssignments || IsConditional ||
        (!Next.IsInTask && Start.Launch.Step.Launcher.known()))
      return failure(
          formatted("the `{}` at {}", Name, Next.Words[0].location()));

    if (llvm::Error Failure = translateExports(*Done, Next.Before))
      return Failure;
    Expected<std::string> Line = Printer.print(Next.Words, Place::Task);
    if (!Line)
      return Line.takeError();
    Result.TaskLines.push_back(
        Name == "cd" || !Guards.empty() ? *Line + " || exit" : *Line);
    Printer.CallSeesVariables &= !isOneOf(Name, "source . module conda");
    Printer.TaskSeesOtherFiles |= Name == "cd";
    // Any other command may do what must be done once on a node.
    if (!Result.Tasks.AreRanks &&
        !isOneOf(Name,
                 "source . module conda cd set test [ ulimit umask mkdir"))
      Result.Tasks.NeededBy = formatted("the `{}` that each node runs", Name);
    Done = &Next.After;
    I = Next.End - 1;
  }
  return translateExports(*Done, Start.Shell);
}

Expected<LauncherOptions>
LaunchTranslator::translateOptions(const Layer &Words) {
  auto Same = llvm::find_if(AsChecked.Layers, [&](const Layer &Other) {
    return programOf(Other) == programOf(Words);
  });
  if (Same == AsChecked.Layers.end())
    return failure("a launcher that only some branches use");
  return Options.translate(Words, *Same);
}

/// Whether the program knows its rank's flag only as `--local_rank`, which is
/// what torch.distributed.launch passed before PyTorch 2.
static bool wantsOldRankFlag(const Job &J) {
  std::vector<const SourceFile *> Code;
  for (const Location &Read : J.Configs)
    if (Read && Read.File->path().ends_with(".py"))
      Code.push_back(Read.File);
  if (J.Framework.Source)
    llvm::append_range(Code, J.Framework.Source->Files);
  auto Has = [&](StringRef Flag) {
    return llvm::any_of(Code, [&](const SourceFile *File) {
      return File->text().contains(formatted("{}\"", Flag)) ||
             File->text().contains(formatted("{}'", Flag));
    });
  };
  return Has("--local_rank") && !Has("--local-rank");
}

/// An agent supplies the interpreter. \p Python is the layer that runs it.
llvm::Error LaunchTranslator::translateAgent(const Layer &Words,
                                             const Layer *Python) {
  Expected<LauncherOptions> Given = translateOptions(Words);
  if (!Given)
    return Given.takeError();
  // The word that meshc takes for the program may be an argument of it.
  const Text &Program = Start.Layers.back()[0];
  if (!Given->gaps().empty() && Program.known() && !Given->find("module") &&
      !Program.str().ends_with(".py") &&
      !Given->gaps().back().Word.uncertainty()->Candidates)
    return failure(
        "a program whose name meshc cannot tell from the launcher's options");

  StringRef Name = programOf(Words);
  Text Folder = Words[0].slice(0, Words[0].str().rfind('/') + 1);
  Text Interpreter =
      Python ? Python->front() : shell::join({Folder, Text("python3", {})}, "");
  if (!Given->find("no-python"))
    Rank = {Interpreter, Text("-u", {})};
  if (Given->find("module"))
    Rank.emplace_back("-m", Location());
  // These two tell the program its local rank, before its own arguments.
  bool IsDeepSpeed = findLauncher(Name) == &launchers::DeepSpeed;
  if (IsDeepSpeed
          ? !Given->find("no-local-rank")
          : Name == "torch.distributed.launch" && !Given->find("use-env") &&
                !frameworkOf(J).ReadsOnlyTorchVariables)
    Result.RankLines.push_back(formatted(
        R"(set -- "${{@:1:{}}}" "--local{}rank=$LOCAL_RANK" "${{@:{}}}")",
        Rank.size() + 1, IsDeepSpeed || wantsOldRankFlag(J) ? "_" : "-",
        Rank.size() + 2));

  // A site's own build of torchrun stays.
  bool IsTorchrun = findLauncher(Name) == &launchers::Torchrun;
  Layer Torchrun{IsTorchrun ? Words[0]
                            : shell::join({Folder, Text("torchrun", {})}, "")};
  if (Python)
    Torchrun = {Interpreter, Text("-m", {}),
                IsTorchrun ? Words[0] : Text("torch.distributed.run", {})};
  return Printer.print(Torchrun, Place::Task).moveInto(Result.Torchrun);
}

/// Matches a word that names a launcher, or another way to a different host.
static std::string launcherPattern() {
  std::string Names = "ssh|pdsh|docker";
  for (const Launcher *Next : allLaunchers())
    for (StringRef Program : words(Next->Programs))
      Names += "|" + llvm::Regex::escape(Program);
  return formatted("[ /]({})( |$)", Names);
}

/// A program that starts the next layer, and that is no launcher.
llvm::Error LaunchTranslator::translateWrapper(ArrayRef<Layer> Outer,
                                               const Layer &Words,
                                               ArrayRef<Layer> Inner) {
  StringRef Name = programOf(Words);
  bool IsKnown = !Name.contains(Text::Hole);
  bool IsContainer = isContainer(Name);
  bool FitsAnyTask =
      IsContainer || isOneOf(Name, "timeout nice stdbuf uv conda env");
  if (isLauncherLayer(Words) ||
      (IsKnown && !FitsAnyTask && llvm::any_of(Inner, isStepLayer)) ||
      isOneOf(Name, "docker podman podman-hpc ssh pdsh sudo sbatch qsub bsub"))
    return failure(Name);
  if (IsContainer && J.trained().Cluster.Nodes.exceeds(1) &&
      llvm::any_of(Words, [](const Text &Word) {
        return isOneOf(Word.str(), "-e --cleanenv -C --containall");
      }))
    return failure("a container that gets none of the task's variables");

  if (!IsKnown) {
    if (J.Launch.Agent.Launcher.From.Kind == Origin::Unknown ||
        llvm::any_of(shell::split(Text(likelyText(Words[0]), {})),
                     [](const Text &Word) { return isLauncherLayer({Word}); }))
      return failure("a launcher that is chosen at run time");
    if (llvm::any_of(Inner, isStepLayer) && !likelyText(Words[0]).empty())
      return failure("what some branches put before the launcher");
    Expected<std::string> Source = Printer.printForSearch(Words);
    if (!Source)
      return Source.takeError();
    Result.LaunchLines.push_back(
        forbid(llvm::any_of(Inner, isStepLayer) ? "[^ ]" : launcherPattern(),
               "a command that starts the ranks", *Source));
    if (llvm::any_of(Inner, isStepLayer))
      return llvm::Error::success();
  }
  if (llvm::any_of(Outer, isAgentLayer) ||
      (!FitsAnyTask && llvm::none_of(Inner, isAgentLayer))) {
    Result.BindsRanks |= isOneOf(Name, "numactl taskset");
    llvm::append_range(Rank, Words);
    return llvm::Error::success();
  }
  Expected<std::string> Source = Printer.print(Words, Place::Launch);
  if (!Source)
    return Source.takeError();
  // An unknown word may hold assignments too.
  Result.Wrappers.push_back(IsKnown ? *Source : "env " + *Source);
  if (IsKnown && !FitsAnyTask)
    Result.Tasks.NeededBy = formatted("the {} around the launcher", Name);
  return llvm::Error::success();
}

/// Whether the layer \p Words only starts the next, with variables that are
/// carried over anyway.
static bool isTransparent(const Layer &Words) {
  auto IsSetting = [](const Text &Word) {
    return Word.str().contains('=') && !Word.str().starts_with("-");
  };
  return isOneOf(programOf(Words), "bash sh exec nohup command time") ||
         hasScriptExtension(programOf(Words)) ||
         (programOf(Words) == "env" &&
          llvm::all_of(llvm::drop_begin(Words), IsSetting));
}

/// Whether \p Before is the Python that runs the agent \p Words as a module.
static bool isAgentModule(const Layer &Before, const Layer &Words) {
  return isAgentLayer(Words) &&
         (programOf(Words).contains('.') || Before.back().str() == "-m");
}

/// \p Inner are the layers after \p Words, and \p Outer those before.
llvm::Error LaunchTranslator::translateLayer(ArrayRef<Layer> Outer,
                                             const Layer &Words,
                                             ArrayRef<Layer> Inner) {
  if (isOneOf(programOf(Words), "bash sh") && Words.size() > 1 &&
      isOneOf(Words[1].str(), "-l -lc -cl -il --login"))
    Result.Wrappers.emplace_back(R"(bash -lc "exec \"\$@\"" bash)");
  // The new launch could not tell uv's options from the interpreter's.
  if (programOf(Words) == "uv" && isOneOf(Words.back().str(), "-m --module"))
    return failure("uv run -m");
  if (isTransparent(Words) || isAgentModule(Words, Inner.front()))
    return llvm::Error::success();
  if (isStepLayer(Words) && llvm::none_of(Outer, isStepLayer))
    return translateOptions(Words).takeError();
  if (isAgentLayer(Words) && llvm::none_of(Outer, isAgentLayer))
    return translateAgent(Words,
                          !Outer.empty() && isAgentModule(Outer.back(), Words)
                              ? &Outer.back()
                              : nullptr);
  return translateWrapper(Outer, Words, Inner);
}

/// An agent that is given no count starts a rank for each GPU that it sees.
void LaunchTranslator::guardVisibleGpus() {
  const shell::Variable *Visible =
      Start.Shell.findExported("CUDA_VISIBLE_DEVICES");
  if (Result.Tasks.AreRanks || !AsChecked.Launch.Agent.Workers.unset() ||
      (J.Launch.Agent.Workers.known() &&
       !J.Launch.Agent.Launcher.is("deepspeed")) ||
      !Visible || isCertain(Visible->scalar()))
    return;
  Result.LaunchLines.push_back(
      "[[ -z ${CUDA_VISIBLE_DEVICES:-} ]] ||\n    " +
      expectGpus(toText(J.trained().Cluster.RanksPerNode),
                 R"("$CUDA_VISIBLE_DEVICES")"));
}

Expected<std::string> LaunchTranslator::printCommand() {
  Expected<std::vector<std::string>> Call = Printer.printCall(Rank);
  if (!Call)
    return Call.takeError();
  for (const auto &[Operator, Target] : Redirections) {
    Expected<std::string> File = Printer.printValue(Target, Place::Call);
    if (!File)
      return File.takeError();
    Call->push_back(Operator + *File);
  }
  if (!Tee.empty()) {
    Expected<std::string> Words = Printer.print(Tee, Place::Call);
    if (!Words)
      return Words.takeError();
    Call->push_back("| " + *Words);
  }
  std::vector<std::string> All = Printer.handedOver();
  for (const shell::Assignment &A : Command.Assignments)
    All.push_back(A.Span.text().str());
  llvm::append_range(All, *Call);
  std::string Text = StringRef(wrapWords(All, "", " \\")).rtrim('\n').str();
  if (programOf(Start.Layers.front()) == "exec")
    return formatted("{{ {}; exit; }}", Text);
  return Tee.empty() ? Text : formatted("{{ {}; }}", Text);
}

Expected<std::string> LaunchTranslator::translate() {
  if (llvm::any_of(Command.Redirections, [](const shell::Redirection &R) {
        return R.Type == shell::Redirection::Inline;
      }))
    return failure("a launch in a here-document");
  if (Start.StartsOwnRanks || (Start.Launch.Agent.Launcher.unset() &&
                               !J.trained().Program.SpawnedRanks.unset()))
    return failure(Start.Call.Program + ", which starts the ranks itself,");
  std::vector<Location> Expansions = expansionsOf(Command);
  for (const auto &[Name, V] : At.Before.Variables)
    if (llvm::is_contained(Expansions, V->Loc))
      return failure(formatted("the assignment in {}", V->Loc.text()));

  if (llvm::count_if(Start.Layers, isLauncherLayer) !=
      llvm::count_if(AsChecked.Layers, isLauncherLayer))
    return failure("a launcher that is chosen at run time");

  describeOldTasks();
  findExports();
  Options.translateDirectives();
  ArrayRef<Layer> Layers = Start.Layers;
  for (size_t I = 0; I + 1 < Layers.size(); ++I)
    if (llvm::Error Failure = translateLayer(Layers.take_front(I), Layers[I],
                                             Layers.drop_front(I + 1)))
      return Failure;
  llvm::append_range(Rank, Layers.back());
  if (llvm::Error Failure = translateTask())
    return Failure;
  guardVisibleGpus();

  if ((Printer.TaskSeesOtherFiles || !Result.Wrappers.empty()) &&
      llvm::any_of(Rank, [](const Text &Word) {
        return Word.slice(Word.str().find_first_of("*?")).isBare();
      }))
    return failure("a wildcard pattern that each task expands");
  // The script's own shell would expand it, where the tasks' shells did.
  if (J.Launch.Step.Launcher.known() &&
      llvm::any_of(Rank, [](const Text &Word) {
        return Word.size() == 1 && Word.reparsingAt(0).Times > 0 &&
               likelyText(Word).contains('$');
      }))
    return failure("a variable that the tasks expand in only some branches");
  return printCommand();
}
