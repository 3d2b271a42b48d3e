//===- Disuse.cpp - Folders whose jobs are seldom run ---------------------===//

#include "Workspace/Disuse.h"

#include "Frameworks/Registry.h"
#include "Support/Paths.h"

using namespace meshc;

/// `legacy` is not among these, since frameworks keep working code there.
static bool namesAnArchive(StringRef Name) {
  return mentions(Name.lower(),
                  "archive archived backup deprecated obsolete old");
}

static bool holdsCopy(StringRef Folder, const SourceLayout &Layout,
                      const SourceManager &Sources) {
  auto Exists = [&](StringRef Path) {
    return Sources.status(absolutePath(Path, Folder)).exists();
  };
  return llvm::any_of(words(Layout.Parsers), Exists) ||
         llvm::any_of(words(Layout.VersionFile), Exists);
}

Disuse meshc::disuseOf(StringRef Parent, StringRef Name,
                       const SourceManager &Sources) {
  if (namesAnArchive(Name))
    return Disuse::Archived;
  for (const Framework *F : allFrameworks())
    if (F->Source && isOneOf(Name, F->Source->Examples) &&
        holdsCopy(Parent, *F->Source, Sources))
      return Disuse::Inherited;
  return Disuse::None;
}

StringRef meshc::describe(Disuse Why) {
  return Why == Disuse::Archived ? "a folder of old files"
                                 : "the folder of the framework's examples";
}
