//===- Accelerate.cpp - Accelerate's config -------------------------------===//
//
// Upstream paths are under accelerate/.
//
//===----------------------------------------------------------------------===//

#include "Engines/Fsdp.h"
#include "Engines/ModelState.h"
#include "Engines/Models.h"
#include "Engines/StockLoop.h"
#include "Frameworks/DeepSpeed/DeepSpeed.h"
#include "Frameworks/HuggingFace/HuggingFace.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using namespace meshc::hugging_face;

// Accelerate 1.16's commands/config/config_args.py and commands/launch.py
// clang-format off
static constexpr Key Keys[] = {
    {"", "distributed_type", Type::choice(
     "NO MULTI_CPU MULTI_GPU MULTI_NPU MULTI_MLU MULTI_SDAA MULTI_MUSA "
     "MULTI_XPU MULTI_HPU MULTI_NEURON DEEPSPEED FSDP TP XLA TPU MEGATRON_LM "
     "DATA_PARALLEL MODEL_PARALLEL")},
    {"", "mixed_precision", Type::choice("no fp16 bf16 fp8", true)},
    {"", "num_processes", Type::count(-1).taking(Type::Coerced)},
    {"", "num_machines", Size},
    {"", "machine_rank", Type::count(0).taking(Type::Coerced)},
    {"", "compute_environment use_cpu gpu_ids main_process_ip "
     "main_process_port rdzv_backend same_network main_training_function "
     "megatron_lm_config downcast_bf16 tpu_name tpu_zone command_file commands "
     "dynamo_backend fp16"},
    // These came at various times after 0.15, the last release that a rule
    // must tell from theirs.
    {"", "debug enable_cpu_affinity fp8_config mpirun_config tpu_use_cluster "
     "tpu_use_sudo tpu_vm tpu_env dynamo_config ipex_config", {}, {0, 16}},

    {"deepspeed_config", "zero_stage", Type::integer(0, 3).taking(Type::Coerced)},
    {"deepspeed_config", "gradient_accumulation_steps", Size},
    {"deepspeed_config", "gradient_clipping deepspeed_config_file "
     "offload_optimizer_device offload_param_device "
     "offload_optimizer_nvme_path offload_param_nvme_path zero3_init_flag "
     "zero3_save_16bit_model deepspeed_hostfile deepspeed_exclusion_filter "
     "deepspeed_inclusion_filter deepspeed_multinode_launcher "
     "deepspeed_moe_layer_cls_names"},

    {"fsdp_config", "fsdp_version", Type::integer(1, 2).taking(Type::Coerced)},
    {"fsdp_config", "fsdp_sharding_strategy fsdp_reshard_after_forward "
     "fsdp_offload_params fsdp_min_num_params fsdp_auto_wrap_policy "
     "fsdp_transformer_layer_cls_to_wrap fsdp_backward_prefetch "
     "fsdp_state_dict_type fsdp_forward_prefetch fsdp_use_orig_params "
     "fsdp_cpu_ram_efficient_loading fsdp_sync_module_states "
     "fsdp_activation_checkpointing fsdp_activation_checkpointing_offload "
     "fsdp_ignored_modules"},

    {"parallelism_config", "parallelism_config_dp_replicate_size "
     "parallelism_config_dp_shard_size parallelism_config_tp_size "
     "parallelism_config_cp_size parallelism_config_sp_size", Size},
    {"parallelism_config", "parallelism_config_cp_backend "
     "parallelism_config_cp_comm_strategy parallelism_config_sp_backend "
     "parallelism_config_sp_seq_length parallelism_config_sp_attn_implementation "
     "parallelism_config_sp_seq_length_is_variable use_parallelism_config"},
};
// clang-format on

static constexpr NamedVersion Releases[] = {{"1.16", {1, 16, LastPatch}}};
static constexpr Refusal Refusals[] = {{""},
                                       {"deepspeed_config", StillCurrent},
                                       {"fsdp_config", StillCurrent},
                                       {"parallelism_config", StillCurrent}};

static const Schema &keys() {
  static const Schema All({.Name = "accelerate",
                           .Releases = Releases,
                           .Refusals = Refusals,
                           .Deferred = "auto"},
                          {Keys});
  return All;
}

