//===- Diagnostic.h - What meshc tells the user ---------------------------===//

#ifndef MESHC_SUPPORT_DIAGNOSTIC_H
#define MESHC_SUPPORT_DIAGNOSTIC_H

#include "Support/Edits.h"
#include "Support/Text.h"

namespace meshc {

enum class Rule {
#define RULE(Id, Name, Area, Scope) Id,
#include "Support/Rules.def"
};

template <> struct Spelling<Rule> {
  static constexpr StringLiteral Names[] = {
#define RULE(Id, Name, Area, Scope) Name,
#include "Support/Rules.def"
  };
};

/// Mildest first.
enum class Severity { Remark, Warning, Error };

template <> struct Spelling<Severity> {
  static constexpr StringLiteral Names[] = {"remark", "warning", "error"};
};

enum class FileStatus {
  Checked,
  /// A job for which some check lacked a value.
  Partial,
  /// No training job.
  Skipped,
  Unreadable
};

template <> struct Spelling<FileStatus> {
  static constexpr StringLiteral Names[] = {"checked", "partial", "skipped",
                                            "unreadable"};
};

struct Note {
  /// Nowhere for a note about a default or an option.
  Location Loc;
  std::string Message;
  /// Whether it names an assumption, or rests on one.
  bool IsAssumption = false;

  bool operator==(const Note &) const = default;
};

/// "path:line:column: note: message".
inline std::string toText(const Note &N) {
  return formatted("{}note: {}", N.Loc ? toText(N.Loc) + ": " : "", N.Message);
}

struct Diagnostic {
  Rule Id;
  Severity Level;
  Location Loc;
  std::string Message;
  std::vector<Note> Notes;
  /// A way out, if one is known.
  std::string Help;
  /// Edits that may cure it, and cannot change what the user meant.
  std::vector<Edit> Fix;
  /// The numbers among the user's settings on which it rests.
  std::vector<int64_t> Numbers = {};
  /// The script or config whose job has it, if that may be another file than
  /// the one that was checked.
  const SourceFile *JobFile = nullptr;
  /// What happens to the job, if the message can say that without the causes.
  std::string Outcome = {};
  /// A name that it shares with the other findings of one mistake. They are
  /// printed as one, but a comment or a baseline hides each by itself.
  std::string Cause = {};
};

/// Whether \p D or one of its notes has its place in \p File.
inline bool pointsInto(const Diagnostic &D, const SourceFile *File) {
  return D.Loc.File == File || llvm::any_of(D.Notes, [&](const Note &N) {
           return N.Loc.File == File;
         });
}

using Diagnostics = std::vector<Diagnostic>;

/// Whether any of \p Found is at least as severe as \p Level.
inline bool reaches(ArrayRef<Diagnostic> Found, Severity Level) {
  return llvm::any_of(Found,
                      [&](const Diagnostic &D) { return D.Level >= Level; });
}

} // namespace meshc

#endif // MESHC_SUPPORT_DIAGNOSTIC_H
