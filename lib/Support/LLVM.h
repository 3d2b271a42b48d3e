//===- LLVM.h - LLVM names used throughout meshc --------------------------===//

#ifndef MESHC_SUPPORT_LLVM_H
#define MESHC_SUPPORT_LLVM_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace meshc {
using llvm::ArrayRef;
using llvm::Expected;
using llvm::function_ref;
using llvm::raw_ostream;
using llvm::SmallVector;
using llvm::StringLiteral;
using llvm::StringRef;
} // namespace meshc

#endif // MESHC_SUPPORT_LLVM_H
