//===- Text.h - Text that remembers where it was written ------------------===//

#ifndef MESHC_SHELL_TEXT_H
#define MESHC_SHELL_TEXT_H

#include "Support/Source.h"

#include "llvm/ADT/SmallString.h"

#include <memory>

namespace meshc::shell {

/// How far some text can be trusted, and why.
struct Uncertainty {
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
  /// A tag by which whoever runs the shell knows its own values again.
  StringRef Tag = {};
  /// Whether unknown text is exactly one word.
  bool IsWord = false;
  /// Everything that unknown text might be, run together, if that is known.
  std::optional<std::string> Candidates = std::nullopt;
  /// Set if unknown text is an index, such as a rank: its lowest value.
  std::optional<int64_t> CountsFrom = std::nullopt;
  /// What unknown text is unless something overrides it: the 8 of `${N:-8}`.
  std::optional<std::string> Default = std::nullopt;
  /// For the script's own path, the `$0` from which the text was computed.
  Location Read = {};
  /// For text that a branch or a default chooses, what left that undecided.
  const Uncertainty *ChosenBy = nullptr;
};

/// The tag on the value of a variable or an argument of the script's caller.
constexpr StringLiteral CallersTag = "callers";
/// The tag on the text of a file that is only taken for the one that is named.
constexpr StringLiteral GuessedFileTag = "guessed-file";

/// Marks a tilde or a brace that bash expands. It does so only to those that
/// are written bare, and not to those in a variable's value.
extern const Uncertainty LeftToBash;

const Uncertainty *leastKnown(const Uncertainty *First,
                              const Uncertainty *Second);

/// How a second shell took text that is known only at run time. Whatever quotes
/// or variables that text turns out to hold, the second shell will read them.
struct Reparsing {
  enum Quotes : uint8_t { None, Double, Single };

  uint8_t Times = 0;
  /// Around the text, in the code that the second shell read.
  Quotes Within = None;
  /// Whether it was split into words before that, as by `eval $X`.
  bool WasSplit = false;

  bool operator==(const Reparsing &) const = default;
};

/// A string whose every character has a place in a file, however often it has
/// been through a variable or a parser. One Hole stands for any unknown
/// stretch. Copies and slices share a buffer that only grows at its end, so a
/// value that is built piece by piece costs no more than its length.
class Text {
public:
  static constexpr char Hole = '\x01';
  /// The longest value.
  static constexpr size_t MaxSize = SourceManager::MaxFileSize;

  Text() = default;
  /// Computed text: each character has the whole of \p Loc.
  Text(StringRef Chars, Location Loc, const Uncertainty *Why = nullptr);
  static Text of(const SourceFile &File) {
    return of({&File, 0, File.text().size()});
  }
  /// The characters at \p Part, each with its own place.
  static Text of(Location Part);
  static Text hole(Location Loc, const Uncertainty *Why) {
    return {StringRef(&Hole, 1), Loc, Why};
  }

  StringRef str() const {
    return Store ? StringRef(Store->Chars).slice(From, To) : "";
  }
  size_t size() const { return To - From; }
  bool empty() const { return From == To; }
  bool known() const { return !str().contains(Hole); }
  /// Whether bash would replace it by the files that match it.
  bool hasWildcard() const;
  /// Whether its words and lines can be counted.
  bool isCountable() const;
  std::optional<int64_t> integer() const;
  /// The work of making a copy of it, in the units of Evaluator::MaxWork.
  size_t cost() const { return 16 + size() / 8 + 5 * spans().size(); }
  /// Whether appending to it would make such a copy.
  bool copiesToGrow() const { return Store && To < Store->Chars.size(); }

  /// The stretch of the file from which the first characters of a slice come.
  Location location(size_t Begin = 0, size_t End = StringRef::npos) const;
  /// The file whose whole text it is, or null.
  const SourceFile *wholeFile() const;
  /// The uncertainty of its least known character.
  const Uncertainty *uncertainty() const;
  bool hasTag(StringRef Tag) const;
  /// Whether it is the very text that \p Other is, and not only spelled alike.
  bool hasSameOrigin(const Text &Other) const;
  /// Whether its first character was outside quotes when it became a word.
  bool isBare() const { return !empty() && markAt(0).IsBare; }
  /// What a second shell did to the character at \p Offset.
  Reparsing reparsingAt(size_t Offset) const { return markAt(Offset).Reparsed; }

  Text slice(size_t Begin, size_t End = StringRef::npos) const;
  /// The part that \p View, a piece of str(), covers.
  Text slice(StringRef View) const;
  Text &operator+=(const Text &Other);
  /// Puts \p Why on each character that is better known.
  Text weakened(const Uncertainty *Why) const;
  Text relocated(Location Loc) const;
  /// Records that a parser has read the characters that are not certain.
  Text reparsed(Reparsing::Quotes Within) const;
  void setBare(bool IsBare);

private:
  /// What is known of a run of characters.
  struct Mark {
    const SourceFile *File = nullptr;
    const Uncertainty *Why = nullptr;
    uint32_t Begin = 0, End = 0;
    /// Whether each character is one byte of that range, and not all of it.
    bool IsVerbatim = false;
    bool IsBare = false;
    Reparsing Reparsed = {};

    Location loc() const { return {File, Begin, End}; }
    Mark narrowed(size_t Skipped, size_t Size) const;
    bool continuesIn(const Mark &Next) const;
  };
  /// Reaches from Start, in the buffer, to the start of the next.
  struct Span {
    size_t Start;
    Mark Marked;
  };
  struct Buffer {
    /// Never reallocated, so a str() lasts as long as its text does.
    llvm::SmallString<32> Chars;
    SmallVector<Span, 1> Spans;
  };

  ArrayRef<Span> spans() const;
  Mark markAt(size_t Offset) const;
  /// Stops when \p Visit returns false.
  void forEachRun(function_ref<bool(StringRef, Mark)> Visit) const;
  void reserve(size_t More);
  void push(StringRef Chars, const Mark &Marked);
  Text remarked(function_ref<void(Mark &)> Change) const;

  std::shared_ptr<Buffer> Store;
  uint32_t From = 0, To = 0;
};

/// The items of an array. Like a Text, it shares a buffer with its copies, so
/// that a loop may append to it.
class TextList {
public:
  TextList(std::vector<Text> Items = {});
  TextList(std::initializer_list<Text> Items) : TextList(std::vector(Items)) {}

  operator ArrayRef<Text>() const { return {begin(), Size}; }
  const Text *begin() const { return Store ? Store->data() : nullptr; }
  const Text *end() const { return begin() + Size; }
  size_t size() const { return Size; }
  bool empty() const { return Size == 0; }
  std::vector<Text> vec() const { return {begin(), end()}; }
  bool copiesToGrow() const { return Store && Size < Store->size(); }
  void append(ArrayRef<Text> More);

private:
  std::shared_ptr<std::vector<Text>> Store;
  size_t Size;
};

Text join(ArrayRef<Text> Items, StringRef Separator = " ");
/// The non-empty pieces between any of \p Separators.
std::vector<Text> split(const Text &Whole, StringRef Separators = " \t\n");

} // namespace meshc::shell

#endif // MESHC_SHELL_TEXT_H
