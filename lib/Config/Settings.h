//===- Settings.h - Reads a config's keys as IR values --------------------===//

#ifndef MESHC_CONFIG_SETTINGS_H
#define MESHC_CONFIG_SETTINGS_H

#include "Config/Validation.h"

namespace meshc {

/// A validated config. A key that is absent reads as unset, one that is bad as
/// unknown, and an old spelling as the key that replaced it.
class Settings {
public:
  Settings(const Node &Root, const Schema &Keys, const LoadContext &Around,
           Findings &Out);

  const Node &root() const { return Root; }
  std::string fileName() const { return Root.Loc.File->path().str(); }
  const Schema &keys() const { return Keys; }
  const Release &release() const { return Validated.Framework; }
  /// The first key that is not in the schema and passes \p Test, or null.
  const Entry *findForeign(function_ref<bool(StringRef)> Test) const;
  /// Whether the program that reads them is the user's own.
  bool isExtended() const { return IsExtended; }
  /// That program's file. Null unless the repository has the framework too.
  const SourceFile *program() const { return Program; }
  const UnknownArguments &unseen() const { return Unseen; }

  /// The value as it is written, for keys whose type the schema leaves open.
  Value<const Node *> node(StringRef Path) const;
  Count count(StringRef Path) const;
  Flag flag(StringRef Path) const;
  Value<double> number(StringRef Path) const;
  Word word(StringRef Path) const;
  /// For keys whose type the schema leaves open, so that no value is an error.
  Count size(StringRef Path) const;
  /// False if it is absent.
  Flag isOn(StringRef Path) const;
  /// A list of scalars, each as it is spelled. Reports anything else.
  Words list(StringRef Path);

  /// Reports a finding at \p Setting. As in Checker::report, an error becomes a
  /// warning if that or one of \p Others is assumed.
  Diagnostic &report(Rule Id, Severity Level, const Provenance &Setting,
                     std::string Message, ArrayRef<Provenance> Others = {});
  /// Reports an invalid value, and returns what stands for it from here on.
  template <typename T>
  Value<T> reject(const Provenance &From, std::string Message) {
    report(Rule::InvalidValue, Severity::Error, From, std::move(Message));
    return Value<T>::unknown(formatted("{} is invalid", From.Name));
  }

private:
  /// The default that the repository's copy of the framework has, or null.
  const Node *defaultInSource(StringRef Path, const Type &Holds) const;
  template <typename Function>
  auto read(StringRef Path, Function Extract) const;

  const Node &Root;
  const Schema &Keys;
  Findings &Out;
  UnknownArguments Unseen;
  Location Job;
  bool IsExtended;
  const SourceFile *Program;
  Validation Validated;
  mutable llvm::StringMap<Node> Defaults;
  /// The entries of Root that Keys lacks.
  std::vector<const Entry *> Foreign;
};

/// Unknown unless \p Written is a whole number from 1 up.
Count asSize(const Value<const Node *> &Written);

} // namespace meshc

#endif // MESHC_CONFIG_SETTINGS_H
