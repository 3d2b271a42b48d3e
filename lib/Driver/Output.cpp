//===- Output.cpp - Writes what emit and plan have made -------------------===//

#include "Driver/Commands.h"

#include "Support/OutputFile.h"
#include "Support/Secrets.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

static llvm::Error refuseToReplace(Product Made, const Job &J,
                                   const Options &Given,
                                   SourceManager &Sources) {
  StringRef Path = Given.Output;
  llvm::vfs::Status Old = Sources.status(Path);
  if (!Old.isRegularFile())
    return llvm::Error::success();
  std::vector<std::string> Inputs =
      J.Launch.Command.Contents.value_or(std::vector<std::string>());
  for (StringRef Line :
       J.Launch.Setup.Contents.value_or(std::vector<std::string>())) {
    SmallVector<StringRef> Named;
    llvm::SplitString(Line, Named, " \t\n;&|<>()=\"'");
    llvm::append_range(Inputs,
                       llvm::map_range(Named, std::mem_fn(&StringRef::str)));
  }
  for (const SourceFile *File : Sources.opened())
    Inputs.push_back(File->path().str());
  if (llvm::any_of(Inputs, [&](StringRef Input) {
        return Sources.isSameFile(Input, Path);
      }))
    return failure(
        formatted("-o {} would replace a file that the job reads", Path));

  if (Given.Forces || Old.getSize() == 0)
    return llvm::Error::success();
  constexpr uint64_t TopSize = 64;
  if (Sources.openStart(Path, TopSize)
          .text()
          .contains("# " + Made.Signature.str()))
    return llvm::Error::success();
  return failure(formatted("-o {} would replace a file that this command did "
                           "not write; give --force to replace it",
                           Path));
}

ExitStatus meshc::writeOutput(Product Made, const Job &J, const Options &Given,
                              SourceManager &Sources, raw_ostream &Out,
                              raw_ostream &Err) {
  if (Given.Output == "-") {
    bool HasSecrets = !findSecrets(Made.Text).empty();
    // A terminal is for reading, and a file or a pipe for running.
    printVerbatim(Out.is_displayed() ? redacted(Made.Text) : Made.Text, Out);
    if (HasSecrets)
      printNote(Err, "this holds a token, key or password; -o writes it to a "
                     "file that is no more readable than its source");
    return Success;
  }
  if (llvm::Error Refusal = refuseToReplace(Made, J, Given, Sources))
    return complain(Err, toString(std::move(Refusal)));
  if (llvm::Error Failure = writeFile(Given.Output, Made.Text,
                                      {Made.IsExecutable, Sources.opened()}))
    return complain(Err, toString(std::move(Failure)));
  return Success;
}
