//===- Value.h - A value and where it came from ---------------------------===//

#ifndef MESHC_IR_VALUE_H
#define MESHC_IR_VALUE_H

#include "Support/Diagnostic.h"
#include "Support/InternedString.h"

namespace meshc {

enum class Origin {
  /// Nothing states it, so other values may imply it.
  Unset,
  /// Something decides it that we cannot read. It is never inferred.
  Unknown,
  /// Stated in a file, or by an option if there is no location.
  Written,
  Default,
  Derived,
  /// Likely, but the user may know better. No error rests on it.
  Assumed
};

template <> struct Spelling<Origin> {
  static constexpr StringLiteral Names[] = {"unset",   "unknown", "written",
                                            "default", "derived", "assumed"};
};

struct Operand;

struct Provenance {
  Origin Kind = Origin::Unset;
  /// The key or option that sets it, in the user's spelling. Empty if none can.
  InternedString Name;
  /// How it is derived, what is assumed, or why it is not known.
  InternedString Reason;
  Location Loc;
  /// What a derived value rests on. None of these is itself derived. An unset
  /// value has one if its absence is assumed.
  std::vector<Operand> Inputs;
  /// Where a script passes it on, which may be far from where it is written.
  Location Use;
  /// Whether an assumed value is only meshc's guess, and as likely wrong as
  /// right. No warning rests on it either.
  bool IsGuess = false;

  /// Makes the value rest on \p Assumption. It keeps its name and location.
  void assume(InternedString Assumption) {
    Kind = Origin::Assumed;
    Reason = Assumption;
  }

  bool isAssumed() const;
  /// The provenance that states the assumption behind an assumed value.
  const Provenance &cause() const;
};

/// A value of any type, as a diagnostic or a derivation cites it.
struct Operand {
  Provenance From;
  std::string Text;
};

/// \p Operands, with each derived one replaced by its inputs.
std::vector<Operand> leavesOf(ArrayRef<Operand> Operands);

/// The reason "\p Name is not set".
InternedString notSet(StringRef Name);

/// No error rests on an assumption: if \p Ground is assumed, this makes \p D at
/// most a warning, or a remark for a guess, and adds a note that says what is
/// assumed. Every finding about values goes through it.
void noteAssumption(const Provenance &Ground, Diagnostic &D);

template <typename T> struct Value {
  std::optional<T> Contents;
  Provenance From;

  /// A default that no setting changes.
  static Value fixed(T Contents) {
    return {std::move(Contents), {Origin::Default}};
  }
  static Value unknown(InternedString Reason) {
    return {std::nullopt, {Origin::Unknown, "", Reason}};
  }
  static Value assumed(T Contents, InternedString Reason) {
    return {std::move(Contents), {Origin::Assumed, "", Reason}};
  }
  static Value derived(T Contents, InternedString How,
                       ArrayRef<Operand> Inputs) {
    return {std::move(Contents),
            {Origin::Derived, "", How, {}, leavesOf(Inputs)}};
  }

  bool known() const { return Contents.has_value(); }
  bool unset() const { return From.Kind == Origin::Unset; }
  /// Known without the help of other values.
  bool stated() const { return known() && From.Kind != Origin::Derived; }
  bool is(const T &Other) const { return Contents == Other; }
  bool exceeds(const T &Bound) const { return known() && *Contents > Bound; }

  const T &operator*() const { return Contents.value(); }
  const T *operator->() const { return &Contents.value(); }

  /// This value, or \p Fallback as the setting's default if nothing states it.
  Value orDefault(T Fallback) const {
    if (!unset())
      return *this;
    if (From.isAssumed())
      return {std::move(Fallback),
              {Origin::Assumed, From.Name, From.cause().Reason}};
    return {std::move(Fallback), {Origin::Default, From.Name}};
  }

  /// The same setting as if nothing stated it, for a value such as -1 by which
  /// a file says so.
  Value cleared() const { return {std::nullopt, {Origin::Unset, From.Name}}; }

  /// This value, as one that holds only under the guess \p Assumption.
  Value guessing(StringRef Assumption) const {
    Value Result = *this;
    if (known()) {
      Result.From.assume(Assumption);
      Result.From.IsGuess = true;
    }
    return Result;
  }

  /// Takes \p Inferred if nothing states this value, and keeps its name.
  void infer(Value Inferred) {
    if (!unset())
      return;
    Inferred.From.Name = From.Name;
    *this = std::move(Inferred);
  }

  /// The same setting, read as something else.
  template <typename Function> auto map(Function Convert) const {
    Value<decltype(Convert(**this))> Result{std::nullopt, From};
    if (known())
      Result.Contents = Convert(**this);
    return Result;
  }

  operator Operand() const { return {From, toText(*this)}; }
};

template <typename T> std::string toText(const Value<T> &V) {
  return V.known() ? toText(*V) : "unknown";
}

using Count = Value<int64_t>;
using Flag = Value<bool>;
using Word = Value<std::string>;
using Words = Value<std::vector<std::string>>;

/// The member of a closed set that \p Name spells. Unknown if it spells none.
template <SpelledEnum E> Value<E> asEnum(const Word &Name) {
  std::optional<E> Member = Name.known() ? fromName<E>(*Name) : std::nullopt;
  if (Member || !Name.known())
    return {Member, Name.From};
  return {std::nullopt,
          {Origin::Unknown, Name.From.Name,
           formatted("meshc does not know {} {}", Name.From.Name, Name)}};
}

/// Unknown if a factor is, or if the product overflows.
Count productOf(ArrayRef<Count> Factors, StringRef How);

/// Unknown if an operand is, or if the division leaves a remainder.
Count quotientOf(const Count &Dividend, const Count &Divisor, StringRef How);

} // namespace meshc

#endif // MESHC_IR_VALUE_H
