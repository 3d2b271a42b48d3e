//===- Framework.h - What meshc knows about a framework -------------------===//

#ifndef MESHC_FRAMEWORKS_FRAMEWORK_H
#define MESHC_FRAMEWORKS_FRAMEWORK_H

#include "Config/Loader.h"
#include "Config/Settings.h"
#include "Engines/Engine.h"
#include "Engines/LayoutWriter.h"
#include "Shell/State.h"

namespace meshc {

/// An environment variable that a job must have, or must not.
struct VariableNeed {
  StringRef Name;
  StringRef Text;
  /// The feature that needs it.
  std::string For;
  std::vector<Operand> Because;
  bool IsForbidden = false;
  /// Part of the name of a flag under which the variable would be forbidden.
  StringRef ForbiddenWith = {};
};

struct Framework;

/// A program that a script starts for a later job to call, and that is no job.
struct Server {
  const Invocation &Call;
  const meshc::Launch &Launch;
  /// Whether it is seen to run on the job's first host whenever the job does.
  bool IsBeside = false;
};

/// What a framework may ask of the files around a config.
class ConfigFiles : public FileReader {
public:
  /// The role in another framework's config, which \p Named is or names. Its
  /// values are unknown if the file is not here.
  virtual Role lowerPart(const Framework &F, const Node &Named) = 0;

  /// The job as its launcher's own config has it, if there is one.
  const Job *Launcher = nullptr;
  /// The program's command line. Null if no script starts the job.
  const Invocation *Call = nullptr;
  /// The servers that the script has started by then, in that order.
  std::vector<Server> Servers;
};

/// A command of a framework that calls a launcher, such as `axolotl train`.
struct FrameworkCommand {
  /// Each program is followed by one of the verbs, if there are any. Spaces
  /// separate both.
  StringLiteral Programs, Verbs;
  /// The launcher's command that it goes on to run.
  std::vector<shell::Text> (*Expand)(ArrayRef<shell::Text> Command,
                                     const shell::State &Shell);
  /// Whether the command does more than call the launcher, and so stays the
  /// job's program. Expand then gives only the agent, or nothing if none runs.
  bool StaysProgram = false;
};

/// The files of a framework that show what a copy of it takes and refuses. The
/// paths start at the folder that holds the package, and spaces separate them.
struct SourceLayout {
  /// The folders in which a repository usually keeps a copy, beside its own.
  StringLiteral Folders;
  /// The first of these that exists defines the flags, with argparse.
  StringRef Parsers = {};
  /// The files that declare the keys of its configs. If there are any, every
  /// copy has one.
  StringRef Schemas = {};
  /// The dataclass among them whose fields are a config's sections.
  StringRef RootClass = {};
  /// The file that holds only the version, or a Python file that sets
  /// `__version__`, or else `MAJOR`, `MINOR` and `PATCH`.
  StringRef VersionFile = {};
  /// If a copy without that file is older than any with it, what its version is
  /// called.
  StringRef Unversioned = {};
  /// Further files with rules. `PATH:SETTING` runs only under that setting.
  StringRef Rules = {};
  /// The folder of the copy's own programs, and the text by which one of them
  /// hands over to the parser.
  StringRef ProgramFolder = ".", MainCall = {};
  /// The one of those programs that shows whether the others patch the copy.
  StringRef StockProgram = {};
  /// The parameter through which a program adds flags of its own, and the one
  /// that makes the parser pass over those that it lacks.
  StringRef Extender = {}, Lenience = {};
  /// A library's function that the parser may be handed to, and the flags that
  /// it adds.
  StringRef LibraryCall = {}, LibraryFlags = {};
  /// Files that are only searched for text.
  StringRef Texts = {};
  /// Whether a copy only weakens upstream's rules, and so still counts if the
  /// program patches it.
  bool OnlyCastsDoubt = false;
};

/// The general checks never test a framework's name. They consult this.
struct Framework {
  StringLiteral Name;
  const Schema &(*Keys)();
  /// Its names in requirements files, if not Name. Spaces separate them.
  StringRef Package = {};
  /// Set if people keep copies and forks of it in their repositories.
  const SourceLayout *Source = nullptr;
  /// The schema of another generation of its configs, if this is one.
  const Schema *(*OtherKeys)(const Node &Root) = nullptr;
  ArrayRef<Format> Formats = {};

  /// Null if its configs mean something only through a command.
  bool (*Recognizes)(const Node &Root) = nullptr;
  /// The table of a config that holds the settings, if they are not at the top.
  StringRef Section = {};
  /// A file that is not parsed, being broken or large, seems to be this
  /// framework's if it has all the keys of one of these.
  ArrayRef<StringLiteral> SignatureKeys = {};
  /// Nothing if the framework's reader does not mind.
  std::optional<Consequence> (*SeverityOf)(Deviation::Kind,
                                           const Document &) = severityInPython;
  /// Nothing if the program is not this framework's.
  std::optional<Binding> (*Bind)(const Invocation &) = nullptr;
  ArrayRef<FrameworkCommand> Commands = {};
  /// The programs that start a Server of its own. Spaces separate them.
  StringRef ServerPrograms = {};
  /// Words that show that a script starts it, even without a launcher.
  StringRef ScriptSignature = {};
  /// Does what the framework's loader does: merges, renames, interpolates.
  void (*Prepare)(Preparation &) = nullptr;
  Job (*Lower)(Settings &, ConfigFiles &);

  /// The libraries that it runs on, whose rules apply beside its own.
  ArrayRef<const Engine *> Engines = {};
  std::vector<Divisibility> (*Constraints)(const Role &) = nullptr;
  /// Called only when pp and the number of microbatches are known.
  MicrobatchLimits (*Microbatches)(const Role &) = nullptr;
  std::vector<VariableNeed> (*Variables)(const Role &) = nullptr;
  /// Spells a layout in its settings. False if they cannot say it.
  bool (*WriteLayout)(LayoutWriter &) = nullptr;
  /// The stage of ZeRO at which WriteLayout can change the number of replicas.
  /// 0 if it cannot.
  int64_t HybridStage = 0;
  /// Whether ZeRO's stage is a number in its settings, and not a set of
  /// switches.
  bool TakesZeroStage = true;
  /// Whether its configs commonly say one GPU, and leave the real size to an
  /// override.
  bool HasPlaceholderSize = false;
  /// Whether a rank learns who it is from RANK, LOCAL_RANK and WORLD_SIZE
  /// alone.
  bool ReadsOnlyTorchVariables = false;
  /// Whether the training loop may be in the entry script, which is then read.
  bool RunsUsersLoop = false;
  /// Whether its program is a driver, which is started once and has Ray start
  /// the ranks. Its settings then give the size of each role.
  bool IsRayDriver = false;
  /// Whether it takes any program that no other framework does.
  bool IsFallback = false;
  /// Rules that only this framework has, under the general names.
  ArrayRef<Check> OwnChecks = {};
  /// Rules about things that the format leaves to the user's code.
  ArrayRef<Rule> OutOfScope = {};

  const Schema &keysFor(const Node &Root) const {
    const Schema *Other = OtherKeys ? OtherKeys(Root) : nullptr;
    return Other ? *Other : Keys();
  }
};

/// Framework::OutOfScope, where the user's code computes the loss.
inline constexpr Rule LossRules[] = {Rule::LossNormalization};

#define FRAMEWORK(Namespace, Descriptor)                                       \
  namespace Namespace {                                                        \
  extern const Framework Descriptor;                                           \
  }
#include "Frameworks/Frameworks.def"

} // namespace meshc

#endif // MESHC_FRAMEWORKS_FRAMEWORK_H
