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

const Expr *Expr::find(function_ref<bool(const Expr &)> Test) const {
  llvm::SmallPtrSet<const Expr *, 16> Seen;
  for (SmallVector<const Expr *> Left{this}; !Left.empty();) {
    const Expr *Next = Left.pop_back_val();
    if (!Seen.insert(Next).second)
      continue;
    if (Test(*Next))
      return Next;
    Left.append(Next->Items.rbegin(), Next->Items.rend());
  }
  return nullptr;
}

const Expr *Arena::make(Expr::Kind Type, Location Loc, StringRef Text,
                        std::vector<const Expr *> Items) {
  constexpr unsigned MaxDepth = 256;
  unsigned Depth = 1;
  for (const Expr *Item : Items)
    Depth = std::max(Depth, Item->Depth + 1);
  return &All.emplace_back(
      Depth > MaxDepth
          ? Expr{Expr::Unknown, Loc}
          : Expr{Type, Loc, Text.str(), std::move(Items), All.size(), Depth});
}
