//===- Command.cpp - The swift and megatron commands ----------------------===//
//
// cli/main.py
//
//===----------------------------------------------------------------------===//

#include "Frameworks/HuggingFace/HuggingFace.h"
#include "Frameworks/Swift/Swift.h"

using namespace meshc;
using shell::Text;
using shell::Uncertainty;

std::vector<Text> ms_swift::expand(ArrayRef<Text> Command,
                                   const shell::State &Shell) {
  // Cloud platforms export these variables themselves.
  static const Uncertainty Alone{Uncertainty::Assumed,
                                 "that nothing else exports NPROC_PER_NODE"};
  static const Uncertainty Inherited{
      .Reason = "the script does not export NPROC_PER_NODE", .IsWord = true};
  Location Loc = Command[0].location();
  auto Find = [&](StringRef Name) { return Shell.findInEnvironment(Name); };
  std::vector<Text> Agent{{"torchrun", Loc}};
  if (!Find("NPROC_PER_NODE")) {
    bool IsAlone = !Find("NNODES");
    if (IsAlone && (!Find("CUDA_VISIBLE_DEVICES") || Find("LOCAL_RANK")))
      return {};
    Agent.insert(Agent.end(), {Text("--nproc_per_node", Loc),
                               IsAlone ? Text("1", Loc, &Alone)
                                       : Text::hole(Loc, &Inherited)});
  }
  llvm::append_range(Agent, hugging_face::inheritedRendezvous(Shell, Loc));
  for (StringRef Name :
       words("NPROC_PER_NODE MASTER_PORT NNODES NODE_RANK MASTER_ADDR"))
    if (const shell::Variable *V = Find(Name))
      Agent.insert(
          Agent.end(),
          {Text("--" + Name.lower(), V->Loc ? V->Loc : Loc), V->scalar()});
  return Agent;
}

/// The module of swift/cli that \p Call runs, such as `_megatron.sft`, and
/// whether the first argument is a verb that names it.
static std::pair<std::string, bool> moduleOf(const Invocation &Call) {
  std::string Dotted = Call.Path;
  std::replace(Dotted.begin(), Dotted.end(), '/', '.');
  StringRef Module = Call.Program == "swift" ? "main"
                     : Call.Program == "megatron"
                         ? "_megatron.main"
                         : StringRef(Dotted).rsplit("swift.cli.").second;
  Module.consume_back(".py");
  if (!Module.consume_back("main") || Call.Arguments.empty())
    return {Module.str(), false};
  return {Module.str() + Call.Arguments.front().Text, true};
}

std::optional<Binding> ms_swift::bind(const Invocation &Whole) {
  auto [Module, HasVerb] = moduleOf(Whole);
  StringRef Verb = Module;
  bool IsMegatron = Verb.consume_front("_megatron.");
  if (!isOneOf(Verb, "sft pt rlhf"))
    return std::nullopt;

  Invocation Call = Whole;
  if (HasVerb)
    Call.Arguments.erase(Call.Arguments.begin());
  CommandLine Line(Call);
  Binding Bound{Line.valueOf("--config"), Line.flagsAsKeys(), Line.Unseen};
  // Until 4.0, --config named the file, and the file beat the flags.
  if (const Node *Root = Bound.Config ? Call.Peek(Bound.Config->Text) : nullptr)
    std::erase_if(Bound.Overrides,
                  [&](const CommandLineFlag &F) { return Root->find(F.Name); });
  if (!Call.Arguments.empty() && !Call.Arguments[0].Text.starts_with("-") &&
      formatOf(Call.Arguments[0].Text))
    Bound.Config = Call.Arguments[0];

  auto Set = [&](std::string Key, const char *Value) {
    Bound.Overrides.push_back(
        {std::move(Key), {}, {{Value, {Origin::Written}}}, {Origin::Written}});
  };
  Set(CommandKey.str(), IsMegatron ? "megatron" : "swift");
  // The shell's variables beat the config's, and the agent has them already.
  for (StringRef Name : words("NPROC_PER_NODE NNODES NODE_RANK MASTER_ADDR"))
    if (!Call.Variable(Name).unset())
      Set("ENV." + Name.str(), "null");
  if (std::optional<CommandLineFlag> Mode = variableAsKey(
          Call, "SWIFT_SINGLE_DEVICE_MODE", "ENV.SWIFT_SINGLE_DEVICE_MODE"))
    Bound.Overrides.push_back(*Mode);
  return Bound;
}

void ms_swift::lowerEnvironment(const Settings &S, Job &J) {
  Agent &A = J.Launch.Agent;
  Cluster &On = J.trained().Cluster;
  auto Number = [&](StringRef Path) {
    Value<const Node *> Written = S.node(Path);
    std::optional<Node> Size =
        Written.known() ? coerced::Size.convert(**Written) : std::nullopt;
    return Size ? Count{Size->Whole, Written.From} : Count();
  };
  if (Count Workers = Number("ENV.NPROC_PER_NODE");
      Workers.known() && *Workers <= MaxDomainSize)
    On.GpusPerNode = A.Workers = Workers;
  if (Count Nodes = Number("ENV.NNODES"); Nodes.known())
    On.Nodes = A.Nodes = Nodes;
  // Each node may be given a config of its own.
  if (S.node("ENV.NODE_RANK").known())
    A.NodeRank = Count::unknown("the config gives it");
  if (Word Master = S.word("ENV.MASTER_ADDR"); Master.known())
    A.Master = Master;
}
