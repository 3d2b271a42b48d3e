//===- Verl.h - verl's reinforcement-learning trainer ---------------------===//
//
// Mirrors verl-project/verl from 0.2 to 0.9.1. Upstream paths in this folder
// are under verl/.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_FRAMEWORKS_VERL_VERL_H
#define MESHC_FRAMEWORKS_VERL_VERL_H

#include "Frameworks/Framework.h"

namespace meshc::verl {

/// Something that only some releases of verl do. A fork's version says little,
/// so its source is searched instead.
struct Trait {
  FlagKey Key;
  /// The first release that does it, and the first that no longer does.
  Version Since = Always, Until = StillCurrent;
  /// Texts of which the source then has one, separated by `|`.
  StringRef Texts = {};
};

namespace trait {
/// Holds for any release, but is only assumed of code that meshc cannot see.
constexpr Trait Upstream{{"verl.upstream"}};
/// The workers divide a mini-batch among the ranks when they start.
constexpr Trait OldWorkers{
    {"verl.old_workers"}, Always, {0, 8}, "ppo_mini_batch_size //="};
/// The V1 trainer, which pads a batch with dummy samples.
constexpr Trait Pads{{"verl.pads"}, {0, 9}, StillCurrent, ".use_v1"};
constexpr Trait TestsSamples{
    {"verl.tests_samples"}, Always, StillCurrent, "real_train_batch_size %"};
/// Under Megatron, that test is against a microbatch on each data rank.
constexpr Trait TestsMicrobatches{
    {"verl.tests_microbatches"}, {0, 4}, StillCurrent, "% minimal_bsz"};
constexpr Trait TestsMiniBatch{
    {"verl.tests_mini_batch"},
    {0, 3},
    StillCurrent,
    "train_batch_size < self.ppo_mini|train_batch_size >= config.actor"};
constexpr Trait TestsMicroKeys{{"verl.tests_micro_keys"},
                               Always,
                               StillCurrent,
                               "Please set at least one of"};
constexpr Trait TestsPadding{{"verl.tests_padding"},
                             Always,
                             StillCurrent,
                             "must enable `use_remove_padding"};
constexpr Trait TestsBudget{{"verl.tests_budget"},
                            Always,
                            StillCurrent,
                            "max_token_len must be greater"};
constexpr Trait TestsPrefill{
    {"verl.tests_prefill"}, {0, 3}, {0, 7}, "Enable chunked prefill, max_num"};
/// A rollout is a set of servers, each of which takes whole nodes or part of
/// one.
constexpr Trait OnlyServers{{"verl.only_servers"},
                            {0, 7},
                            StillCurrent,
                            "Rollout mode 'sync' has been removed"};
} // namespace trait

/// Whether the verl that runs \p S has \p T.
Flag has(const Settings &S, const Trait &T);

/// Every role has those of the first group, and the traits.
namespace key {
/// The prompts of a step, those drawn at once, and the samples for each.
constexpr CountKey Prompts{"verl.prompts"}, Drawn{"verl.drawn"},
    Repeats{"verl.repeats"};
constexpr CountKey PromptLength{"verl.prompt_length"},
    ResponseLength{"verl.response_length"};
/// False for a job that only validates.
constexpr FlagKey Trains{"verl.trains"};
constexpr FlagKey RemovesPadding{"verl.removes_padding"};

/// The prompts of one update.
constexpr CountKey MiniBatch{"verl.mini_batch"};
constexpr CountKey FsdpSize{"verl.fsdp_size"};
/// Of a rollout: a server's own data and expert degrees, and its stages.
constexpr CountKey ServerDp{"verl.server_dp"}, ServerEp{"verl.server_ep"},
    ServerPp{"verl.server_pp"};
} // namespace key

/// The settings by which a role cuts its samples into microbatches for a pass.
struct Pass {
  StringLiteral Name;
  FlagKey IsDynamic;
  /// Samples on each rank, samples on all ranks, and tokens on each rank.
  CountKey Micro, TotalMicro, Budget;
};
constexpr Pass Update{"update",
                      {"verl.dynamic"},
                      {"verl.micro"},
                      {"verl.total_micro"},
                      {"verl.budget"}};
constexpr Pass Scoring{"log-probability pass",
                       {"verl.scoring_dynamic"},
                       {"verl.scoring_micro"},
                       {"verl.scoring_total_micro"},
                       {"verl.scoring_budget"}};

const Schema &keys();
/// Whether some release takes a `+` before \p Path, which is in the schema.
bool mayBeAppended(StringRef Path);

/// The engine that the config was composed for, as `model_engine` names it.
Word engineOf(const Settings &S);

Job lower(Settings &S, ConfigFiles &Files);
/// Reports the keys and values that verl refuses or never reads.
void reportSettings(Settings &S, const Job &J);

void checkBatches(Checker &C);
void checkMicroKeys(Checker &C);
void checkBudgets(Checker &C);

} // namespace meshc::verl

#endif // MESHC_FRAMEWORKS_VERL_VERL_H
