//===- Generic.cpp - A framework that meshc has never heard of ------------===//

#include "Frameworks/Generic/Generic.h"
#include "Engines/DeepSpeed.h"

#include "Engines/Models.h"
#include "Engines/Transformer.h"
#include "Frameworks/Generic/Names.h"
#include "Frameworks/PyTorch/PyTorch.h"

using namespace meshc;
using namespace meshc::generic;

static const Schema &keys() {
  static constexpr Key Keys[] = {{"", "tensor_model_parallel_size"}};
  static const Schema All({.Name = "generic", .IsExtended = everyConfig},
                          {Keys});
  return All;
}

static std::vector<std::string> pathsIn(const Node &Root) {
  std::vector<std::string> Paths;
  for (const Setting &Next : settingsIn(Root))
    Paths.push_back(Next.Path);
  return Paths;
}

static bool recognizes(const Node &Root) {
  return describesTraining(pathsIn(Root),
                           Root.Loc.File ? Root.Loc.File->path() : "");
}

bool generic::mayComplete(const Job &J) {
  const Role &R = J.trained();
  return J.Framework.Name == pytorch::Descriptor.Name &&
         !R.Mesh.Order.known() && !R.isOn(deepspeed::key::Enabled);
}

std::optional<Binding> generic::bind(const Invocation &Call) {
  CommandLine Line(Call);
  Binding Bound{
      Call.findConfig([](const Node &Root) { return !pathsIn(Root).empty(); }),
      Line.flagsAsKeys(), Line.Unseen};
  llvm::append_range(Bound.Overrides, assignmentsOf(Call));
  std::vector<std::string> Paths;
  if (Bound.Config)
    Paths = pathsIn(*Call.Peek(Bound.Config->Text));
  for (const CommandLineFlag &Given : Bound.Overrides)
    Paths.push_back(Given.Name);
  if (llvm::count_if(Call.Arguments, [](const Argument &Word) {
        return formatOf(Word.Text).has_value();
      }) > (Bound.Config ? 1 : 0))
    Bound.Unseen.Anything = "another config may set more";
  return describesTraining(Paths, Call.Program) ? std::optional(Bound)
                                                : std::nullopt;
}

/// The one value of the settings that mean \p Wanted, which is \p What.
static Value<const Node *> valueOf(ArrayRef<Setting> All, Meaning Wanted,
                                   StringRef What) {
  Value<const Node *> Found;
  for (const Setting &Next : All) {
    const Node *N = Next.Written->Value;
    if (Next.Means != Wanted || (Found.known() && (*Found)->Text == N->Text))
      continue;
    if (Found.known())
      return Found.unknown(formatted("both {} and {} may be {}",
                                     Found.From.Name, Next.Path, What));
    Found = {N,
             {Origin::Assumed, Next.Path,
              formatted("that {} is {}", Next.Path, What), N->Loc}};
  }
  return Found;
}

static Count sizeOf(ArrayRef<Setting> All, Meaning Wanted, StringRef What) {
  return asSize(valueOf(All, Wanted, What));
}

/// Why dp may be less than what the known degrees leave. Empty if it is not.
static std::string doubtOfReplicas(const Settings &S, ArrayRef<Setting> All) {
  for (const Setting &Next : All) {
    const Node &N = *Next.Written->Value;
    if (Next.Means == Meaning::Includes || Next.Means == Meaning::Generates ||
        (Next.Means == Meaning::OtherDegree &&
         (N.Whole > 1 || N.is(Node::Placeholder))))
      return formatted("{} may change the mesh", Next.Path);
  }
  const UnknownArguments &Unseen = S.unseen();
  return Unseen.Candidates.empty() ? Unseen.Anything
                                   : Unseen.Candidates.front().second;
}

static constexpr StringLiteral Ignorance =
    "meshc does not know the framework, so it checks only the arithmetic";

