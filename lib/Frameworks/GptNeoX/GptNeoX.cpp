//===- GptNeoX.cpp - How GPT-NeoX is started, and its rules ---------------===//

#include "Frameworks/GptNeoX/GptNeoX.h"

#include "Engines/DeepSpeed.h"
#include "Engines/LayoutWriter.h"
#include "Engines/Transformer.h"

using namespace meshc;
using namespace meshc::gpt_neox;

static bool recognizes(const Node &Root) {
  // A table in place of a size lists the values that a sweep tries.
  auto Has = [&](StringRef Key) {
    return llvm::any_of(Root.Entries, [&](const Entry &E) {
      return underscored(E.Key) == Key && !E.Value->is(Node::Map);
    });
  };
  return Has("pipe_parallel_size") ||
         (Has("num_layers") && Has("hidden_size") && !Has("model_type") &&
          !Has("tensor_model_parallel_size") &&
          (Has("model_parallel_size") || Has("pos_emb") ||
           Has("train_micro_batch_size_per_gpu")));
}

/// `deepy.py train.py [-d FOLDER] CONFIG...`
static std::optional<Binding> bind(const Invocation &Call) {
  if (Call.Program != "deepy.py" || Call.Arguments.empty() ||
      !StringRef(Call.Arguments[0].Text).contains("train"))
    return std::nullopt;
  Binding Bound;
  std::string Folder;
  for (size_t I = 1; I < Call.Arguments.size(); ++I) {
    Argument Word = Call.Arguments[I];
    if (auto [Name, Rest] = StringRef(Word.Text).split('=');
        Name.starts_with("-")) {
      if (Name == Word.Text && ++I < Call.Arguments.size())
        Rest = Call.Arguments[I].Text;
      if (Name == "-d" || Name == "--conf_dir")
        Folder = Rest.str() + "/";
      continue;
    }
    Word.Text = Folder + Word.Text +
                (formatOf(Word.Text) || !Word.known() ? "" : ".yml");
    if (Bound.Config)
      Bound.MoreConfigs.push_back(Word);
    else
      Bound.Config = Word;
  }
  return Bound.Config ? std::optional(Bound) : std::nullopt;
}

// neox_arguments/arguments.py: from_ymls
static void prepare(Preparation &P) {
  Node *All = P.Doc.create(Node::Map, P.Doc.root()->Loc);
  std::vector<const Node *> Files{P.Doc.root()};
  llvm::append_range(Files, P.More);
  llvm::StringMap<size_t> Places;
  for (const Node *File : Files)
    for (const Entry &E : File->Entries) {
      std::string Key = underscored(E.Key);
      auto [Place, IsNew] = Places.try_emplace(Key, All->Entries.size());
      Entry &Merged =
          IsNew ? All->Entries.emplace_back() : All->Entries[Place->second];
      // The check for repeats comes before hyphens are replaced.
      bool IsRefused = Key == E.Key;
      if (!IsNew && (IsRefused || !E.Value->repeats(*Merged.Value))) {
        P.Found.push_back(
            {IsRefused ? Rule::ConfigConflict : Rule::IgnoredSetting,
             IsRefused ? Severity::Error : Severity::Warning,
             E.KeyLoc,
             formatted("{} is set twice, {}", Key,
                       IsRefused ? "which GPT-NeoX refuses"
                                 : "and only this value counts"),
             {{Merged.KeyLoc, "it is first set here"}}});
      }
      Merged = {Key, E.KeyLoc, E.Value};
    }
  P.Doc.setRoot(All);
  if (const Entry *Stage = All->findEntry("zero_optimization.stage");
      Stage && All->find("autotuning")) {
    Node *Open = P.Doc.create(Node::Placeholder, Stage->Value->Loc);
    Open->Doubt = "the autotuner chooses the stage";
    P.Doc.set("zero_optimization.stage", Stage->KeyLoc, Open);
  }
}

// model/transformer.py, model/moe.py, mpu/mappings.py
static std::vector<Divisibility> constraints(const Role &R) {
  std::vector<Divisibility> Constraints;
  if (R.isOn(key::UsesAttention))
    Constraints = attentionConstraints(R);
  Constraints.push_back(expertConstraint(R, Axis::Tp));
  Constraints.push_back(
      sequenceConstraint(R, {Axis::Tp}, 1, R.Mesh.SequenceParallel));
  return Constraints;
}

