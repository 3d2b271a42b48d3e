//===- Respell.h - Turns evaluated words back into bash -------------------===//

#ifndef MESHC_FRONTEND_SCRIPT_RESPELL_H
#define MESHC_FRONTEND_SCRIPT_RESPELL_H

#include "Shell/State.h"

#include "llvm/ADT/StringSet.h"

#include <set>

namespace meshc {

/// Writes words, from an evaluation that assumed nothing, as bash that gives
/// the same at one place in the script. It prefers the script's own variables,
/// so what is known only at run time is never worked out twice or written out.
class Respeller {
public:
  /// What that place still has from the script's caller.
  struct Inherited {
    bool Variables = false;
    bool Arguments = false;
  };

  /// \p Shell is the state at that place. The expansions in \p Repeatable may
  /// be copied as they are.
  Respeller(const shell::State &Shell, std::vector<Location> Repeatable,
            Inherited Sees);

  /// Fails, naming the text, if some of \p Words cannot be written there.
  Expected<std::vector<std::string>> spell(ArrayRef<shell::Text> Words);
  /// The same for a whole command, which may fall back on `eval` for a variable
  /// that holds quoted words.
  Expected<std::vector<std::string>> spellCall(StringRef Function,
                                               ArrayRef<shell::Text> Words);
  /// For the value of an assignment, which is never split.
  Expected<std::string> spellValue(const shell::Text &Value);

  /// Those that the results read.
  const std::set<std::string> &variables() const { return Read; }

private:
  /// A way to write several words through one variable.
  struct Run {
    StringRef Name;
    std::vector<shell::Text> Words;
    std::string Spelled;
    bool IsQuoted = false;
  };
  /// Where the first character of some text was written.
  using Start = std::pair<const SourceFile *, size_t>;
  using Scalar = std::pair<StringRef, const shell::Text *>;
  /// By start, then by length with the longest first, then by characters, since
  /// thousands of variables may start alike.
  template <typename T>
  using Index = std::map<
      Start, std::map<size_t, llvm::StringMap<std::vector<T>>, std::greater<>>>;

  static Start startOf(const shell::Text &Written, size_t Offset = 0);
  void index(StringRef Name, const shell::Variable &V);
  bool isInherited(StringRef Source) const;
  std::optional<std::string> takeQuotedWords(ArrayRef<shell::Text> &Words);
  std::optional<std::string> takeWholeWords(ArrayRef<shell::Text> &Words);
  std::optional<std::string> takeVariable(shell::Text &Rest);
  Expected<std::string> takeExpansion(shell::Text &Rest);
  Expected<std::string> spellWord(shell::Text Rest);

  const shell::State &Shell;
  std::vector<Location> Repeatable;
  Inherited Sees;
  /// The variables that those expansions read.
  llvm::StringSet<> NamedHere;
  Index<Run> Runs;
  /// The preferred one of several equal values comes first.
  Index<Scalar> Values;
  /// Each is also under the blanks and quotes that lead it.
  std::map<Start, std::vector<Scalar>> Scalars;
  std::set<std::string> Read;
  /// The expansion that was copied last, which may have made several words.
  Location LastCopied;
};

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_RESPELL_H
