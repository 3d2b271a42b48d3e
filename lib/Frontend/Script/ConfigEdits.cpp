//===- ConfigEdits.cpp - What an editor like yq does to a config ----------===//

#include "Frontend/Script/ConfigEdits.h"

#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace meshc;
using shell::Text;

static std::vector<StringRef> pathsAssignedBy(ArrayRef<Text> Editor) {
  static const llvm::Regex Assignment(
      "\\.([A-Za-z_][A-Za-z0-9_.]*) *[-+*|]?=([^=]|$)");
  std::vector<StringRef> Paths;
  SmallVector<StringRef> Match;
  for (const Text &Word : Editor)
    for (StringRef Rest = Word.str(); Assignment.match(Rest, &Match);
         Rest = Rest.substr(Match[1].end() - Rest.begin()))
      Paths.push_back(Match[1]);
  return Paths;
}

/// The number or plain word at \p Path in \p Config, which is YAML, JSON or
/// TOML with a key on each line. Empty if there is none.
static StringRef valueAt(StringRef Path, StringRef Config) {
  static const llvm::Regex Setting(
      "^[ \t]*[\"[]?([A-Za-z0-9_]+)\"? *[]:=] *[\"']?([-A-Za-z0-9_.]*)");
  SmallVector<StringRef> Match;
  for (StringRef Line : llvm::split(Config, '\n'))
    if (auto [Key, Below] = Path.split('.');
        Setting.match(Line, &Match) && Match[1] == Key) {
      if (Below.empty())
        return Match[2];
      Path = Below;
    }
  return "";
}

Text meshc::withoutAssigned(Text Config, ArrayRef<Text> Editor,
                            const shell::Uncertainty *Why) {
  if (llvm::none_of(Editor, [](const Text &Word) {
        return isOneOf(Word.str(), "-i -iy -yi --inplace --in-place");
      }))
    return Config;
  for (StringRef Path : pathsAssignedBy(Editor)) {
    StringRef Whole = Config.str(), Value = valueAt(Path, Whole);
    if (Value.empty())
      continue;
    Text Edited = Config.slice(Whole.take_front(Value.begin() - Whole.begin()));
    Edited += Text::hole(Config.slice(Value).location(), Why);
    Edited += Config.slice(Whole.substr(Value.end() - Whole.begin()));
    Config = std::move(Edited);
  }
  return Config;
}
