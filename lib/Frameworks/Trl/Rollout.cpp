//===- Rollout.cpp - Where GRPO runs vLLM ---------------------------------===//

#include "Analysis/Placement.h"
#include "Engines/Inference.h"
#include "Engines/Models.h"
#include "Frameworks/Trl/Trl.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::trl;

/// The server's option \p Name, in either spelling.
static Word optionOf(const Server &Of, StringRef Name) {
  CommandLine Line(Of.Call);
  std::optional<Argument> Given =
      Line.valueOf(formatted("--{} --{}", Name, hyphenated(Name)));
  if (!Given && (Line.hasAny("--config") || !Line.Unseen.Anything.empty() ||
                 !Line.Unseen.Candidates.empty()))
    return Word::unknown("not all of the server's options are known");
  if (Given && !Given->known())
    return Word::unknown(Given->From.Reason);
  Word Option = Given ? Word{Given->Text, Given->From} : Word();
  Option.From.Name = "--" + Name.str();
  return Option;
}

static Count degreeOf(const Server &Of, StringRef Name) {
  Word Given = optionOf(Of, Name).orDefault("1");
  if (int64_t Size = 0; Given.known() && llvm::to_integer(*Given, Size, 10) &&
                        Size >= 1 && Size <= MaxDomainSize)
    return {Size, Given.From};
  return Count::unknown(Given.known()
                            ? formatted("the server's {} is {}", Name, Given)
                            : Given.From.Reason.str());
}

/// The last server that may listen on the job's port, or null.
static const Server *serverOf(const Settings &S, const ConfigFiles &Files) {
  Word Port = S.word("vllm_server_port").orDefault("8000");
  if (Word Url = S.word("vllm_server_base_url"); !Url.unset())
    Port = Url.map([](StringRef Text) {
      return Text.rsplit(':').second.take_while(llvm::isDigit).str();
    });
  for (const Server &Next : llvm::reverse(Files.Servers))
    if (Word Own = optionOf(Next, "port").orDefault("8000");
        !Own.known() || !Port.known() || *Own == *Port)
      return &Next;
  return nullptr;
}

// trl/scripts/vllm_serve.py
static Role lowerServer(const Server &Of, ConfigFiles &Files, Role &Actor) {
  Model Served;
  Word Name = optionOf(Of, "model");
  lookUpModel(Name, Files, Served);
  Count Tp = degreeOf(Of, "tensor_parallel_size"),
        Dp = degreeOf(Of, "data_parallel_size"),
        Size = productOf({Tp, Dp}, "tp x dp");
  // Only under Ray does it reach beyond its host.
  bool HasOneHost = optionOf(Of, "distributed_executor_backend").unset() &&
                    !Size.exceeds(MaxDomainSize);
  Role R = inference::makeRole(
      "rollout",
      HasOneHost ? Cluster{.Nodes = Count::fixed(1), .GpusPerNode = Size}
                 : Cluster{.WorldSize = Size},
      Tp, Served);
  R.degree(Axis::Dp) = Dp;
  if (HasOneHost)
    Actor.Extras.at(key::ServerGpus) = visibleGpus(Of.Launch);
  if (HasOneHost && Of.IsBeside)
    Actor.Extras.at(key::ServerDevices) =
        Of.Launch.variable("CUDA_VISIBLE_DEVICES").orDefault("");
  return R;
}

static Word modeOf(const Settings &S, const Server *Started) {
  const Release &R = S.release();
  if (!*R.since({0, 18}))
    return Word::fixed(*R.since({0, 16}) ? "server" : "device");
  Word Mode = S.word("vllm_mode");
  if (!Mode.unset())
    return Mode;
  if (Flag Colocates = R.since({1, 0});
      !*Colocates || !Colocates.From.isAssumed())
    return Mode.orDefault(*Colocates ? "colocate" : "server");
  if (R.Label.From.IsGuess &&
      (Started || S.root().hasAny("vllm_server_host vllm_server_base_url")))
    return Word::assumed(
        "server", "that vllm_mode is server, the default before TRL 1.0");
  return Word::assumed("colocate",
                       "that vllm_mode is colocate, the default from TRL 1.0");
}

// trl/generation/vllm_generation.py: _init_vllm
static Role lowerColocated(Settings &S, const Word &Mode, Role &Actor) {
  Count Tp = S.count("vllm_tensor_parallel_size").orDefault(1);
  Count Held =
      S.number("vllm_gpu_memory_utilization")
          .orDefault(0.3)
          .map([](double Share) {
            return int64_t(std::lround(100 * std::clamp(Share, 0., 1.)));
          });
  for (Count *Setting : {&Tp, &Held})
    for (const Provenance &Ground :
         {Actor.Extras[key::UsesTrainer].From, Mode.From})
      if (Ground.isAssumed() && Setting->exceeds(1)) {
        Setting->From.assume(Ground.cause().Reason);
        Setting->From.IsGuess |= Ground.IsGuess;
      }
  if (S.flag("vllm_enable_sleep_mode").orDefault(false).is(false))
    Actor.Extras.at(key::HeldPercent) = Held;
  return inference::makeRole("rollout", {}, Tp, Actor.Model);
}

void trl::addRollout(Settings &S, ConfigFiles &Files, Job &J) {
  Role &Actor = J.trained();
  Flag Uses = S.flag("use_vllm").orDefault(false);
  const Server *Started = serverOf(S, Files);
  Word Mode = modeOf(S, Started);
  if (!Uses.is(true) || !isOneOf(toText(Mode), "colocate server device")) {
    Actor.Memory.Undescribed.infer(Word::fixed("the memory for generating"));
    return;
  }
  if (Mode.is("colocate")) {
    if (Started && Mode.From.Kind != Origin::Written)
      S.report(Rule::IgnoredSetting, Severity::Warning, Uses.From,
               "the job never calls the server that the script starts, because "
               "vllm_mode is colocate by default from TRL 1.0",
               {Mode.From})
          .Help = "set vllm_mode to server";
    return J.Roles.push_back(lowerColocated(S, Mode, Actor));
  }

  Role R{.Name = "rollout", .Kind = RoleKind::Generates};
  R.Mesh.Order.From.Reason = R.Cluster.WorldSize.From.Reason =
      "the job does not start its vLLM server";
  if (Mode.is("device")) {
    R = inference::makeRole("rollout", {.WorldSize = Count::fixed(1)},
                            Count::fixed(1), Actor.Model);
    if (S.word("vllm_device").orDefault("auto").is("auto"))
      Actor.Extras.at(key::TakesNextGpu) = Uses;
  } else if (Started) {
    R = lowerServer(*Started, Files, Actor);
    Actor.Extras.at(key::CallsServer) = {true, Mode.From};
  }
  R.Pool = 1;
  J.Roles.push_back(std::move(R));
}
