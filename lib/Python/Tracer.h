//===- Tracer.h - Walks a script to make its trace ------------------------===//

#ifndef MESHC_PYTHON_TRACER_H
#define MESHC_PYTHON_TRACER_H

#include "Python/Trace.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringSet.h"
#include <map>

namespace meshc::python {

/// What each name stands for. Each change is remembered, so that a branch can
/// be taken back.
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

class Tracer {
public:
  Tracer(Trace &Out, const Trace::Decider &Decide) : Out(Out), Decide(Decide) {}

  /// False if it ran out of steps.
  bool run(const Block &Module);

private:
  enum class Flow { Next, Leaves, Returns, Raises };

  struct Scope {
    Scope *Outer = nullptr;
    llvm::StringSet<> Shared = {};
    std::vector<const Expr *> Results = {};
  };
  struct Closure {
    const Statement *Written;
    Scope *Around;
  };

  const Expr *make(Expr::Kind Type, Location Loc, StringRef Text = "",
                   std::vector<const Expr *> Items = {}) {
    // Text is copied, so a long one is worth several steps.
    Steps += Text.size() / 256;
    return Out.Nodes.make(Type, Loc, Text, std::move(Items));
  }
  /// Counts a step. False once the steps or the nesting have passed a limit.
  bool takeStep();

  // TraceExpressions.cpp
  Bindings::Key placeOf(StringRef Name) const;
  const Expr *distrustCounter(StringRef Name, const Expr *Value);
  const Expr *lookUp(const Expr &Name);
  void forgetSettings();
  const Expr *attribute(const Expr &E);
  const Expr *index(Location Loc, const Expr *Whole, const Expr *Key);
  const Expr *conditional(const Expr &E);
  const Expr *comprehension(const Expr &E);
  const Expr *findMethod(const Expr *Class, StringRef Name) const;
  const Expr *follow(const Expr *Function, const Expr &Call, const Expr *Self);
  const Expr *call(const Expr &E);
  const Expr *resolve(const Expr &E);
  std::vector<const Expr *> resolveAll(ArrayRef<const Expr *> Written);
  void assign(const Expr &Target, const Expr *Value);

  // Tracer.cpp
  const Guard *enter(Guard::Kind Type, const Expr *Subject, Location Loc,
                     bool Holds = true);
  void leave(const Guard *Outer, ArrayRef<const Guard *> Skipping);
  void noteCounters(const Block &Body, llvm::StringSet<> &Stored);
  void forget(const Block &Body);
  Flow runIf(const Statement &S);
  void runLoop(const Statement &S);
  Flow runWith(const Statement &S);
  void define(const Statement &S);
  Flow run(const Statement &S);
  Flow runBlock(const Block &Body);

  Trace &Out;
  const Trace::Decider &Decide;
  Bindings Bound;
  std::deque<Scope> Scopes{1};
  Scope *Innermost = &Scopes.front();
  const Guard *Within = nullptr;
  llvm::DenseMap<const Expr *, Closure> Closures;
  /// The functions that are being followed.
  std::vector<const Expr *> Stack;
  /// Attributes and shared names that some function may change in a loop.
  llvm::StringSet<> Counters;
  size_t Steps = 0;
  unsigned Nesting = 0;
};

} // namespace meshc::python

#endif // MESHC_PYTHON_TRACER_H
