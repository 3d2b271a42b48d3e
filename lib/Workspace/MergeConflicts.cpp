//===- MergeConflicts.cpp - The markers that git leaves in a file ---------===//

#include "Workspace/MergeConflicts.h"

#include "llvm/ADT/SetVector.h"

using namespace meshc;

/// The marker that opens the first conflict in \p File.
static Location findConflict(const SourceFile &File) {
  constexpr StringLiteral Opening = "\n<<<<<<< ";
  StringRef Text = File.text();
  size_t Begin = 0;
  if (!Text.starts_with(Opening.drop_front())) {
    Begin = Text.find(Opening);
    if (Begin == StringRef::npos)
      return {};
    ++Begin;
  }
  if (Text.find("\n>>>>>>> ", Text.find("\n=======", Begin)) == StringRef::npos)
    return {};
  return {&File, Begin, Begin + Opening.trim().size()};
}

void meshc::reportMergeConflicts(const SourceFile *JobFile, Findings &All) {
  Diagnostics &Found = All.Found;
  llvm::SetVector<const SourceFile *> Suspects;
  if (JobFile)
    Suspects.insert(JobFile);
  for (const Diagnostic &D : Found)
    if (D.Id == Rule::Syntax)
      Suspects.insert(D.Loc.File);
  for (const SkippedCheck &Gap : All.Skipped)
    if (Gap.UnreadModule)
      Suspects.insert(Gap.UnreadModule);

  for (const SourceFile *File : Suspects) {
    Location Marker = findConflict(*File);
    if (!Marker)
      continue;
    std::erase_if(Found, [&](const Diagnostic &D) {
      return D.Id == Rule::Syntax && D.Loc.File == File;
    });
    Found.push_back(
        {.Id = Rule::Syntax,
         .Level = Severity::Error,
         .Loc = Marker,
         .Message = "git has left a merge conflict here",
         .Help = "keep one side of the conflict, and remove the markers"});
  }
}
