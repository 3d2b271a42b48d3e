//===- EntryScript.h - The Python program of a job ------------------------===//

#ifndef MESHC_FRONTEND_ENTRY_ENTRYSCRIPT_H
#define MESHC_FRONTEND_ENTRY_ENTRYSCRIPT_H

#include "Config/Invocation.h"
#include "IR/Job.h"
#include "Python/Trace.h"

#include <variant>

namespace meshc::entry {

using meshc::toText;
using python::ByKeyword;
using python::Event;
using python::Expr;
using python::Guard;

/// None, a number or a string.
struct Scalar : std::variant<std::monostate, double, std::string> {
  using variant::variant;

  const double *number() const { return std::get_if<double>(this); }
  const std::string *string() const { return std::get_if<std::string>(this); }
};

std::string toText(const Scalar &S);

/// A script's trace, with the values that its job gives to its expressions.
class EntryScript {
public:
  /// \p Line is how the script is called, and \p Inferred its job so far.
  EntryScript(CommandLine Line, Job Inferred)
      : Line(std::move(Line)), Inferred(std::move(Inferred)) {}

  llvm::Error read(const SourceFile &File);

  const Role &role() const { return Inferred.trained(); }
  /// Empty once they have been searched too often.
  ArrayRef<Event> events() const {
    Searched += Calls.Events.size();
    return isExhausted() ? ArrayRef<Event>() : ArrayRef(Calls.Events);
  }
  ArrayRef<Event> before(const Event &E) const {
    return events().take_front(&E - Calls.Events.data());
  }
  /// Whether the events were searched too often for any answer to be trusted.
  bool isExhausted() const { return Searched > MaxSearched; }
  std::vector<const Event *> callsOf(StringRef Package, StringRef Names) const;

  /// The value of \p E on \p Rank, or else as far as it does not depend on the
  /// rank.
  Value<Scalar> valueOf(const Expr &E, std::optional<int64_t> Rank = {}) const;
  Word wordOf(const Expr &E) const;
  /// Nothing if it rests on an assumption.
  std::optional<bool> truthOf(const Expr &E, std::optional<int64_t> Rank) const;

  /// Which rank \p E is, if it is no more than that.
  std::optional<RankKind> rankIn(const Expr &E) const;
  bool dependsOnRank(const Expr &E) const;
  bool isWorldSize(const Expr &E) const;
  /// Enough of the job's ranks to tell what a test on the rank does.
  std::vector<int64_t> sampleRanks() const;

  /// The part of a branch's test that may keep the job out of it for good.
  const Expr *doubtIn(const Expr &Test, bool Holds) const;
  /// What \p Evidence shows. That is assumed if the job may never get there.
  Provenance shownBy(const Event &Evidence) const;

private:
  static constexpr size_t MaxSearched = 20000000;

  std::optional<bool> decide(const Expr &Test) const;
  StringRef variableIn(const Expr &E) const;
  bool isSet(StringRef Variable) const;
  Value<Scalar> compute(const Expr &E, std::optional<int64_t> Rank) const;
  Value<Scalar> operate(const Expr &E, std::optional<int64_t> Rank) const;
  Value<Scalar> rankValue(RankKind Kind, std::optional<int64_t> Rank) const;

  // Argparse.cpp
  const Expr *declarationOf(const Expr &Option) const;
  Value<Scalar> optionValue(const Expr &Option) const;

  CommandLine Line;
  Job Inferred;
  python::Trace Calls;
  mutable std::map<std::pair<const Expr *, std::optional<int64_t>>,
                   Value<Scalar>>
      Computed;
  mutable size_t Searched = 0;
  mutable unsigned Depth = 0;
};

/// Whether \p E is an attribute of what argparse returns.
bool isOption(const Expr &E);
bool isAccelerator(const Expr &E);
/// Whether \p E calls a function of a module whose ways meshc does not know.
bool isForeignCall(const Expr &E);
/// \p E without the calls that only move or convert it.
const Expr &underlying(const Expr &E);

} // namespace meshc::entry

#endif // MESHC_FRONTEND_ENTRY_ENTRYSCRIPT_H
