//===- Entry.h - Lowers what an entry script proves -----------------------===//

#ifndef MESHC_FRONTEND_ENTRY_ENTRY_H
#define MESHC_FRONTEND_ENTRY_ENTRY_H

#include "Analysis/Checker.h"
#include "Frontend/Entry/Runtime/ProgramStart.h"

namespace meshc::entry {

/// Whether \p File may start a distributed job, by a look at its text.
bool mayBeEntryScript(const SourceFile &File);
/// Whether \p File may start its ranks without a launcher, by the same look.
bool mayStartRanks(const SourceFile &File);

/// Whether \p File trains by itself, by the same look.
bool hasOwnLoop(const SourceFile &File);

/// Whether imports of the package \p Name are never followed.
bool isLibraryPackage(StringRef Name);

/// Why Python would refuse \p File as it was saved or pasted, if it would.
std::optional<Diagnostic> judgeEncoding(const SourceFile &File);

/// What a program has been seen to do.
struct Outcome {
  bool JoinsGroup = false;
  bool StartsRanks = false;
  /// The work of following it, as the number of values that were worked out.
  size_t Work = 0;
};

/// Adds to \p J what the program in \p File does when it is started so. \p Out
/// gets what is wrong between the program and its flags or its configs.
Expected<Outcome> lower(const SourceFile &File, const ProgramStart &Start,
                        python::ModuleCache &Parsed, Job &J, Findings &Out);

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_ENTRY_H
