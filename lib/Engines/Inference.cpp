//===- Inference.cpp - The engines that generate: vLLM and SGLang ---------===//

#include "Engines/Inference.h"

#include "Engines/Transformer.h"

using namespace meshc;

Role inference::makeRole(StringRef Name, const Cluster &On, const Count &Tp,
                         const Model &Served) {
  Role R{.Name = Name.str(),
         .Kind = RoleKind::Generates,
         .Cluster = On,
         .Model = Served};
  R.Mesh.Order = Value<Axes>::fixed({Axis::Dp, Axis::Tp});
  R.degree(Axis::Tp) = Tp;
  return R;
}

// vLLM's config/model.py: verify_with_parallel_config, and its attention layers
const Engine inference::Rules{
    .Constraints =
        [](const Role &R) { return repeatedHeadConstraints(R, Axis::Tp); },
    .Runs = [](const Role &R) { return R.Kind == RoleKind::Generates; }};
