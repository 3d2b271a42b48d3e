//===- Carrier.cpp - Carries one launching command over -------------------===//

#include "Frontend/Script/Carrier.h"

#include "Frameworks/Framework.h"
#include "Frontend/Script/Launchers.h"
#include "Frontend/Script/Rewrite.h"
#include "Support/Paths.h"
#include "Support/Quoting.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using shell::Text;

/// Like SlurmPlacing, for the other launchers.
constexpr StringLiteral SrunPlacing =
    "nodelist gres gpus-per-node export kill-on-bad-exit jobid wait exact";
constexpr StringLiteral MpiPlacing =
    "np host hostfile npernode map-by rank-by bind-to oversubscribe x genv env";
constexpr StringLiteral AgentPlacing =
    "nnodes nproc-per-node node-rank master-addr master-port rdzv-backend "
    "rdzv-endpoint rdzv-id standalone m module no-python use-env hostfile "
    "include exclude num-nodes num-gpus no-local-rank no-ssh";

StringRef meshc::programOf(const Layer &Words) {
  return llvm::sys::path::filename(Words[0].str());
}

bool meshc::isStep(const Layer &Words) {
  return isOneOf(programOf(Words), StepPrograms);
}

bool meshc::isAgent(const Layer &Words) {
  return isOneOf(programOf(Words), AgentPrograms);
}

static bool readsInput(const std::pair<std::string, Text> &Redirection) {
  return Redirection.first.starts_with('<');
}

static bool namesAFile(const std::pair<std::string, Text> &Redirection) {
  return !Redirection.first.ends_with('&') &&
         Redirection.second.str() != "/dev/null";
}

llvm::Error Carrier::spell(ArrayRef<Text> Words, std::string &Into) {
  Expected<std::vector<std::string>> Spelled = InTask.spell(Words);
  if (!Spelled)
    return refuse(toString(Spelled.takeError()));
  Into = joined(*Spelled, " ");
  return llvm::Error::success();
}

llvm::Error Carrier::carryExports(const shell::State &From,
                                  const shell::State &To) {
  for (const auto &[Name, V] : To.Variables) {
    const shell::Variable *Old = From.find(Name);
    bool WasExported = Old && Old->IsExported;
    bool StaysInPlace = llvm::any_of(
        Command.Assignments,
        [Loc = V->Loc](const shell::Assignment &A) { return A.Loc == Loc; });
    if (Old == V.get() || StaysInPlace || isRankVariable(Name) ||
        Name.starts_with("PET_"))
      continue;
    if (WasExported && V->Items.empty())
      Result.TaskLines.push_back("unset " + Name);
    // One without a location comes from a launcher.
    if (!V->IsExported || !V->Loc || V->Items.empty() ||
        (WasExported && Old->scalar().hasSameOrigin(V->scalar())))
      continue;
    Expected<std::string> Value = InTask.spellValue(V->scalar());
    if (!Value)
      return refuse(formatted("{}, in {},", toString(Value.takeError()), Name));
    Result.TaskLines.push_back(formatted("export {}={}", Name, *Value));
  }
  return llvm::Error::success();
}

/// What decides, inside the script's own command, whether it gets to \p Then.
ArrayRef<shell::Condition>
Carrier::conditionsOf(const shell::State &Then) const {
  return ArrayRef(Then.Conditions).drop_front(At.Before.Conditions.size());
}

static bool isLink(const shell::Condition &Test, StringRef Link) {
  return Test.Loc && Test.Loc.text() == Link;
}

/// What runs between the script's own command and the program.
llvm::Error Carrier::carryTask() {
  if (At.WritesFiles)
    return refuse("a file that this command writes");
  // After `a && b` or `a || exit`, the program runs only if all went well.
  ArrayRef<shell::Condition> Guards = conditionsOf(Start.Shell);
  for (const shell::Condition &Test : Guards)
    if (!isLink(Test, "&&") && !isLink(Test, "||"))
      return refuse(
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
      return refuse(formatted("the redirection of `{}`", Name));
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
      return refuse(
          formatted("the `{}` at {}", Name, Next.Words[0].location()));

    std::string Line;
    if (llvm::Error Failure = carryExports(*Done, Next.Before))
      return Failure;
    if (llvm::Error Failure = spell(Next.Words, Line))
      return Failure;
    Result.TaskLines.push_back(
        Name == "cd" || !Guards.empty() ? Line + " || exit" : Line);
    TaskSources |= isOneOf(Name, "source . module conda");
    TaskMoves |= Name == "cd";
    Done = &Next.After;
    I = Next.End - 1;
  }
  return carryExports(*Done, Start.Shell);
}

