//===- Arithmetic.cpp - Arithmetic on users' numbers ----------------------===//

#include "Support/Arithmetic.h"

std::vector<int64_t> meshc::divisorsOf(int64_t Number) {
  std::vector<int64_t> Divisors;
  for (int64_t Small = 1; Small <= Number / Small; ++Small) {
    if (Number % Small != 0)
      continue;
    Divisors.push_back(Small);
    if (Small != Number / Small)
      Divisors.push_back(Number / Small);
  }
  llvm::sort(Divisors);
  return Divisors;
}
