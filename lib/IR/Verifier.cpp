//===- Verifier.cpp - The IR's invariants ---------------------------------===//

#include "IR/Verifier.h"

#include "IR/Fields.h"

#include <set>

using namespace meshc;

static llvm::Error verifyMesh(const Mesh &M) {
  if (!M.Order.known())
    return llvm::Error::success();
  std::set<Axis> Dense(M.Order->begin(), M.Order->end());
  std::set<Axis> All = Dense;
  All.insert(M.ExpertOrder.begin(), M.ExpertOrder.end());
  if (All.size() != M.Order->size() + M.ExpertOrder.size())
    return failure("an axis is in the meshes twice");
  if (Dense.contains(Axis::DpReplicate) != Dense.contains(Axis::DpShard) ||
      (Dense.contains(Axis::Dp) && Dense.contains(Axis::DpShard)))
    return failure("the order must hold dp or both of its parts");
  if (!llvm::all_of(M.ExpertsRecut, [&](Axis A) { return Dense.contains(A); }))
    return failure("the expert mesh recuts an axis that is not in the order");
  return llvm::Error::success();
}

llvm::Error meshc::verify(const Job &J) {
  std::string Fault;
  forEachJobValue(J, [&]<typename T>(StringRef Section, StringRef Key,
                                     const Value<T> &V) {
    if (V.known() == (V.unset() || V.From.Kind == Origin::Unknown))
      Fault = formatted("{}.{} contradicts its origin", Section, Key);
    if constexpr (std::same_as<T, int64_t>) {
      bool MayBeZero =
          Section == "extra_counts" ||
          isOneOf(Key, "zero node_rank first_node_rank experts dense_layers "
                       "embedding_layers head_layers");
      if (V.known() && *V < (MayBeZero ? 0 : 1))
        Fault = formatted("{}.{} cannot be {}", Section, Key, V);
    }
  });
  if (!Fault.empty())
    return failure(Fault);
  for (const Role &R : J.Roles)
    if (llvm::Error Failure = verifyMesh(R.Mesh))
      return Failure;
  return llvm::Error::success();
}
