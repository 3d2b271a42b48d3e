//===- DeepSpeed.cpp - DeepSpeed's own rules ------------------------------===//

#include "Frameworks/DeepSpeed/DeepSpeed.h"

#include "Engines/LayoutWriter.h"
#include "Engines/Transformer.h"

using namespace meshc;

void deepspeed::writeBatch(LayoutWriter &W) {
  W.Owner = &Descriptor;
  W.update("train_batch_size", W.globalBatch());
  W.update("train_micro_batch_size_per_gpu", W.To.Micro);
  W.update("gradient_accumulation_steps", W.To.Microbatches);
}

static bool recognizes(const Node &Root) {
  if (Root.hasAny("zero_optimization train_micro_batch_size_per_gpu"))
    return true;
  // Many other files record a train_batch_size, among keys of their own.
  size_t Known = llvm::count_if(Root.Entries, [](const Entry &E) {
    return deepspeed::keys().find(E.Key);
  });
  return Root.find("train_batch_size") && 2 * Known > Root.Entries.size();
}

static std::optional<Binding> bind(const Invocation &Call) {
  CommandLine Line(Call);
  // A program with a degree of its own decides what dp is, and we cannot tell
  // how.
  bool SplitsModel = llvm::any_of(Line.Flags, [](const CommandLineFlag &F) {
    return F.Name == "-p" || namesADegree(F.Name);
  });
  std::optional<Argument> Config =
      Line.valueOf("--deepspeed --deepspeed_config --deepspeed-config");
  // DeepSpeed reads no YAML, so the program loads such a file itself.
  if (!Config || SplitsModel || formatOf(Config->Text) == Format::Yaml)
    return std::nullopt;
  return Binding{Config};
}

/// DeepSpeed reads Hjson, but Hugging Face's integration reads strict JSON.
static std::optional<Consequence> severityOf(Deviation::Kind What,
                                             const Document &Doc) {
  bool NeedsHuggingFace = llvm::any_of(Doc.root()->Entries, [](const Entry &E) {
    return E.Value->Text == "auto";
  });
  if (What == Deviation::Utf16)
    return Consequence{Severity::Error, "DeepSpeed cannot read it"};
  if (What == Deviation::DuplicateKey)
    return NeedsHuggingFace ? severityInPython(What, Doc)
                            : Consequence{Severity::Error,
                                          "DeepSpeed refuses a repeated key"};
  if (NeedsHuggingFace)
    return Consequence{
        Severity::Error,
        "Hugging Face, which fills in this file's \"auto\", refuses it"};
  if (What == Deviation::LooseSyntax)
    return Consequence{
        Severity::Warning,
        "Hugging Face refuses the file, and DeepSpeed may misread it"};
  return Consequence{Severity::Remark,
                     "DeepSpeed reads the file, but Hugging Face does not"};
}

static std::vector<Divisibility> constraints(const Role &R) {
  // AutoTP deals uneven heads out unevenly, so only the experts must divide.
  return {expertConstraint(R)};
}

static constexpr SourceLayout Source{
    .Folders = "DeepSpeed deepspeed DeeperSpeed src third_party/DeepSpeed "
               "third_party/deepspeed 3rdparty/DeepSpeed external/DeepSpeed",
    .Schemas = "deepspeed/runtime/config.py deepspeed/runtime/constants.py "
               "deepspeed/runtime/precision_config.py "
               "deepspeed/runtime/zero/config.py "
               "deepspeed/runtime/zero/constants.py "
               "deepspeed/runtime/zero/offload_config.py "
               "deepspeed/runtime/zero/offload_constants.py "
               "deepspeed/runtime/tensor_parallel/config.py",
    .VersionFile = "version.txt"};

static constexpr Format Formats[] = {Format::Json};
static constexpr StringLiteral SignatureKeys[] = {
    "zero_optimization", "train_micro_batch_size_per_gpu",
    "train_batch_size gradient_accumulation_steps", "train_batch_size fp16",
    "train_batch_size bf16"};

const Framework deepspeed::Descriptor{
    .Name = "deepspeed",
    .Keys = keys,
    .Source = &Source,
    .Formats = Formats,
    .Recognizes = recognizes,
    .SignatureKeys = SignatureKeys,
    .SeverityOf = severityOf,
    .Bind = bind,
    .Lower = lower,
    .Engines = Engines,
    .Constraints = constraints,
    .RunsUsersLoop = true,
    .OutOfScope = LossRules,
};
