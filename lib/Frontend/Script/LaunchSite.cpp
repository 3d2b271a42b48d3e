//===- LaunchSite.cpp - The command that leads to a launch ----------------===//

#include "Frontend/Script/LaunchSite.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using namespace meshc::shell;

/// Whether \p Site writes a file, other than by redirecting a call's output.
static bool writesFiles(const LaunchSite &Site, const State &After) {
  llvm::StringSet<> Outputs;
  for (const LaunchSite::Call &Next : Site.Calls) {
    for (const auto &[_, Target] : Next.Redirections)
      Outputs.insert(Next.Before.resolve(Target));
    if (Next.Words[0].str() == "tee")
      for (const Text &Target : Next.Words)
        Outputs.insert(Next.Before.resolve(Target));
  }
  bool Writes = false;
  After.Files.forEachDifference(
      Site.Before.Files,
      [&](StringRef Path, const SharedVariable &New, const SharedVariable &) {
        // Removing one is a call like any other.
        Writes |= New && !New->Items.empty() && !Outputs.contains(Path);
      });
  return Writes;
}

Truth SiteTracer::trace(Evaluator &Shell, const Statement &S, const Command &C,
                        bool IsNested, bool IsInTask, Evaluator::Action Run) {
  if (Shell.inSubstitution()) {
    llvm::SaveAndRestore NoSite(Current, {});
    return Run();
  }
  if (!IsNested && IsOwn(S.Span)) {
    Runs.insert(S.Span.Begin);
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
