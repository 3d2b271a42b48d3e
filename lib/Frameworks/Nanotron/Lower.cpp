//===- Lower.cpp - Lowers a nanotron config to IR -------------------------===//

#include "Engines/ModelState.h"
#include "Engines/Models.h"
#include "Engines/StockLoop.h"
#include "Frameworks/Nanotron/Nanotron.h"

using namespace meshc;
using namespace meshc::nanotron;

static Count lowerRequiredDegree(Settings &S, StringRef Path) {
  Count Degree = S.count(Path);
  if (!Degree.unset())
    return Degree;
  const Entry *Section = S.root().findEntry("parallelism");
  Degree.From.Loc = Section ? Section->KeyLoc : Location{S.root().Loc.File};
  return S.reject<int64_t>(
      Degree.From,
      formatted("nanotron needs {}, and has no default for it", Path));
}

// parallel/context.py
static void lowerMesh(Settings &S, Role &R) {
  for (Axis A : {Axis::Dp, Axis::Pp, Axis::Tp})
    R.degree(A) = lowerRequiredDegree(S, joinPath("parallelism", nameOf(A)));
  R.degree(Axis::Cp) =
      S.count("parallelism.context_parallel_size").orDefault(1);
  R.degree(Axis::Ep) = S.count("parallelism.expert_parallel_size").orDefault(1);
  R.Mesh.Order =
      Value<Axes>::fixed({Axis::Ep, Axis::Pp, Axis::Dp, Axis::Cp, Axis::Tp});
  // Every stage above 0 is ZeRO-1.
  R.Mesh.Zero = S.count("optimizer.zero_stage").map([](int64_t Stage) {
    return std::min<int64_t>(Stage, 1);
  });

  Word Mode = S.word("parallelism.tp_mode").orDefault("ALL_REDUCE");
  R.Mesh.SequenceParallel = wordIs(Mode, "REDUCE_SCATTER");
  R.Extras.at(key::TpMode) = Mode;
  R.Extras.at(key::AsyncTp) =
      S.flag("parallelism.tp_linear_async_communication").orDefault(false);
  R.Pipeline.Kind =
      S.word("parallelism.pp_engine")
          .orDefault("afab")
          .map([](StringRef Engine) {
            return Engine == "afab" ? Schedule::GPipe : Schedule::OneFOneB;
          });
  R.Pipeline.VirtualStages = Count::fixed(1);
}

// config/models_config.py
static void lowerModel(Settings &S, Role &R) {
  auto Path = [](StringRef Name) {
    return joinPath("model.model_config", Name);
  };
  Model &M = R.Model;
  M.Layers = S.count(Path("num_hidden_layers"));
  M.Hidden = S.count(Path("hidden_size"));
  M.Heads = S.count(Path("num_attention_heads"));
  M.KvHeads = S.count(Path("num_key_value_heads"));
  M.Ffn = S.count(Path("intermediate_size"));
  M.Vocab = S.count(Path("vocab_size"));
  if (M.Vocab.known() && *M.Vocab < 1)
    M.Vocab = Count::unknown("the data set decides the vocabulary");
  M.Tied = S.flag(Path("tie_word_embeddings"));
  R.Extras.at(key::Attention) = S.word(Path("_attn_implementation"));

  bool IsQwen = S.node(Path("is_qwen2_config")).known();
  if (!IsQwen && !S.node(Path("is_llama_config")).known()) {
    giveUpOnShape("meshc knows only nanotron's Llama and Qwen2 models", M);
    return;
  }
  M.Family = Word::fixed(IsQwen ? "qwen2" : "llama");
  M.Layers = M.Layers.orDefault(32);
  M.Hidden = M.Hidden.orDefault(4096);
  M.Heads = M.Heads.orDefault(32);
  M.Ffn = M.Ffn.orDefault(11008);
  M.Vocab = M.Vocab.orDefault(32000);
  M.Tied = M.Tied.orDefault(false);
  M.Gated = Flag::fixed(true);
  if (S.isOn(Path("attention_bias")).is(true))
    M.Parts = Value<Parts>::fixed({Part::QkvBias});
  M.Experts = Count::fixed(0);
  if (S.node(Path("moe_config")).known()) {
    M.Experts = S.count(Path("moe_config.num_experts")).orDefault(8);
    M.TopK = S.count(Path("moe_config.top_k")).orDefault(2);
    M.ExpertFfn =
        S.count(Path("moe_config.moe_intermediate_size")).orDefault(1408);
    if (S.node(Path("moe_config.layers")).known())
      M.DenseLayers =
          Count::unknown("meshc does not read which layers have experts");
    if (S.isOn(Path("moe_config.enable_shared_expert")).is(true))
      M.SharedFfn = S.size(Path("moe_config.shared_expert_intermediate_size"))
                        .orDefault(5632);
  }
}

