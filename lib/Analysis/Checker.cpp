//===- Checker.cpp - Runs checks over a job -------------------------------===//

#include "Analysis/Checker.h"

#include "Analysis/Infer.h"
#include "Analysis/Placement.h"

using namespace meshc;

namespace {
enum class Scope { Role, Trainer, Pool, Job };
} // namespace

static Scope scopeOf(Rule Id) {
  constexpr Scope Scopes[] = {
#define RULE(Id, Name, Area, Of) Scope::Of,
#include "Support/Rules.def"
  };
  return Scopes[static_cast<size_t>(Id)];
}

/// The role whose run of the rule \p Id covers the role at \p Index.
static size_t representative(Rule Id, ArrayRef<Role> Roles, size_t Index) {
  if (scopeOf(Id) != Scope::Pool)
    return scopeOf(Id) == Scope::Job ? 0 : Index;
  return std::ranges::find(Roles, Roles[Index].Pool, &Role::Pool) -
         Roles.begin();
}

const Findings &Checker::findingsOf(size_t Index, size_t ForRole) {
  const Check &Own = Checks[Index];
  ForRole = representative(Own.Id, Inferred.Roles, ForRole);
  std::optional<Findings> &Done = Finished[ForRole * Checks.size() + Index];
  if (Done)
    return *Done;
  const Role &R = Inferred.Roles[ForRole];
  if ((scopeOf(Own.Id) == Scope::Trainer && R.Kind != RoleKind::Trains) ||
      (Own.AppliesTo && !Own.AppliesTo(R)))
    return Done.emplace();
  for (const Cause &Next : Own.YieldsTo)
    for (size_t I = 0; I < Checks.size(); ++I) {
      if (Checks[I].Id != Next.Id)
        continue;
      if (I != Index && reaches(findingsOf(I, ForRole).Found, Next.AtLeast))
        return Done.emplace();
      if (Next.Id == Own.Id)
        break;
    }
  Current = Own.Id;
  CurrentRole = ForRole;
  Own.Run(*this);
  return Done.emplace(std::exchange(Result, {}));
}

Findings Checker::run(const Job &Stated, const Job &Inferred,
                      ArrayRef<Check> Checks, bool IsTrial) {
  Checker C(Stated, Inferred, Checks, IsTrial);
  Findings All;
  for (size_t I = 0; I < Checks.size(); ++I) {
    size_t First = All.Found.size();
    for (size_t R = 0; R < Inferred.Roles.size(); ++R) {
      if (representative(Checks[I].Id, Inferred.Roles, R) != R)
        continue;
      const Findings &Own = C.findingsOf(I, R);
      // Roles that share a setting share the finding about it.
      size_t OfOtherRoles = All.Found.size() - First;
      for (const Diagnostic &New : Own.Found)
        if (New.Loc == Inferred.Loc ||
            llvm::none_of(ArrayRef(All.Found).slice(First, OfOtherRoles),
                          [&](const Diagnostic &Old) {
                            return Old.Loc == New.Loc && Old.Level >= New.Level;
                          }))
          All.Found.push_back(New);
      if (All.Skipped.empty() || All.Skipped.back().Id != Checks[I].Id)
        llvm::append_range(All.Skipped, Own.Skipped);
    }
  }
  return All;
}

bool Checker::skip(Lack What, StringRef Reason) {
  if (Result.Skipped.empty())
    Result.Skipped.push_back({Current, Reason.str(), What});
  return false;
}

Lack Checker::lackOfLayout() const {
  const Role &R = stated();
  // A server that is started elsewhere is no part of the job's own files.
  if (R.Kind == RoleKind::Generates && R.Mesh.Order.unset())
    return Lack::Other;
  const Batch &B = R.Batch;
  auto IsUnknown = [](const auto &...Values) {
    return ((Values.From.Kind == Origin::Unknown) || ...);
  };
  if (IsUnknown(R.Mesh.Order, B.Global, B.Micro, B.Microbatches, B.Accumulation,
                B.Local, R.Cluster.Nodes, R.Cluster.GpusPerNode,
                R.Cluster.WorldSize) ||
      llvm::any_of(R.Mesh.Degrees.Slots, IsUnknown))
    return Lack::Understanding;
  if (role().Cluster.WorldSize.known())
    return Lack::Other;
  return Stated.Launch.IsScripted.is(true) ? Lack::Understanding
                                           : Lack::Cluster;
}

