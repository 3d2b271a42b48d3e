//===- Evaluator.h - Works out what a script would run --------------------===//
//
// The evaluator starts no process and writes no file. It follows variables and
// control flow, computes what a few text utilities would print, and hands every
// other command to its Host. What it cannot know becomes a hole in the text,
// and a branch that it cannot decide is followed both ways and merged.
//
//===----------------------------------------------------------------------===//

#ifndef MESHC_SHELL_EVALUATOR_H
#define MESHC_SHELL_EVALUATOR_H

#include "Shell/Parser.h"
#include "Shell/State.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringSet.h"

namespace meshc::shell {

struct Command {
  std::vector<Text> Words;
  /// Standard input, if something is connected to it.
  std::optional<Text> Input;
  Location Loc;
  /// Whether its only operand is `"$@"`, and the arguments are not known.
  bool PassesOnArguments = false;
};

/// An exit status, as far as it is known.
struct Truth {
  std::optional<bool> Holds;
  /// Set if it is unknown or assumed.
  const Uncertainty *Why = nullptr;
  /// What is so if it holds, or null.
  std::shared_ptr<const Equality> Shows = nullptr;

  Truth negated() const {
    return {Holds ? std::optional(!*Holds) : std::nullopt, Why};
  }
};

/// A child shell's use of a variable that its parent had not exported.
struct WithheldRead {
  Location Read, Set;
  /// Whether that shell starts a program that may be a job.
  bool IsInLaunch = false;
};

class Host {
public:
  virtual ~Host() = default;
  /// Told of each command that the evaluator has no meaning for. Returns what
  /// it would print, if that is known.
  virtual std::optional<Text> observe(const Command &C) = 0;
  /// A file on disk, given as by State::resolve. Null if there is none, and an
  /// error if it is too large to read.
  virtual Expected<const SourceFile *> open(StringRef Path) = 0;
  /// The file that a path, which is not here or has holes, likely stands for.
  virtual const SourceFile *guess(StringRef) { return nullptr; }
  /// How many of the commands so far have started a program that may be a job.
  virtual size_t launchCount() const { return 0; }
  /// Told of each simple statement that is reached, as it is written.
  virtual void reach(const Statement &) {}
  /// Gets each command, builtins too, before the assignments in front of it.
  virtual Truth perform(const Statement &S, const Command &C,
                        function_ref<Truth()> Run) = 0;
};

class Evaluator {
public:
  static constexpr unsigned MaxSteps = 500000;
  static constexpr unsigned MaxCalls = 32;
  /// The most launches that a host records.
  static constexpr size_t MaxLaunches = 1024;
  /// The deepest nesting of statements and branches, across calls. It guards
  /// the stack.
  static constexpr unsigned MaxNesting = 1000;
  /// A unit is about 8 bytes of text that is made, or one step over a
  /// character or a variable. The limit bounds both memory and time.
  static constexpr size_t MaxWork = 1 << 25;

  using Action = function_ref<Truth()>;

  /// With \p AssumesNothing, whatever the caller or the machine decides is
  /// unknown, and has the location of the whole expansion that gives it.
  explicit Evaluator(Host &Outside, bool AssumesNothing = false)
      : Outside(Outside), AssumesNothing(AssumesNothing) {}

  /// Runs \p Script in this shell, as `eval` does.
  Truth run(const Text &Script);
  /// Runs it in a new shell, which has only the exported variables.
  void runChild(const Text &Script, const Text &Name,
                std::optional<std::vector<Text>> Arguments);

  /// Undoes what \p Body does to the shell, but not to files.
  Truth inSubshell(Action Body);
  /// What \p Body prints.
  Text capture(Action Body);
  Text expandJoined(const RawWord &Word);

  State &state() { return Now; }
  /// A copy of the state, which counts against the limit on work.
  State snapshot();
  bool assumesNothing() const { return AssumesNothing; }
  bool inBackground() const { return InBackground; }
  bool inSubstitution() const { return InSubstitution; }
  /// What the script has written to \p Path, or else what is there on disk.
  std::optional<Text> readFile(const Text &Path) {
    return read(Path, /*IsScript=*/false);
  }
  /// Like readFile, for text that bash would run. Data that is too large is
  /// merely unknown, but such a script stops the evaluation.
  std::optional<Text> readScript(const Text &Path) {
    std::optional<Text> Script = read(Path, /*IsScript=*/true);
    return Script ? Script : guessFile(Path);
  }
  /// The text, as an assumption, of the file that \p Path likely stands for.
  std::optional<Text> guessFile(const Text &Path);
  void writeFile(const Text &Path, const Text &Contents, bool Appends);

  const Uncertainty *uncertainty(Uncertainty New) {
    Work += 16 + New.Reason.size() / 8;
    return &Traits.emplace_back(std::move(New));
  }
  Text unknown(Location Loc, std::string Reason);