/// `accelerate launch`, whose flags beat its file.
static std::optional<Binding> bind(const Invocation &Call) {
  if (Call.Program != LauncherProgram)
    return std::nullopt;
  CommandLine Line(Call);
  Binding Bound{Line.valueOf("--config_file --config-file"), {}, Line.Unseen};
  if (!Bound.Config)
    Bound.Unseen.Assumption = "that there is no default_config.yaml";
  for (CommandLineFlag &Flag : Line.flagsAsKeys()) {
    for (auto [Switch, Kind] : {std::pair{"use_fsdp", "FSDP"},
                                {"use_deepspeed", "DEEPSPEED"},
                                {"multi_gpu", "MULTI_GPU"},
                                {"use_megatron_lm", "MEGATRON_LM"}})
      if (Flag.Name == Switch)
        Flag = {"distributed_type", Flag.Loc, {{Kind, Flag.From}}, Flag.From};
    // machine_rank differs by node, so the reader of the script follows it.
    if (std::vector<std::string> Paths = keys().pathsNamed(Flag.Name);
        !Paths.empty() && Flag.Name != "machine_rank") {
      Flag.Name = Paths.front();
      Bound.Overrides.push_back(std::move(Flag));
    }
  }
  return Bound;
}

/// Adds the `fsdp_` that the keys of fsdp_config may leave out.
static void prepare(Preparation &P) {
  // Unquoted, `no` is false, which Accelerate takes for no kind of launch too.
  if (const Entry *Kind = P.Doc.root()->findEntry("distributed_type");
      Kind && Kind->Value->is(Node::Bool) && !Kind->Value->Whole)
    P.Doc.set(
        "distributed_type", Kind->KeyLoc,
        P.Doc.copy(
            {.Type = Node::String, .Loc = Kind->Value->Loc, .Text = "NO"}));

  const Entry *Block = P.Doc.root()->findEntry("fsdp_config");
  if (!Block || !Block->Value->is(Node::Map))
    return;
  Node *Copy = P.Doc.copy(*Block->Value);
  llvm::StringSet<> Written;
  for (const Entry &E : Copy->Entries)
    Written.insert(E.Key);
  for (Entry &E : Copy->Entries)
    if (!E.Key.starts_with("fsdp") && !Written.contains("fsdp_" + E.Key))
      E.Key.insert(0, "fsdp_");
  P.Doc.set("fsdp_config", Block->KeyLoc, Copy);
}

static bool isFlag(const Entry *E) {
  return E && E->KeyLoc.text().starts_with("-");
}

static ArrayRef<Entry> entriesOf(const Settings &S, StringRef Block) {
  const Node *Table = S.root().find(Block);
  return Table ? ArrayRef(Table->Entries) : ArrayRef<Entry>();
}

/// Whether \p E, in a block that is ignored, shows that the job is meant to
/// shard. People turn a block off and keep it, but then neither pass its flags
/// nor name the file after it. A program may well clip and accumulate by
/// itself.
static bool asksForSharding(const Entry &E) {
  if (StringRef(E.Key).starts_with("gradient_") || !E.KeyLoc)
    return false;
  std::string Name = llvm::sys::path::filename(E.KeyLoc.File->path()).lower();
  return isFlag(&E) || llvm::any_of(words("fsdp zero deepspeed ds_ stage"),
                                    [&](StringRef Engine) {
                                      return StringRef(Name).contains(Engine);
                                    });
}

