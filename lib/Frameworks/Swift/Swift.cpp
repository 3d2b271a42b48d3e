//===- Swift.cpp - ms-swift's settings ------------------------------------===//

#include "Frameworks/Swift/Swift.h"

#include "Engines/DeepSpeed.h"
#include "Engines/Inference.h"
#include "Engines/MegatronCore/MegatronCore.h"
#include "Engines/ModelState.h"
#include "Frameworks/HuggingFace/HuggingFace.h"

using namespace meshc;
using namespace meshc::coerced;
using namespace meshc::ms_swift;

// There are about a thousand keys, so only those that meshc reads are here.
// clang-format off
static constexpr Key Keys[] = {
    {"", CommandKey},
    {"", "tuner_type", {}, {4, 0}},
    {"", "model train_type torch_dtype max_length packing_length output_dir"},
    {"", "bf16 fp16 packing padding_free use_ray", Switch},
    {"ENV", "NPROC_PER_NODE NNODES NODE_RANK MASTER_ADDR SWIFT_SINGLE_DEVICE_MODE"},
    // trainers/arguments.py and arguments/sft_args.py
    {"", "per_device_train_batch_size per_device_eval_batch_size gradient_accumulation_steps "
     "sequence_parallel_size deepspeed_autotp_size zero_hpz_partition_size", Size},
    {"", "max_grad_norm split_dataset_ratio", Real},
    {"", "gradient_checkpointing use_liger_kernel resume_only_model", Switch},
    {"", "deepspeed fsdp optim optimizer resume_from_checkpoint val_dataset eval_strategy "
     "save_strategy"},
    // megatron/arguments/megatron_args.py
    {"", "tensor_model_parallel_size pipeline_model_parallel_size context_parallel_size "
     "expert_model_parallel_size expert_tensor_parallel_size micro_batch_size global_batch_size "
     "virtual_pipeline_model_parallel_size microbatch_group_size_per_vp_stage "
     "recompute_num_layers", Size},
    {"", "num_virtual_stages_per_pipeline_rank", Size, Always, {3, LastPatch},
     "virtual_pipeline_model_parallel_size"},
    {"", "num_layers_per_virtual_pipeline_stage", Size, Always, {3, LastPatch}},
    {"", "decoder_first_pipeline_num_layers decoder_last_pipeline_num_layers", Natural},
    {"", "clip_grad", Real},
    {"", "sequence_parallel account_for_embedding_in_pipeline_split "
     "account_for_loss_in_pipeline_split use_distributed_optimizer use_megatron_fsdp "
     "use_precision_aware_optimizer overlap_grad_reduce tp_comm_overlap", Switch},
    {"", "pipeline_model_parallel_layout recompute_granularity recompute_method fp8_format"},
    // arguments/rlhf_args.py
    {"", "num_generations num_generations_eval generation_batch_size steps_per_generation "
     "vllm_tensor_parallel_size", Size},
    {"", "use_vllm use_lmdeploy", Switch},
    {"", "rlhf_type vllm_mode"},
    // These would pass for misspellings of the above.
    {"", "eval_dataset eval_datasets fp4_format"},
};
// clang-format on

static constexpr NamedVersion Releases[] = {{"4.5", {4, 5, LastPatch}}};

const Schema &ms_swift::keys() {
  static const Schema All(
      {.Name = "ms-swift", .Releases = Releases, .IsExtended = everyConfig},
      {Keys});
  return All;
}

static bool recognizes(const Node &Root) {
  return Root.find("model") && Root.hasAny("dataset cached_dataset") &&
         Root.hasAny("tuner_type train_type rlhf_type ENV");
}

/// A config by itself shows its command by its keys.
static bool isForMegatron(const Settings &S) {
  const Node *Command = S.root().find(CommandKey);
  return Command ? Command->Text == "megatron"
                 : S.root().hasAny("micro_batch_size global_batch_size "
                                   "tensor_model_parallel_size "
                                   "pipeline_model_parallel_size "
                                   "expert_model_parallel_size");
}

static void lowerTuner(const Settings &S, StringRef Default, Memory &M) {
  Word Tuner = S.word(S.root().find("train_type") ? "train_type" : "tuner_type")
                   .orDefault(Default.str());
  if (!Tuner.is("full"))
    trainOnlySome(formatted("{} is {}", Tuner.From.Name, Tuner), M);
}

static Job lower(Settings &S, ConfigFiles &Files) {
  bool IsMegatron = isForMegatron(S);
  Job J = IsMegatron ? lowerMegatron(S, Files) : lowerTransformers(S, Files);
  Role &R = J.trained();
  R.Batch.Sequence =
      S.size(S.root().find("packing_length") ? "packing_length" : "max_length");
  if (!S.flag("packing").is(true))
    assumeLongestSamples(R.Memory);
  lowerTuner(S, IsMegatron ? "full" : "lora", R.Memory);
  lowerEnvironment(S, J);
  if (S.root().hasAny("sft_type model_id_or_path"))
    R.Batch.Micro = Count::unknown("meshc reads ms-swift only from 3.0 on");
  if (S.flag("use_ray").is(true) || S.root().find("train.gpus")) {
    R.Mesh.Order = Value<Axes>::unknown(
        "meshc does not read the groups of GPUs that ms-swift asks Ray for");
    R.Extras = {};
    return J;
  }
  lowerRlhf(S, J);
  return J;
}

static constexpr FrameworkCommand Commands[] = {
    {"swift megatron swift.cli.main swift.cli._megatron.main", "sft pt rlhf",
     expand, /*StaysProgram=*/true}};
static constexpr SourceLayout Source{.Folders = "ms-swift third_party/ms-swift",
                                     .VersionFile = "swift/version.py"};
static constexpr Format Formats[] = {Format::Yaml, Format::Json};
static constexpr StringLiteral SignatureKeys[] = {"model dataset tuner_type"};
static constexpr Cause BadLaunch[] = {{Rule::GpuVisibility}},
                       BadStep[] = {{Rule::WorldSize},
                                    {Rule::BatchDivisibility}};
static constexpr const Engine *Engines[] = {
    &deepspeed::Rules, &hugging_face::TrainerRules, &megatron_core::Rules,
    &inference::Rules};
static constexpr Check OwnChecks[] = {
    {Rule::GpuVisibility, checkDeviceMap, BadLaunch},
    {Rule::HeadsDivisibility, checkSequenceRing},
    {Rule::BatchDivisibility, checkGenerationBatch, BadStep},
    {Rule::BatchDivisibility, checkEvaluationBatch, BadStep}};

const Framework ms_swift::Descriptor{
    .Name = "ms-swift",
    .Keys = keys,
    .Source = &Source,
    .Formats = Formats,
    .Recognizes = recognizes,
    .SignatureKeys = SignatureKeys,
    .Bind = ms_swift::bind,
    .Commands = Commands,
    .Prepare = expandEngineName,
    .Lower = lower,
    .Engines = Engines,
    .WriteLayout =
        [](LayoutWriter &W) {
          return megatron_core::runs(W.R) ? writeMegatron(W)
                                          : writeTransformers(W);
        },
    .OwnChecks = OwnChecks,
    .OutOfScope = LossRules,
};
