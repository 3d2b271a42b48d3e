//===- StockLoop.h - What stock training loops share ----------------------===//

#ifndef MESHC_ENGINES_STOCKLOOP_H
#define MESHC_ENGINES_STOCKLOOP_H

#include "Config/Settings.h"

namespace meshc {

Flag wordIs(const Word &Setting, StringRef Choice);

/// Full recomputation if \p Switch is on, and else none.
Value<Recompute> recomputeIf(const Flag &Switch);

/// "bf16" for "bfloat16", and so on.
std::string precisionOf(StringRef Dtype);

/// A job whose framework brings its own training loop, and so reduces, clips,
/// shards data and initialises replicas correctly whatever the config says.
Role roleWithStockLoop();

/// Reads a clipping limit that the framework applies as it is, so that 0 does
/// not mean "off".
void lowerLiteralMaxNorm(Settings &S, Value<double> MaxNorm, Role &R);

/// Whether a limit clips, where 0 means "off".
Flag clipsAt(const Value<double> &MaxNorm);

/// The negation of \p Switch, which is assumed to be off if it is unknown.
Flag unless(const Flag &Switch);

/// The axes whose traffic those switches hide behind the computation.
Value<Axes> overlapsOf(const Settings &S, StringRef DpKey, StringRef TpKey);

} // namespace meshc

#endif // MESHC_ENGINES_STOCKLOOP_H
