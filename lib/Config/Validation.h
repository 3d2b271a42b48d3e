//===- Validation.h - Holds a config against its schema -------------------===//

#ifndef MESHC_CONFIG_VALIDATION_H
#define MESHC_CONFIG_VALIDATION_H

#include "Analysis/Checker.h"
#include "Config/Invocation.h"

namespace meshc {

struct Invocation;

/// A version of a framework. Its label is assumed if it comes from a
/// requirements file.
struct Pin {
  Word Label;
  Version At;
};

/// What a config's reader knows beyond its text.
struct LoadContext {
  UnknownArguments Unseen;
  /// Whether the program that reads it may have keys of its own.
  bool IsExtended = false;
  std::optional<Pin> Pinned;
  /// The repository's own copy of the framework, and the program that runs it.
  std::shared_ptr<const Checkout> Source;
  const SourceFile *Program = nullptr;
  /// The job's place, for a finding about a setting that no file states.
  Location Job;
  /// Whether that copy surely parses the program's settings, and meshc has read
  /// all that it defines.
  bool SeesEveryFlag = false;
  /// The command that runs the job, if a script has one.
  const Invocation *Call = nullptr;
};

struct Validation {
  /// The pinned version, or else the range that the config's keys allow.
  Release Framework;
  /// The keys and sections whose values cannot be trusted, and why: they are
  /// refused, left to a template, or were meant to be set by a misspelt key.
  llvm::StringMap<std::string> Unreadable;
};

/// Where a value of a config, or its key, is written.
Provenance atValue(const Node &N);
Provenance atKey(const Entry &E);

/// Reports unknown, misplaced and retired keys and bad values to \p Out.
Validation validate(const Node &Root, const Schema &Keys,
                    const LoadContext &Around, Findings &Out);

} // namespace meshc

#endif // MESHC_CONFIG_VALIDATION_H
