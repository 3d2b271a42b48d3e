//===- Pickle.cpp - Fuzzes the reader of pickles --------------------------===//

#include "Frontend/Checkpoint/Pickle.h"
#include "Target.h"

using namespace meshc;

void fuzz::run(StringRef Bytes) {
  checkpoint::Pickle Read(llvm::MemoryBuffer::getMemBuffer(
      Bytes, "", /*RequiresNullTerminator=*/false));
  for (auto [Key, Value] : Read.root().entries())
    (*Value)[Key->Text].entries();
}
