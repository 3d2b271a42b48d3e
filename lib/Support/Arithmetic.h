//===- Arithmetic.h - Arithmetic on users' numbers ------------------------===//

#ifndef MESHC_SUPPORT_ARITHMETIC_H
#define MESHC_SUPPORT_ARITHMETIC_H

#include "Support/LLVM.h"

#include "llvm/Support/MathExtras.h"

namespace meshc {

/// The largest degree, size or number of ranks. PyTorch, MPI and NCCL all keep
/// a rank in a C int.
constexpr int64_t MaxCount = INT32_MAX;

/// The most GPUs in a node or a fast domain. It bounds the work of placing
/// groups on nodes.
constexpr int64_t MaxDomainSize = 16384;

/// The most ranks that are visited one by one, where strides do not serve.
constexpr int64_t MaxEnumerated = 1 << 20;

/// Multiplies counts. A product that does not fit gives INT64_MAX.
inline int64_t saturatingProduct(int64_t Left, int64_t Right) {
  int64_t Product = 0;
  return llvm::MulOverflow(Left, Right, Product) ? INT64_MAX : Product;
}

/// The divisors of \p Number, smallest first.
std::vector<int64_t> divisorsOf(int64_t Number);

} // namespace meshc

#endif // MESHC_SUPPORT_ARITHMETIC_H
