//===- Shell.cpp - Fuzzes the shell parser and evaluator ------------------===//

#include "Shell/Evaluator.h"
#include "Target.h"

using namespace meshc;
using namespace meshc::shell;

namespace {
/// A machine with no programs and no files.
class EmptyHost : public Host {
public:
  std::optional<Text> observe(const Command &C) override {
    for (const Text &Word : C.Words)
      fuzz::requireInFile(Word.location());
    return std::nullopt;
  }
  Expected<const SourceFile *> open(StringRef) override { return nullptr; }
  Truth perform(const Statement &, const Command &,
                function_ref<Truth()> Run) override {
    return Run();
  }
};
} // namespace

void fuzz::run(StringRef Bytes) {
  SourceFile File("job.sh", Bytes);
  EmptyHost Outside;
  for (bool AssumesNothing : {false, true})
    Evaluator(Outside, AssumesNothing).run(Text::of(File));
}
