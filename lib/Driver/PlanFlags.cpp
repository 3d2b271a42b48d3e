//===- PlanFlags.cpp - The options that describe a layout -----------------===//

#include "Driver/PlanFlags.h"

#include "Driver/JobFlags.h"

using namespace meshc;
namespace cl = llvm::cl;

namespace {
struct SizeFlag {
  StringLiteral Name, Key, Help;
  std::optional<int64_t> Pins::*Pin;
  int64_t Min = 1, Max = MaxCount;
};
} // namespace

// clang-format off
static constexpr SizeFlag SizeFlags[] = {
    {"dp", "mesh.dp", "Use this data-parallel degree", &Pins::Dp},
    {"pp", "mesh.pp", "Use this pipeline-parallel degree", &Pins::Pp},
    {"cp", "mesh.cp", "Use this context-parallel degree", &Pins::Cp},
    {"tp", "mesh.tp", "Use this tensor-parallel degree", &Pins::Tp},
    {"ep", "mesh.ep", "Use this expert-parallel degree", &Pins::Ep},
    {"virtual-stages", "mesh.virtual_stages", "Use this many virtual (interleaved) pipeline stages on each rank", &Pins::VirtualStages},
    {"zero", "mesh.zero", "Use this ZeRO stage, from 0 to 3; FSDP is 3", &Pins::Zero, 0, 3},
    {"replicas", "", "Use hybrid sharding (HSDP) with this many replicas", &Pins::Replicas},
    {"micro-batch", "batch.micro", "Use this micro-batch size, in samples", &Pins::Micro},
};
// clang-format on

PlanFlags::PlanFlags(cl::OptionCategory &Category, cl::SubCommand &Estimate,
                     cl::SubCommand &Plan)
    : GlobalBatch("global-batch",
                  cl::desc("Use this global batch size, in samples"),
                  cl::value_desc("N"), cl::cat(Category), cl::sub(Estimate),
                  cl::sub(Plan)),
      Recomputed("recompute",
                 cl::desc("Use this kind of activation recomputation"),
                 cl::value_desc("none|selective|full"), cl::cat(Category),
                 cl::sub(Estimate), cl::sub(Plan)) {
  for (const SizeFlag &Flag : SizeFlags) {
    // `estimate` makes a job file of these options, so each needs a key.
    std::array Commands{&Plan, &Estimate};
    Sizes.emplace_back(
        StringRef(Flag.Name), cl::desc(Flag.Help), cl::value_desc("N"),
        cl::cat(Category),
        InCommands{ArrayRef(Commands).drop_back(Flag.Key.empty())});
  }
}

Expected<PlanRequest> PlanFlags::read() const {
  PlanRequest Request;
  for (auto [Flag, Given] : llvm::zip(SizeFlags, Sizes))
    if (Given.getNumOccurrences() > 0)
      if (llvm::Error Failure =
              parseNumber(Flag.Name, Given, Flag.Min, Flag.Max)
                  .moveInto(Request.Pinned.*Flag.Pin))
        return Failure;
  if (GlobalBatch.getNumOccurrences() > 0)
    if (llvm::Error Failure =
            parseNumber(GlobalBatch.ArgStr, GlobalBatch, 1, MaxCount)
                .moveInto(Request.GlobalBatch))
      return Failure;
  Request.Pinned.Recompute = fromName<Recompute>(Recomputed);
  if (Recomputed.getNumOccurrences() > 0 && !Request.Pinned.Recompute)
    return failure(formatted("--recompute takes {}, not '{}'",
                             listing(Spelling<Recompute>::Names, "or"),
                             Recomputed.getValue()));
  return Request;
}

std::string meshc::jobFileOf(const PlanRequest &Request) {
  std::string Text;
  for (const SizeFlag &Flag : SizeFlags)
    if (std::optional<int64_t> Size = Request.Pinned.*Flag.Pin;
        Size && !Flag.Key.empty())
      Text += formatted("{} = {}\n", Flag.Key, *Size);
  if (Request.GlobalBatch)
    Text += formatted("batch.global = {}\n", *Request.GlobalBatch);
  if (Request.Pinned.Recompute)
    Text +=
        formatted("training.recompute = \"{}\"\n", *Request.Pinned.Recompute);
  return Text;
}
