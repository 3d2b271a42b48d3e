//===- Text.cpp - Text that remembers where it was written ----------------===//

#include "Shell/Text.h"

#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::shell;

const Trait shell::LeftToBash{Trait::Certain};

const Trait *shell::leastKnown(const Trait *First, const Trait *Second) {
  return !First || (Second && Second->Level > First->Level) ? Second : First;
}

Text::Text(StringRef Chars, Location Loc, const Trait *Why)
    : Chars(Chars), Marks(Chars.size(), {Loc, Why}) {
  // Text that was computed from characters alone has lost its holes' reasons.
  static const Trait Unexplained{Trait::Unknown, "a part of it is not known"};
  for (size_t I = 0; I < size(); ++I)
    if (Chars[I] == Hole && (!Why || Why->Level <= Trait::Assumed))
      Marks[I].Why = &Unexplained;
}

Text Text::of(const SourceFile &File) {
  static const Trait TooLarge{
      Trait::Unknown,
      formatted("a script, or a file that a job names, is larger than {} KiB",
                MaxSize >> 10)};
  if (File.text().size() > MaxSize)
    return hole({&File}, &TooLarge);
  Text Whole;
  Whole.Chars = File.text();
  std::replace(Whole.Chars.begin(), Whole.Chars.end(), Hole, '?');
  Whole.Marks.reserve(Whole.size());
  for (size_t I = 0; I < Whole.size(); ++I)
    Whole.Marks.emplace_back(Location{&File, I, I + 1}, nullptr);
  return Whole;
}

bool Text::hasWildcard() const {
  size_t LastBracket = str().rfind(']') + 1;
  for (size_t I = 0; I < size(); ++I)
    if (Marks[I].IsBare && (Chars[I] == '*' || Chars[I] == '?' ||
                            (Chars[I] == '[' && I < LastBracket)))
      return true;
  return false;
}

bool Text::isCountable() const {
  for (size_t I = 0; I < size(); ++I)
    if (Chars[I] == Hole && !Marks[I].Why->IsWord)
      return false;
  return !hasWildcard();
}

std::optional<int64_t> Text::integer() const {
  int64_t Number = 0;
  return str().trim().getAsInteger(10, Number) ? std::nullopt
                                               : std::optional(Number);
}

Location Text::location(size_t Begin, size_t End) const {
  Location Whole;
  for (const Mark &M : ArrayRef(Marks).take_front(End).drop_front(
           std::min({Begin, End, size()}))) {
    if (!Whole)
      Whole = M.loc();
    else if (M.File == Whole.File && M.Begin == Whole.End)
      Whole.End = M.End;
    else if (M.loc() != Whole)
      break;
  }
  return Whole;
}

const SourceFile *Text::wholeFile() const {
  const SourceFile *File = location().File;
  return File && File->text() == str() ? File : nullptr;
}

const Trait *Text::trait() const {
  const Trait *Least = nullptr;
  for (const Mark &M : Marks)
    Least = leastKnown(Least, M.Why);
  return Least;
}

bool Text::hasTag(StringRef Tag) const {
  return llvm::any_of(
      Marks, [&](const Mark &M) { return M.Why && M.Why->Tag == Tag; });
}

bool Text::hasSameOrigin(const Text &Other) const {
  return Chars == Other.Chars &&
         std::equal(Marks.begin(), Marks.end(), Other.Marks.begin(),
                    [](const Mark &Mine, const Mark &Theirs) {
                      return Mine.loc() == Theirs.loc() &&
                             Mine.Why == Theirs.Why;
                    });
}

Text Text::slice(size_t Begin, size_t End) const {
  Text Part;
  Part.Chars = str().slice(Begin, End);
  if (!Part.empty())
    Part.Marks = ArrayRef(Marks).slice(Begin, Part.size());
  return Part;
}

Text Text::slice(StringRef View) const {
  size_t Begin = View.data() - Chars.data();
  return View.empty() ? Text() : slice(Begin, Begin + View.size());
}

void Text::reserve(size_t Size) {
  Chars.reserve(Size);
  Marks.reserve(Size);
}

Text &Text::operator+=(const Text &Other) {
  Chars += Other.Chars;
  llvm::append_range(Marks, Other.Marks);
  return *this;
}

Text Text::weakened(const Trait *Why) const {
  Text Result = *this;
  for (Mark &M : Result.Marks)
    M.Why = M.Why && !M.Why->Tag.empty() ? M.Why : leastKnown(M.Why, Why);
  return Result;
}

Text Text::relocated(Location Loc) const {
  Text Result = *this;
  for (Mark &M : Result.Marks)
    M.moveTo(Loc);
  return Result;
}

void Text::setBare(bool IsBare) {
  for (Mark &M : Marks)
    M.IsBare = IsBare;
}

Text shell::join(ArrayRef<Text> Items, StringRef Separator) {
  size_t Size = 0;
  for (const Text &Item : Items)
    Size += Item.size() + Separator.size();
  Text Whole;
  Whole.reserve(Size);
  for (const Text &Item : Items) {
    if (&Item != Items.begin() && !Separator.empty())
      Whole += Text(Separator, Item.location());
    Whole += Item;
  }
  return Whole;
}

std::vector<Text> shell::split(const Text &Whole, StringRef Separators) {
  SmallVector<StringRef> Views;
  llvm::SplitString(Whole.str(), Views, Separators);
  std::vector<Text> Pieces;
  for (StringRef View : Views)
    Pieces.push_back(Whole.slice(View));
  return Pieces;
}
