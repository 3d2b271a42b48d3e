//===- Features.h - Rules about combinations of features ------------------===//

#ifndef MESHC_ENGINES_FEATURES_H
#define MESHC_ENGINES_FEATURES_H

#include "Analysis/Checker.h"

namespace meshc {

/// Something that holds or not, as the user would name it.
struct Condition {
  std::string Name;
  /// Unset if the framework has no way to say it.
  Flag Holds;
};

/// The condition that \p Setting passes \p Test.
template <typename T, typename Predicate>
Condition when(std::string Name, const Value<T> &Setting, Predicate Test) {
  return {std::move(Name), Setting.known()
                               ? Flag::derived(Test(*Setting), "", {Setting})
                               : Flag::unknown(Setting.From.Reason)};
}

inline Condition both(std::string Name, const Condition &First,
                      const Condition &Second) {
  bool Holds = First.Holds.is(true) && Second.Holds.is(true);
  return {std::move(Name),
          Flag::derived(Holds, "", {First.Holds, Second.Holds})};
}

/// States which features need or exclude which, and from which version of the
/// role's engine on.
class Features {
public:
  explicit Features(Checker &C) : C(C), R(C.role()) {}

  Condition flag(FlagKey Switch) const {
    return {R.Extras[Switch].From.Name, R.Extras[Switch]};
  }
  Condition axis(Axis A) const {
    return when(formatted("{} above 1", A), R.degree(A),
                [](int64_t Degree) { return Degree > 1; });
  }
  Condition choice(WordKey Setting, StringRef Choices) const {
    const Word &Given = R.Extras[Setting];
    return when(
        formatted("{} {}", Given.From.Name, listing(words(Choices), "or")),
        Given, [&](StringRef Chosen) { return isOneOf(Chosen, Choices); });
  }

  void needs(const Condition &Feature, const Condition &Other,
             Version Since = {}) {
    report(Feature, "needs", Other, /*Fault=*/false, Since);
  }
  void excludes(const Condition &Feature, const Condition &Other,
                Version Since = {}) {
    report(Feature, "cannot be combined with", Other, /*Fault=*/true, Since);
  }

private:
  void report(const Condition &Feature, StringRef Verb, const Condition &Other,
              bool Fault, Version Since) {
    Flag Enforced = R.Engine.since(Since);
    if (Feature.Holds.is(true) && *Enforced && !Other.Holds.unset() &&
        C.needs(Lack::Other, Other.Holds) && *Other.Holds == Fault)
      C.error(formatted("{} {} {}", Feature.Name, Verb, Other.Name),
              {Feature.Holds, Other.Holds, Enforced});
  }

  Checker &C;
  const Role &R;
};

} // namespace meshc

#endif // MESHC_ENGINES_FEATURES_H
