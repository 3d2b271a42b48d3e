//===- IR.cpp - Fuzzes the text form of the IR ----------------------------===//

#include "IR/TextForm.h"
#include "Target.h"

using namespace meshc;

static std::optional<std::string> reprint(StringRef Text) {
  SourceManager Sources;
  std::optional<Job> J = llvm::expectedToStdOptional(
      parseIR(Sources.add("job.mesh", Text), Sources));
  if (!J)
    return std::nullopt;
  std::string Printed;
  llvm::raw_string_ostream OS(Printed);
  printIR(*J, OS);
  return Printed;
}

void fuzz::run(StringRef Bytes) {
  if (std::optional<std::string> Printed = reprint(Bytes))
    reprint(*Printed);
}
