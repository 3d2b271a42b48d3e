//===- Text.cpp - Text that remembers where it was written ----------------===//

#include "Shell/Text.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::shell;

const Uncertainty shell::LeftToBash{Uncertainty::Certain};

const Uncertainty *shell::leastKnown(const Uncertainty *First,
                                     const Uncertainty *Second) {
  return !First || (Second && Second->Level > First->Level) ? Second : First;
}

Text::Mark Text::Mark::narrowed(size_t Skipped, size_t Size) const {
  Mark Part = *this;
  if (IsVerbatim) {
    Part.Begin += Skipped;
    Part.End = Part.Begin + Size;
  }
  return Part;
}

bool Text::Mark::continuesIn(const Mark &Next) const {
  return std::tie(File, Why, IsVerbatim, IsBare, Reparsed) ==
             std::tie(Next.File, Next.Why, Next.IsVerbatim, Next.IsBare,
                      Next.Reparsed) &&
         (IsVerbatim ? End == Next.Begin : loc() == Next.loc());
}

ArrayRef<Text::Span> Text::spans() const {
  if (empty())
    return {};
  ArrayRef<Span> All = Store->Spans;
  if (From > 0)
    All = {std::ranges::upper_bound(All, From, {}, &Span::Start) - 1,
           All.end()};
  // Most slices are a word, and lie within one span or a few.
  return All.back().Start < To ? All : All.take_while([&](const Span &Next) {
    return Next.Start < To;
  });
}

Text::Mark Text::markAt(size_t Offset) const {
  const Span &Holder = slice(Offset, Offset + 1).spans().front();
  return Holder.Marked.narrowed(From + Offset - Holder.Start, 1);
}

void Text::forEachRun(function_ref<bool(StringRef, Mark)> Visit) const {
  ArrayRef<Span> All = spans();
  for (const Span &Next : All) {
    size_t Begin = std::max<size_t>(Next.Start, From),
           End = &Next == &All.back() ? To : (&Next + 1)->Start;
    if (!Visit(StringRef(Store->Chars).slice(Begin, End),
               Next.Marked.narrowed(Begin - Next.Start, End - Begin)))
      return;
  }
}

/// Makes room at the end, in a buffer of its own if the shared one has none.
void Text::reserve(size_t More) {
  if (Store && !copiesToGrow() && To + More <= Store->Chars.capacity())
    return;
  Text Old = std::exchange(*this, Text());
  Store = std::make_shared<Buffer>();
  Store->Chars.reserve(2 * Old.size() + More);
  Old.forEachRun([&](StringRef Chars, Mark Marked) {
    push(Chars, Marked);
    return true;
  });
}

void Text::push(StringRef Chars, const Mark &Marked) {
  if (Chars.empty())
    return;
  if (To > 0 && Store->Spans.back().Marked.continuesIn(Marked))
    Store->Spans.back().Marked.End = Marked.End;
  else
    Store->Spans.push_back({To, Marked});
  Store->Chars += Chars;
  To += Chars.size();
}

Text Text::remarked(function_ref<void(Mark &)> Change) const {
  Text Result;
  Result.reserve(size());
  forEachRun([&](StringRef Chars, Mark Marked) {
    Change(Marked);
    Result.push(Chars, Marked);
    return true;
  });
  return Result;
}

Text::Text(StringRef Chars, Location Loc, const Uncertainty *Why) {
  // Text that was computed from characters alone has lost its holes' reasons.
  static const Uncertainty Unexplained{Uncertainty::Unknown,
                                       "a part of it is not known"};
  Mark Known{Loc.File, Why, uint32_t(Loc.Begin), uint32_t(Loc.End)},
      Unknown = Known;
  if (!Why || Why->Level <= Uncertainty::Assumed)
    Unknown.Why = &Unexplained;
  reserve(Chars.size());
  while (!Chars.empty()) {
    size_t Length = Chars.find(Hole);
    push(Chars.take_front(Length), Known);
    push(Chars.substr(Length, 1), Unknown);
    Chars = Chars.substr(Length).substr(1);
  }
}

Text Text::of(Location Part) {
  Text Whole;
  Whole.reserve(Part.text().size());
  Whole.push(Part.text(), {.File = Part.File,
                           .Begin = uint32_t(Part.Begin),
                           .End = uint32_t(Part.End),
                           .IsVerbatim = true});
  std::ranges::replace(Whole.Store->Chars, Hole, '?');
  return Whole;
}