static void checkShape(Checker &C) {
  if (C.role().isOn(key::UsesAttention))
    reportHeadSize(C);
}

static void checkZero(Checker &C) {
  const Role &R = C.role();
  const Count &Zero = R.Mesh.Zero, &Pipe = R.Extras[key::PipeSize];
  // Before 2382bd4a, a size of 1 did not choose DeepSpeed's pipeline engine.
  Flag UsesEngine = Pipe.is(1) ? C.job().Framework.since({2024, 6, 1})
                               : Flag::fixed(Pipe.exceeds(1));
  if (Diagnostic *D =
          *UsesEngine ? deepspeed::reportPipelineStage(C, {Pipe, UsesEngine})
                      : nullptr)
    D->Help = "use stage 1, or a pipe_parallel_size of 0";
  else if (Zero.exceeds(1) && R.Model.Experts.exceeds(0))
    C.job().Framework.holdToSource(
        C.error(
            formatted("experts cannot be combined with ZeRO stage {}", Zero),
            {Zero, R.Model.Experts}),
        [&](const Checkout &Copy) {
          // Before it refused stage 2 as well, it spoke of zero3.
          return Copy.mentions("with zero stages") ||
                 (Zero.is(3) && Copy.mentions("with zero3"));
        });
}

/// GPT-NeoX reads JSON as YAML, so comments and trailing commas are fine.
static std::optional<Consequence> severityOf(Deviation::Kind What,
                                             const Document &Doc) {
  return What >= Deviation::Comment ? std::nullopt
                                    : severityInPython(What, Doc);
}

static bool writeLayout(LayoutWriter &W) {
  const Tuning &To = W.To;
  if (To.VirtualStages > 1 || (To.Zero > 1 && !W.keeps({&Tuning::Zero})) ||
      To.Ep > 1 || To.Recompute == Recompute::Selective)
    return false;
  if (!W.keeps({&Tuning::Pp}))
    W.set("pipe_parallel_size", To.Pp);
  W.set("model_parallel_size", To.Tp, 1);
  W.toggle("sequence_parallel", To.SequenceParallel);
  W.set("zero_optimization.stage", To.Zero, 0);
  W.toggle("checkpoint_activations", To.Recompute == Recompute::Full);
  W.update("train_batch_size", W.globalBatch());
  W.set("train_micro_batch_size_per_gpu", To.Micro);
  W.set("gradient_accumulation_steps", To.Microbatches, 1);
  return true;
}

static constexpr SourceLayout Source{
    .Folders = "gpt-neox src third_party/gpt-neox",
    .Schemas = "megatron/neox_arguments/neox_args.py "
               "megatron/neox_arguments/deepspeed_args.py",
    .Texts = "megatron/neox_arguments/arguments.py"};

static constexpr Format Formats[] = {Format::Yaml, Format::Json};
static constexpr StringLiteral SignatureKeys[] = {
    "pipe_parallel_size", "model_parallel_size num_layers"};
static constexpr Check OwnChecks[] = {
    {Rule::HeadsDivisibility, checkShape},
    {Rule::ConfigConflict, checkPositions},
    {Rule::IncompatibleFeatures, checkZero},
};

/// deepy.py calls deepspeed, with the host file that it is given.
static std::vector<shell::Text> expandDeepy(ArrayRef<shell::Text> Command,
                                            const shell::State &Shell) {
  std::vector<shell::Text> Inner{{"deepspeed", {}}};
  if (const shell::Variable *File = Shell.find("DLTS_HOSTFILE"))
    Inner.insert(Inner.end(), {{"--hostfile", {}}, File->scalar()});
  for (size_t I = 0; I + 1 < Command.size(); ++I)
    if (isOneOf(Command[I].str(), "-H --hostfile"))
      llvm::append_range(Inner, Command.slice(I, 2));
  return Inner;
}

static constexpr FrameworkCommand Commands[] = {
    {"deepy.py", "", expandDeepy, /*StaysProgram=*/true}};

const Framework gpt_neox::Descriptor{
    .Name = "gpt-neox",
    .Keys = keys,
    .Source = &Source,
    .Formats = Formats,
    .Recognizes = recognizes,
    .SignatureKeys = SignatureKeys,
    .SeverityOf = severityOf,
    .Bind = bind,
    .Commands = Commands,
    .Prepare = prepare,
    .Lower = lower,
    .Constraints = constraints,
    .WriteLayout = writeLayout,
    .OwnChecks = OwnChecks,
};
