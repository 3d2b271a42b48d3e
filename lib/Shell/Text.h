//===- Text.h - Text that remembers where it was written ------------------===//

#ifndef MESHC_SHELL_TEXT_H
#define MESHC_SHELL_TEXT_H

#include "Support/Source.h"

namespace meshc::shell {

/// What is special about some text.
struct Trait {
  /// Least known last.
  enum Certainty {
    Certain,
    /// It holds unless the caller's environment or arguments say otherwise.
    Assumed,
    /// A variable that only the caller could have set.
    Inherited,
    Unknown
  };

  Certainty Level = Unknown;
  /// What is assumed, or why the text is not known.
  std::string Reason;
  /// For whoever runs the shell, to know its own values again.
  StringRef Tag = {};
  /// Whether unknown text is exactly one word.
  bool IsWord = false;
  /// Everything that unknown text might be, run together, if that is known.
  std::optional<std::string> Candidates = std::nullopt;
  /// Set if unknown text is an index, such as a rank: its lowest value.
  std::optional<int64_t> CountsFrom = std::nullopt;
};

/// The tag on the value of a variable or an argument of the script's caller.
constexpr StringLiteral CallersTag = "callers";

/// On a tilde or a brace that bash expands. It does so only to those that are
/// written bare, and not to those in a variable's value.
extern const Trait LeftToBash;

const Trait *leastKnown(const Trait *First, const Trait *Second);

/// A string whose every character has a place in a file, however often it has
/// been through a variable or a parser. One Hole stands for any unknown
/// stretch.
class Text {
public:
  static constexpr char Hole = '\x01';
  /// Of a value or a file. A character and its place take 25 bytes.
  static constexpr size_t MaxSize = 1 << 18;

  Text() = default;
  /// Computed text: each character has the whole of \p Loc.
  Text(StringRef Chars, Location Loc, const Trait *Why = nullptr);
  /// A hole, if the file is too large.
  static Text of(const SourceFile &File);
  static Text hole(Location Loc, const Trait *Why) {
    return {StringRef(&Hole, 1), Loc, Why};
  }

  StringRef str() const { return Chars; }
  size_t size() const { return Chars.size(); }
  bool empty() const { return Chars.empty(); }
  bool known() const { return !str().contains(Hole); }
  /// Whether bash would replace it by the files that match it.
  bool hasWildcard() const;
  /// Whether its words and lines can be counted.
  bool isCountable() const;
  std::optional<int64_t> integer() const;

  /// The stretch of the file from which the first characters of a slice come.
  Location location(size_t Begin = 0, size_t End = StringRef::npos) const;
  /// The file whose whole text it is, or null.
  const SourceFile *wholeFile() const;
  /// That of its least known character.
  const Trait *trait() const;
  bool hasTag(StringRef Tag) const;
  /// Whether it is the very text that \p Other is, and not only spelled alike.
  bool hasSameOrigin(const Text &Other) const;
  /// Whether its first character was outside quotes when it became a word.
  bool isBare() const { return !empty() && Marks.front().IsBare; }

  Text slice(size_t Begin, size_t End = StringRef::npos) const;
  /// The part that \p View, a piece of str(), covers.
  Text slice(StringRef View) const;
  void reserve(size_t Size);
  Text &operator+=(const Text &Other);
  /// Puts \p Why on each character that is better known.
  Text weakened(const Trait *Why) const;
  Text relocated(Location Loc) const;
  void setBare(bool IsBare);

private:
  struct Mark {
    Mark(Location Loc, const Trait *Why) : Why(Why) { moveTo(Loc); }
    Location loc() const { return {File, Begin, End}; }
    void moveTo(Location Loc) {
      File = Loc.File;
      Begin = Loc.Begin;
      End = Loc.End;
    }

    const SourceFile *File;
    const Trait *Why;
    uint32_t Begin, End : 31, IsBare : 1 = false;
  };

  std::string Chars;
  std::vector<Mark> Marks;
};

Text join(ArrayRef<Text> Items, StringRef Separator = " ");
/// The non-empty pieces between any of \p Separators.
std::vector<Text> split(const Text &Whole, StringRef Separators = " \t\n");

} // namespace meshc::shell

#endif // MESHC_SHELL_TEXT_H
