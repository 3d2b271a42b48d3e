//===- Readers.h - What reads each kind of fault from a trace -------------===//

#ifndef MESHC_FRONTEND_ENTRY_READERS_READERS_H
#define MESHC_FRONTEND_ENTRY_READERS_READERS_H

#include "Frontend/Entry/Readers/Wrappers.h"

namespace meshc::entry {

/// A traced program, with what every reader asks about it.
struct TrainingLoop {
  const EntryScript &Script;
  const ScriptMesh &Mesh;
  const Wrappers &Models;
};

void lowerClipping(const TrainingLoop &Loop, Role &R);
void lowerCollectives(const TrainingLoop &Loop, Role &R);
void lowerDevices(const TrainingLoop &Loop, Role &R);
/// A class that the job's config has FSDP wrap, and that the model lacks.
void lowerWrapClasses(const TrainingLoop &Loop, Role &R);
void lowerLoss(const EntryScript &Script, Role &R);
/// The axes over which gradients are reduced, for a mesh of the program's own.
void lowerReduction(const TrainingLoop &Loop, Role &R);
/// A forward pass that goes around the wrapper.
void lowerBypass(const TrainingLoop &Loop, Role &R);
/// The axes over which samples are split, for a mesh of the program's own.
void lowerSampler(const TrainingLoop &Loop, Role &R);
/// Ranks or epochs that get the same batches.
void lowerRepetition(const TrainingLoop &Loop, Role &R);

/// The tensor that \p E combines in place, or null.
const Expr *combinedTensor(const Event &E);
/// Whether \p Value may have been computed from \p Tensor.
bool mayComeFrom(const Expr &Value, const Expr &Tensor);
/// Whether some part of \p Value has been combined across ranks by then.
bool isCombined(const Expr &Value, ArrayRef<Event> Earlier);
/// The DataLoaders that \p Batch may be a batch of.
SmallVector<const Expr *, 2> loadersOf(const Expr &Batch);

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_READERS_READERS_H