static void reportIgnored(Settings &S, StringRef Kind) {
  auto Ignores = [&](const Entry &E, StringRef Why,
                     Severity Level = Severity::Warning) -> Diagnostic & {
    return S.report(Rule::IgnoredSetting, Level, atKey(E),
                    formatted("Accelerate ignores {}{}", E.Key, Why));
  };
  for (const Entry &E : entriesOf(S, "parallelism_config"))
    if (keys().find("parallelism_config.parallelism_config_" + E.Key))
      Ignores(E, "").Help = formatted("write parallelism_config_{}", E.Key);
  // Keys that were copied from DeepSpeed's config are one mistake. One that is
  // left to the Trainer, or that is set in another way, loses nothing.
  for (const Entry &E : entriesOf(S, "deepspeed_config")) {
    if (Kind != "DEEPSPEED" || !deepspeed::keys().find(E.Key) ||
        keys().find("deepspeed_config." + E.Key))
      continue;
    bool IsLost = E.Value->Text != "auto" && E.Key != "data_parallel_size" &&
                  !S.word("mixed_precision").is(E.Key);
    Ignores(E, ", which belongs in DeepSpeed's own config",
            IsLost ? Severity::Warning : Severity::Remark)
        .Cause = "keys of DeepSpeed";
  }
  // A spare block matters where the job then shards nothing, and not where it
  // runs on one GPU, shards in the other way, or has a flag choose.
  bool Replicates = Kind == "MULTI_GPU" && !S.count("num_processes").is(1) &&
                    !isFlag(S.root().findEntry("distributed_type"));
  for (auto [Block, Owner] :
       {std::pair{"fsdp_config", "FSDP"}, {"deepspeed_config", "DEEPSPEED"}}) {
    ArrayRef<Entry> Spare = entriesOf(S, Block);
    if (Spare.empty() || Kind == Owner || Kind.empty())
      continue;
    const Entry *Asks = llvm::find_if(Spare, asksForSharding);
    const Entry *Shown = Asks != Spare.end() ? Asks : Spare.begin();
    Ignores(isFlag(Shown) ? *Shown : *S.root().findEntry(Block),
            formatted(" unless distributed_type is {}", Owner),
            Replicates && Asks != Spare.end() ? Severity::Warning
                                              : Severity::Remark);
  }
}

// utils/launch.py: prepare_multi_gpu_env
static void lowerCluster(Settings &S, const Word &Kind, bool IsLaunched,
                         Job &J) {
  Role &R = J.trained();
  Count Total = S.count("num_processes");
  Count Machines = S.count("num_machines").orDefault(1);
  if (Total.known() && *Total < 1)
    Total = Total.cleared();
  if (Kind.is("NO")) {
    // Sets of ready-made configs keep one count, even in that for a single GPU.
    if (Total.exceeds(1))
      S.report(Rule::IgnoredSetting,
               IsLaunched ? Severity::Warning : Severity::Remark, Total.From,
               "Accelerate starts one process when distributed_type is 'NO'");
    R.Cluster.Nodes = R.Cluster.GpusPerNode = Count::fixed(1);
    return;
  }
  R.Cluster.Nodes = Machines;
  if (Total.unset() && Machines.is(1))
    return;
  if (!Total.known() || !Machines.known()) {
    R.Cluster.GpusPerNode.From.Reason =
        (Total.known() ? Machines : Total).From.Reason;
    J.Launch.Agent.Workers = Count::unknown(Total.From.Reason);
    return;
  }
  int64_t Each = *Total / *Machines;
  if (Each == 0 || *Total % *Machines != 0) {
    Diagnostic &D = S.report(
        Rule::ProcessCount, Each == 0 ? Severity::Error : Severity::Warning,
        Total.From,
        formatted("num_processes counts the ranks of all {} machines, so {} "
                  "starts {} on each",
                  Machines, Total, Each),
        {Machines.From});
    D.Notes.push_back({Machines.From.Loc, "num_machines is set here"});
  }
  if (Word Ids = S.word("gpu_ids");
      Ids.known() && !Ids->empty() && llvm::isDigit(Ids->front()))
    if (int64_t Gpus = llvm::count(*Ids, ',') + 1; Gpus < Each)
      S.report(Rule::GpuVisibility, Severity::Error, Ids.From,
               formatted("{} ranks start on a node where they see {}", Each,
                         counted(Gpus, "GPU")),
               {Total.From, Machines.From})
          .Notes.push_back({Total.From.Loc, "num_processes is set here"});
  J.Launch.Agent.Workers = R.Cluster.GpusPerNode =
      Each == 0 || Each > MaxDomainSize
          ? Count::unknown("num_processes does not fit the machines")
          : Count::derived(Each, "num_processes / num_machines",
                           {Total, Machines});
}

