//===- Python.cpp - Fuzzes the Python reader ------------------------------===//

#include "Frameworks/PyTorch/PyTorch.h"
#include "Frontend/Entry/Entry.h"
#include "Target.h"

using namespace meshc;

/// Form feeds part the input into a program's modules, which may import each
/// other.
void fuzz::run(StringRef Bytes) {
  auto Files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  for (StringRef Name : words("train a pkg/__init__ pkg/b")) {
    Files->addFile(
        formatted("/job/{}.py", Name), /*ModificationTime=*/0,
        llvm::MemoryBuffer::getMemBufferCopy(Bytes.split('\f').first));
    Bytes = Bytes.split('\f').second;
  }
  SourceManager Sources(Files);
  python::ModuleCache Modules(Sources);
  const SourceFile &Entry = llvm::cantFail(Sources.open("/job/train.py"));
  Job J;
  J.Framework.Name = pytorch::Descriptor.Name;
  Findings Out;
  llvm::consumeError(
      entry::lower(Entry, {.Loc = {&Entry}, .Folder = "/job"}, Modules, J, Out)
          .takeError());
  for (const Diagnostic &D : Out.Found)
    requireInFile(D.Loc);
  requireInFile(J.trained().Program.LoneCall.From.Loc);
}
