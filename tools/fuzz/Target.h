//===- Target.h - What the fuzzers share ----------------------------------===//

#ifndef MESHC_FUZZ_TARGET_H
#define MESHC_FUZZ_TARGET_H

#include "Support/Source.h"

#include "llvm/Support/ErrorHandling.h"

namespace meshc::fuzz {

/// Each fuzzer defines this.
void run(StringRef Bytes);

inline void require(bool Holds, const char *What) {
  if (!Holds)
    llvm::report_fatal_error(What);
}

inline void requireInFile(const Location &Loc) {
  require(!Loc ||
              (Loc.Begin <= Loc.End && Loc.Begin <= Loc.File->text().size()),
          "a location lies outside its file");
}

} // namespace meshc::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers, readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  meshc::fuzz::run({Data, Size});
  return 0;
}

#endif // MESHC_FUZZ_TARGET_H
