//===- Lexer.h - Python's tokens ------------------------------------------===//

#ifndef MESHC_PYTHON_LEXER_H
#define MESHC_PYTHON_LEXER_H

#include "Support/PasteMarks.h"
#include "Support/Source.h"

namespace meshc::python {

struct Token {
  enum Kind { Name, Number, String, Symbol, Newline, Indent, Dedent, End };

  Kind Type;
  Location Loc;
  /// The text of a name or a symbol, which the parser compares many times.
  StringRef Word = {};
};

/// The tokens in \p Span, of which the last is End.
Expected<std::vector<Token>> tokenize(Location Span);

/// What a web page has left in \p File, outside its strings and comments.
std::optional<PasteMark> findPasteMarkInCode(const SourceFile &File);

} // namespace meshc::python

#endif // MESHC_PYTHON_LEXER_H
