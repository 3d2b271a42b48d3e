//===- Verifier.h - The IR's invariants -----------------------------------===//

#ifndef MESHC_IR_VERIFIER_H
#define MESHC_IR_VERIFIER_H

#include "IR/Job.h"

namespace meshc {

/// Checks what every producer of IR must ensure, whatever the user wrote.
llvm::Error verify(const Job &J);

} // namespace meshc

#endif // MESHC_IR_VERIFIER_H
