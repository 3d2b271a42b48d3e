//===- Python.cpp - Fuzzes the Python reader ------------------------------===//

#include "Frameworks/PyTorch/PyTorch.h"
#include "Frontend/JobBuilder.h"
#include "Target.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;

/// The input is an entry script, followed by modules that it may import. Each
/// comes after a line `#--- NAME`, as in the tests.
void fuzz::run(StringRef Bytes) {
  auto Files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  auto Add = [&](StringRef Name, StringRef Text) {
    Files->addFile("/job/" + Name, /*ModificationTime=*/0,
                   llvm::MemoryBuffer::getMemBufferCopy(Text));
  };
  Bytes.consume_front("#--- ");
  Add("train.py", Bytes.split("#--- ").first.split('\n').second);
  for (StringRef Part : llvm::drop_begin(llvm::split(Bytes, "#--- ")))
    Add(Part.split('\n').first, Part.split('\n').second);
  SourceManager Sources(Files);
  ReadContext Context{Sources};
  const SourceFile &Entry = llvm::cantFail(Sources.open("/job/train.py"));
  Job J;
  J.Framework.Name = pytorch::Descriptor.Name;
  Findings Out;
  JobBuilder Builder(Context, {&Entry}, JobFiles::beside(Entry, Sources), Out);
  llvm::consumeError(
      Builder
          .readEntryScript(Entry, {.Loc = {&Entry}, .Folder = "/job"}, J, Out)
          .takeError());
  for (const Diagnostic &D : Out.Found)
    requireInFile(D.Loc);
  requireInFile(J.trained().Program.LoneCall.From.Loc);
}
