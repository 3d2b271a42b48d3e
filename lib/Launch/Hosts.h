//===- Hosts.h - The hosts that a launcher is given -----------------------===//

#ifndef MESHC_LAUNCH_HOSTS_H
#define MESHC_LAUNCH_HOSTS_H

#include "IR/Launch.h"
#include "Launch/LauncherOptions.h"
#include "Shell/Evaluator.h"

namespace meshc {

struct Hosts {
  Count Nodes;
  /// Unset if no host has a count, and unknown if they differ.
  Count Slots;
  Value<HostList> Names;
};

Hosts countHosts(const Value<HostList> &Names);

Value<HostList> readHostFile(const shell::Text &Path, shell::Evaluator &Shell);
/// Counts the hosts in \p Lines, even if their names are known only at run
/// time.
Hosts countHostLines(const shell::Text &Lines, const Provenance &From);
Hosts countHostFile(const shell::Text &Path, shell::Evaluator &Shell);

/// A host's name that is known only at run time, and is no other host's.
shell::Text someHost(shell::Evaluator &Shell, Location Loc = {},
                     StringRef Tag = tags::SomeHost);
/// A scheduler's list of \p Nodes hosts, with \p Repeats lines for each that
/// end in \p Suffix. If they cannot be counted, only the first line is known.
shell::Text listHosts(const Count &Nodes, const Count &Repeats,
                      shell::Evaluator &Shell, const shell::Text &Suffix = {});

/// Records in \p A what kind of host \p Address, the master's, names.
void readMasterHost(const shell::Text &Address, Location Use, Agent &A);

} // namespace meshc

#endif // MESHC_LAUNCH_HOSTS_H
