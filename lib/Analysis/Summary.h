//===- Summary.h - A job's mesh in words ----------------------------------===//

#ifndef MESHC_ANALYSIS_SUMMARY_H
#define MESHC_ANALYSIS_SUMMARY_H

#include "Analysis/Layout.h"

namespace meshc {

/// "dp 16 x pp 4", leaving out the degrees that are 1 or not known.
std::string spellProduct(const Role &R, ArrayRef<Axis> Over);

/// The group of \p Rank along \p A: "0-7", "0, 8, 16, 24", or the ends of a
/// long one.
std::string spellGroup(const Layout &L, int64_t Rank, Axis A);

/// "512 ranks on 64 nodes, 8 to a node (H100)".
std::string describeSize(const Role &R);

/// The size of an inferred job, a table of its axes, and its batch arithmetic.
std::vector<std::string> summarize(const Role &R);

} // namespace meshc

#endif // MESHC_ANALYSIS_SUMMARY_H
