//===- Pipeline.cpp - How Megatron fills its stages -----------------------===//
//
// training/arguments.py: validate_args, and TransformerConfig.__post_init__ in
// core/transformer/transformer_config.py.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Infer.h"
#include "Analysis/Remedy.h"
#include "Engines/MegatronCore/MegatronCore.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::megatron_core;

static const Count &perChunk(const Role &R) {
  return R.Extras[key::NumLayersPerVirtualPipelineStage];
}
static const Count &chunks(const Role &R) {
  return R.Extras[key::NumVirtualStagesPerPipelineRank];
}
static const Count &firstLayers(const Role &R) {
  return R.Extras[key::DecoderFirstPipelineNumLayers];
}
static const Count &lastLayers(const Role &R) {
  return R.Extras[key::DecoderLastPipelineNumLayers];
}
static const Flag &countsEmbedding(const Role &R) {
  return R.Extras[key::AccountForEmbeddingInPipelineSplit];
}
static const Flag &countsLoss(const Role &R) {
  return R.Extras[key::AccountForLossInPipelineSplit];
}

/// Writes out `t*3` and `(tt|)*2`. Nothing if that is malformed or endless.
static std::optional<std::string> expandLayout(StringRef Layout) {
  constexpr size_t MaxLength = 1 << 16;
  size_t Work = 0;
  std::string Expanded;
  while (!Layout.empty()) {
    bool IsGroup = Layout.starts_with("(");
    StringRef Unit =
        IsGroup ? Layout.slice(1, Layout.find(')')) : Layout.take_front();
    Layout = Layout.substr(Unit.size() + (IsGroup ? 2 : 0));
    size_t Times = 1;
    std::optional<std::string> Inner =
        IsGroup && !Unit.contains('(') ? expandLayout(Unit) : Unit.str();
    if (!Inner ||
        (Layout.consume_front("*") && Layout.consumeInteger(10, Times)) ||
        Times > MaxLength)
      return std::nullopt;
    Work += std::max<size_t>(Times, 1) * std::max<size_t>(Inner->size(), 1);
    if (Work > MaxLength)
      return std::nullopt;
    for (size_t I = 0; I < Times; ++I)
      Expanded += *Inner;
  }
  // Megatron's test configs have backslashes and quotes that a shell removes.
  std::erase_if(Expanded,
                [](char C) { return C == ',' || C == '\\' || C == '"'; });
  return Expanded;
}

/// The layers, plus the embedding and the loss if they count as one each.
static Count countedLayers(const Role &R) {
  const Count &Layers = R.Model.Layers;
  for (const Operand &Needed :
       {Operand(Layers), Operand(countsEmbedding(R)), Operand(countsLoss(R))})
    if (Needed.From.Kind == Origin::Unknown ||
        Needed.From.Kind == Origin::Unset)
      return Count::unknown(Needed.From.Reason);
  return Count::derived(*Layers + *countsEmbedding(R) + *countsLoss(R),
                        "the layers",
                        {Layers, countsEmbedding(R), countsLoss(R)});
}

/// The pipeline ranks that get layers.
static Count layerRanks(const Role &R) {
  const Count &Pp = R.degree(Axis::Pp);
  return Pp.exceeds(1) && R.isOn(key::StandaloneEmbeddingStage)
             ? Count::derived(*Pp - 1, "pp - 1", {Pp})
             : Pp;
}

static Count stagesOf(const Word &Layout) {
  std::optional<std::string> Expanded =
      Layout.known() ? expandLayout(*Layout) : std::nullopt;
  if (!Expanded)
    return Count::unknown(Layout.known() ? "meshc cannot read the layout"
                                         : Layout.From.Reason);
  return Count::derived(llvm::count(*Expanded, '|') + 1, "the layout",
                        {Layout});
}