  ArrayRef<Note> syntaxErrors() const { return SyntaxErrors; }
  ArrayRef<Location> interruptions() const { return Interruptions; }
  ArrayRef<WithheldRead> withheldReads() const { return WithheldReads; }
  /// Set once a limit has ended the evaluation.
  const std::optional<Note> &stopped() const { return Stopped; }

private:
  static constexpr StringLiteral DependsOnFiles =
      "it depends on the files that match a pattern";

  static constexpr StringLiteral DefaultSeparators = " \t\n";
  /// The tag on what `which` prints, which is nothing where the program is
  /// missing.
  static constexpr StringLiteral IfInstalledTag = "if-installed";

  /// The tag on what a program such as conda prints to set up an environment.
  static constexpr StringLiteral EnvironmentTag = "environment";

  /// The tag on unknown text that `set` has made all the arguments.
  static constexpr StringLiteral ArgumentsTag = "arguments";

  /// How control leaves a statement, the furthest last. Continue and Break of
  /// each outer loop take the next two values after Break.
  enum class Flow { Normal, Continue, Break, Return = 1 << 16, Exit };
  static Flow outward(Flow F, int Loops) {
    return static_cast<Flow>(static_cast<int>(F) + 2 * Loops);
  }

  /// The other way of a choice that could not be decided.
  struct Branch {
    State Then;
    Flow Next = Flow::Normal;
    Location Loc;
    std::string Reason;
    /// How many of the state's conditions lie outside the choice.
    size_t Enclosing = 0;
    /// What left the choice undecided, or null.
    const Uncertainty *Why = nullptr;
  };

  // Evaluator.cpp
  bool goesOn() const { return Next == Flow::Normal && !Stopped; }
  void stop(Location Loc, StringRef Limit);
  void spend(size_t Units, Location Loc = {});
  bool affords(const Text &Made, Location Loc);
  Text charge(Text Made, Location Loc);
  const ParseResult &parseOnce(const Text &Script);
  Truth execute(const Statement &S);
  Truth executeBare(const Statement &S);
  Text outputOf(const Statement &S);
  Text readFrom(const RawWord &Source, Location Loc);
  Truth executePipeline(const Statement &S);
  Truth executeSimple(const Statement &S);
  Truth callWith(ArrayRef<Assignment> Exported, const Command &C);
  Truth call(const Command &C);
  Truth callFunction(const Statement &Body, const Command &C);
  void print(const Text &Printed);

  // ControlFlow.cpp
  Truth choose(Truth Condition, Location Loc, Action Then, Action Else);
  Truth chooseAssumed(const Uncertainty *Why, Action Likely, Action Other);
  void converge(Branch Other);
  /// Runs \p Body, and takes in the branches that leave it with \p Target.
  Truth catching(Flow Target, Action Body);
  void forgetUnchanged(const Statement &S, const State &Before,
                       const Text &Unknown);
  bool takeTurn(const Statement &Loop, Truth Condition, Action Turn);
  Truth executeWhile(const Statement &S);
  Truth iterate(const Statement &For, const Text &Item);
  Truth executeFor(const Statement &S);
  Truth executeCase(const Text &Subject, ArrayRef<Statement> Arms,
                    Location Loc);

  // Doubts.cpp
  void doubtAssigned(const Statement &Untaken, const Uncertainty *Why);
  void admitHiddenSettings(Location Loc, StringRef Prefix = "");
  void admitEnvironment(Location Loc);
  void admitUnreadScript(const Command &C);
  void admitHiddenCommands(const Text &Script, Location Loc);

  // Blanks.cpp
  void noteBlank(const Assignment &A);
  bool isBlank(StringRef Name) const;
  void fillIn(StringRef Name);
  /// The blanks that \p Body reads.
  std::vector<std::string> blanksReadBy(function_ref<void()> Body);
  Truth runOrFillIn(ArrayRef<std::string> Blanks, const Statement &Whole,
                    Action Body);

  // Braces.cpp
  using PartsTaker = function_ref<void(ArrayRef<const Part *>)>;
  void expandBraces(const RawWord &Word, PartsTaker Take);
  void expandFirstBrace(ArrayRef<const Part *> Word, PartsTaker Take,
                        unsigned Depth);

  // Expansion.cpp
  std::vector<Text> expand(ArrayRef<RawWord> Words);
  std::string separators() const;
  Text joinItems(const Part &P, ArrayRef<Text> Value) const;
  /// Escapes those of \p Special that were quoted.
  std::string expandPattern(const RawWord &Word, StringRef Special = "*?[\\");
  std::vector<Text> expandPart(const Part &P);
  void pinToExpansion(const Part &P, std::vector<Text> &Value);
  Text ownPath(Location Loc);
  std::optional<std::vector<Text>> lookUp(StringRef Name, Location Loc);
  Text inherited(StringRef Name, Location Loc);
  const Uncertainty *assumeUnset(StringRef Name);
  std::optional<std::vector<Text>> select(const Part &P);
  std::vector<Text> expandDefault(const Part &P,
                                  std::optional<std::vector<Text>> Items);
  std::vector<Text> expandParameter(const Part &P);
  Text edit(const Part &P, const Text &Value);