bool Text::hasWildcard() const {
  const char *LastBracket = str().begin() + (str().rfind(']') + 1);
  bool Found = false;
  forEachRun([&](StringRef Chars, Mark Marked) {
    size_t Bracket = Chars.find('[');
    Found =
        Marked.IsBare &&
        (Chars.contains('*') || Chars.contains('?') ||
         (Bracket != StringRef::npos && Chars.begin() + Bracket < LastBracket));
    return !Found;
  });
  return Found;
}

bool Text::isCountable() const {
  bool Counts = true;
  forEachRun([&](StringRef Chars, Mark Marked) {
    return Counts = !Chars.contains(Hole) || Marked.Why->IsWord;
  });
  return Counts && !hasWildcard();
}

std::optional<int64_t> Text::integer() const {
  int64_t Number = 0;
  return str().trim().getAsInteger(10, Number) ? std::nullopt
                                               : std::optional(Number);
}

Location Text::location(size_t Begin, size_t End) const {
  Location Whole;
  slice(Begin, End).forEachRun([&](StringRef, Mark Marked) {
    if (!Whole)
      Whole = Marked.loc();
    else if (Marked.File == Whole.File && Marked.Begin == Whole.End)
      Whole.End = Marked.End;
    else
      return Marked.loc() == Whole;
    return true;
  });
  return Whole;
}

const SourceFile *Text::wholeFile() const {
  const SourceFile *File = location().File;
  return File && File->text() == str() ? File : nullptr;
}

const Uncertainty *Text::uncertainty() const {
  const Uncertainty *Least = nullptr;
  for (const Span &Next : spans())
    Least = leastKnown(Least, Next.Marked.Why);
  return Least;
}

bool Text::hasTag(StringRef Tag) const {
  return llvm::any_of(spans(), [&](const Span &Next) {
    return Next.Marked.Why && Next.Marked.Why->Tag == Tag;
  });
}

bool Text::hasSameOrigin(const Text &Other) const {
  return str() == Other.str() &&
         llvm::all_of(llvm::seq<size_t>(0, size()), [&](size_t I) {
           Mark Mine = markAt(I), Theirs = Other.markAt(I);
           return Mine.loc() == Theirs.loc() && Mine.Why == Theirs.Why;
         });
}

Text Text::slice(size_t Begin, size_t End) const {
  Text Part = *this;
  Part.To = From + std::min(End, size());
  Part.From = std::min<size_t>(From + std::min(Begin, size()), Part.To);
  return Part;
}

Text Text::slice(StringRef View) const {
  size_t Begin = View.data() - str().data();
  return View.empty() ? Text() : slice(Begin, Begin + View.size());
}

Text &Text::operator+=(const Text &Other) {
  if (empty())
    return *this = Other;
  if (Other.empty() || (Store == Other.Store && To == Other.From)) {
    To += Other.size();
    return *this;
  }
  // Pushing would move the spans of a text that shares the buffer.
  Text More = Store == Other.Store ? Other.remarked([](Mark &) {}) : Other;
  reserve(More.size());
  More.forEachRun([&](StringRef Chars, Mark Marked) {
    push(Chars, Marked);
    return true;
  });
  return *this;
}

Text Text::weakened(const Uncertainty *Why) const {
  return !Why ? *this : remarked([&](Mark &M) {
    M.Why = M.Why && !M.Why->Tag.empty() ? M.Why : leastKnown(M.Why, Why);
  });
}

Text Text::relocated(Location Loc) const {
  return remarked([&](Mark &M) {
    M.File = Loc.File;
    M.Begin = Loc.Begin;
    M.End = Loc.End;
    M.IsVerbatim = false;
  });
}

Text Text::reparsed(Reparsing::Quotes Within) const {
  return !uncertainty() ? *this : remarked([&](Mark &M) {
    if (M.Why && M.Why->Level > Uncertainty::Certain)
      M.Reparsed = {uint8_t(M.Reparsed.Times + 1), Within, M.IsBare};
  });
}

void Text::setBare(bool IsBare) {
  if (llvm::any_of(spans(), [&](const Span &Next) {
        return Next.Marked.IsBare != IsBare;
      }))
    *this = remarked([&](Mark &M) { M.IsBare = IsBare; });
}

TextList::TextList(std::vector<Text> Items) : Size(Items.size()) {
  if (Size > 0)
    Store = std::make_shared<std::vector<Text>>(std::move(Items));
}

void TextList::append(ArrayRef<Text> More) {
  if (!Store || copiesToGrow() || Size + More.size() > Store->capacity()) {
    auto Own = std::make_shared<std::vector<Text>>();
    Own->reserve(2 * Size + More.size());
    Own->assign(begin(), end());
    Store = std::move(Own);
  }
  llvm::append_range(*Store, More);
  Size += More.size();
}

Text shell::join(ArrayRef<Text> Items, StringRef Separator) {
  Text Whole;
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
