//===- OwnValues.h - Values that differ from rank to rank -----------------===//

#ifndef MESHC_FRONTEND_ENTRY_READERS_OWNVALUES_H
#define MESHC_FRONTEND_ENTRY_READERS_OWNVALUES_H

#include "Frontend/Entry/Readers/Readers.h"

namespace meshc::entry {

/// Finds where a test depends on a rank's own batch, or on its own loss.
class OwnValues {
public:
  explicit OwnValues(const TrainingLoop &Loop);

  /// The batch or the loss that \p Test looks at, or null.
  const Expr *findIn(const Expr &Test);

private:
  void addLoss(const Expr &Loss);
  const Expr *search(const Expr &E, bool IsSummedUp);

  const TrainingLoop &Loop;
  /// What backward runs from, and the terms of that.
  std::vector<const Expr *> Losses;
  /// The tensors that a collective changes in place.
  std::vector<const Expr *> Combined;
  llvm::DenseMap<std::pair<const Expr *, unsigned>, const Expr *> Searched;
};

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_READERS_OWNVALUES_H
