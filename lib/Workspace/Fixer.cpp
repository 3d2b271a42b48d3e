//===- Fixer.cpp - Applies the fixes of findings --------------------------===//

#include "Workspace/Fixer.h"

#include "Support/OutputFile.h"
#include "Support/Paths.h"
#include "Workspace/Workspace.h"

using namespace meshc;

namespace {
/// The findings of a file, with some files rewritten.
struct Trial {
  Trial(StringRef Path, const JobOptions &Options, const SourceManager &Base,
        const Rewritten &Texts)
      : Sources(withEdits(Base.fileSystem(), Texts)) {
    All = Workspace(Sources, Options)
              .check({Path.str(), /*IsNamed=*/true})
              .Findings;
  }

  /// A check that can no longer finish has not been satisfied.
  int64_t countOf(Rule Id) const {
    auto Has = [&](const auto &Item) { return Item.Id == Id; };
    return llvm::count_if(All.Found, Has) + llvm::count_if(All.Skipped, Has);
  }

  SourceManager Sources;
  Findings All;
};
} // namespace

static std::optional<Rewritten> applied(ArrayRef<Edit> Fix, Rewritten Texts,
                                        const SourceManager &Sources) {
  Expected<std::vector<FileEdits>> Files = groupEdits(Fix);
  if (llvm::errorToBool(Files.takeError()))
    return std::nullopt;
  for (const FileEdits &Each : *Files) {
    if (isReadOnly(Each.File->path()))
      return std::nullopt;
    // Every name of a file with hard links must see the earlier fixes.
    auto Same = llvm::find_if(Texts, [&](const auto &Earlier) {
      return Sources.isSameFile(Earlier.first, Each.File->path());
    });
    Texts[Same != Texts.end() ? Same->first
                              : shortPath(absolutePath(Each.File->path()))] =
        Each.apply();
  }
  return Texts;
}

/// A mended command may bring the faults of its later flags to light, but none
/// of the shell's.
static bool cures(const Diagnostic &D, const Trial &Before,
                  const Trial &After) {
  return After.countOf(D.Id) < Before.countOf(D.Id) &&
         After.countOf(Rule::Syntax) <= Before.countOf(Rule::Syntax) &&
         After.countOf(Rule::BrokenCommand) <=
             Before.countOf(Rule::BrokenCommand);
}

int64_t meshc::fixFile(StringRef Path, const JobOptions &Options,
                       const SourceManager &Sources, Rewritten &Texts) {
  constexpr int64_t MaxFixes = 1000;
  int64_t Kept = 0;
  for (bool HasFixed = true; HasFixed && Kept < MaxFixes; Kept += HasFixed) {
    Trial Before(Path, Options, Sources, Texts);
    HasFixed = llvm::any_of(Before.All.Found, [&](const Diagnostic &D) {
      std::optional<Rewritten> Next =
          D.Fix.empty() ? std::nullopt : applied(D.Fix, Texts, Sources);
      if (!Next || !cures(D, Before, Trial(Path, Options, Sources, *Next)))
        return false;
      Texts = std::move(*Next);
      return true;
    });
  }
  return Kept;
}
