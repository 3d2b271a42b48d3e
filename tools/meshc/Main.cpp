//===- Main.cpp - The meshc tool ------------------------------------------===//

#include "Driver/Driver.h"

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

/// Page faults are a third of the time that one script takes, and are cheaper
/// in one call. A kernel that refuses the call faults the pages in as usual.
static void prefaultHeap() {
#if defined(__GLIBC__) && defined(MADV_POPULATE_WRITE)
  constexpr int PageSize = 4096, Size = 160 * PageSize;
  // Or freeing the block would hand its pages back.
  mallopt(M_MMAP_THRESHOLD, 8 * Size);
  mallopt(M_TRIM_THRESHOLD, 8 * Size);
  void *Block = std::aligned_alloc(PageSize, Size);
  madvise(Block, Size, MADV_POPULATE_WRITE);
  std::free(Block);
#endif
}

int main(int Argc, char **Argv) {
  prefaultHeap();
  return meshc::runTool(Argc, Argv, meshc::meshcMain);
}
