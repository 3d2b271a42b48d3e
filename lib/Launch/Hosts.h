//===- Hosts.h - The hosts that a launcher is given -----------------------===//

#ifndef MESHC_LAUNCH_HOSTS_H
#define MESHC_LAUNCH_HOSTS_H

#include "IR/Launch.h"
#include "Shell/Evaluator.h"

namespace meshc {

struct Hosts {
  Count Nodes;
  /// Unset if no host has a count, and unknown if they differ.
  Count Slots;
  Value<HostList> Names;
};

Hosts countHosts(const Value<HostList> &Names);

/// Reads the lines of a host file.
Value<HostList> readHosts(const shell::Text &Lines, const Provenance &From);
Value<HostList> readHostFile(const shell::Text &Path, shell::Evaluator &Shell);

} // namespace meshc

#endif // MESHC_LAUNCH_HOSTS_H
