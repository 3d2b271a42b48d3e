//===- Braces.cpp - Expands {a,b} and {1..4} ------------------------------===//

#include "Shell/Evaluator.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::shell;

static StringRef bareText(const Part *P) {
  return P->Type == Part::Literal && !P->Quoted ? P->Chars.str() : "";
}

namespace {
/// Two braces that match, and what lies between them.
struct BracePair {
  size_t Open = 0, Close = 0;
  SmallVector<size_t> Commas;
};

struct Range {
  int64_t First = 0, Last = 0, Step = 1;
  size_t Width = 0;
  bool IsLetters = false;

  std::string spell(int64_t Item) const {
    return IsLetters ? std::string(1, char(Item)) : zeroPadded(Item, Width);
  }
};
} // namespace

static std::optional<Range> parseRange(StringRef Written) {
  auto [Low, Rest] = Written.split("..");
  auto [High, Step] = Rest.split("..");
  Range R;
  R.IsLetters = Low.size() == 1 && High.size() == 1 && llvm::isAlpha(Low[0]) &&
                llvm::isAlpha(High[0]);
  auto Read = [&](StringRef End, int64_t &Into) {
    if (End.size() > 1 && End.starts_with("0"))
      R.Width = std::max(Low.size(), High.size());
    if (R.IsLetters)
      Into = static_cast<unsigned char>(End[0]);
    // The bound leaves room for a step past the end.
    return R.IsLetters ||
           (!End.getAsInteger(10, Into) && llvm::isInt<62>(Into));
  };
  if (!Read(Low, R.First) || !Read(High, R.Last) ||
      (!Step.empty() &&
       (Step.getAsInteger(10, R.Step) || !llvm::isInt<62>(R.Step))))
    return std::nullopt;
  R.Step =
      std::max<int64_t>(std::abs(R.Step), 1) * (R.First <= R.Last ? 1 : -1);
  return R;
}

/// The leftmost pair that is a list or a range.
static std::optional<BracePair> findBraces(ArrayRef<const Part *> Word) {
  std::optional<BracePair> Found;
  SmallVector<BracePair> Unclosed;
  for (size_t I = 0; I < Word.size(); ++I) {
    StringRef Token = bareText(Word[I]);
    if (Token == "{") {
      Unclosed.emplace_back().Open = I;
    } else if (Token == "," && !Unclosed.empty()) {
      Unclosed.back().Commas.push_back(I);
    } else if (Token == "}" && !Unclosed.empty()) {
      BracePair Pair = Unclosed.pop_back_val();
      Pair.Close = I;
      if ((!Found || Pair.Open < Found->Open) &&
          (!Pair.Commas.empty() ||
           (I == Pair.Open + 2 && parseRange(bareText(Word[I - 1])))))
        Found = std::move(Pair);
    }
  }
  return Found;
}

void Evaluator::expandFirstBrace(ArrayRef<const Part *> Word, PartsTaker Take,
                                 unsigned Depth) {
  std::optional<BracePair> Pair = findBraces(Word);
  if (!Pair)
    return Take(Word);
  Location Loc = Word[Pair->Open + 1]->Chars.location();
  if (Depth > Parser::MaxDepth)
    stop(Loc,
         formatted("braces nest or chain more than {} deep", Parser::MaxDepth));
  auto Insert = [&](ArrayRef<const Part *> Item) {
    std::vector<const Part *> Whole = Word.take_front(Pair->Open);
    llvm::append_range(Whole, Item);
    llvm::append_range(Whole, Word.drop_front(Pair->Close + 1));
    for (const Part *P : Whole)
      spend(P->Chars.size() + 1, Loc);
    expandFirstBrace(Whole, Take, Depth + 1);
  };

  if (Pair->Commas.empty()) {
    Range R = parseRange(bareText(Word[Pair->Open + 1])).value_or(Range());
    for (int64_t I = R.First;
         (R.Step > 0 ? I <= R.Last : I >= R.Last) && !Stopped; I += R.Step) {
      Part Item{.Chars = Text(R.spell(I), Loc)};
      Insert({&Item});
    }
    return;
  }
  Pair->Commas.push_back(Pair->Close);
  size_t Begin = Pair->Open + 1;
  for (size_t End : Pair->Commas) {
    if (!Stopped)
      Insert(Word.slice(Begin, End - Begin));
    Begin = End + 1;
  }
}

/// Gives \p Take each word that \p Word stands for.
void Evaluator::expandBraces(const RawWord &Word, PartsTaker Take) {
  SmallVector<const Part *> Whole(llvm::make_pointer_range(Word));
  if (llvm::none_of(Whole,
                    [](const Part *P) { return bareText(P).contains('{'); }))
    return Take(Whole);

  std::deque<Part> Pieces;
  SmallVector<const Part *> Tokens;
  for (const Part *P : Whole) {
    if (bareText(P).empty())
      Tokens.push_back(P);
    for (StringRef Rest = bareText(P); !Rest.empty();) {
      size_t Length = std::max<size_t>(Rest.find_first_of("{,}"), 1);
      Tokens.push_back(&Pieces.emplace_back(
          Part{.Chars = P->Chars.slice(Rest.take_front(Length))}));
      Rest = Rest.substr(Length);
    }
  }
  expandFirstBrace(Tokens, Take, 0);
}
