//===- Text.h - Building and printing messages ----------------------------===//

#ifndef MESHC_SUPPORT_TEXT_H
#define MESHC_SUPPORT_TEXT_H

#include "Support/LLVM.h"

#include "llvm/ADT/StringExtras.h"

#include <fmt/core.h>

#include <concepts>

namespace meshc {

/// Specialise with `Names`, in the enumerators' order, to give an enum a
/// spelling in messages, settings and the IR.
template <typename E> struct Spelling;

template <typename E>
concept SpelledEnum = requires { Spelling<E>::Names; };

template <SpelledEnum E> StringRef nameOf(E Enumerator) {
  return Spelling<E>::Names[static_cast<size_t>(Enumerator)];
}

template <SpelledEnum E> std::optional<E> fromName(StringRef Name) {
  const auto *Found = llvm::find(Spelling<E>::Names, Name);
  if (Found == std::end(Spelling<E>::Names))
    return std::nullopt;
  return static_cast<E>(Found - std::begin(Spelling<E>::Names));
}

inline std::string toText(StringRef Text) { return Text.str(); }
std::string toText(double Number);

template <std::integral T> std::string toText(T Number) {
  if constexpr (std::same_as<T, bool>)
    return Number ? "true" : "false";
  else
    return std::to_string(Number);
}

template <SpelledEnum E> std::string toText(E Enumerator) {
  return nameOf(Enumerator).str();
}

/// The items' texts with \p Separator between them.
template <typename Range>
std::string joined(const Range &Items, StringRef Separator) {
  std::string Result;
  StringRef Before;
  for (const auto &Item : Items) {
    Result += Before;
    Result += toText(Item);
    Before = Separator;
  }
  return Result;
}

template <typename T> std::string toText(const std::vector<T> &Items) {
  return "[" + joined(Items, ", ") + "]";
}

/// "a, b and c".
template <typename Range>
std::string listing(const Range &Items, StringRef Conjunction = "and") {
  std::vector<std::string> Texts;
  for (const auto &Item : Items)
    Texts.push_back(toText(Item));
  if (Texts.size() < 2)
    return joined(Texts, "");
  return joined(llvm::drop_end(Texts), ", ") + " " + Conjunction.str() + " " +
         Texts.back();
}

namespace detail {
template <typename> using AsText = std::string;
std::string format(fmt::string_view Format, fmt::format_args Arguments);
} // namespace detail

/// fmt::format over toText of each argument. Only Text.cpp compiles fmt's
/// implementation, which costs seconds in every file that includes it.
template <typename... Ts>
std::string formatted(fmt::format_string<detail::AsText<Ts>...> Format,
                      const Ts &...Arguments) {
  return [&](const detail::AsText<Ts> &...Texts) {
    return detail::format(Format, fmt::make_format_args(Texts...));
  }(toText(Arguments)...);
}

llvm::Error failure(StringRef Message);

/// "1 node", "2 nodes", "2 microbatches".
std::string counted(int64_t Count, StringRef Noun);

std::string zeroPadded(int64_t Number, size_t Width);

/// With \p Decimals digits after the point.
std::string rounded(double Number, int Decimals);

/// "1,234,567".
std::string grouped(double Number);

/// \p Name with `_` for each `-`.
std::string underscored(StringRef Name);
/// \p Name with `-` for each `_`.
std::string hyphenated(StringRef Name);

/// What follows the last dot, or else all of it.
StringRef lastPart(StringRef Dotted);

/// Whether \p C may stand in an identifier.
inline bool isInName(char C) { return llvm::isAlnum(C) || C == '_'; }
inline bool isInDottedName(char C) { return isInName(C) || C == '.'; }

/// Whether a file with \p Bytes only stands for contents that Git LFS keeps.
inline bool isLfsPointer(StringRef Bytes) {
  return Bytes.starts_with("version https://git-lfs");
}
/// What to say of such a file, which is called \p Name.
inline std::string lfsAdvice(StringRef Name) {
  return Name.str() + " is a Git LFS pointer (run `git lfs pull`)";
}

/// The part of its line that stands before \p Offset in \p Text.
inline StringRef lineBefore(StringRef Text, size_t Offset) {
  return Text.slice(Text.rfind('\n', Offset) + 1, Offset);
}

/// The name of a shell variable that starts \p Text, if any.
StringRef leadingName(StringRef Text);
bool isVariableName(StringRef Text);

/// Whether \p Byte of UTF-8 is not the first of its character.
inline bool continuesCharacter(char Byte) { return (Byte & 0xC0) == 0x80; }
size_t codePoints(StringRef Text);

/// \p Text with control characters and invalid UTF-8 spelled as escapes, so
/// that it cannot steer a terminal or start a new line.
std::string printable(StringRef Text);
/// Prints a script or a patch as it is, unless \p OS is a terminal.
void printVerbatim(StringRef Text, raw_ostream &OS);

/// The candidate of which \p Word is most likely a misspelling, if any.
std::optional<StringRef> nearMiss(StringRef Word,
                                  ArrayRef<StringRef> Candidates);

/// Splits at spaces.
SmallVector<StringRef> words(StringRef Text);

/// Words with spaces between them. The readers test every name against such
/// lists and nearly always in vain, so a literal one comes with a Bloom filter.
class WordList {
public:
  template <size_t Size>
  consteval WordList(const char (&Literal)[Size])
      : Text(Literal, Size - 1), Filter(0) {
    for (size_t Begin = 0, End = 0; End < Size; ++End)
      if (End == Size - 1 || Literal[End] == ' ') {
        Filter |= bitOf(Literal[Begin], End - Begin);
        Begin = End + 1;
      }
  }
  template <std::convertible_to<StringRef> String>
    requires(!std::is_array_v<String>)
  WordList(const String &Computed) : Text(Computed) {}

  bool contains(StringRef Word) const {
    return !Word.empty() && (Filter & bitOf(Word.front(), Word.size())) &&
           search(Word);
  }

private:
  static constexpr uint64_t bitOf(char First, size_t Size) {
    return uint64_t(1) << (size_t(First) + 11 * Size) % 64;
  }
  bool search(StringRef Word) const;

  StringRef Text;
  uint64_t Filter = ~uint64_t(0);
};

inline bool isOneOf(StringRef Word, WordList List) {
  return List.contains(Word);
}
/// The pieces of a name such as `--cpu-offload`, some of which may be empty.
SmallVector<StringRef, 8> splitName(StringRef Name);
/// Whether one of those is a word of \p List.
bool mentions(StringRef Name, WordList List);

} // namespace meshc

#endif // MESHC_SUPPORT_TEXT_H
