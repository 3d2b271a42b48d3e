//===- Argparse.h - The values that argparse and click give ---------------===//

#ifndef MESHC_FRONTEND_ENTRY_RUNTIME_ARGPARSE_H
#define MESHC_FRONTEND_ENTRY_RUNTIME_ARGPARSE_H

#include "Frontend/Entry/Runtime/Inputs.h"

namespace meshc::entry {

/// One `add_argument`, or one `click.option`, which is written much alike.
struct OptionDeclaration {
  const Expr *Call;
  std::vector<std::string> Flags;
  /// The name under which the program gets its value.
  std::string Name;
  /// Whether the program may not get to declare it.
  bool IsConditional = false;
};

/// What a parser has been told.
struct OptionParser {
  std::vector<OptionDeclaration> Options;
  /// The arguments of each `set_defaults`.
  Arguments Defaults;
  /// Whether it may take flags that were not seen.
  bool IsOpen = false;
  bool TakesPrefixes = true;

  /// The declarations that the flag \p Given means. It may be a prefix.
  std::vector<const OptionDeclaration *> find(StringRef Given) const;
};

class Argparse {
public:
  explicit Argparse(Inputs &In) : In(In), T(In.T) {}

  /// Takes note of \p Call, and returns its result if it parses the flags.
  const Expr *resultOf(const Expr &Call);
  /// The keywords that click passes to a function with these \p Decorators.
  Arguments clickKeywords(ArrayRef<const Expr *> Decorators);

private:
  OptionParser *parserOf(const Expr *Object);
  void declare(const Expr &Call, OptionParser &Parser);
  const Expr *convert(const Expr &Declaration, const Expr *Text);
  const Expr *givenValue(const OptionDeclaration &Option,
                         const CommandLineFlag &Flag);
  const Expr *defaultOf(const OptionDeclaration &Option);
  const Expr *valuesOf(const OptionParser &Parser, bool ReadsFlags,
                       Location Loc);
  const Expr *parse(const Expr &Call, const OptionParser &Parser);

  Inputs &In;
  Tracer &T;
  std::map<const Expr *, OptionParser> Parsers;
  /// The options that parse_known_args has taken from the command line.
  std::vector<OptionDeclaration> Taken;
  bool HasJudged = false;
};

/// Reports the flags that \p Parser refuses, or needs and lacks. The program
/// calls it now, at \p Parse.
void reportRefusedFlags(const OptionParser &Parser, Location Parse, Inputs &In);

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_RUNTIME_ARGPARSE_H
