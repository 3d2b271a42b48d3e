//===- Config.cpp - Fuzzes the YAML, JSON and TOML readers ----------------===//

#include "Syntax/Document.h"
#include "Target.h"

using namespace meshc;

void fuzz::run(StringRef Bytes) {
  SourceFile File("config", Bytes);
  for (Format Language : {Format::Yaml, Format::Json, Format::Toml}) {
    Document Doc(File, Language);
    require(!Doc.root() == Doc.error().has_value(),
            "a document has either a root or an error");
    Doc.relocate(
        [](const Location &Loc) {
          requireInFile(Loc);
          return Loc;
        },
        [](Node &) {});
  }
  likelyKeys(File.text());
}
