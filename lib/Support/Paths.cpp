//===- Paths.cpp - Paths and folders --------------------------------------===//

#include "Support/Paths.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace meshc;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

/// The working folder is asked for once: meshc never changes it, and asking
/// takes two system calls.
static StringRef workingFolder() {
  static const llvm::SmallString<128> Folder = [] {
    llvm::SmallString<128> Asked;
    return fs::current_path(Asked) ? llvm::SmallString<128>("/") : Asked;
  }();
  return Folder;
}

std::string meshc::absolutePath(StringRef Path, StringRef Base) {
  llvm::SmallString<128> Whole;
  for (StringRef Part : {workingFolder(), Base, Path}) {
    if (Part.starts_with("/"))
      Whole.clear();
    path::append(Whole, Part);
  }
  path::remove_dots(Whole, /*remove_dot_dot=*/true);
  return Whole.str().str();
}

std::string meshc::shortPath(StringRef Absolute) {
  static const std::string Here = absolutePath(".");
  if (Absolute == Here)
    return ".";
  StringRef Below = Absolute;
  return (Below.consume_front(Here) && Below.consume_front("/") ? Below
                                                                : Absolute)
      .str();
}

std::string meshc::relativePath(StringRef Path, StringRef Folder) {
  std::string Whole = absolutePath(Path), Base = absolutePath(Folder), Up;
  while (Base != "/" && !Whole.starts_with(Base + "/")) {
    Base = path::parent_path(Base).str();
    Up += "../";
  }
  return Up + StringRef(Whole).drop_front(Base.size()).ltrim('/').str();
}

std::optional<Format> meshc::formatOf(StringRef Path) {
  return llvm::StringSwitch<std::optional<Format>>(Path)
      .EndsWithLower(".toml", Format::Toml)
      .EndsWithLower(".yaml", Format::Yaml)
      .EndsWithLower(".yml", Format::Yaml)
      .EndsWithLower(".json", Format::Json)
      .Default(std::nullopt);
}

bool meshc::hasScriptExtension(StringRef Path) {
  return isOneOf(path::extension(Path),
                 ".sh .bash .sbatch .slurm .slrm .sub .job .pbs .qsub .lsf "
                 ".bsub .sge .flux");
}