Count megatron_core::virtualStages(const Role &R) {
  const Word &Layout = R.Extras[key::PipelineModelParallelLayout],
             &Pattern = R.Extras[key::HybridLayerPattern];
  if (Pattern.known() && StringRef(*Pattern).contains('|'))
    return quotientOf(Count::derived(llvm::count(*Pattern, '|') + 1,
                                     "the pattern", {Pattern}),
                      R.degree(Axis::Pp), "stages / pp");
  if (!Layout.unset())
    return quotientOf(stagesOf(Layout), R.degree(Axis::Pp), "stages / pp");
  if (!perChunk(R).unset())
    return quotientOf(countedLayers(R),
                      productOf({layerRanks(R), perChunk(R)}, ""),
                      "layers / (pp x layers per stage)");
  return chunks(R).unset() ? Count::fixed(1)
                           : productOf({chunks(R)}, "the stages per rank");
}

static std::vector<int64_t> unevenLayers(const Role &R) {
  int64_t Pp = *R.degree(Axis::Pp), Virtual = *R.Pipeline.VirtualStages;
  const Count &First = firstLayers(R), &Last = lastLayers(R);
  int64_t Middle = Pp - First.known() - Last.known(),
          Left = *R.Model.Layers - First.Contents.value_or(0) -
                 Last.Contents.value_or(0);
  std::vector<int64_t> Layers;
  for (int64_t I = 0; I < Pp * Virtual; ++I)
    Layers.push_back((I % Pp == 0 && First.known() ? *First
                      : I % Pp == Pp - 1 && Last.known()
                          ? *Last
                          : std::max<int64_t>(Left, 0) / Middle) /
                     Virtual);
  return Layers;
}

void megatron_core::lowerStages(Role &R) {
  constexpr int64_t MaxStages = 1 << 16;
  Pipeline &P = R.Pipeline;
  auto AsLayers = [](bool Counts) { return int64_t(Counts); };
  if (countsEmbedding(R).is(true))
    P.EmbeddingLayers = countsEmbedding(R).map(AsLayers);
  if (countsLoss(R).is(true))
    P.HeadLayers = countsLoss(R).map(AsLayers);

  const Word &Layout = R.Extras[key::PipelineModelParallelLayout];
  const Count &First = firstLayers(R), &Last = lastLayers(R);
  if (Layout.unset() && First.unset() && Last.unset())
    return;
  P.StageLayers =
      P.StageLayers.unknown("meshc cannot tell which layers each stage has");
  Count Stages = productOf({R.degree(Axis::Pp), P.VirtualStages}, "");
  if (!Stages.known() || *Stages > MaxStages || !R.Model.Layers.known())
    return;
  if (std::optional<std::string> Expanded =
          Layout.known() ? expandLayout(*Layout) : std::nullopt) {
    P.StageLayers = {std::vector<int64_t>(), Layout.From};
    for (StringRef Stage : llvm::split(*Expanded, '|'))
      P.StageLayers.Contents->push_back(llvm::count(Stage, 't'));
  } else if (Layout.unset() && First.From.Kind != Origin::Unknown &&
             Last.From.Kind != Origin::Unknown) {
    P.StageLayers = {unevenLayers(R), (First.known() ? First : Last).From};
  }
}

/// Reports two ways of splitting the model that exclude each other.
static bool checkOneWay(Checker &C) {
  const Role &R = C.role();
  const Word &Layout = R.Extras[key::PipelineModelParallelLayout];
  const Count &Uneven = firstLayers(R).known() ? firstLayers(R) : lastLayers(R);
  Flag Counts =
      countsEmbedding(R).is(true) ? countsEmbedding(R) : countsLoss(R);
  if (!Counts.is(true))
    Counts = Flag::unknown("");
  const std::pair<Operand, Operand> Exclusive[] = {
      {perChunk(R), chunks(R)}, {Layout, perChunk(R)}, {Layout, chunks(R)},
      {Layout, Uneven},         {Layout, Counts},      {Uneven, perChunk(R)},
      {Uneven, Counts}};
  for (const auto &[One, Other] : Exclusive)
    if (One.From.Loc && Other.From.Loc && One.From.Kind != Origin::Unknown &&
        Other.From.Kind != Origin::Unknown) {
      C.error(formatted("{} cannot be combined with {}", One.From.Name,
                        Other.From.Name),
              {One, Other});
      return false;
    }
  return true;
}

