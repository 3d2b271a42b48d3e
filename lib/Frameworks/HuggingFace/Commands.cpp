//===- Commands.cpp - The trainers' own commands --------------------------===//

#include "Frameworks/HuggingFace/HuggingFace.h"

using namespace meshc;
using shell::Text;
using Line = std::vector<Text>;

static Line wordsAt(StringRef Spelled, Location Loc) {
  return shell::split(Text(Spelled, Loc));
}

/// Takes \p Names and their values out of \p From.
static Line takeOptions(Line &From, StringRef Names) {
  Line Taken;
  for (size_t I = 0; I < From.size();) {
    StringRef Word = From[I].str();
    size_t Size = Word.contains('=') || I + 1 == From.size() ? 1 : 2;
    if (!isOneOf(Word.split('=').first, Names)) {
      ++I;
      continue;
    }
    llvm::append_range(Taken, ArrayRef(From).slice(I, Size));
    From.erase(From.begin() + ptrdiff_t(I), From.begin() + ptrdiff_t(I + Size));
  }
  return Taken;
}

static Line compose(StringRef Launcher, ArrayRef<Text> Options,
                    StringRef Module, ArrayRef<Text> Arguments, Location Loc) {
  Line All = wordsAt(Launcher, Loc);
  llvm::append_range(All, Options);
  llvm::append_range(All, wordsAt("-m " + Module.str(), Loc));
  llvm::append_range(All, Arguments);
  return All;
}

// axolotl/cli/utils/train.py
Line hugging_face::expandAxolotl(ArrayRef<Text> Command, const shell::State &) {
  ArrayRef<Text> Rest = Command.drop_front(2);
  Location Loc = Command[0].location();
  Line Own =
      Rest.take_until([](const Text &Word) { return Word.str() == "--"; });
  ArrayRef<Text> Options =
      Rest.drop_front(std::min(Own.size() + 1, Rest.size()));
  Text Chosen = shell::join(takeOptions(Own, "--launcher"));
  // The module's own parser knows no negated flags.
  for (Text &Word : Own)
    if (StringRef Name = Word.str();
        Word.known() && Name.consume_front("--no-"))
      Word = Text(formatted("--{}=False", Name), Word.location());
  return compose(Chosen.str().ends_with("torchrun") ? "torchrun"
                 : Chosen.str().ends_with("python") ? "python"
                                                    : "accelerate launch",
                 Options, "axolotl.cli.train", Own, Loc);
}

// Cloud platforms export both on each node. Slurm, PBS and mpirun do not, and a
// script that writes one of them out is run by hand.
Line hugging_face::inheritedRendezvous(const shell::State &Shell,
                                       Location Loc) {
  static const shell::Uncertainty Inherited{
      .Reason = "the script leaves the rendezvous to its environment",
      .IsWord = true};
  auto Find = [&](StringRef Name) { return Shell.findInEnvironment(Name); };
  const shell::Variable *Nodes = Find("NNODES"), *Rank = Find("NODE_RANK");
  if (!Nodes || Nodes->scalar().str() == "1" || Find("MASTER_ADDR") ||
      llvm::any_of(words("SLURM_JOB_ID PBS_NODEFILE OMPI_COMM_WORLD_RANK"),
                   Find) ||
      (Rank && !Rank->scalar().uncertainty()))
    return {};
  return {Text("--master_addr", Loc), Text::hole(Loc, &Inherited),
          Text("--node_rank", Loc), Text::hole(Loc, &Inherited)};
}

// llamafactory/launcher.py
Line hugging_face::expandLlamaFactory(ArrayRef<Text> Command,
                                      const shell::State &Shell) {
  ArrayRef<Text> Rest = Command.drop_front(2);
  Location Loc = Command[0].location();
  Line Options = wordsAt("--nproc-per-node gpu", Loc);
  auto Find = [&](StringRef Name) { return Shell.findInEnvironment(Name); };
  auto Pass = [&](StringRef Name, StringRef Option) {
    if (const shell::Variable *V = Find(Name))
      Options.insert(Options.end(),
                     {Text(Option, V->Loc ? V->Loc : Loc), V->scalar()});
  };
  llvm::append_range(Options, inheritedRendezvous(Shell, Loc));
  Pass("NPROC_PER_NODE", "--nproc-per-node");
  Pass("NNODES", "--nnodes");
  if (Find("RDZV_ID")) {
    llvm::append_range(Options, wordsAt("--rdzv-backend c10d", Loc));
    Pass("RDZV_ID", "--rdzv-id");
    Pass("MASTER_ADDR", "--rdzv-endpoint");
    if (const shell::Variable *Most = Find("MAX_NNODES");
        Most && Find("MIN_NNODES")) {
      Pass("MIN_NNODES", "--nnodes");
      Options.back() += Text(":", Loc);
      Options.back() += Most->scalar();
    }
  } else {
    static const shell::Uncertainty ByRelease{
        .Reason = "only LLaMA-Factory 0.9.0 and earlier take the node's rank "
                  "from RANK; later releases need NODE_RANK",
        .IsWord = true};
    if (Find("RANK") && Find("NNODES"))
      llvm::append_range(
          Options, Line{Text("--node-rank", Loc), Text::hole(Loc, &ByRelease)});
    Pass("NODE_RANK", "--node-rank");
    Pass("MASTER_ADDR", "--master-addr");
  }
  return compose("torchrun", Options, "llamafactory.launcher", Rest, Loc);
}

// trl/cli/commands/training.py. TRL's named configs are not on disk here.
Line hugging_face::expandTrl(ArrayRef<Text> Command, const shell::State &) {
  Line Rest = Command.drop_front(2);
  Location Loc = Command[0].location();
  std::string Module = "trl.scripts." + underscored(Command[1].str());
  if (Command[1].str() == "vllm-serve")
    return compose("python", {}, Module, Rest, Loc);
  if (Line Options = takeOptions(
          Rest, "--nproc_per_node --nproc-per-node --nnodes --node_rank "
                "--node-rank --master_addr --master-addr");
      !Options.empty()) {
    llvm::append_range(
        Options,
        takeOptions(Rest, "--rdzv_backend --rdzv-backend --rdzv_id "
                          "--rdzv-id --rdzv_endpoint --rdzv-endpoint"));
    return compose("torchrun", Options, Module, Rest, Loc);
  }
  Line Options = takeOptions(Rest, "--accelerate_config");
  if (!Options.empty())
    Options = {Text("--config_file", Options[0].location()),
               Options.back().slice(Options.back().str().find('=') + 1)};
  llvm::append_range(
      Options,
      takeOptions(Rest, "--num_processes --num_machines --machine_rank "
                        "--main_process_ip --main_process_port --gpu_ids "
                        "--config_file"));
  return compose("accelerate launch", Options, Module, Rest, Loc);
}