llvm::Error Carrier::carryOptions(const Layer &Words,
                                  const OptionSyntax &Syntax,
                                  StringRef Launcher, StringRef Placing,
                                  LauncherOptions &All) {
  ArrayRef<Text> Rest = ArrayRef(Words).drop_front();
  All = LauncherOptions(Rest, Syntax);
  if (All.hasGaps() && Launcher == "srun")
    return refuse("an option of srun that meshc cannot read");
  if (All.hasGaps())
    Result.Notes.push_back(formatted(
        "the options of {} that meshc cannot read are left out", Launcher));
  for (const LauncherOptions::Option &Next : All.all()) {
    if (isOneOf(Next.Name, Placing))
      continue;
    bool IsEssential = Next.Name.starts_with("container") ||
                       isOneOf(Next.Name, "chdir D wdir wd task-prolog "
                                          "multi-prog run-path");
    Recipe::Option Kept{Launcher.str(), "", IsEssential};
    llvm::Error Failure = spell(Next.Words, Kept.Words);
    if (Failure && IsEssential)
      return Failure;
    if (llvm::errorToBool(std::move(Failure)))
      Result.Notes.push_back(
          formatted("{}'s option --{} is left out", Launcher, Next.Name));
    else
      Result.Options.push_back(std::move(Kept));
  }
  return carryPlacing(All);
}

/// What is still needed of the options that the new script replaces.
llvm::Error Carrier::carryPlacing(const LauncherOptions &Options) {
  if (Count Cpus = productOf(
          {Options.count("cpus-per-task"), J.Launch.Step.TasksPerNode}, "");
      Cpus.known())
    Result.CpusPerNode = *Cpus;
  if (const LauncherOptions::Option *Port = Options.find("master-port")) {
    std::string Value;
    if (llvm::Error Failure = spell(Port->Value, Value))
      return Failure;
    Result.TaskLines.push_back("export MASTER_PORT=" + Value);
  }
  if (!Options.find("include"))
    return llvm::Error::success();
  Word Filter = Options.word("include");
  std::string Hosts = toText(Filter);
  std::vector<StringRef> Gpus;
  for (StringRef Host : llvm::split(Hosts, '@'))
    Gpus.push_back(Host.split(':').second);
  if (!Filter.known() || !llvm::all_equal(Gpus))
    return refuse("a choice of GPUs that differs from host to host");
  if (!Gpus.front().empty())
    Result.TaskLines.push_back("export CUDA_VISIBLE_DEVICES=" +
                               quoteForBash(Gpus.front()));
  return llvm::Error::success();
}

/// An agent supplies the interpreter. \p Python is the one that runs it.
llvm::Error Carrier::carryAgent(const Layer &Words, const Layer *Python) {
  bool IsDeepSpeed = programOf(Words) == "deepspeed";
  LauncherOptions Options;
  // The job's implied variables stand for Accelerate's options.
  if (ArrayRef<Text> Rest =
          ArrayRef(Words).drop_front(std::min<size_t>(Words.size(), 2));
      programOf(Words) == "accelerate")
    Options = LauncherOptions(Rest, AccelerateSyntax);
  else if (llvm::Error Failure = carryOptions(
               Words, IsDeepSpeed ? DeepSpeedSyntax : TorchrunSyntax,
               IsDeepSpeed ? "deepspeed" : "torchrun", AgentPlacing, Options))
    return Failure;

  Text Folder = Words[0].slice(0, Words[0].size() - programOf(Words).size());
  Text Interpreter =
      Python ? Python->front() : shell::join({Folder, Text("python3", {})}, "");
  if (!Options.find("no-python"))
    Rank = {Interpreter, Text("-u", {})};
  if (Options.find("m") || Options.find("module"))
    Rank.emplace_back("-m", Location());

  if (IsDeepSpeed
          ? !Options.find("no-local-rank")
          : programOf(Words).ends_with("launch") && !Options.find("use-env") &&
                !frameworkOf(J).ReadsOnlyTorchVariables)
    Result.LocalRankFlag = IsDeepSpeed ? "--local_rank" : "--local-rank";
  if (!Python)
    return spell(shell::join({Folder, Text("torchrun", {})}, ""),
                 Result.Torchrun);
  return spell({Interpreter, Text("-m", {}), Text("torch.distributed.run", {})},
               Result.Torchrun);
}

/// Whether it only starts what follows, with variables that are carried anyway.
static bool isTransparent(const Layer &Words) {
  auto IsOption = [](const Text &Word) { return Word.str().starts_with("-"); };
  return isOneOf(programOf(Words), "bash sh exec nohup command time") ||
         hasScriptExtension(programOf(Words)) ||
         (programOf(Words) == "env" && llvm::none_of(Words, IsOption));
}