static Job lower(Settings &S, ConfigFiles &Files) {
  std::vector<Setting> All = settingsIn(S.root());
  Role R;
  pytorch::leaveToTheProgram(Ignorance, R);
  R.Mesh.Order = Value<Axes>::assumed({Axis::Pp, Axis::Dp, Axis::Cp, Axis::Tp},
                                      "that the ranks are in Megatron's order");
  R.Mesh.Degrees = {};
  R.degree(Axis::Tp) =
      sizeOf(All, Meaning::Tp, "the tensor-parallel degree").orDefault(1);
  R.degree(Axis::Pp) =
      sizeOf(All, Meaning::Pp, "the number of pipeline stages").orDefault(1);
  R.degree(Axis::Cp) =
      sizeOf(All, Meaning::Cp, "the context-parallel degree").orDefault(1);

  if (Count Global = sizeOf(All, Meaning::GlobalBatch, "the samples of a step");
      Global.known()) {
    R.Batch = {.Global = Global,
               .Micro = sizeOf(All, Meaning::MicroBatch,
                               "the samples that a rank takes at once")
                            .orDefault(1),
               .Accumulation = Count::fixed(1)};
    if (std::string Doubt = doubtOfReplicas(S, All); !Doubt.empty())
      R.Batch.CountedOver = Value<Axes>::unknown(Doubt);
  }

  Model Named;
  if (Value<const Node *> Name = valueOf(All, Meaning::Model, "the model");
      Name.known() && (*Name)->is(Node::String))
    lookUpModel(Name.map([](const Node *N) { return N->Text; }), Files, Named);
  R.Model.Heads = sizeOf(All, Meaning::Heads, "the number of attention heads");
  if (R.Model.Heads.unset())
    R.Model.Heads = Named.Heads;

  R.Cluster.Nodes = sizeOf(All, Meaning::Nodes, "the number of nodes");
  if (R.Cluster.Nodes.exceeds(1) && llvm::any_of(All, [](const Setting &Next) {
        return Next.Means == Meaning::Generates;
      }))
    R.Cluster.Nodes = Count::unknown("some of the nodes may only generate");
  R.Cluster.GpusPerNode =
      sizeOf(All, Meaning::GpusPerNode, "the number of ranks on a node");
  if (R.Cluster.GpusPerNode.exceeds(MaxDomainSize))
    R.Cluster.GpusPerNode = Count::unknown("no node has so many GPUs");
  // Audio has segments too, of thousands of samples.
  if (Count Segment =
          sizeOf(All, Meaning::Segment, "the number of nodes in a segment");
      Segment.known() && sizeOf(All, Meaning::Nodes, "").exceeds(*Segment - 1))
    R.Cluster.Segment = Segment;
  return Job::of(std::move(R));
}

void generic::complete(const Job &Stated, Job &J) {
  const Role &From = Stated.trained();
  Role &R = J.trained();
  J.Framework = Stated.Framework;
  R.Mesh = From.Mesh;
  R.Batch = From.Batch;
  R.Model.Heads = From.Model.Heads;
}

/// Keeps the job from counting as wholly checked.
static void admitIgnorance(Checker &C) {
  C.skip(Lack::Understanding, Ignorance);
}

static constexpr Format Formats[] = {Format::Yaml, Format::Json, Format::Toml};
static constexpr Check OwnChecks[] = {{Rule::UnknownKey, admitIgnorance}};
static constexpr Rule OutOfScope[] = {
    Rule::EpCrossesNodes, Rule::AxisOrder, Rule::PipelineMicrobatches,
    Rule::PipelineBubble, Rule::LayersDivisibility};

const Framework generic::Descriptor{
    .Name = "generic",
    .Keys = keys,
    .Formats = Formats,
    .Recognizes = recognizes,
    .SeverityOf = [](Deviation::Kind,
                     const Document &) { return std::optional<Consequence>(); },
    .Lower = lower,
    .Constraints =
        [](const Role &R) {
          return std::vector{attentionConstraints(R).front()};
        },
    .HasPlaceholderSize = true,
    .IsFallback = true,
    .OwnChecks = OwnChecks,
    .OutOfScope = OutOfScope,
};
