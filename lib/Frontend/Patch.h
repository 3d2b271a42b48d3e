//===- Patch.h - Gives settings new values --------------------------------===//

#ifndef MESHC_FRONTEND_PATCH_H
#define MESHC_FRONTEND_PATCH_H

#include "Frameworks/Framework.h"
#include "Frameworks/Retuning.h"
#include "Support/Edits.h"

namespace meshc {

/// Assignments to apply while a job is read, and the edits that would make its
/// files say the same.
struct Patch {
  std::vector<Assignment> Changes;
  /// Of the framework that runs the job. It decides among a key's spellings.
  Version At;
  /// Whether a script's value is replaced where it is used, even if a variable
  /// holds it.
  bool KeepsVariables = false;

  std::vector<Edit> Edits = {};
  /// The settings for which no place was found.
  std::vector<std::string> Unplaced = {};

  /// Applies those of the changes that belong to \p F.
  void applyTo(Document &Doc, const Framework &F);
};

} // namespace meshc

#endif // MESHC_FRONTEND_PATCH_H
