//===- Pipeline.cpp - Fuzzes the commands, from files to output -----------===//

#include "Driver/Commands.h"
#include "Support/OutputFile.h"
#include "Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace meshc;
namespace fs = llvm::sys::fs;

namespace {
struct Terminal : llvm::raw_string_ostream {
  using raw_string_ostream::raw_string_ostream;
  bool is_displayed() const override { return true; }
  bool has_colors() const override { return false; }
};
} // namespace

/// The input is several files, each after a line `#--- NAME` as in the tests.
static std::vector<std::string> writeFiles(StringRef Bytes, StringRef Folder) {
  constexpr size_t MaxFiles = 4;
  std::vector<std::string> Paths;
  for (StringRef Part : llvm::split(Bytes, "#--- ")) {
    auto [Name, Text] = Part.split('\n');
    std::string Path = formatted("{}/{}", Folder, Name);
    if (Paths.size() < MaxFiles && !Name.contains('/') &&
        !llvm::errorToBool(writeFile(Path, Text)))
      Paths.push_back(Path);
  }
  return Paths;
}

static void runCommand(decltype(runCheck) Command, const Options &Given) {
  std::string Printed;
  Terminal OS(Printed);
  SourceManager Sources;
  Command(Given, Sources, OS, OS);
  fuzz::require(llvm::all_of(Printed,
                             [](char C) {
                               return !llvm::isASCII(C) || llvm::isPrint(C) ||
                                      C == '\n' || C == '\t';
                             }),
                "a control character was printed");
}

void fuzz::run(StringRef Bytes) {
  llvm::SmallString<128> Folder;
  require(!fs::createUniqueDirectory("meshc-fuzz", Folder),
          "no scratch folder");
  // The length chooses the options, so that each run stays short.
  size_t Choice = Bytes.size();
  for (const std::string &Path : writeFiles(Bytes, Folder)) {
    Options Given{.Paths = {Path}, .Output = "-"};
    if (Choice % 2)
      Given.Job.Cluster = {.Nodes = Count::fixed(2),
                           .GpusPerNode = Count::fixed(8),
                           .Gpu = Word::fixed("H100")};
    Given.Format = static_cast<OutputFormat>(Choice % 5);
    Given.With = &allTargets()[Choice / 2 % allTargets().size()];
    for (auto *Command : {runCheck, runShow, runEstimate, runEmit})
      runCommand(Command, Given);
    Given.PrintsDiff = Choice % 3 == 0;
    runCommand(Choice % 7 == 0 ? runPlan : runCheck, Given);
  }
  require(!fs::remove_directories(Folder), "the scratch folder stays");
}
