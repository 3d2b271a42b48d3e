//===- Features.cpp - Flags that exclude each other -----------------------===//
//
// training/arguments.py: validate_args, and the __post_init__ methods in
// core/transformer/transformer_config.py and core/model_parallel_config.py.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Infer.h"
#include "Frameworks/Megatron/Megatron.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::megatron;

namespace {
/// Something that holds or not, as the user would name it.
struct Condition {
  std::string Name;
  Flag Holds;
};
} // namespace

static Condition when(std::string Name, const Operand &From, bool IsKnown,
                      bool Holds) {
  return {std::move(Name), IsKnown ? Flag::derived(Holds, "", {From})
                                   : Flag::unknown(From.From.Reason)};
}

namespace {
class Features {
public:
  explicit Features(Checker &C) : C(C), J(C.job()) {}

  Condition flag(const std::string &Name) const {
    return {Name, J.Extras.flag(Name)};
  }
  Condition axis(Axis A) const {
    return when(formatted("{} above 1", A), J.degree(A), J.degree(A).known(),
                J.uses(A));
  }
  Condition choice(StringRef Option, const std::string &Key,
                   StringRef Choices) const {
    const Word &Given = J.Extras.word(Key);
    return when(formatted("{} {}", Option, listing(words(Choices), "or")),
                Given, Given.known(), isOneOf(toText(Given), Choices));
  }

  void needs(const Condition &Feature, const Condition &Other,
             Version Since = Always) {
    report(Feature, "needs", Other, false, Since);
  }
  void excludes(const Condition &Feature, const Condition &Other,
                Version Since = Always) {
    report(Feature, "cannot be combined with", Other, true, Since);
  }

private:
  void report(const Condition &Feature, StringRef Verb, const Condition &Other,
              bool Fault, Version Since) {
    Flag Enforced = J.Framework.since(Since);
    if (Feature.Holds.is(true) && *Enforced && C.needs(Other.Holds) &&
        *Other.Holds == Fault)
      C.error(formatted("{} {} {}", Feature.Name, Verb, Other.Name),
              {Feature.Holds, Other.Holds, Enforced});
  }

  Checker &C;
  const Job &J;
};
} // namespace

static Condition both(std::string Name, const Condition &First,
                      const Condition &Second) {
  bool Holds = First.Holds.is(true) && Second.Holds.is(true);
  return {std::move(Name),
          Flag::derived(Holds, "", {First.Holds, Second.Holds})};
}

bool megatron::usesFsdp(const Job &J) {
  return isOn(J, "--use-torch-fsdp2") || isOn(J, "--use-megatron-fsdp") ||
         isOn(J, "--use-custom-fsdp");
}

static void checkSharding(Features &F, const Job &J) {
  Condition Fsdp2 = F.flag("--use-torch-fsdp2"),
            OwnFsdp = F.flag("--use-megatron-fsdp");
  for (const Condition &Other :
       {F.axis(Axis::Pp), F.axis(Axis::Ep),
        F.flag("--use-distributed-optimizer"), F.flag("--fp16")})
    F.excludes(Fsdp2, Other);
  F.needs(Fsdp2, F.flag("--untie-embeddings-and-output-weights"));
  F.needs(Fsdp2, F.flag("--no-gradient-accumulation-fusion"));
  F.needs(Fsdp2, F.choice("--ckpt-format", "format", "torch_dist torch_dcp"));

  Condition Dcp = F.choice("--ckpt-format", "format", "torch_dcp"),
            Dtensor = F.choice("--ckpt-format", "format", "fsdp_dtensor");
  F.needs(Dcp, Fsdp2);
  F.excludes(Dcp, F.axis(Axis::Tp));
  F.needs(OwnFsdp, Dtensor, {0, 15});
  F.needs(Dtensor, OwnFsdp);

  if (!usesFsdp(J) || isOn(J, "--use-torch-fsdp2"))
    F.needs(F.flag("--overlap-param-gather"),
            F.flag("--use-distributed-optimizer"));
  F.needs(F.flag("--overlap-param-gather"), F.flag("--overlap-grad-reduce"));
}

static void checkExperts(Features &F, const Job &J) {
  const Count &Experts = J.Model.Experts;
  Condition Mixture = when("", Experts, Experts.known(), Experts.exceeds(0));
  F.needs(
      both("a mixture of experts with etp above 1", Mixture, F.axis(Axis::Etp)),
      F.flag("--disable-bias-linear"), {0, 15});
  // core/transformer/moe/moe_layer.py, at the first step.
  if (isOn(J, "trains"))
    F.needs(
        both("a mixture of experts with tp above 1", Mixture, F.axis(Axis::Tp)),
        F.flag("--sequence-parallel"), {0, 7});

  Condition Overlap = F.flag("--overlap-moe-expert-parallel-comm");
  Count Virtual = virtualStages(J);
  F.needs(Overlap, F.axis(Axis::Ep));
  F.needs(Overlap, F.choice("--moe-token-dispatcher-type", "dispatcher",
                            "alltoall flex"));
  F.needs(both(Overlap.Name + " with a pipeline", Overlap, F.axis(Axis::Pp)),
          when("virtual stages", Virtual, Virtual.known(), Virtual.exceeds(1)));
}

static void checkContextSizes(Checker &C) {
  const Job &J = C.job();
  const Word &Sizes = J.Extras.word("cp_sizes"),
             &Kind = J.Extras.word("cp_comm");
  if (Sizes.unset() && Kind.known() && StringRef(*Kind).contains("a2a+p2p"))
    C.error(
        "--cp-comm-type a2a+p2p needs --hierarchical-context-parallel-sizes",
        {Kind, Sizes});
  if (!Sizes.known() || !C.needs(J.degree(Axis::Cp)))
    return;
  int64_t Product = 1;
  for (StringRef Level : words(StringRef(*Sizes).trim("[]"))) {
    uint32_t Ranks = 0;
    if (Level.getAsInteger(10, Ranks))
      return;
    Product = saturatingProduct(Product, Ranks);
  }
  if (Product != *J.degree(Axis::Cp))
    C.error(
        formatted("the context-parallel levels multiply to {}, but cp is {}",
                  Product, J.degree(Axis::Cp)),
        {Sizes, J.degree(Axis::Cp)});
}

void megatron::checkFeatures(Checker &C) {
  const Job &J = C.job();
  Features F(C);
  F.excludes(F.flag("--fp16"), F.flag("--bf16"));
  F.excludes(F.flag("--ddp-average-in-collective"),
             F.flag("--calculate-per-token-loss"));
  F.excludes(F.flag("--multi-latent-attention"),
             F.flag("--group-query-attention"), {0, 12});
  // With tp at 1, Megatron switches sequence parallelism off.
  F.needs(F.flag("--tp-comm-overlap"), isOn(J, "--sequence-parallel")
                                           ? F.axis(Axis::Tp)
                                           : F.flag("--sequence-parallel"));
  F.needs(F.flag("--defer-embedding-wgrad-compute"), F.axis(Axis::Pp));
  F.excludes(F.flag("--defer-embedding-wgrad-compute"),
             F.flag("--no-gradient-accumulation-fusion"));
  checkSharding(F, J);
  checkExperts(F, J);
  checkContextSizes(C);
}
