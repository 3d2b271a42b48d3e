//===- ConfigEdits.cpp - What an editor like yq does to a config ----------===//

#include "Frontend/Script/ConfigEdits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"

using namespace meshc;
using shell::Text;

static llvm::StringSet<> keysAssignedBy(ArrayRef<Text> Editor) {
  static const llvm::Regex Assignment(
      "\\.([A-Za-z_][A-Za-z0-9_]*) *[-+*|]?=([^=]|$)");
  llvm::StringSet<> Keys;
  SmallVector<StringRef> Match;
  for (const Text &Word : Editor)
    for (StringRef Rest = Word.str(); Assignment.match(Rest, &Match);
         Rest = Rest.substr(Match[1].end() - Rest.begin()))
      Keys.insert(Match[1]);
  return Keys;
}

Text meshc::withoutAssigned(const Text &Config, ArrayRef<Text> Editor,
                            const shell::Uncertainty *Why) {
  llvm::StringSet<> Keys = keysAssignedBy(Editor);
  if (Keys.empty())
    return Config;

  // A key with a number or a plain word, in YAML, JSON or TOML.
  static const llvm::Regex Setting(
      "^[ \t]*\"?([A-Za-z0-9_]+)\"? *[:=] *[\"']?([-A-Za-z0-9_.]+)");
  Text Edited;
  StringRef Rest = Config.str();
  SmallVector<StringRef> Match;
  for (StringRef Line : llvm::split(Config.str(), '\n'))
    if (Setting.match(Line, &Match) && Keys.contains(Match[1])) {
      StringRef Value = Match[2];
      Edited += Config.slice(Rest.take_front(Value.begin() - Rest.begin()));
      Edited += Text::hole(Config.slice(Value).location(), Why);
      Rest = Rest.substr(Value.end() - Rest.begin());
    }
  Edited += Config.slice(Rest);
  return Edited;
}