// core/transformer/pipeline_parallel_layer_layout.py: validate_layer_layout
static void checkLayout(Checker &C, const Word &Layout) {
  const Count &Pp = C.role().degree(Axis::Pp), &Layers = C.role().Model.Layers;
  Count Stages = stagesOf(Layout);
  if (!C.needs(Stages) || !C.needs(Lack::Model, Layers))
    return;
  std::string Expanded = expandLayout(*Layout).value_or("");
  StringRef Parts = StringRef(Expanded).trim('|');
  if (*Stages % *Pp != 0)
    C.error(formatted("the layout's {} do not divide among {} pipeline ranks",
                      counted(*Stages, "stage"), Pp),
            {Layout, Pp});
  else if (Parts.count('E') != 1 || Parts.count('L') != 1 ||
           !Parts.starts_with("E") || !Parts.ends_with("L"))
    C.error("the layout must start with one E and end with one L", {Layout});
  else if (static_cast<int64_t>(Parts.count('t')) != *Layers)
    C.error(formatted("the layout has {}, but the model has {}",
                      counted(llvm::count(Parts, 't'), "layer"), Layers),
            {Layout, Layers});
}

static void checkUnevenStages(Checker &C) {
  const Role &R = C.role();
  const Count &Pp = R.degree(Axis::Pp), &Layers = R.Model.Layers;
  Count Virtual = virtualStages(R);
  if (!C.needs(Lack::Model, Layers) || !C.needs(Virtual))
    return;
  int64_t Left = *Layers, Middle = *Pp;
  std::vector<Operand> Operands;
  std::vector<int64_t> Sizes;
  for (const Count *End : {&firstLayers(R), &lastLayers(R)}) {
    if (End->unset())
      continue;
    if (!C.needs(*End))
      return;
    Left -= **End;
    --Middle;
    Operands.push_back(*End);
    Sizes.push_back(**End);
  }
  Operands.insert(Operands.end(), {Layers, Pp, Virtual});

  if (Middle > 0 ? Left == 0 || Left % Middle != 0 : Left != 0) {
    C.error(formatted("the sizes of the first and last stages leave {} for {}",
                      counted(Left, "layer"), counted(Middle, "middle stage")),
            Operands);
    return;
  }
  // Megatron accepts a negative number of layers for the middle stages.
  if (Left < 0)
    C.warning(formatted("the first and last stages have {} more than the model",
                        counted(-Left, "layer")),
              Operands);
  if (Middle > 0)
    Sizes.push_back(Left / Middle);
  if (auto Odd =
          llvm::find_if(Sizes, [&](int64_t N) { return N % *Virtual != 0; });
      Odd != Sizes.end())
    C.error(formatted("a stage of {} cannot be cut into {} virtual stages",
                      counted(*Odd, "layer"), Virtual),
            Operands);
}

void megatron_core::checkStages(Checker &C) {
  const Role &R = C.role();
  const Count &Pp = R.degree(Axis::Pp);
  const Word &Layout = R.Extras[key::PipelineModelParallelLayout],
             &Pattern = R.Extras[key::HybridLayerPattern];
  if (const Word &Own = R.Extras[key::OwnStages]; Own.known() && !Pp.is(1)) {
    C.skip(
        Lack::Other,
        formatted("{} may assign layers to stages in a fork's own way", Own));
    return;
  }
  if (!C.needs(Pp) || !checkOneWay(C))
    return;
  if (Pattern.known()) {
    if (Count Virtual = virtualStages(R);
        !Virtual.known() && StringRef(*Pattern).contains('|'))
      C.error(
          formatted(
              "the pattern's stages do not divide among {} pipeline ranks", Pp),
          {Pattern, Pp});
  } else if (!Layout.unset()) {
    checkLayout(C, Layout);
  } else if (!firstLayers(R).unset() || !lastLayers(R).unset()) {
    checkUnevenStages(C);
  } else {
    const Count &Finer = perChunk(R).unset() ? chunks(R) : perChunk(R);
    Count Layers = countedLayers(R),
          Parts = Finer.unset() ? layerRanks(R)
                                : productOf({layerRanks(R), Finer}, "");
    if (Parts.is(1) || !C.needs(Parts) || !C.needs(Lack::Model, Layers) ||
        *Layers % *Parts == 0)
      return;
    Diagnostic &D = C.error(
        formatted(
            "{}{} cannot be split evenly over {}{}", counted(*Layers, "layer"),
            *Layers == *R.Model.Layers
                ? ""
                : ", counting the embedding or the loss,",
            counted(*layerRanks(R), "pipeline rank"),
            Finer.unset() ? ""
                          : formatted(" with {} {}", Finer.From.Name, Finer)),
        {Parts, Layers});
    D.Help = useOneOf({tryNearest(C, Finer), tryOtherDegrees(C, Axis::Pp)});
  }
}

