//===- Release.h - The code that will run a job ---------------------------===//

#ifndef MESHC_IR_RELEASE_H
#define MESHC_IR_RELEASE_H

#include "IR/Value.h"
#include "Support/Version.h"
#include "llvm/ADT/StringSet.h"

namespace meshc {

/// What the copy of a framework in the user's repository shows. It may be a
/// fork, so it outranks the tables that meshc has built in.
struct Checkout {
  /// One `add_argument` of its parser, or one key of its configs.
  struct Option {
    /// A flag's first long spelling, with hyphens, as upstream has it.
    std::string Name;
    /// Set if the default is a literal.
    std::optional<std::string> Default;
    /// Separated by spaces. Empty unless they are all literals.
    std::string Choices;
  };

  /// What Options are listed by: each spelling of a flag, a key's whole path,
  /// or its name alone where the source does not show its section.
  enum Listing { Nothing, Flags, Paths, Names };

  /// The folder that holds the package, and the file that has its parser.
  std::string Root, Parser;
  /// Empty, and without a version, if the copy does not say which it is.
  Word Label;
  std::optional<Version> At;
  Listing Lists = Nothing;
  llvm::StringMap<Option> Options;
  /// Whether the parser has no options but those, and refuses any other.
  bool HasAllOptions = false;
  /// Whether a library adds flags to it. A vendor's build of that library may
  /// add more, which have underscores as the library's do.
  bool HasLibraryFlags = false;
  /// Why the file with the parser could not be read. Empty if it could.
  std::string Unread;
  /// For each `assert` and `raise`, the settings that lead to it.
  std::vector<llvm::StringSet<>> Guards;
  /// False if its tests do not name the settings as users do. Each rule is then
  /// known by a text: see Release::keeps.
  bool HasGuards = false;
  /// The files that were read, to look for a name in.
  std::vector<const SourceFile *> Files;
  /// What was found in Files. Every job of a repository asks much the same.
  struct Answers {
    std::mutex Lock;
    std::map<std::pair<std::string, std::string>, bool> Mentions;
    llvm::StringSet<> Names;
  };
  std::unique_ptr<Answers> Searched = std::make_unique<Answers>();

  bool listsFlags() const { return Lists == Flags; }
  bool listsKeys() const { return Lists == Paths || Lists == Names; }
  bool definesKey(StringRef Path) const;
  /// The option that is spelled as \p Flag, or so with underscores, or null.
  const Option *find(StringRef Flag) const;
  /// Whether a file with \p InPath in its path has \p Text, outside the lines
  /// that are commented out.
  bool mentions(StringRef Text, StringRef InPath = "") const;
  /// Whether a file has \p Flag, or the attribute that it sets, as a whole
  /// word.
  bool hasName(StringRef Flag) const;
  /// Whether one guard relates two of the named \p Settings, or tests the only
  /// one. True if its guards are not read.
  bool relates(ArrayRef<Operand> Settings) const;
  /// What a flag and its attribute share: `bias_linear` for both
  /// `--disable-bias-linear` and `add_bias_linear`.
  static std::string stemOf(StringRef Name);
};

/// A framework or an engine, and the versions of it that may run the job.
struct Release {
  std::string Name;
  /// Written if the user pinned it or the repository holds it. Assumed if a
  /// requirements file gives it, and a guess if only the job's keys do.
  Word Label;
  /// The range of versions, inclusive. Its ends differ unless the version is
  /// certain.
  Version Oldest;
  Version Newest;
  /// Null unless the repository holds the code.
  std::shared_ptr<const Checkout> Source;
  /// A key that upstream would refuse, and that shows a fork which is not here.
  Word ForkKey;

  bool isPinned() const { return Label.From.Kind == Origin::Written; }
  /// Whether the version is \p First or later. The answer is assumed if it
  /// holds for the newest version that the job allows but not the oldest, or if
  /// only its keys date a fork.
  Flag since(Version First) const;
  /// That the code has the rule of upstream's whose source has one of \p Texts,
  /// which `|` separates. It is a guess if the repository's copy lacks them.
  Flag keeps(StringRef Texts, StringRef InPath = "") const;
  /// Makes \p D, which rests on a rule of upstream's that a fork may drop, a
  /// remark if the code is or may be a fork that is not seen to \p Keep it.
  void holdToSource(Diagnostic &D,
                    function_ref<bool(const Checkout &)> Keep) const;
};

} // namespace meshc

#endif // MESHC_IR_RELEASE_H