  // Calculator.cpp
  Text compute(const Text &Expression, Location Loc);
  std::optional<int64_t> shiftedIndex(const Text &Expression, Location Loc);

  // Assignment.cpp
  std::vector<Text> valueOf(const Assignment &A);
  std::optional<Assignment> asAppending(const Assignment &A) const;
  void assign(const Assignment &A);
  void assign(const Assignment &A, std::vector<Text> New);
  void assign(StringRef Name, const Text &Value, Location Loc);
  void store(StringRef Name, Variable New);
  Text appended(Text Old, const Text &More, Location Loc);

  // Conditions.cpp
  Truth match(const Text &Given, const RawWord &Pattern);
  Truth matchRegex(const Text &Subject, const RawWord &Pattern, Location Loc);
  Truth test(ArrayRef<Text> Words);
  Truth testBrackets(const Statement &S);
  Truth isEmpty(const Text &Value);
  /// \p Subject, or the value that an enclosing test has found it to have.
  const Text &asTested(const Text &Subject) const;
  Truth compare(const Text &Subject, StringRef Operator, const Text &Right);

  // Builtins.cpp
  std::optional<Truth> callBuiltin(const Command &C);
  void declare(const Command &C, ArrayRef<Assignment> Declared);
  Truth source(const Command &C);
  void printDeclarations(const Command &C);
  bool readInput(const Command &C);
  bool readFields(const Command &C);
  void forget(const Command &C);
  void loseTrackOf(StringRef Name, Location Loc);
  void setArguments(std::vector<Text> Given);
  void setOptions(ArrayRef<Text> Operands);
  void setShellOptions(ArrayRef<Text> Operands);

  // Files.cpp
  std::optional<Text> read(const Text &Path, bool IsScript);
  std::optional<Text> inputOf(const Command &C, ArrayRef<Text> Files);
  void changeFiles(const Command &C, ArrayRef<Text> Files);

  // Sed.cpp
  std::optional<Text> sed(const Command &C);

  // Utilities.cpp
  std::optional<Text> callUtility(const Command &C);

  Host &Outside;
  bool AssumesNothing;
  State Now;
  Flow Next = Flow::Normal;
  /// Branches that have left with `continue`, `break` or `return`.
  std::vector<Branch> Departures;
  unsigned Loops = 0;
  /// How many iterations the running `for` loops make together.
  int64_t Iterations = 1;
  /// If those make more than MaxLaunches, the ones that have run to their end.
  llvm::SmallPtrSet<const Statement *, 4> SweptLoops;
  bool InBackground = false;
  bool InSubstitution = false;
  /// `set -a`
  bool ExportsAll = false;
  /// The assumption on which the running branch was chosen.
  const Uncertainty *Assumption = nullptr;
  /// Set once the script is taken to have no arguments, which it may then
  /// refuse.
  const Uncertainty *NoArguments = nullptr;
  /// The places at which the script assigns nothing, as in `IMAGE=""`, and
  /// whether each is taken to be filled in.
  std::map<std::pair<const SourceFile *, size_t>, bool> BlankPlaces;
  /// If set, it gets the name of each blank variable that is read.
  std::vector<std::string> *BlanksRead = nullptr;
  std::optional<Text> Input;
  /// Where output goes, if anything keeps it.
  Text *Output = nullptr;
  /// For each running function, what its locals hid.
  std::vector<std::map<std::string, SharedVariable, std::less<>>> Hidden;

  /// How many commands the host has been told of.
  unsigned Observed = 0;
  unsigned Steps = 0;
  unsigned Calls = 0;
  /// The files of the scripts that have started and not ended, outermost first.
  std::vector<const SourceFile *> Running;
  unsigned Nesting = 0;
  size_t Work = 0;
  std::optional<Note> Stopped;
  std::vector<Note> SyntaxErrors;
  std::vector<Location> Interruptions;
  std::vector<WithheldRead> WithheldReads;
  std::deque<Uncertainty> Traits;
  /// The functions that `export -f` or `declare -f` may hand to a child shell.
  /// An empty name stands for all of them.
  llvm::StringSet<> ExportedFunctions;
  /// Functions point into these.
  std::deque<ParseResult> Programs;
  std::map<const SourceFile *, const ParseResult *> ParsedFiles;
};

/// Whether \p Subject matches a glob of `*`, `?`, `[...]` and `\` escapes.
bool matchesGlob(StringRef Pattern, StringRef Subject);

/// Whether the script at \p Path is a Python environment's, which sets paths
/// and none of a job's settings.
bool onlySetsPaths(StringRef Path);
/// Whether \p Program prints commands that set up a software environment.
bool printsEnvironment(StringRef Program);

} // namespace meshc::shell

#endif // MESHC_SHELL_EVALUATOR_H
