//===- Sizing.h - Sizes a mesh one axis at a time -------------------------===//

#ifndef MESHC_PLAN_SIZING_H
#define MESHC_PLAN_SIZING_H

#include "Plan/Plan.h"

namespace meshc {

/// Whether the recipe prefers \p Left.
bool isSimpler(const Costed &Left, const Costed &Right);

/// Why \p Chosen is the first of \p All in that order to fit and pass the
/// checks.
std::vector<RecipeStep> explainRecipe(const Candidate &Chosen,
                                      ArrayRef<Costed> All, const Pins &Pinned);

} // namespace meshc

#endif // MESHC_PLAN_SIZING_H
