//===- Program.cpp - Whose trainer a program uses -------------------------===//
//
// A job's framework is chosen before its program is parsed, so this goes by the
// text of the imports.
//
//===----------------------------------------------------------------------===//

#include "Frameworks/Trl/Trl.h"
#include "Python/Imports.h"
#include "Support/Paths.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using python::Import;
namespace path = llvm::sys::path;

bool trl::importsFromTrl(StringRef Program, StringRef Name) {
  return Program.contains("trl." + Name.str()) ||
         llvm::any_of(python::skimImports(Program), [&](const Import &Next) {
           return Next.Name == Name && Next.isFrom("trl");
         });
}

bool trl::usesStockTrainer(StringRef Program) {
  auto CallsAfter = [&](char Before) {
    return Program.contains(Before + std::string("GRPOTrainer("));
  };
  return importsFromTrl(Program, "GRPOTrainer") &&
         (Program.contains("(GRPOTrainer)") ||
          llvm::any_of(StringRef(" =.\n"), CallsAfter));
}

/// The file of \p Module, in the folder of \p From or one of the next above.
static const SourceFile *openModule(const SourceFile &From, StringRef Module,
                                    SourceManager &Sources) {
  constexpr int MaxLevels = 4;
  std::string Below = Module.ltrim('.').str(),
              Start = absolutePath(From.path());
  std::ranges::replace(Below, '.', '/');
  StringRef Folder = Start;
  for (int Level = 0; Level < MaxLevels; ++Level) {
    Folder = path::parent_path(Folder);
    for (const char *Ending : {".py", "/__init__.py"}) {
      Expected<const SourceFile &> File =
          Sources.open(shortPath(absolutePath(Below + Ending, Folder)));
      if (File)
        return &*File;
      llvm::consumeError(File.takeError());
    }
  }
  return nullptr;
}

/// \p Depth counts the packages that have passed the class on.
static bool testsGroups(const SourceFile &From, const Import &Trainer,
                        SourceManager &Sources, int Depth = 0) {
  const SourceFile *File = openModule(From, Trainer.Module, Sources);
  if (!File || Depth > 2)
    return false;
  StringRef Text = File->text();
  if (Text.contains(formatted("class {}(", Trainer.Name)))
    return (Text.contains(formatted("class {}(GRPOTrainer)", Trainer.Name)) &&
            trl::importsFromTrl(Text, "GRPOTrainer")) ||
           Text.contains("  if self.num_generations not in possible_values");
  std::vector<Import> Passed = python::skimImports(Text);
  auto Next = std::ranges::find(Passed, Trainer.Name, &Import::Name);
  return Next != Passed.end() && testsGroups(*File, *Next, Sources, Depth + 1);
}

bool trl::ownTrainersTestGroups(const SourceFile &Program,
                                SourceManager &Sources) {
  std::vector<Import> Own = python::skimImports(Program.text());
  std::erase_if(Own, [](const Import &Next) {
    return !Next.Name.contains("Trainer") || Next.isFrom("trl transformers");
  });
  return !Own.empty() && llvm::all_of(Own, [&](const Import &Next) {
    return testsGroups(Program, Next, Sources);
  });
}
