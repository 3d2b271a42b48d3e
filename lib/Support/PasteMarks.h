//===- PasteMarks.h - What a web page leaves in copied text ---------------===//

#ifndef MESHC_SUPPORT_PASTEMARKS_H
#define MESHC_SUPPORT_PASTEMARKS_H

#include "Support/Diagnostic.h"

namespace meshc {

/// A character that looks like plain ASCII and is not, or a Markdown fence.
struct PasteMark {
  enum Kind { Fence, Space, Dash, Quote };

  Kind What;
  Location Loc;
  /// As in "a no-break space".
  StringRef Name;
  /// What was meant in its place.
  StringRef Plain;
};

/// The character with which \p Text starts, if it is a mark. It has no place.
std::optional<PasteMark> pasteMarkAt(StringRef Text);

/// The marks in \p Part, apart from those that their line seems to quote or to
/// comment out. They are suspects: only a reader knows whether one does harm.
std::vector<PasteMark> findPasteMarks(Location Part);
/// The first suspect in the line on which \p Loc starts.
std::optional<PasteMark> findPasteMarkNear(Location Loc);

/// Names the first mark in \p Text, a list in which none can be meant.
llvm::Error refusePasteMarks(StringRef Text);

/// \p Text with plain ASCII for each character that only looks like it.
std::string withoutPasteMarks(StringRef Text);

/// The finding at \p Mark, which has the \p Effect that ends the message.
Diagnostic explainPasteMark(const PasteMark &Mark, Severity Level,
                            StringRef Effect);

} // namespace meshc

#endif // MESHC_SUPPORT_PASTEMARKS_H
