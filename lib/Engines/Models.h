//===- Models.h - Model shapes that meshc can look up ---------------------===//

#ifndef MESHC_ENGINES_MODELS_H
#define MESHC_ENGINES_MODELS_H

#include "Config/Loader.h"
#include "Config/Settings.h"
#include "IR/Job.h"

namespace meshc {

/// A transformer with a gated feed-forward block. 0 stands for "has none".
struct Shape {
  int64_t Layers, Hidden, Heads, KvHeads, Ffn, Vocab;
  bool Tied = false;
  int64_t Experts = 0, TopK = 0, ExpertFfn = 0;
  /// Its parts, and its other sizes as `key=value`, in the job file's words.
  StringRef More = {};
};

/// A size of a model, and its keys in a job file and in a config.json.
struct Dimension {
  Count Model::*Field;
  StringLiteral Key;
  StringLiteral HuggingFaceKeys;
  /// Null for one that most models leave unset.
  int64_t Shape::*InShape = nullptr;
};

ArrayRef<Dimension> allDimensions();

/// Published models, by the names that `model.preset` takes.
const Shape *findPreset(StringRef Name);
std::vector<StringRef> presetNames();

/// Fills the unset values of \p M, as derived from the settings in \p ChosenBy.
void applyShape(const Shape &From, StringRef Label, ArrayRef<Operand> ChosenBy,
                Model &M);

/// The parts among the words of \p Names.
Parts partsIn(StringRef Names);
/// The number of the word `Key=number` in \p Assignments.
std::optional<int64_t> numberAfter(StringRef Key, StringRef Assignments);

/// Fills the unset values of \p M from a Hugging Face config.json, or else says
/// why Hugging Face cannot read it.
std::optional<Diagnostic> readModelConfig(const SourceFile &File, Model &M);

/// Like readModelConfig, for a model that \p Name gives as a folder, or by its
/// name in the local cache of the Hugging Face hub. Returns the config. If it
/// is in neither place, the shape is that of the hub's model of that name,
/// which is an assumption for a folder, or else unknown.
const Node *lookUpModel(const Word &Name, FileReader &Files, Model &M);

/// The setting at \p Key, for lookUpModel. Of a path such as `$MODELS/Qwen3-8B`
/// that keeps the end, where Settings::word gives up on the whole.
Word modelNameAt(const Settings &S, StringRef Key);

/// The fewest bits of a weight, if the model is published quantised. \p Config
/// is what lookUpModel returned.
std::optional<int64_t> quantisedBits(const Word &Name, const Node *Config);

/// A preset, a config.json, its folder, or a name as lookUpModel takes it.
Expected<Model> modelNamed(const Word &Name, SourceManager &Sources);

/// Makes the unset values of \p M unknown.
void giveUpOnShape(StringRef Reason, Model &M);

/// Shape::More for every Qwen3 model.
constexpr StringLiteral Qwen3 = "head_size=128 head-norms";

} // namespace meshc

#endif // MESHC_ENGINES_MODELS_H
