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
  /// Other drivers share verl's workers, but bring a trainer of their own.
  /// Validation is the trainer's validate_config, which a fork may not call.
  enum Part { Workers, Trainer, Validation };

  FlagKey Key;
  Part Of;
  /// Texts of which the source then has one, separated by `|`.
  StringRef Texts = {};
  /// The first release that does it, and the first that no longer does.
  Version Since = Always, Until = StillCurrent;
};

// clang-format off
namespace trait {
/// These hold for any release, but are only assumed of code that is not here.
constexpr Trait Upstream{{"verl.upstream"}, Trait::Workers};
constexpr Trait StockTrainer{{"verl.stock_trainer"}, Trait::Trainer};
/// GAE gets a model of its own for the values, and not a head on the actor.
constexpr Trait StartsCritic{{""}, Trait::Trainer, "use_critic = True|need_critic("};
/// The workers divide a mini-batch among the ranks when they start.
constexpr Trait OldWorkers{{"verl.old_workers"}, Trait::Workers,
                           "ppo_mini_batch_size //=", Always, {0, 8}};
/// The V1 trainer, which pads a batch with dummy samples.
constexpr Trait Pads{{"verl.pads"}, Trait::Trainer, ".use_v1", {0, 9}};
/// A rollout is a set of servers, each of which takes whole nodes or part of one.
constexpr Trait OnlyServers{{"verl.only_servers"}, Trait::Workers,
                            "Rollout mode 'sync' has been removed", {0, 7}};
/// The workers get the prompts of a step, and not yet its samples, unless the
/// trainer also has the second of these.
constexpr Trait DealsPrompts{{"verl.deals_prompts"}, Trait::Trainer,
    "actor_rollout_wg.generate_sequences(gen_batch)", Always, {0, 5}};
constexpr Trait RepeatsFirst{{""}, Trait::Trainer, "gen_batch.repeat(", {0, 5}};

// Each of these is one of verl's own tests.
constexpr Trait TestsSamples{{"verl.tests_samples"}, Trait::Validation,
                             "real_train_batch_size %"};
constexpr Trait TestsMicrobatches{{"verl.tests_microbatches"}, Trait::Validation,
                                  "% minimal_bsz", {0, 4}};
constexpr Trait TestsMiniBatch{{"verl.tests_mini_batch"}, Trait::Validation,
    "train_batch_size < self.ppo_mini|train_batch_size >= config.actor", {0, 3}};
constexpr Trait TestsMicroKeys{{"verl.tests_micro_keys"}, Trait::Validation,
                               "Please set at least one of"};
constexpr Trait TestsPadding{{"verl.tests_padding"}, Trait::Validation,
                             "must enable `use_remove_padding"};
constexpr Trait TestsShare{{"verl.tests_share"}, Trait::Workers,
                           "ppo_micro_batch_size_per_gpu is not None:", {0, 4}};
constexpr Trait TestsBudget{{"verl.tests_budget"}, Trait::Workers,
                            "max_token_len must be greater"};
constexpr Trait TestsPrefill{{"verl.tests_prefill"}, Trait::Workers,
                             "Enable chunked prefill, max_num", {0, 3}, {0, 7}};
constexpr Trait TestsSampleLength{{""}, Trait::Workers,
                                  "model context length should be greater", Always, {0, 7}};
constexpr Trait TestsModelLength{{""}, Trait::Workers,
                                 "max_model_len > max_position_embeddings", {0, 7, 1}};
constexpr Trait TestsCycle{{""}, Trait::Trainer,
                           "== parameter_sync_step * ppo_mini_batch_size", {0, 9}};
constexpr Trait TestsRocr{{""}, Trait::Workers,
                          "set ROCR_VISIBLE_DEVICES when", {0, 4}};
} // namespace trait
// clang-format on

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
/// Of the actor: the positions in its config.json, and how far rope scaling
/// stretches them.
constexpr CountKey Positions{"verl.positions"},
    ScaledPositions{"verl.scaled_positions"};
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
void reportSettings(Settings &S, const Invocation *Call, const Job &J);

void checkBatches(Checker &C);
void checkMicroKeys(Checker &C);
void checkBudgets(Checker &C);

} // namespace meshc::verl

#endif // MESHC_FRAMEWORKS_VERL_VERL_H
