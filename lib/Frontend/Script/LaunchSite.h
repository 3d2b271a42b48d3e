//===- LaunchSite.h - The command that leads to a launch ------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_LAUNCHSITE_H
#define MESHC_FRONTEND_SCRIPT_LAUNCHSITE_H

#include "Shell/Evaluator.h"

#include <set>

namespace meshc {

/// One run of a command that is written in the script itself.
struct LaunchSite {
  /// A command that it runs in turn, as through `bash -c`.
  struct Call {
    std::vector<shell::Text> Words;
    shell::State Before, After;
    bool IsInTask = false;
    bool HasAssignments = false;
    /// The calls that this one makes come next, and end here.
    size_t End = 0;
    /// Each operator, with its target.
    std::vector<std::pair<std::string, shell::Text>> Redirections = {};
  };

  Location Span;
  shell::State Before;
  std::vector<Call> Calls = {};
  bool WritesFiles = false;
};

/// Keeps what it takes to write a launch anew.
class SiteTracer {
public:
  /// \p IsOwn tells the script's own commands by their spans.
  explicit SiteTracer(std::function<bool(Location)> IsOwn)
      : IsOwn(std::move(IsOwn)) {}

  /// Runs \p C through \p Run. \p IsNested says that a launcher or a wrapper
  /// has started it, and \p IsInTask that srun or mpirun has.
  shell::Truth trace(shell::Evaluator &Shell, const shell::Statement &S,
                     const shell::Command &C, bool IsNested, bool IsInTask,
                     shell::Evaluator::Action Run);

  /// Null inside a substitution.
  std::shared_ptr<const LaunchSite> site() const { return Current; }
  size_t timesRun(Location Span) const { return Runs.count(Span.Begin); }

private:
  std::function<bool(Location)> IsOwn;
  std::shared_ptr<LaunchSite> Current;
  std::multiset<size_t> Runs;
};

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_LAUNCHSITE_H