// core/pipeline_parallel/schedules.py:
// forward_backward_pipelining_with_interleaving
static bool checkMicrobatches(Checker &C, Severity Level, StringRef Phase,
                              const Count &Global, const Count &Micro) {
  const Role &R = C.role();
  const Count &Pp = R.degree(Axis::Pp),
              &Chosen =
                  R.Extras[key::MicrobatchGroupSizePerVirtualPipelineStage];
  const Count &Group = Chosen.unset() ? Pp : Chosen;
  Count Unit = productOf({batchReplicas(R), Micro}, "");
  if (!C.needs(Unit, Global, Group) ||
      (*Global % *Unit != 0 && !R.isOn(key::DecreaseBatchSizeIfNeeded)))
    return false;
  int64_t Microbatches = *Global / *Unit, Spare = Microbatches % *Group;
  if (*Pp <= *Group && *Group <= Microbatches && (Spare == 0 || Spare >= *Pp))
    return true;
  Diagnostic &D =
      C.report(Level,
               formatted("the interleaved schedule runs microbatches in groups "
                         "of {} on {} pipeline "
                         "ranks, but {} has {}",
                         Group, Pp, Phase, Microbatches),
               {Global, Unit, Group, virtualStages(R)});
  D.Help = useOneOf({tryNearest(C, Global, *Unit)});
  return false;
}

void megatron_core::checkInterleaving(Checker &C) {
  const Role &R = C.role();
  const Count &Pp = R.degree(Axis::Pp);
  Count Virtual = virtualStages(R);
  if (!Virtual.exceeds(1) || !C.needs(Pp))
    return;
  const Flag &Blocking = R.Extras[key::NoOverlapP2pCommunication];
  Flag TakesTwo = R.Engine.since({0, 8});
  bool NeedsThree = Blocking.is(true) || !*TakesTwo;
  if (*Pp < (NeedsThree ? 3 : 2)) {
    C.error(
        formatted("{} virtual stages need at least {} pipeline ranks{}, and "
                  "there {} {}",
                  Virtual, NeedsThree ? 3 : 2,
                  Blocking.is(true) ? " without overlapped communication" : "",
                  *Pp == 1 ? "is" : "are", Pp),
        {Virtual, Pp, Blocking,
         *Pp == 1 || Blocking.is(true) ? Flag::fixed(true) : TakesTwo});
    return;
  }

  if (R.isOn(key::PacksMicrobatches))
    return;
  const Count &Global =
      R.Batch.Global.known() ? R.Batch.Global : R.Extras[key::GlobalBatchSize];
  const Count &EvalGlobal = R.Extras[key::EvalGlobalBatchSize],
              &EvalMicro = R.Extras[key::EvalMicroBatchSize];
  // Evaluation may never come, as when the split leaves no data for it.
  if (checkMicrobatches(C, Severity::Error, "a step", Global, R.Batch.Micro) &&
      (R.Extras[key::EvalIters].unset() || R.Extras[key::EvalIters].exceeds(0)))
    checkMicrobatches(C, Severity::Warning, "evaluation",
                      EvalGlobal.unset() ? Global : EvalGlobal,
                      EvalMicro.unset() ? R.Batch.Micro : EvalMicro);
}
