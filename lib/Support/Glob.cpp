//===- Glob.cpp - Paths by pattern, as git has them -----------------------===//

#include "Support/Glob.h"

#include "llvm/ADT/SmallString.h"

#include <fnmatch.h>

using namespace meshc;

static bool matchesName(StringRef Step, StringRef Name) {
  // Most patterns end in plain text, which rules out most names at a glance.
  auto IsSpecial = [](char C) {
    return C == '*' || C == '?' || C == ']' || C == '\\';
  };
  for (auto [Wanted, Given] :
       llvm::zip(llvm::reverse(Step), llvm::reverse(Name))) {
    if (IsSpecial(Wanted))
      break;
    if (Wanted != Given)
      return false;
  }
  return fnmatch(llvm::SmallString<64>(Step).c_str(),
                 llvm::SmallString<64>(Name).c_str(), 0) == 0;
}

bool meshc::matchesGlob(StringRef Pattern, StringRef Path, bool IsFolder) {
  if (Pattern.consume_back("/") && !IsFolder)
    return false;
  if (!Pattern.contains('/'))
    return Pattern == "." ||
           matchesName(Pattern, Path.substr(Path.rfind('/') + 1));
  SmallVector<StringRef, 16> Steps, Names;
  Pattern.split(Steps, '/', -1, /*KeepEmpty=*/false);
  Path.split(Names, '/', -1, /*KeepEmpty=*/false);
  llvm::erase_if(Steps, [](StringRef Step) { return Step == "."; });
  // A final `**` is what lies inside a folder, not the folder.
  if (!Steps.empty() && Steps.back() == "**")
    Steps.push_back("*");
  // Nearly every path fails at its last name.
  if (!Steps.empty() && !Names.empty() &&
      !matchesName(Steps.back(), Names.back()))
    return false;

  // Whether the steps so far can take the first I names.
  SmallVector<bool> Takes(Names.size() + 1);
  Takes[0] = true;
  for (StringRef Step : Steps) {
    SmallVector<bool> Next(Takes.size());
    for (size_t I = 0; I < Takes.size(); ++I)
      Next[I] = Step == "**"
                    ? Takes[I] || (I > 0 && Next[I - 1])
                    : I > 0 && Takes[I - 1] && matchesName(Step, Names[I - 1]);
    Takes = std::move(Next);
  }
  return Takes.back();
}

bool meshc::isCoveredBy(ArrayRef<std::string> Patterns, StringRef Path) {
  for (bool IsFolder = false;; IsFolder = true, Path = Path.rsplit('/').first) {
    if (llvm::any_of(Patterns, [&](StringRef Pattern) {
          return matchesGlob(Pattern, Path, IsFolder);
        }))
      return true;
    if (!Path.contains('/'))
      return false;
  }
}
