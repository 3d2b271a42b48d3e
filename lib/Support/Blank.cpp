//===- Blank.cpp - Values that are left for the reader --------------------===//

#include "Support/Blank.h"

#include "llvm/Support/Regex.h"

using namespace meshc;

bool meshc::isVariable(StringRef Name, Location Loc) {
  return Name.starts_with("SLURM_") ||
         (Loc && Loc.File->text().contains(Name.str() + "="));
}

bool meshc::isBlank(StringRef Text, Location Loc) {
  static const llvm::Regex Request(
      "(^|[^a-z])(you|your|yours|yourself|please|fill|here|todo|tbd|xxx+|"
      "path[/_ -]to)($|[^a-z])|你的|您的|<[a-z][^<>]*>|^(\\.\\.\\.|…|\\?+)$",
      llvm::Regex::IgnoreCase),
      Field("(^|[^$])(\\{[A-Za-z_][A-Za-z_-]*}|\\[[A-Z_]+]|@[A-Z_]+@)");
  SmallVector<StringRef> Match;
  return Request.match(Text) || (Field.match(Text, &Match) &&
                                 !isVariable(Match[2].trim("{}[]@"), Loc));
}