static void lowerAgent(Settings &S, const Word &Kind, Job &J) {
  Agent &A = J.Launch.Agent;
  A.Nodes = J.trained().Cluster.Nodes;
  // Any other launcher is DeepSpeed's, which reaches the nodes by itself.
  Word Launcher = S.word("deepspeed_config.deepspeed_multinode_launcher");
  bool Spreads = Kind.is("DEEPSPEED") && !A.Nodes.is(1) &&
                 !Launcher.is("standard") && !Launcher.is("nossh");
  A.StartsOtherNodes = Flag::fixed(Spreads);
  Word Hostfile = S.word("deepspeed_config.deepspeed_hostfile");
  if (const Entry *Machines = S.root().findEntry("num_machines");
      Machines && Kind.is("DEEPSPEED") && !A.Nodes.is(1) && Hostfile.unset() &&
      (Launcher.unset() || (Launcher.known() && !Launcher.is("standard"))))
    J.trained().Extras.at(key::LacksHostfile) = Flag::derived(
        true, "",
        {Operand{atKey(*Machines)}, A.Nodes, Hostfile.orDefault("unset")});
  A.NeedsNodeRank =
      Spreads ? Flag::fixed(false)
              : wordIs(S.word("rdzv_backend").orDefault("static"), "static");
  A.NodeRank = S.count("machine_rank").orDefault(0);
  A.Master = S.word("main_process_ip");
  if (A.Master.From.isAssumed() && !A.Master.known())
    A.Master = Word::unknown("a default_config.yaml may name the master");
}

// commands/launch.py: _validate_launch_command
static bool usesParallelism(Settings &S) {
  const Entry *Kind = S.root().findEntry("distributed_type");
  const Entry *Block = S.root().findEntry("parallelism_config");
  if (entriesOf(S, "parallelism_config").empty())
    return false;
  if (Block->Value->find("use_parallelism_config") ||
      (!isFlag(Kind) && !isFlag(Block)))
    return true;
  if (isFlag(Block))
    S.report(Rule::IgnoredSetting, Severity::Warning, atKey(*Block),
             "Accelerate ignores the parallelism_config flags")
        .Help = "add --use_parallelism_config";
  else
    S.report(Rule::IgnoredSetting, Severity::Warning, atKey(*Kind),
             "this flag makes Accelerate drop the file's parallelism_config")
        .Notes.push_back({Block->KeyLoc, "this is dropped"});
  return false;
}

// parallelism_config.py
static void lowerParallelism(Settings &S, Role &R) {
  auto Degree = [&](StringRef Name) {
    return S
        .count(formatted("parallelism_config.parallelism_config_{}_size", Name))
        .orDefault(1);
  };
  Count Cp = Degree("cp"), Sp = Degree("sp");
  const Entry *Block = S.root().findEntry("parallelism_config");
  if (Cp.exceeds(1) && Sp.exceeds(1))
    S.report(Rule::IncompatibleFeatures, Severity::Error, Sp.From,
             "Accelerate cannot combine sp with cp", {Cp.From})
        .Notes.push_back({Cp.From.Loc, "cp is set here"});
  R.Extras.at(key::TorchCp) = Cp;
  R.Extras.at(key::NeedsShards) = S.release().since({1, 15});
  R.Extras.at(key::ReplicatesTp) = S.release().since({1, 16});
  R.Extras.at(key::TorchShard) = Degree("dp_shard");
  R.Extras.at(key::HasBlock) = {true, {Origin::Written, "", "", Block->KeyLoc}};

  R.degree(Axis::Tp) = Degree("tp");
  R.degree(Axis::Cp) = Sp.is(1) ? Cp : Sp;
  // Under sp DeepSpeed makes the groups, and degrees of 1 mean plain replicas.
  if (!Sp.is(1) ||
      llvm::all_of(words("dp_replicate dp_shard cp tp"),
                   [&](StringRef Name) { return Degree(Name).is(1); }))
    return;
  R.degree(Axis::DpReplicate) = Degree("dp_replicate");
  R.degree(Axis::DpShard) = Degree("dp_shard");
  R.Extras.at(key::BuildsMesh) = Flag::fixed(true);
}

