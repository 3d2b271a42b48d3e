//===- Loader.h - How a framework loads its config ------------------------===//

#ifndef MESHC_CONFIG_LOADER_H
#define MESHC_CONFIG_LOADER_H

#include "Config/Validation.h"
#include "Syntax/Document.h"

namespace meshc {

/// What becomes of a file with some deviation from its format.
struct Consequence {
  Severity Level;
  StringRef Text;
};

/// The consequence under PyYAML's safe loader and Python's tomllib. Nothing if
/// they do not mind.
std::optional<Consequence> severityInPython(Deviation::Kind What,
                                            const Document &Doc);

/// Opens the files that a config names.
class FileReader {
public:
  virtual ~FileReader() = default;
  virtual SourceManager &sources() = 0;
  /// Null unless \p Path, as the job would find it, holds a table.
  virtual const Node *peek(StringRef Path, Format Language) = 0;
  /// Makes the file of \p Root, which peek gave, one of the job's own configs.
  virtual void include(const Node &Root) = 0;
};

/// A config with its overrides, before it is held against the schema.
struct Preparation {
  Document &Doc;
  /// Further files on the command line.
  ArrayRef<const Node *> More;
  UnknownArguments &Unseen;
  Diagnostics &Found;
  FileReader &Files;
  LoadContext &Around;
  /// See Binding::Call.
  const Invocation *Call;
};

} // namespace meshc

#endif // MESHC_CONFIG_LOADER_H
