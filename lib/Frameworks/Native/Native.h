//===- Native.h - meshc's own job file ------------------------------------===//

#ifndef MESHC_FRAMEWORKS_NATIVE_NATIVE_H
#define MESHC_FRAMEWORKS_NATIVE_NATIVE_H

#include "Frameworks/Framework.h"

namespace meshc::native {

/// What meshc.toml shares with the job file: `version`, `[cluster]`, and
/// `[launch]` without its command.
ArrayRef<Key> sharedKeys();
Cluster lowerCluster(Settings &S, SourceManager &Sources);
/// \p Named as seen from the file that names it.
std::string pathOf(const Word &Named);

Job lower(Settings &S, ConfigFiles &Files);
Launch lowerLaunch(Settings &S);
Words lowerCommand(Settings &S);

/// Why a script cannot pass this option to sbatch, if it cannot.
struct Objection {
  Rule Id;
  std::string Message;
};
std::optional<Objection> judgeSlurmOption(StringRef Name, StringRef Text);

} // namespace meshc::native

#endif // MESHC_FRAMEWORKS_NATIVE_NATIVE_H
