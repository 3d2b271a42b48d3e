//===- Imports.cpp - What a file imports, without parsing it --------------===//

#include "Python/Imports.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using python::Import;

std::vector<Import> python::skimImports(StringRef Text) {
  constexpr StringLiteral Keyword = "import";
  constexpr size_t MaxBefore = 300, MaxAfter = 10000;
  std::vector<Import> All;
  for (size_t At = Text.find(Keyword), End = 0; At != StringRef::npos;
       At = Text.find(Keyword, End)) {
    End = At + Keyword.size();
    StringRef After = Text.substr(End, MaxAfter);
    if (After.consume_front("_module(")) {
      All.push_back({After.ltrim("\"'").take_while(isInDottedName)});
      continue;
    }
    StringRef Before = Text.take_front(At).take_back(MaxBefore).rtrim(" \t");
    Before = Before.substr(Before.find_last_of("\n;:") + 1).ltrim();
    if (After.empty() || isInDottedName(After[0]) ||
        (!Before.empty() && !Before.consume_front("from ")))
      continue;
    StringRef Package = Before.trim();
    if (!Package.empty())
      All.push_back({Package});
    bool HasBracket = After.ltrim(" \t").starts_with("(");
    for (bool GoesOn = true; GoesOn && !After.empty();) {
      auto [Line, Rest] = After.split('\n');
      End += Line.size();
      Line = Line.split('#').first.split(';').first.rtrim();
      for (StringRef Item : llvm::split(Line, ','))
        if (StringRef Name = Item.ltrim(" \t(").take_while(isInDottedName);
            !Name.empty())
          All.push_back(Package.empty() ? Import{Name} : Import{Package, Name});
      GoesOn = HasBracket ? !Line.contains(')') : Line.ends_with("\\");
      After = Rest;
    }
  }
  return All;
}
