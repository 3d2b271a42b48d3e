//===- Entry.h - Lowers what an entry script proves -----------------------===//

#ifndef MESHC_FRONTEND_ENTRY_ENTRY_H
#define MESHC_FRONTEND_ENTRY_ENTRY_H

#include "Frontend/Entry/ScriptMesh.h"

namespace meshc::entry {

/// Whether \p File may start a distributed job, by a look at its text.
bool mayBeEntryScript(const SourceFile &File);

std::optional<Diagnostic> judgeEncoding(const SourceFile &File);

/// Adds to \p J what \p File does when it is called as in \p Line. Returns
/// whether it joins a process group.
Expected<bool> lower(const SourceFile &File, CommandLine Line, Job &J);

void lowerClipping(const EntryScript &Script, const ScriptMesh &Mesh, Role &R);
void lowerLoss(const EntryScript &Script, Role &R);
void lowerCollectives(const EntryScript &Script, Role &R);

/// The tensor that \p E combines in place, or null.
const Expr *combinedTensor(const Event &E);
/// Whether some part of \p Value has been combined across ranks by then.
bool isCombined(const Expr &Value, ArrayRef<Event> Earlier);

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_ENTRY_H
