//===- LauncherOptions.h - A launcher's options ---------------------------===//

#ifndef MESHC_LAUNCH_LAUNCHEROPTIONS_H
#define MESHC_LAUNCH_LAUNCHEROPTIONS_H

#include "IR/Value.h"
#include "Shell/Text.h"

namespace meshc {

/// Tags on text that the script reader makes.
namespace tags {
/// A rank that the batch shell expanded, where it is always 0.
constexpr StringLiteral BatchRank = "batch-rank";
/// The host that each task runs on.
constexpr StringLiteral OwnHost = "own-host";
/// Drawn anew by each task.
constexpr StringLiteral TaskRandom = "task-random";
/// A task's number in the job, its node's, and its number on that node.
constexpr StringLiteral Rank = "rank";
constexpr StringLiteral NodeIndex = "node-index";
constexpr StringLiteral LocalRank = "local-rank";
/// A pod's number in its group, in a job that has several groups.
constexpr StringLiteral IndexInGroup = "index-in-group";
/// The host on which LSF runs jsrun, and no task.
constexpr StringLiteral LaunchNode = "launch-node";
/// The name of one of the job's hosts, and the list of them all.
constexpr StringLiteral SomeHost = "some-host";
constexpr StringLiteral HostList = "host-list";
constexpr StringLiteral ScriptPath = "script-path";

inline bool isIndex(StringRef Tag) {
  return Tag == Rank || Tag == NodeIndex || Tag == LocalRank ||
         Tag == IndexInGroup;
}
inline bool differsByTask(StringRef Tag) {
  return isIndex(Tag) || Tag == OwnHost || Tag == TaskRandom;
}
} // namespace tags

/// Where \p Written came from, as the setting \p Name, which is used at \p Use.
Provenance provenanceOf(const shell::Text &Written, StringRef Name,
                        Location Use = {});
Word wordOf(const shell::Text &Written, StringRef Name, Location Use);
/// Unknown unless it is a whole number from \p Min up.
Count countOf(const Word &Given, int64_t Min = 1);

/// Null unless \p Written is nothing but a task's or a node's number, or that
/// plus a constant.
const shell::Uncertainty *indexIn(const shell::Text &Written);

/// What a word that is nothing but unknown text is likely to be: its default,
/// or what the branches give it. Empty if nothing hints at that.
StringRef likelyText(const shell::Text &Word);
/// The name of the program that \p Word most likely starts, without its folder.
StringRef programName(const shell::Text &Word);

/// How a launcher spells its options. The lists are separated by spaces.
struct OptionSyntax {
  /// The options that take no value as a separate word.
  StringRef Switches;
  /// The options that take one value. If they are listed, the start of a name
  /// stands for the whole, as in getopt and argparse.
  StringRef TakeOne = {};
  StringRef TakeTwo = {};
  /// Pairs such as "N:nodes".
  StringRef Aliases = {};
  /// Whether a short option may hold its value or more options, as in -lN2.
  bool JoinsShort = false;
  /// Whether an unknown word before a Python script is the interpreter, and not
  /// more options.
  bool RunsAnyProgram = false;

  /// The long name, without dashes in front and with '-' for '_'.
  std::string nameOf(StringRef Spelled) const;
  bool has(StringRef Name) const {
    return isOneOf(Name, Switches) || isOneOf(Name, TakeOne);
  }
};

/// The options before a launcher's command, by their long names.
class LauncherOptions {
public:
  struct Option {
    std::string Name;
    Location Loc;
    shell::Text Value;
    /// The name and the value, as they are written.
    std::vector<shell::Text> Words = {};
  };

  /// An unknown word, which may hold any number of options.
  struct Gap {
    shell::Text Word;
    /// How many of the command's own options come before it.
    size_t Position;
    /// The names of all that it may hold, with spaces between, if that is
    /// known.
    std::optional<std::string> Names;

    bool mayHold(StringRef Name) const {
      return !Names || isOneOf(Name, *Names);
    }
  };

  LauncherOptions() = default;
  /// Takes the options off the front of \p Words.
  LauncherOptions(ArrayRef<shell::Text> &Words, const OptionSyntax &Syntax);

  ArrayRef<Option> all() const { return All; }
  /// The last one with that name.
  const Option *find(StringRef Name) const;
  /// Unset if the option is absent, or unknown if an unknown word may be it.
  Word word(StringRef Name) const;
  Count count(StringRef Name, int64_t Min = 1) const {
    return countOf(word(Name), Min);
  }
  ArrayRef<Gap> gaps() const { return Gaps; }
  /// Whether any word follows them.
  bool precedeCommand() const { return PrecedeCommand; }
  /// Adds options that these override.
  void inherit(const LauncherOptions &Earlier);
  void add(Option Later) { All.push_back(std::move(Later)); }

  /// Reports the options that are near misses of the space-separated \p Known,
  /// or the start of several of them.
  void reportMisspelt(StringRef Launcher, const OptionSyntax &Syntax,
                      StringRef Known, Diagnostics &Found) const;

private:
  bool takeGap(ArrayRef<shell::Text> &Words, const OptionSyntax &Syntax);
  void takeOption(ArrayRef<shell::Text> &Words, const OptionSyntax &Syntax);

  std::vector<Option> All;
  /// How many at the front of All are inherited.
  size_t Inherited = 0;
  std::vector<Gap> Gaps;
  bool PrecedeCommand = false;
};

} // namespace meshc

#endif // MESHC_LAUNCH_LAUNCHEROPTIONS_H
