//===- Checker.h - Runs checks over a job ---------------------------------===//

#ifndef MESHC_ANALYSIS_CHECKER_H
#define MESHC_ANALYSIS_CHECKER_H

#include "IR/Job.h"

namespace meshc {

class Checker;

/// A finding that would explain another away.
struct Cause {
  Rule Id;
  Severity AtLeast = Severity::Remark;
};

/// A check reads no file and no option: it is a function of the IR.
struct Check {
  Rule Id;
  void (*Run)(Checker &);
  /// One cause gives one finding, so the check does not run where one of these
  /// is found. Under its own rule, that means by the first check of the rule.
  /// It is the only way in which one check depends on another.
  ArrayRef<Cause> YieldsTo = {};
  /// Null unless it is only for some of the roles in its rule's scope.
  bool (*AppliesTo)(const Role &) = nullptr;
};

/// What a skipped check lacked.
enum class Lack {
  /// Something in the job's own files that decides the mesh, the batch or the
  /// launch. This alone makes a job partly checked.
  Understanding,
  Gpu,
  /// The memory of a GPU that is named, but is not in meshc's table.
  GpuMemory,
  /// A value without which a part of a rank's memory is not counted.
  MemoryInput,
  Cluster,
  Model,
  Checkpoint,
  /// Anything else that the files do not decide.
  Other
};

/// A check that could not finish for want of a value.
struct SkippedCheck {
  Rule Id;
  std::string Reason;
  Lack Lacks = Lack::Understanding;
  /// Set if the reason is that this Python module could not be parsed.
  const SourceFile *UnreadModule = nullptr;
};

struct Findings {
  Diagnostics Found;
  std::vector<SkippedCheck> Skipped;

  void append(const Findings &More) {
    llvm::append_range(Found, More.Found);
    llvm::append_range(Skipped, More.Skipped);
  }
  /// Records that meshc has not read the job beyond \p Loc.
  void stopAt(Location Loc, StringRef Why) {
    Found.push_back({Rule::NotRead, Severity::Warning, Loc,
                     "meshc did not read the whole job: " + Why.str()});
    Skipped.push_back({Rule::NotRead, Why.str()});
  }
};

/// What a check sees, and how it reports.
class Checker {
public:
  /// Runs \p Checks on what has been inferred from \p Stated. A trial seeks no
  /// remedies.
  static Findings run(const Job &Stated, const Job &Inferred,
                      ArrayRef<Check> Checks, bool IsTrial);

  const Job &job() const { return Inferred; }
  /// The role that is being checked: the trained one under a rule about the
  /// job, and the first of the pool under a rule about a pool.
  const Role &role() const { return Inferred.Roles[CurrentRole]; }
  Rule rule() const { return Current; }

  /// Whether all of \p Values are known. If not, the check counts as skipped
  /// for want of \p What.
  template <typename... Ts> bool needs(Lack What, const Value<Ts> &...Values) {
    return ((Values.known() || skip(What, Values.From.Reason)) && ...);
  }
  /// The same for values of the mesh, the batch or the launch.
  template <typename... Ts> bool needs(const Value<Ts> &...Values) {
    return (Values.known() && ...) || needs(lackOfLayout(), Values...);
  }
  /// Records that the check cannot finish for want of \p What. Returns false.
  bool skip(Lack What, StringRef Reason);
  /// Why a value of the mesh, the batch or the launch is missing: the job has
  /// one that meshc could not work out, or it leaves its size to the cluster.
  Lack lackOfLayout() const;

  /// Reports at the first of \p Operands that the job's file states, with a
  /// note at each of the others. An error with an assumed operand becomes a
  /// warning.
  Diagnostic &report(Severity Level, std::string Message,
                     ArrayRef<Operand> Operands);
  Diagnostic &error(std::string Message, ArrayRef<Operand> Operands) {
    return report(Severity::Error, std::move(Message), Operands);
  }
  Diagnostic &warning(std::string Message, ArrayRef<Operand> Operands) {
    return report(Severity::Warning, std::move(Message), Operands);
  }
  Diagnostic &remark(std::string Message, ArrayRef<Operand> Operands) {
    return report(Severity::Remark, std::move(Message), Operands);
  }

  /// An error about settings that ask for opposite things. Unlike other rules
  /// about features, a fork that is not here is taken to keep it.
  Diagnostic &contradiction(std::string Message, ArrayRef<Operand> Operands) {
    return role().Engine.Source
               ? error(std::move(Message), Operands)
               : add(Severity::Error, std::move(Message), Operands);
  }

  /// Whether \p Edit, made to the role as the user stated it, removes the last
  /// finding without bringing a new error or warning. \p EditAll is made to
  /// every role, for a setting that several share.
  bool isCuredBy(function_ref<void(Role &)> Edit,
                 function_ref<void(Role &)> EditAll = nullptr);
  /// During a trial nobody reads the findings, so no remedy is worth seeking.
  bool isTrial() const { return IsTrial; }
  const Role &stated() const { return Stated.Roles[CurrentRole]; }

private:
  Checker(const Job &Stated, const Job &Inferred, ArrayRef<Check> Checks,
          bool IsTrial)
      : Stated(Stated), Inferred(Inferred), Checks(Checks), IsTrial(IsTrial),
        Finished(Checks.size() * Inferred.Roles.size()) {}

  Diagnostic &add(Severity Level, std::string Message,
                  ArrayRef<Operand> Operands);
  /// Runs the check at \p Index once, after those that it yields to.
  const Findings &findingsOf(size_t Index, size_t ForRole);

  const Job &Stated;
  const Job &Inferred;
  ArrayRef<Check> Checks;
  bool IsTrial;
  Rule Current = Rule::Syntax;
  size_t CurrentRole = 0;
  /// What the running check has found.
  Findings Result;
  /// What each finished check has found, by role and then by its index.
  std::vector<std::optional<Findings>> Finished;
  /// The findings of all the checks, to compare trials with.
  std::optional<Findings> Baseline;
};

} // namespace meshc

#endif // MESHC_ANALYSIS_CHECKER_H