// utils/dataclasses.py: FullyShardedDataParallelPlugin
static void lowerFsdp(Settings &S, Role &R) {
  Count Version = R.Extras.at(key::Fsdp) =
      S.count("fsdp_config.fsdp_version").orDefault(1);
  R.Program.Wrapper = Version.map(
      [](int64_t N) { return N == 1 ? FsdpVersion::One : FsdpVersion::Two; });
  if (!Version.is(2)) {
    const char *Reason = "under FSDP 1, it matters how the script clips";
    R.Gradients.Clipped = Flag::unknown(Reason);
    R.Gradients.NormOver = Value<Axes>::unknown(Reason);
  }
  if (Word Classes = S.word("fsdp_config.fsdp_transformer_layer_cls_to_wrap");
      Classes.known() && !Classes->empty() &&
      StringRef(toText(S.word("fsdp_config.fsdp_auto_wrap_policy")))
          .equals_insensitive("TRANSFORMER_BASED_WRAP"))
    R.Extras.at(key::WrapClasses) = Classes;
  Word Strategy = S.word("fsdp_config.fsdp_sharding_strategy");
  Word Reshards = S.word("fsdp_config.fsdp_reshard_after_forward");
  StringRef Name =
      Strategy.known() && Version.is(1) ? StringRef(*Strategy) : "";
  bool KeepsWeights =
      Version.is(2) ? StringRef(toText(Reshards)).equals_insensitive("false")
                    : isOneOf(Name, "2 5 SHARD_GRAD_OP HYBRID_SHARD_ZERO2");
  shardBy(Count::fixed(Name == "NO_SHARD" || Name == "3" ? 0
                       : KeepsWeights                    ? 2
                                                         : 3),
          R);

  auto IsOther = [](const Word &Choice) {
    return Choice.known() &&
           (Choice->starts_with("HYBRID") || Choice.is("NO_SHARD") ||
            Choice.is("SHARD_GRAD_OP"));
  };
  if (Version.is(2) && IsOther(Strategy))
    S.report(Rule::IgnoredSetting, Severity::Warning, Strategy.From,
             formatted("FSDP 2 ignores {}", Strategy))
        .Help =
        "use fsdp_reshard_after_forward, and parallelism_config for replicas";
  if (Version.is(1) && IsOther(Reshards) && !Strategy.is(*Reshards))
    S.report(Rule::IgnoredSetting, Severity::Warning, Reshards.From,
             formatted("FSDP 1 ignores {} here", Reshards))
        .Help = "give it as fsdp_sharding_strategy";
  if (Word Kind = S.word("fsdp_config.fsdp_state_dict_type");
      Version.is(2) && Kind.is("LOCAL_STATE_DICT"))
    S.report(Rule::IncompatibleFeatures, Severity::Error, Kind.From,
             "FSDP 2 has no LOCAL_STATE_DICT", {Version.From});
}

// utils/dataclasses.py: _deepspeed_config_checks
static void reportBesideFile(Settings &S, const Entry &File) {
  std::vector<const Entry *> Spare;
  std::vector<StringRef> Names;
  for (StringRef Key :
       words("zero_stage gradient_accumulation_steps gradient_clipping "
             "offload_optimizer_device offload_param_device "
             "offload_optimizer_nvme_path offload_param_nvme_path "
             "zero3_save_16bit_model mixed_precision"))
    if (const Entry *E = S.root().findEntry(keys().pathsNamed(Key).front());
        E && !isFlag(E) && !E->Value->is(Node::Null)) {
      Spare.push_back(E);
      Names.push_back(Key);
    }
  Flag Refused = S.release().since({0, 16});
  if (Spare.empty() || !*Refused)
    return;
  Diagnostic &D = S.report(
      Rule::ConfigConflict, levelOfObsolete(Refused), atKey(*Spare.front()),
      formatted("Accelerate refuses {} together with a DeepSpeed config file",
                listing(Names)),
      {atKey(File)});
  D.Notes.push_back({File.KeyLoc, "the file is named here"});
  D.Help = formatted("keep {} in that file alone",
                     Spare.size() == 1 ? "the setting" : "these settings");
}

// utils/dataclasses.py: DeepSpeedPlugin
static void lowerDeepSpeed(Settings &S, ConfigFiles &Files, Role &R) {
  const Entry *File =
      S.root().findEntry("deepspeed_config.deepspeed_config_file");
  if (!File || File->Value->is(Node::Null) || File->Value->Text == "none") {
    shardBy(S.count("deepspeed_config.zero_stage").orDefault(2), R);
    saveThroughEngine(Word::fixed("latest"), R);
    R.Extras.at(deepspeed::key::Enabled) = Flag::fixed(true);
    R.Extras.at(deepspeed::key::Microbatches) =
        S.count("deepspeed_config.gradient_accumulation_steps");
    if (const Node *Limit = S.root().find("deepspeed_config.gradient_clipping");
        Limit && (Limit->is(Node::Float) || Limit->is(Node::Integer)))
      R.Extras.at(deepspeed::key::Clipping) = {
          toText(Limit->Real),
          S.word("deepspeed_config.gradient_clipping").From};
    return;
  }
  attachEngine(S, Files, *File->Value, R);
  reportBesideFile(S, *File);
}

