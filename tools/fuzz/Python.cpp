//===- Python.cpp - Fuzzes the Python parser and tracer -------------------===//

#include "Python/Trace.h"
#include "Target.h"

using namespace meshc;

void fuzz::run(StringRef Bytes) {
  SourceFile File("train.py", Bytes);
  python::Trace Calls;
  llvm::consumeError(Calls.read(
      File, [](const python::Expr &) { return std::optional<bool>(); }));
  for (const python::Event &Next : Calls.Events)
    requireInFile(Next.What->Loc);
}
