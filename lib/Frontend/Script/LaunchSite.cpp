//===- LaunchSite.cpp - The command that leads to a launch ----------------===//

#include "Frontend/Script/LaunchSite.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using namespace meshc::shell;

/// Apart from the output of its calls.
static bool writesFiles(const LaunchSite &Site, const State &After) {
  if (After.Files.isCopyOf(Site.Before.Files))
    return false;
  VariableTable::Map Old(Site.Before.Files.begin(), Site.Before.Files.end()),
      New(After.Files.begin(), After.Files.end());
  for (const LaunchSite::Call &Next : Site.Calls)
    for (const auto &[_, Target] : Next.Redirections)
      New[Next.Before.resolve(Target)] = Old[Next.Before.resolve(Target)];
  // Removing one is a call like any other.
  return llvm::any_of(New, [&](const auto &Entry) {
    return Entry.second != Old[Entry.first] && !Entry.second->Items.empty();
  });
}

Truth SiteTracer::trace(Evaluator &Shell, const Statement &S, const Command &C,
                        bool IsNested, bool IsInTask, Evaluator::Action Run) {
  if (Shell.inSubstitution()) {
    llvm::SaveAndRestore NoSite(Current, {});
    return Run();
  }
  if (!IsNested && IsOwn(S.Span)) {
    llvm::SaveAndRestore NewSite(
        Current,
        std::make_shared<LaunchSite>(LaunchSite{S.Span, Shell.snapshot()}));
    Truth Status = Run();
    Current->WritesFiles = writesFiles(*Current, Shell.state());
    return Status;
  }
  // These only group other commands.
  StringRef Name = C.Words[0].str();
  if (!Current || Name == "eval" || Shell.state().Functions.lookup(Name))
    return Run();

  size_t Index = Current->Calls.size();
  Current->Calls.push_back(
      {C.Words, Shell.snapshot(), {}, IsInTask, !S.Assignments.empty()});
  for (const Redirection &R : S.Redirections)
    Current->Calls[Index].Redirections.emplace_back(
        R.Operator, Shell.expandJoined(*R.Target));
  Truth Status = Run();
  Current->Calls[Index].After = Shell.snapshot();
  Current->Calls[Index].End = Current->Calls.size();
  return Status;
}