static constexpr FlagKey BooleanPrecision{"boolean_precision"};

/// This is a check of the job and not of the file, since a launch's flag
/// replaces the value before Accelerate reads it.
static void checkPrecision(Checker &C) {
  if (const Flag &IsBoolean = C.role().Extras[BooleanPrecision];
      IsBoolean.is(true))
    C.error("YAML reads this as a boolean, which Accelerate refuses",
            {IsBoolean})
        .Help = "put it in quotes";
}

static Job lower(Settings &S, ConfigFiles &Files) {
  Job J = Job::of(replicatedRole());
  Role &R = J.trained();
  Word Kind = S.word("distributed_type");
  StringRef Name = Kind.known() ? StringRef(*Kind) : "";
  if (const Node *Written = S.root().find("mixed_precision");
      Written && Written->is(Node::Bool))
    R.Extras.at(BooleanPrecision) = {true, atValue(*Written)};
  reportIgnored(S, Name);
  lowerCluster(S, Kind, Files.Call != nullptr, J);
  lowerAgent(S, Kind, J);
  if (Name == "FSDP")
    lowerFsdp(S, R);
  else if (Name == "DEEPSPEED")
    lowerDeepSpeed(S, Files, R);
  if (Name == "MEGATRON_LM" || Kind.From.Kind == Origin::Unknown)
    R.Mesh.Order = Value<Axes>::unknown(
        Kind.known() ? "meshc does not read megatron_lm_config"
                     : Kind.From.Reason);
  else if (Name != "NO" && usesParallelism(S))
    lowerParallelism(S, R);

  R.Training.Precision = S.word("mixed_precision").map([](StringRef Text) {
    return Text == "no" ? "fp32" : Text.str();
  });
  if (R.Memory.Weights.unset())
    lowerState(Name == "DEEPSPEED" ? WeightStorage::MasterCopy
                                   : WeightStorage::Cast,
               R);
  if (R.Program.Wrapper.is(FsdpVersion::One))
    fsdp::lowerShardingStrategy(S.root(), R.Memory);
  lowerSavings(S.root(), R.Memory);
  R.Memory.TrainsAll =
      Flag::assumed(true, "that the program trains every weight");
  R.Extras.at(key::WrapperRecomputes) =
      S.isOn("fsdp_config.fsdp_activation_checkpointing");
  constexpr StringLiteral Elsewhere =
      "the trainer decides the batch and the model";
  R.Batch.Micro = R.Batch.Microbatches = Count::unknown(Elsewhere.str());
  giveUpOnShape(Elsewhere, R.Model);
  J.Launch.Implied = variablesOf(S, Name, R.Extras[key::HasBlock].known());
  return J;
}

static constexpr Format Formats[] = {Format::Yaml, Format::Json};
static constexpr StringLiteral SignatureKeys[] = {
    "distributed_type num_processes", "distributed_type compute_environment"};
static constexpr Check OwnChecks[] = {{Rule::InvalidValue, checkPrecision},
                                      {Rule::IncompatibleFeatures, checkMesh},
                                      {Rule::Rendezvous, checkHostfile},
                                      {Rule::ConfigConflict, checkWrapClasses}};

const Framework hugging_face::Accelerate{
    .Name = "accelerate",
    .Keys = keys,
    .Formats = Formats,
    .Recognizes =
        [](const Node &Root) {
          return Root.find("distributed_type") &&
                 !Root.find("ec2_instance_type") &&
                 Root.hasAny("compute_environment num_processes num_machines "
                             "fsdp_config deepspeed_config");
        },
    .SignatureKeys = SignatureKeys,
    .Bind = bind,
    .Prepare = prepare,
    .Lower = lower,
    .Engines = deepspeed::Engines,
    .Constraints = constraints,
    .RunsUsersLoop = true,
    .OwnChecks = OwnChecks,
    .OutOfScope = LossRules,
};
