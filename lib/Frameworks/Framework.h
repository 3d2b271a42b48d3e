//===- Framework.h - What meshc knows about a framework -------------------===//

#ifndef MESHC_FRAMEWORKS_FRAMEWORK_H
#define MESHC_FRAMEWORKS_FRAMEWORK_H

#include "Config/Settings.h"
#include "Syntax/Document.h"

namespace meshc {

/// A dimension that must be a multiple of Factor times some degrees.
struct Divisibility {
  Rule Id;
  const Count *Dimension;
  /// What it counts, in the singular: "attention head".
  StringRef Unit;
  Axes Over;
  int64_t Factor = 1;
  Flag Applies = Flag::fixed(true);
  /// Set if the job can live with the split failing: what it must then do.
  StringRef Workaround = {};
};

/// The numbers of microbatches that a job's pipeline schedule takes.
struct MicrobatchLimits {
  /// The schedule, in the framework's words.
  Word Schedule;
  int64_t Minimum = 1;
  int64_t MultipleOf = 1;
};

/// What becomes of a file with some deviation from its format.
struct Consequence {
  Severity Level;
  StringRef Text;
};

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
struct LayoutWriter;

/// What a framework may ask of the files around a config.
class ConfigFiles {
public:
  virtual ~ConfigFiles() = default;
  virtual SourceManager &sources() = 0;
  /// Null unless \p Path, as the job would find it, holds a table.
  virtual const Node *peek(StringRef Path, Format Language) = 0;
  /// The job in another framework's config, which \p Named is or names. Its
  /// values are unknown if the file is not here.
  virtual Job lowerPart(const Framework &F, const Node &Named) = 0;

  /// The job as its launcher's own config has it, if there is one.
  const Job *Launcher = nullptr;
};

/// A config with its overrides, before it is held against the schema.
struct Preparation {
  Document &Doc;
  /// Further files on the command line.
  ArrayRef<const Node *> More;
  UnknownArguments &Unseen;
  Diagnostics &Found;
};

/// The general checks never test a framework's name. They consult this.
struct Framework {
  StringLiteral Name;
  const Schema &(*Keys)();
  /// The schema of another generation of its configs, if this is one.
  const Schema *(*OtherKeys)(const Node &Root) = nullptr;
  ArrayRef<Format> Formats = {};

  bool (*Recognizes)(const Node &Root) = nullptr;
  /// The table of a config that holds the settings, if they are not at the top.
  StringRef Section = {};
  /// A file that is not parsed, being broken or large, seems to be this
  /// framework's if it has all the keys of one of these.
  ArrayRef<StringLiteral> SignatureKeys = {};
  /// Nothing if the framework's reader does not mind.
  std::optional<Consequence> (*SeverityOf)(Deviation::Kind,
                                           const Document &) = nullptr;
  /// Nothing if the program is not this framework's.
  std::optional<Binding> (*Bind)(const Invocation &) = nullptr;
  /// Does what the framework's loader does: merges, renames, interpolates.
  void (*Prepare)(Preparation &) = nullptr;
  Job (*Lower)(Settings &, ConfigFiles &);

  std::vector<Divisibility> (*Constraints)(const Job &);
  /// Called only when pp and the number of microbatches are known.
  MicrobatchLimits (*Microbatches)(const Job &) = nullptr;
  std::vector<VariableNeed> (*Variables)(const Job &) = nullptr;
  /// Spells a tuning in its settings. False if they cannot say it.
  bool (*WriteLayout)(LayoutWriter &) = nullptr;
  /// Whether a rank learns who it is from RANK, LOCAL_RANK and WORLD_SIZE
  /// alone.
  bool ReadsOnlyTorchVariables = false;
  /// Whether the training loop may be in the entry script, which is then read.
  bool RunsUsersLoop = false;
  /// Rules that only this framework has, under the general names.
  ArrayRef<Check> OwnChecks = {};
  /// Rules about things that the format leaves to the user's code.
  ArrayRef<Rule> OutOfScope = {};

  const Schema &keysFor(const Node &Root) const {
    const Schema *Other = OtherKeys ? OtherKeys(Root) : nullptr;
    return Other ? *Other : Keys();
  }
};

ArrayRef<const Framework *> allFrameworks();
std::vector<StringRef> frameworkNames();
const Framework *findFramework(StringRef Name);
const Framework &frameworkOf(const Job &J);

} // namespace meshc

#endif // MESHC_FRAMEWORKS_FRAMEWORK_H
