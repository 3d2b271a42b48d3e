//===- Tracer.h - Walks a script to make its trace ------------------------===//

#ifndef MESHC_PYTHON_TRACER_H
#define MESHC_PYTHON_TRACER_H

#include "Python/Bindings.h"
#include "Python/Trace.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringSet.h"

namespace meshc::python {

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
  /// False from the first step past a limit on.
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