static std::optional<Note> noteFor(const Operand &Op) {
  const Provenance &From = Op.From;
  if (From.isAssumed())
    return std::nullopt;
  // Quoting the setting is exact even where the IR holds what it means.
  if (From.Kind == Origin::Written && !From.Name.empty()) {
    // A value that is put together may be placed at its opening quote.
    bool IsQuotable = From.Loc && !From.Use && From.Loc.text() != "\"" &&
                      From.Loc.text().find_first_of("\n\\") == StringRef::npos;
    return Note{From.Loc, formatted("{} is {}", From.Name,
                                    IsQuotable ? From.Loc.text() : Op.Text)};
  }
  if (From.Kind == Origin::Default && From.Name.starts_with("--") &&
      Op.Text == "0")
    return Note{{}, From.Name + " is not given"};
  // A factor of one explains nothing.
  if (From.Kind == Origin::Default && !From.Name.empty() && Op.Text != "1" &&
      !(From.Name.starts_with("--") && Op.Text == "false"))
    return Note{{}, formatted("{} is {} by default", From.Name, Op.Text)};
  return std::nullopt;
}

Diagnostic &Checker::add(Severity Level, std::string Message,
                         ArrayRef<Operand> Operands) {
  std::vector<Operand> Leaves = leavesOf(Operands);
  auto Primary = llvm::find_if(Leaves, [&](const Operand &Op) {
    const SourceFile *File = Op.From.Loc.File;
    return File &&
           (File == Inferred.Loc.File || Inferred.reads(File) || Op.From.Use);
  });
  Diagnostic D{Current, Level,
               Primary == Leaves.end() ? Inferred.Loc : Primary->From.Loc,
               std::move(Message)};

  if (!role().Name.empty() && scopeOf(Current) <= Scope::Trainer)
    D.Message = formatted("in the {}, {}", role().Name, D.Message);
  if (Location Use = Primary == Leaves.end() ? Location() : Primary->From.Use;
      Use && Inferred.Launch.IsScripted.is(true) &&
      Use.File->lineAt(Use.Begin).data() !=
          D.Loc.File->lineAt(D.Loc.Begin).data())
    D.Notes.push_back(
        {Use, formatted("it is used here as {}", Primary->From.Name)});
  for (const Operand &Op : Leaves) {
    noteAssumption(Op.From, D);
    if (int64_t Number = 0; Op.From.Kind == Origin::Written &&
                            !StringRef(Op.Text).getAsInteger(10, Number))
      D.Numbers.push_back(Number);
    std::optional<Note> N = noteFor(Op);
    if (!N && Op.From.Loc && Op.From.Loc == role().Cluster.Hosts.From.Loc)
      N = {Op.From.Loc, "the hosts and their slots come from here"};
    if (N && N->Loc != D.Loc && !llvm::is_contained(D.Notes, *N))
      D.Notes.push_back(std::move(*N));
  }
  // Several scripts may share a config, so say which one is meant.
  if (Inferred.Launch.IsScripted.is(true) && !pointsInto(D, Inferred.Loc.File))
    D.Notes.push_back({Inferred.Loc, "the job is launched here"});
  return Result.Found.emplace_back(std::move(D));
}

Diagnostic &Checker::report(Severity Level, std::string Message,
                            ArrayRef<Operand> Operands) {
  Diagnostic &D = add(Level, std::move(Message), Operands);
  if (Current == Rule::IncompatibleFeatures)
    role().Engine.holdToSource(
        D, [&](const Checkout &Source) { return Source.relates(Operands); });
  return D;
}

/// Whether remedies cost too much to seek, as each trial lists the hosts anew.
static bool isTooLargeToTry(const Cluster &On) {
  constexpr int64_t MaxListed = 1 << 14;
  return (On.Topology.known() &&
          (On.Topology->Groups.back().size() > MaxListed ||
           On.Nodes.exceeds(MaxListed))) ||
         (hasUnequalNodes(On) && On.WorldSize.exceeds(MaxListed));
}

bool Checker::isCuredBy(function_ref<void(Role &)> Edit,
                        function_ref<void(Role &)> EditAll) {
  if (IsTrial || isTooLargeToTry(role().Cluster))
    return false;
  if (!Baseline)
    Baseline = run(Stated, Inferred, Checks, /*IsTrial=*/true);
  Job Edited = Stated;
  if (EditAll)
    llvm::for_each(Edited.Roles, EditAll);
  Edit(Edited.Roles[CurrentRole]);
  Findings After = run(Edited, infer(Edited), Checks, /*IsTrial=*/true);

  const Diagnostic &Fault = Result.Found.back();
  auto IsTolerable = [&](const Diagnostic &New) {
    if (New.Level == Severity::Remark &&
        (New.Id != Current || Fault.Level > Severity::Remark))
      return true;
    // Under the same rule, only what was already a separate finding may stay.
    return llvm::any_of(Baseline->Found, [&](const Diagnostic &Old) {
      return Old.Id == New.Id && Old.Level >= New.Level &&
             (New.Id != Current ||
              (Old.Message == New.Message && Old.Message != Fault.Message));
    });
  };
  return llvm::all_of(After.Found, IsTolerable);
}