// optim/gradient_accumulator.py holds the 32-bit weights and gradients.
static void lowerMemory(const Settings &S, Role &R) {
  Flag Accumulates = R.Extras.at(key::Fp32Accumulation) =
      S.flag("optimizer.accumulate_grad_in_fp32");
  R.Training.Recompute =
      recomputeIf(S.flag("parallelism.recompute_layer").orDefault(false));
  R.Training.Optimizer =
      S.word("optimizer.optimizer_factory.name").orDefault("adamW");
  if (Accumulates.is(true))
    R.Training.GradientPrecision = {"fp32", Accumulates.From};
  lowerState(Accumulates.is(true) ? WeightStorage::MasterCopy
                                  : WeightStorage::Plain,
             R);
  // nanotron's published runs reserve far more memory than other frameworks';
  // see docs/estimating.md.
  R.Memory.Slack = Value<double>::fixed(1);
}

static void checkStageKeyIsUnique(Settings &S, const Node &Stages,
                                  StringRef Key) {
  llvm::StringMap<Location> Seen;
  for (const Node *Stage : Stages.Items)
    if (const Node *N = Stage->find(Key))
      if (auto [First, IsNew] = Seen.try_emplace(N->Text, N->Loc); !IsNew) {
        S.report(Rule::ConfigConflict, Severity::Error, atValue(*N),
                 formatted("two data stages have the {} {}", Key, N->Text))
            .Notes.push_back({First->second, "the other is here"});
        return;
      }
}

// config/config.py: Config.__post_init__, NanosetDatasetsArgs
static void lowerDataStages(Settings &S, Role &R) {
  // The loss is a mean of microbatch means. Pre-training packs its samples, so
  // only masked prompts make the token counts differ.
  R.Loss = {.WeightsTokens = Flag::fixed(false),
            .EqualTokens = Flag::fixed(true)};
  Value<const Node *> Stages = S.node("data_stages");
  if (!Stages.known())
    return;
  checkStageKeyIsUnique(S, **Stages, "name");
  checkStageKeyIsUnique(S, **Stages, "start_training_step");

  bool MayStartAtOne = false;
  for (const Node *Stage : (*Stages)->Items) {
    const Node *Start = Stage->find("start_training_step");
    MayStartAtOne |= !Start || !Start->is(Node::Integer) || Start->Whole == 1;
    if (const Node *Sft = Stage->find("data.dataset.sft_dataloader");
        Sft && Sft->Whole)
      R.Loss.EqualTokens = {false,
                            {Origin::Written, "sft_dataloader", "", Sft->Loc}};

    const Node *Folder = Stage->find("data.dataset.dataset_folder");
    if (Flag NeedsList = S.release().since({2024, 9, 5});
        Folder && Folder->is(Node::Map) && *NeedsList)
      S.report(Rule::InvalidValue, Severity::Error, atValue(*Folder),
               "nanotron no longer takes a mapping for dataset_folder",
               {NeedsList.From})
          .Help = "list the folders, and put their weights in dataset_weights";
  }
  if (!MayStartAtOne)
    S.report(Rule::ConfigConflict, Severity::Error,
             atKey(*S.root().findEntry("data_stages")),
             "no data stage has start_training_step: 1");
}

Job nanotron::lower(Settings &S, ConfigFiles &) {
  Job J = Job::of(roleWithStockLoop());
  Role &R = J.trained();
  R.Engine = S.release();
  lowerMesh(S, R);
  lowerModel(S, R);
  lowerDataStages(S, R);
  R.Batch.Micro = S.count("tokens.micro_batch_size");
  R.Batch.Microbatches = S.count("tokens.batch_accumulation_per_replica");
  R.Batch.Accumulation = Count::fixed(1);
  R.Batch.Sequence = S.count("tokens.sequence_length");

  R.Training.Precision =
      S.word("model.dtype").orDefault("bfloat16").map(precisionOf);
  lowerMemory(S, R);
  lowerLiteralMaxNorm(S, S.number("optimizer.clip_grad"), R);

  // serialize/main.py: parse_ckpt_path. The scheduler's file brings the step.
  R.Checkpoint = {
      .Resume = S.word("checkpoints.resume_checkpoint_path"),
      .Save = S.word("checkpoints.checkpoints_path"),
      .Tracker = Word::fixed("latest.txt"),
      .TakesStepFolder = Flag::fixed(true),
      .LoadsOptimizer = S.flag("checkpoints.load_optimizer").orDefault(true),
      .LoadsPosition = S.flag("checkpoints.load_lr_scheduler").orDefault(true),
      .Writes = Value<CheckpointFormat>::fixed(CheckpointFormat::Nanotron)};
  J.Launch.Command =
      Words::fixed({"python", "run_train.py", "--config-file", S.fileName()});
  return J;
}
