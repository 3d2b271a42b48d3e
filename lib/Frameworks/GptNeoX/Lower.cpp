//===- Lower.cpp - Lowers GPT-NeoX's settings to IR -----------------------===//

#include "Engines/DeepSpeed.h"
#include "Engines/ModelState.h"
#include "Engines/Models.h"
#include "Engines/StockLoop.h"
#include "Engines/Transformer.h"
#include "Frameworks/GptNeoX/GptNeoX.h"

using namespace meshc;
using namespace meshc::gpt_neox;

// neox_arguments/arguments.py: calculate_derived
static Cluster lowerCluster(Settings &S) {
  auto Stated = [&](StringRef Key) {
    Count Size = S.count(Key);
    return Size.known() && *Size < 1 ? Count() : Size;
  };
  Cluster On{.Nodes = Stated("num_nodes"), .GpusPerNode = Stated("num_gpus")};
  if (On.GpusPerNode.exceeds(MaxDomainSize))
    On.GpusPerNode = Count::unknown("num_gpus is too large");
  if (On.Nodes.unset())
    On.WorldSize = Stated("global_num_gpus");
  if (On.WorldSize.unset() &&
      !(S.node("include").unset() && S.node("exclude").unset()))
    On.WorldSize = Count::unknown("meshc does not apply include and exclude");
  return On;
}

static void lowerBatch(Settings &S, Role &R) {
  Batch &B = R.Batch;
  B.Global = S.count("train_batch_size");
  B.Micro = S.count("train_micro_batch_size_per_gpu");
  // Unlike DeepSpeed, GPT-NeoX infers the accumulation only if it is null.
  B.Microbatches = S.count("gradient_accumulation_steps");
  if (!S.root().find("gradient_accumulation_steps") || B.Global.unset() ||
      B.Micro.unset())
    B.Microbatches = B.Microbatches.orDefault(1);
  B.Accumulation = Count::fixed(1);
  B.Sequence = S.count("seq_length");
}

/// Reports \p Key unless it agrees with \p Real, the value that replaces it.
template <typename T>
static void reportOverwritten(Settings &S, StringRef Key, const Value<T> &Real,
                              StringRef Instead) {
  if (const Entry *E = S.root().findEntry(Key);
      E && !E->Value->is(Node::Null) &&
      !(Real.known() && double(*Real) == E->Value->Real))
    S.report(Rule::IgnoredSetting, Severity::Warning, atKey(*E),
             formatted("GPT-NeoX overwrites {}", Key))
        .Help = formatted("use {}", Instead);
}

// model/transformer.py: ParallelMLP
static void lowerFeedForward(const Settings &S, Model &M) {
  constexpr int64_t Multiple = 256;
  M.Gated = S.word("activation").orDefault("gelu").map([](StringRef Name) {
    return isOneOf(Name, "geglu reglu bilinear swiglu glu");
  });
  Count Width = S.size("intermediate_size");
  Value<double> Factor = S.number("expansion_factor").orDefault(4);
  if (M.Hidden.known() && Factor.exceeds(0) && *Factor < MaxDomainSize)
    Width.infer(Count::derived(int64_t(*Factor * double(*M.Hidden)),
                               "the hidden size", {M.Hidden, Factor}));
  if (Width.known() && M.Gated.known())
    M.Ffn = Count::derived(
        int64_t(llvm::alignTo(
            std::max<int64_t>(*M.Gated ? *Width / 3 : *Width, 1), Multiple)),
        "the width of the feed-forward block", {Width, M.Gated});
}

static void lowerBlocks(const Settings &S, Model &M) {
  lowerFeedForward(S, M);
  M.Vocab = S.size("padded_vocab_size");
  M.VocabMultiple = S.size("make_vocab_size_divisible_by").orDefault(128);
  if (S.word("pos_emb").orDefault("learned").is("learned"))
    M.Positions = S.count("max_position_embeddings");
  auto Has = [&](StringRef Key) {
    return S.node(Key).unset() || S.isOn(Key).is(true);
  };
  bool HasNormBias = Has("use_bias_in_norms") &&
                     S.word("norm").orDefault("layernorm").is("layernorm");
  M.Parts = Value<Parts>::fixed(partsIn(formatted(
      "{} {} {}", Has("use_bias_in_attn_linear") ? "qkv-bias output-bias" : "",
      Has("use_bias_in_mlp") ? "ffn-bias" : "",
      HasNormBias ? "norm-bias" : "")));
  if (M.Experts.exceeds(0))
    M.ExpertPeriod = S.size("moe_expert_interval").orDefault(2);
}

static void lowerMemory(const Settings &S, Role &R) {
  Training &T = R.Training;
  T.Precision = S.word("precision").map(precisionOf);
  for (const char *Name : {"fp16", "bf16"})
    if (const Node *On = S.root().find(formatted("{}.enabled", Name));
        On && On->Whole && T.Precision.unset())
      T.Precision = {Name, {Origin::Written, "", "", On->Loc}};
  if (const Node *Kind = S.root().find("optimizer.type"))
    T.Optimizer = {Kind->Text, {Origin::Written, "type", "", Kind->Loc}};
  T.Recompute = recomputeIf(S.isOn("checkpoint_activations"));
  lowerState(WeightStorage::MasterCopy, R);
  lowerSavings(S.root(), R.Memory);
  if (!S.root().find("optimizer")) {
    constexpr StringLiteral Elsewhere =
        "another config says how the model is trained";
    trainOnlySome(Elsewhere, R.Memory);
    T.Recompute = Value<Recompute>::unknown(Elsewhere.str());
  }
  if (S.isOn("use_bnb_optimizer").is(true) ||
      S.node("soft_prompt_tuning").known())
    trainOnlySome("the optimizer's state may be small", R.Memory);
  if (S.isOn("partition_activations").is(true) ||
      S.isOn("checkpoint_in_cpu").is(true))
    R.Memory.KeepsActivations =
        Flag::assumed(true, "that each rank keeps whole activations");
}

