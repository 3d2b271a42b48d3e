//===- Names.cpp - What a setting's name says -----------------------------===//

#include "Frameworks/Generic/Names.h"

#include "Config/Invocation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using namespace meshc::generic;

/// The names, without a final `_size` or `_degree`.
static constexpr std::pair<Meaning, StringLiteral> Stems[] = {
    {Meaning::Tp,
     "tp tensor_model_parallel tensor_parallel tensor_parallelism"},
    {Meaning::Pp,
     "pp pipeline_model_parallel pipeline_parallel pipeline_parallelism"},
    {Meaning::Cp, "cp context_parallel context_parallelism"},
    {Meaning::GlobalBatch,
     "gbs global_batch train_global_batch global_train_batch"},
    {Meaning::MicroBatch,
     "mbs micro_batch train_micro_batch micro_train_batch"},
    {Meaning::Trains, "lr learning_rate weight_decay train_iters train_steps "
                      "num_epochs max_epochs num_train_epochs warmup_steps"},
    {Meaning::Heads, "num_attention_heads num_heads n_heads n_head"},
    {Meaning::Model, "model_name model_path model_name_or_path "
                     "pretrained_model_name_or_path"},
    {Meaning::Nodes, "num_nodes nnodes"},
    {Meaning::GpusPerNode, "gpus_per_node num_gpus_per_node n_gpus_per_node "
                           "nproc_per_node"},
    {Meaning::Segment, "segment"},
    {Meaning::Includes,
     "defaults _base_ base extends include includes inherit config_name"}};

constexpr StringLiteral NoTraining =
    "infer inference generate generation generator serve serving server eval "
    "evaluate evaluation convert converter conversion export import merge "
    "predict sample sampling quantize ptq";
constexpr StringLiteral OtherModels =
    "engine ref reference critic value reward rm "
    "teacher draft judge env vision visual vit audio encoder vae val valid "
    "validation test target source src load save";

bool generic::namesOtherWork(StringRef Name) {
  return mentions(Name, NoTraining);
}

/// What \p Whole means if it is about the training of the job's own model.
static Meaning meaningInTraining(StringRef Whole) {
  StringRef Name = lastPart(Whole), Stem = Name;
  if (!Stem.consume_back("_size"))
    Stem.consume_back("_degree");
  for (auto [Means, Names] : Stems)
    if (isOneOf(Stem, Names))
      return Means;
  // These cut the data-parallel ranks again, or add none.
  if (namesADegree(Whole) &&
      !mentions(Name, "dp data expert ep virtual layers"))
    return Meaning::OtherDegree;
  return mentions(Name, "batch") ? Meaning::OtherBatch : Meaning::None;
}

Meaning generic::meaningOf(StringRef Path) {
  std::string Whole = underscored(Path.ltrim('-').lower());
  if (mentions(Whole, "vllm sglang trtllm rollout generation"))
    return Meaning::Generates;
  Meaning Means = meaningInTraining(Whole);
  return Means == Meaning::None || namesOtherWork(Whole) ||
                 mentions(Whole, OtherModels)
             ? Meaning::None
             : Means;
}

/// \p Budget bounds the walk, since YAML's aliases let a tree outgrow its file.
static void collect(const Node &Table, StringRef Section, int &Budget,
                    std::vector<Setting> &Into) {
  for (StringRef Switch : {"enabled", "enable"})
    if (const Node *On = Table.find(Switch);
        On && StringRef(On->Text).equals_insensitive("false"))
      return;
  for (const Entry &E : Table.Entries) {
    if (--Budget < 0)
      return;
    // Recorded results are keyed by step, and outnumber all else.
    if (!E.Value->is(Node::Map) && llvm::all_of(E.Key, llvm::isDigit))
      continue;
    std::string Path = joinPath(Section, E.Key);
    if (E.Value->is(Node::Map))
      collect(*E.Value, Path, Budget, Into);
    else if (Meaning Means = meaningOf(Path);
             Means != Meaning::None && !E.Value->is(Node::Null))
      Into.push_back({Path, &E, Means});
  }
}

std::vector<Setting> generic::settingsIn(const Node &Root) {
  constexpr int MaxKeys = 2000;
  int Budget = MaxKeys;
  std::vector<Setting> All;
  collect(Root, "", Budget, All);
  return Budget < 0 ? std::vector<Setting>() : All;
}

bool generic::describesTraining(ArrayRef<std::string> Paths, StringRef File) {
  auto Has = [&](std::initializer_list<Meaning> Any) {
    return llvm::any_of(Paths, [&](StringRef Path) {
      return llvm::is_contained(Any, meaningOf(Path));
    });
  };
  bool HasMegatronsName = llvm::any_of(Paths, [](StringRef Path) {
    return isOneOf(underscored(lastPart(Path)),
                   "tensor_model_parallel_size pipeline_model_parallel_size") &&
           llvm::is_contained({Meaning::Tp, Meaning::Pp}, meaningOf(Path));
  });
  std::string Name = llvm::sys::path::filename(File).lower();
  return (HasMegatronsName ||
          (Has({Meaning::Tp}) && Has({Meaning::GlobalBatch, Meaning::MicroBatch,
                                      Meaning::OtherBatch}))) &&
         !namesOtherWork(Name) &&
         (Has({Meaning::Trains}) ||
          mentions(Name, "train training pretrain finetune sft"));
}
