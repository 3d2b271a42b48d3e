//===- ForkFlags.h - Holds settings against a fork's source ---------------===//

#ifndef MESHC_CONFIG_FORKFLAGS_H
#define MESHC_CONFIG_FORKFLAGS_H

#include "Config/KeyUse.h"

namespace meshc {

/// Holds the flag \p U against the parser in the repository's copy of the
/// framework. Returns false if that leaves it to be judged as upstream would.
bool judgeByFork(const Node &Root, const KeyUse &U, const LoadContext &Around,
                 Validation &Result, Diagnostics &Found);

/// Whether \p U, a key that \p Source defines, is the fork's own, or has a
/// value that only the fork may take. \p In is the fork's version.
bool differsFromUpstream(const KeyUse &U, const Checkout &Source, Version In);

/// Makes one finding of those about refused keys, from \p First on, if they
/// show that the job is written for other code than \p R.
void foldForksKeys(const Release &R, Diagnostics &Found, size_t First);

/// Gives the findings from \p First on one cause, if they are about many
/// settings of one command that the repository's code lacks. Returns whether
/// they show that code which was only assumed to run does not.
bool groupLackingSettings(Diagnostics &Found, size_t First);

} // namespace meshc

#endif // MESHC_CONFIG_FORKFLAGS_H