static void lowerModel(Settings &S, Role &R) {
  Model &M = R.Model;
  M.Layers = S.count("num_layers");
  M.Hidden = S.count("hidden_size");
  M.Heads = S.count("num_attention_heads");
  M.KvHeads = S.count("num_kv_heads");
  M.Tied = S.flag("no_weight_tying").orDefault(false).map(std::logical_not());
  M.Experts = S.count("moe_num_experts").orDefault(1).map([](int64_t Experts) {
    return Experts > 1 ? Experts : 0;
  });
  M.TopK = S.count("moe_top_k");
  const Node *Blocks = S.root().find("attention_config");
  StringRef Kinds = Blocks && Blocks->Loc ? Blocks->Loc.text() : "";
  bool HasAttention = !Kinds.contains("mamba") && !Kinds.contains("rwkv");
  R.Extras.at(key::UsesAttention) = Flag::fixed(HasAttention);
  R.Training.FlashAttention = Flag::fixed(!Kinds.empty());
  lowerBlocks(S, M);
  if (!HasAttention || Kinds.contains("gmlp") ||
      S.node("num_unique_layers").known())
    M.Parts = Value<Parts>::unknown("the model is no plain transformer");
  R.Extras.at(MaxPositions) = S.count("max_position_embeddings");
}

// checkpointing.py: load_checkpoint
static Checkpoint lowerCheckpoint(const Settings &S, const Count &Pipe) {
  Flag Finetunes = S.flag("finetune");
  const Node *Universal = S.root().find("checkpoint.load_universal");
  return {.Resume = S.word("load"),
          .Save = S.word("save"),
          .Tracker = Word::fixed(
              Universal && Universal->Whole ? "latest_universal" : "latest"),
          .Step = S.word("iteration").map([](const std::string &N) {
            return "global_step" + N;
          }),
          .LoadsOptimizer =
              unless(Finetunes.is(true) ? Finetunes : S.flag("no_load_optim")),
          .LoadsPosition = unless(Finetunes),
          .Writes = Value<CheckpointFormat>::fixed(
              Pipe.is(0) ? CheckpointFormat::DeepSpeed
                         : CheckpointFormat::DeepSpeedPipeline),
          .CountsSteps = Flag::fixed(true)};
}

/// deepy.py starts the ranks itself, and hands them the merged config on their
/// command line. This Python builds that command line inside a rank that
/// another launcher has started.
static constexpr StringLiteral Rank =
    "import os, runpy, sys; "
    "from megatron.neox_arguments import NeoXArgs; "
    "words = NeoXArgs.from_ymls(sys.argv[1:], dict(user_script='train.py', "
    "global_num_gpus=int(os.environ['WORLD_SIZE']), launcher='pdsh', "
    "deepspeed_slurm=False, deepspeed_mpi=False)).get_deepspeed_main_args(); "
    "sys.argv = words[words.index('train.py'):]; "
    "runpy.run_path('train.py', run_name='__main__')";

// initialize.py: _initialize_distributed
Job gpt_neox::lower(Settings &S, ConfigFiles &) {
  Job J = Job::of(roleWithStockLoop());
  Role &R = J.trained();
  R.Cluster = lowerCluster(S);
  auto AtLeastOne = [](int64_t Size) { return std::max<int64_t>(Size, 1); };
  Count Pipe = R.Extras.at(key::PipeSize) =
      S.count("pipe_parallel_size").orDefault(0);
  R.degree(Axis::Pp) = Pipe.map(AtLeastOne);
  R.degree(Axis::Tp) =
      S.count("model_parallel_size").orDefault(1).map(AtLeastOne);
  R.Mesh.Order = Value<Axes>::fixed({Axis::Pp, Axis::Dp, Axis::Tp});
  R.Mesh.Zero = S.count("zero_optimization.stage").orDefault(0);
  R.Mesh.SequenceParallel = S.flag("sequence_parallel").orDefault(false);
  R.Pipeline = {Value<Schedule>::fixed(Schedule::OneFOneB), Count::fixed(1)};
  lowerBatch(S, R);
  lowerModel(S, R);

  lowerMemory(S, R);
  R.Gradients.MaxNorm = S.number("gradient_clipping").orDefault(1.0);
  R.Gradients.Clipped = clipsAt(R.Gradients.MaxNorm);
  reportOverwritten(S, "clip_grad", R.Gradients.MaxNorm, "gradient_clipping");
  reportOverwritten(S, "batch_size", R.Batch.Micro,
                    "train_micro_batch_size_per_gpu");
  // model/gpt2_model.py: cross_entropy
  R.Loss = {.WeightsTokens = Flag::fixed(false),
            .EqualTokens = Flag::fixed(
                !S.flag("eod_mask_loss").is(true) &&
                S.node("train_label_data_paths").unset() &&
                S.word("pack_impl").orDefault("packed").is("packed"))};
  R.Checkpoint = lowerCheckpoint(S, Pipe);
  if (!S.word("hostfile").unset() && R.Cluster.Nodes.unset())
    J.Launch.Agent.Nodes = J.Launch.Agent.Workers =
        Count::unknown("the config names a host file (--hostfile)");
  J.Launch.Command = Words::fixed({"python", "-c", Rank.str(), S.fileName()});
  return J;
}
