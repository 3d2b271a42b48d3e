//===- Invocation.h - A training program's command line -------------------===//

#ifndef MESHC_CONFIG_INVOCATION_H
#define MESHC_CONFIG_INVOCATION_H

#include "Config/Schema.h"
#include "IR/Value.h"

#include <functional>

namespace meshc {

struct Argument {
  /// Its text is only partly right if it is not known.
  std::string Text;
  /// Written, assumed or unknown.
  Provenance From;
  /// If it is nothing but an unknown stretch of text, the flags that it hides.
  enum Hiding { Nothing, LikelyNothing, Candidates, Anything } Hides = Nothing;
  std::string CandidateText = {};
  /// The origin of what follows the `=` in `--flag=value`.
  Provenance ValueFrom = {};

  bool known() const { return From.Kind != Origin::Unknown; }
};

struct Invocation {
  /// The name of the script without its folder, or the module.
  std::string Program;
  std::vector<Argument> Arguments;
  /// The table in the file at a path, or null.
  std::function<const Node *(StringRef)> Peek = nullptr;
  /// The script or the module, as the command names it.
  std::string Path = {};
  /// Unset if no script makes the call.
  std::function<const SourceFile *()> OpenProgram = nullptr;
  /// The repository's modules that the program itself imports.
  std::function<std::vector<const SourceFile *>()> OpenImports = nullptr;
  /// A variable in the program's environment.
  std::function<Word(StringRef)> Variable = nullptr;

  /// The program's file, or null.
  const SourceFile *programFile() const {
    return OpenProgram ? OpenProgram() : nullptr;
  }
  std::vector<const SourceFile *> imports() const {
    return OpenImports ? OpenImports() : std::vector<const SourceFile *>();
  }
  /// Whether an argument is one of the space-separated flags \p Names. Most
  /// frameworks can tell from this that the command is not theirs, and need not
  /// split it into a CommandLine.
  bool hasFlag(WordList Names) const;
  /// The first argument that names a config which \p Recognizes.
  std::optional<Argument> findConfig(bool (*Recognizes)(const Node &)) const;
};

/// Stands for the program in the invocation of `accelerate launch` itself.
constexpr StringLiteral LauncherProgram = "accelerate launch";

/// What unknown words on a command line may have said.
struct UnknownArguments {
  /// If set, this is why a flag that is not there is taken to be absent.
  std::string Assumption;
  /// If set, this is why such a flag is unknown.
  std::string Anything;
  /// Text that may be there, and why that is not known.
  std::vector<std::pair<std::string, std::string>> Candidates;

  /// Whether an unknown word may expand to text that has \p Flag.
  bool mayHide(StringRef Flag) const;
};

struct CommandLineFlag {
  std::string Name;
  Location Loc;
  std::vector<Argument> Values;
  Provenance From;
};

/// A command line as argparse splits it.
struct CommandLine {
  std::vector<CommandLineFlag> Flags;
  UnknownArguments Unseen;

  /// \p Keys tells which flags take no value. Building a schema is slow, so it
  /// is called only for an unknown word that follows a flag.
  explicit CommandLine(const Invocation &Call,
                       const Schema &(*Keys)() = nullptr);

  /// Whether any of the space-separated \p Names is there.
  bool hasAny(WordList Names) const;
  /// The last value given to any of them.
  std::optional<Argument> valueOf(WordList Names) const;
  /// The flags, named as the keys that they override: `tp_size` for
  /// `--tp-size`.
  std::vector<CommandLineFlag> flagsAsKeys() const;
};

/// The arguments of the form `section.key=value`, as Hydra takes them.
std::vector<CommandLineFlag> assignmentsOf(const Invocation &Call);

/// The variable \p Name as a value for \p Key, if the program is given it.
std::optional<CommandLineFlag> variableAsKey(const Invocation &Call,
                                             StringRef Name, StringRef Key);

/// Whether a setting's name, such as `tp_size`, looks like that of a degree.
bool namesADegree(StringRef Name);

/// How a command line configures a framework.
struct Binding {
  /// The file that holds the settings, if one does.
  std::optional<Argument> Config;
  /// Named by their paths in the schema. They beat the file.
  std::vector<CommandLineFlag> Overrides = {};
  UnknownArguments Unseen = {};
  /// Whether the program is the user's own, and may have flags of its own.
  bool IsExtended = false;
  std::vector<Argument> MoreConfigs = {};
  /// What is wrong with the command line as such.
  Diagnostics Found = {};
  /// Set if the framework's loader reads the command line itself.
  const Invocation *Call = nullptr;
};

} // namespace meshc

#endif // MESHC_CONFIG_INVOCATION_H
