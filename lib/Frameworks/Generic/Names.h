//===- Names.h - What a setting's name says -------------------------------===//

#ifndef MESHC_FRAMEWORKS_GENERIC_NAMES_H
#define MESHC_FRAMEWORKS_GENERIC_NAMES_H

#include "Syntax/Node.h"

namespace meshc::generic {

enum class Meaning {
  None,
  Tp,
  Pp,
  Cp,
  /// Any other degree, which may leave fewer ranks for the batch.
  OtherDegree,
  GlobalBatch,
  MicroBatch,
  OtherBatch,
  /// Only training has it, as a learning rate.
  Trains,
  Heads,
  Model,
  Nodes,
  GpusPerNode,
  /// The nodes that the scheduler keeps in one NVLink domain.
  Segment,
  /// It belongs to an inference engine, which may take some of the job's GPUs.
  Generates,
  /// It brings in settings from other files.
  Includes
};

/// \p Path is dotted, with dashes or underscores. Whatever belongs to another
/// model than the trained one, such as `teacher.tp`, means nothing.
Meaning meaningOf(StringRef Path);

/// Whether \p Name, of a program or a key, speaks of other work than training.
bool namesOtherWork(StringRef Name);

struct Setting {
  std::string Path;
  const Entry *Written;
  Meaning Means;
};

/// The settings under \p Root that mean something, but for those in a table
/// that is turned off.
std::vector<Setting> settingsIn(const Node &Root);

/// Whether the settings at \p Paths are those of a training job that splits its
/// model. \p File is its program or its config.
bool describesTraining(ArrayRef<std::string> Paths, StringRef File);

} // namespace meshc::generic

#endif // MESHC_FRAMEWORKS_GENERIC_NAMES_H
