//===- Ast.cpp - Python's expressions and statements ----------------------===//

#include "Python/Ast.h"

#include "Support/Text.h"

#include "llvm/ADT/SmallPtrSet.h"

using namespace meshc;
using namespace meshc::python;

bool Expr::is(Kind Wanted, StringRef Texts) const {
  return is(Wanted) && isOneOf(Text, Texts);
}

bool Expr::names(StringRef Package, StringRef Names) const {
  StringRef Rest = Text;
  if (Package.empty())
    return is(Global, Names);
  return is(Global) && Rest.consume_front(Package) && Rest.starts_with(".") &&
         isOneOf(lastPart(Rest), Names);
}

StringRef Expr::callee() const {
  return is(Call) ? lastPart(Items[0]->Text) : "";
}

const Expr *Expr::receiverOf(StringRef Methods) const {
  return is(Call) && Items[0]->is(Attribute, Methods) ? Items[0]->Items[0]
                                                      : nullptr;
}

const Expr *Expr::argument(size_t Position, StringRef Key) const {
  static const Expr Hidden;
  const Expr *Found = nullptr;
  size_t Next = 0;
  for (const Expr *Given : llvm::drop_begin(Items)) {
    if (Given->is(Keyword, "* **"))
      Found = &Hidden;
    else if (Given->is(Keyword) && Given->Text == Key)
      return Given->Items[0];
    else if (!Given->is(Keyword) && Next++ == Position && !Found)
      return Given;
  }
  return Found;
}

bool Expr::isSame(const Expr &Other) const {
  // Through names, a short script can make an expression of exponential size.
  constexpr size_t MaxPairs = 64;
  SmallVector<std::pair<const Expr *, const Expr *>> Pairs{{this, &Other}};
  for (size_t I = 0; I < Pairs.size(); ++I) {
    auto [First, Second] = Pairs[I];
    if (First == Second)
      continue;
    bool IsPure = First->isLiteral() || First->is(Global) ||
                  First->is(Symbol) || First->is(Attribute) ||
                  First->is(Index) || First->is(Operator) ||
                  First->is(Sequence) || First->is(Choice);
    if (!IsPure || First->Type != Second->Type || First->Text != Second->Text ||
        First->Items.size() != Second->Items.size() || Pairs.size() > MaxPairs)
      return false;
    for (auto [Left, Right] : llvm::zip(First->Items, Second->Items))
      Pairs.emplace_back(Left, Right);
  }
  return true;
}

const Expr *Expr::find(function_ref<bool(const Expr &)> Test,
                       function_ref<bool(const Expr &)> Skips) const {
  llvm::SmallPtrSet<const Expr *, 16> Seen;
  for (SmallVector<const Expr *> Left{this}; !Left.empty();) {
    const Expr *Next = Left.pop_back_val();
    if (!Seen.insert(Next).second || (Skips && Skips(*Next)))
      continue;
    if (Test(*Next))
      return Next;
    Left.append(Next->Items.rbegin(), Next->Items.rend());
  }
  return nullptr;
}

SmallVector<const Expr *, 2> Expr::alternatives() const {
  constexpr size_t MaxAlternatives = 12;
  SmallVector<const Expr *, 2> All{this};
  for (size_t I = 0; I < All.size();) {
    const Expr &Next = *All[I];
    if (All.size() > MaxAlternatives)
      return {this};
    if (Next.is(Choice)) {
      All[I] = Next.Items[1];
      All.push_back(Next.Items[2]);
    } else {
      ++I;
    }
  }
  return All;
}

const Expr *Arena::make(Expr::Kind Type, Location Loc, StringRef Text,
                        std::vector<const Expr *> Items) {
  constexpr unsigned MaxDepth = 256;
  unsigned Depth = 1;
  uint8_t Traits = Type == Expr::Symbol    ? Expr::HasSymbol
                   : Type == Expr::Element ? Expr::HasElement
                                           : 0;
  for (const Expr *Item : Items) {
    Depth = std::max(Depth, Item->Depth + 1);
    Traits |= Item->Traits;
  }
  // The turns of a comprehension are over once it has a value.
  if (Type == Expr::Comprehension && !Items[2]->has(Expr::HasElement))
    Traits &= ~Expr::HasElement;
  return &All.emplace_back(Depth > MaxDepth
                               ? Expr{Expr::Unknown, Loc, "", {}, size()}
                               : Expr{Type, Loc, Text.str(), std::move(Items),
                                      size(), Depth, Traits});
}

const Expr *Arena::assume(const Expr &E) {
  Expr &Copy = All.emplace_back(E);
  Copy.Traits |= Expr::IsAssumed;
  return &Copy;
}