static bool isAgentModule(const Layer &Words) {
  return programOf(Words).starts_with("torch.distributed.");
}

/// \p Inner are the layers after \p Words, and \p Outer those before.
llvm::Error Carrier::carryLayer(ArrayRef<Layer> Outer, const Layer &Words,
                                ArrayRef<Layer> Inner) {
  StringRef Name = programOf(Words);
  LauncherOptions Ignored;
  if (isOneOf(Name, "bash sh") && Words.size() > 1 &&
      isOneOf(Words[1].str(), "-l -lc -cl -il --login"))
    Result.Wrappers.emplace_back(R"(bash -lc "exec \"\$@\"" bash)");
  if (isAgentModule(Inner.front()) || isTransparent(Words))
    return llvm::Error::success();
  if (Name == "srun" && llvm::none_of(Outer, isStep))
    return carryOptions(Words, SlurmSyntax, Name,
                        formatted("{} {}", SlurmPlacing, SrunPlacing), Ignored);
  if (isStep(Words) && llvm::none_of(Outer, isStep))
    return carryOptions(Words, MpiSyntax, Name.split('.').first, MpiPlacing,
                        Ignored);
  if (isAgent(Words))
    return carryAgent(Words, isAgentModule(Words) && !Outer.empty()
                                 ? &Outer.back()
                                 : nullptr);
  if (llvm::none_of(Outer, isAgent) &&
      isOneOf(Name, "singularity apptainer shifter enroot timeout "
                    "nice stdbuf uv conda"))
    return spell(Words, Result.Wrappers.emplace_back());
  if (llvm::any_of(Inner, isAgent) || llvm::any_of(Inner, isStep) ||
      isStep(Words) ||
      isOneOf(Name, "docker podman podman-hpc ssh sudo sbatch ft_launcher"))
    return refuse(Words[0].known() ? Name : "a program that is not known");
  llvm::append_range(Rank, Words);
  return llvm::Error::success();
}

Expected<std::vector<std::string>> Carrier::carry() {
  if (llvm::any_of(Command.Redirections, [](const shell::Redirection &R) {
        return R.Type == shell::Redirection::Inline;
      }))
    return refuse("a launch in a here-document");
  if (Start.Call.Program == "deepy.py")
    return refuse("deepy.py, which starts the ranks itself,");
  std::vector<Location> Repeatable = expansionsOf(Command);
  for (const auto &[Name, V] : At.Before.Variables)
    if (llvm::is_contained(Repeatable, V->Loc))
      return refuse(formatted("the assignment in {}", V->Loc.text()));
  ArrayRef<Layer> Layers = Start.Layers;
  for (size_t I = 0; I + 1 < Layers.size(); ++I)
    if (llvm::Error Failure = carryLayer(Layers.take_front(I), Layers[I],
                                         Layers.drop_front(I + 1)))
      return Failure;
  llvm::append_range(Rank, Layers.back());
  if (llvm::Error Failure = carryTask())
    return Failure;
  Result.TaskVariables = InTask.variables();
  if ((TaskMoves || !Result.Wrappers.empty()) &&
      llvm::any_of(Rank, [](const Text &Word) {
        return Word.slice(Word.str().find_first_of("*?")).isBare();
      }))
    return refuse("a pattern that each task expands");
  if (!Start.Launch.Agent.Launcher.known() &&
      !frameworkOf(J).ReadsOnlyTorchVariables &&
      Start.Launch.variable("RANK").unset())
    Result.Notes.emplace_back("the program must learn its rank from RANK, "
                              "LOCAL_RANK and WORLD_SIZE");

  // An expansion that also gave a launcher cannot stand for the program alone.
  for (const Layer &Words : Start.Layers)
    if (isStep(Words) || isAgent(Words))
      std::erase(Repeatable, Words[0].location(0, 1));
  Respeller InPlace(At.Before, Repeatable,
                    {.Variables = !TaskSources,
                     .Arguments = !At.Before.Arguments &&
                                  !Command.Loc.File->text().contains("shift")});
  Expected<std::vector<std::string>> Call =
      InPlace.spellCall(LaunchFunction, Rank);
  if (!Call)
    return refuse(toString(Call.takeError()));
  for (const shell::Assignment &A : llvm::reverse(Command.Assignments))
    Call->insert(Call->begin(), A.Span.text().str());
  for (const auto &[Operator, Target] : Redirections) {
    Expected<std::string> File = InPlace.spellValue(Target);
    if (!File)
      return refuse(toString(File.takeError()));
    Call->push_back(Operator + *File);
  }
  if (programOf(Layers.front()) == "exec") {
    Call->front().insert(0, "{ ");
    Call->back() += "; exit; }";
  }
  return Call;
}
