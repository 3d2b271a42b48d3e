//===- Bindings.h - What names and attributes stand for -------------------===//

#ifndef MESHC_PYTHON_BINDINGS_H
#define MESHC_PYTHON_BINDINGS_H

#include "Python/Ast.h"

namespace meshc::python {

/// Remembers each change, so that a branch can be taken back.
class Bindings {
public:
  /// A scope or an object, and a name in it.
  using Key = std::pair<const void *, StringRef>;
  using Changes = std::map<Key, const Expr *>;

  /// Null if it is not bound.
  const Expr *get(Key Place) const {
    auto Found = Current.find(Place);
    return Found == Current.end() ? nullptr : Found->second;
  }
  void set(Key Place, const Expr *Value) {
    Journal.emplace_back(Place, std::exchange(Current[Place], Value));
  }

  /// The places that are bound in a scope or an object.
  std::vector<Key> placesIn(const void *Owner) const {
    std::vector<Key> Places;
    for (auto It = Current.lower_bound({Owner, ""});
         It != Current.end() && It->first.first == Owner; ++It)
      if (It->second)
        Places.push_back(It->first);
    return Places;
  }

  size_t mark() const { return Journal.size(); }
  /// Takes back, and returns, what was set since \p Mark.
  Changes undo(size_t Mark) {
    Changes Undone;
    for (; Journal.size() > Mark; Journal.pop_back()) {
      auto [Place, Before] = Journal.back();
      Undone.emplace(Place, std::exchange(Current[Place], Before));
    }
    return Undone;
  }

private:
  Changes Current;
  std::vector<std::pair<Key, const Expr *>> Journal;
};

} // namespace meshc::python

#endif // MESHC_PYTHON_BINDINGS_H
