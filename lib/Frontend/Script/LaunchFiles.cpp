//===- LaunchFiles.cpp - The files that a launched program finds ----------===//

#include "Frontend/Script/LaunchFiles.h"

#include "Frontend/Places.h"
#include "Launch/LauncherOptions.h"
#include "Support/Paths.h"

#include "llvm/Support/Path.h"

using namespace meshc;
using shell::Text;
namespace path = llvm::sys::path;

std::optional<Text> LaunchFiles::read(StringRef Path) {
  Shell.state() = By.Shell;
  // `python a/tiny.py` before a launch with a/tiny.yaml is there to write it.
  std::string Writer =
      Path.drop_back(path::extension(Path).size()).str() + ".py";
  for (const Launched &Other : Earlier)
    if (Other.Call.Path == Writer && Other.Call.Arguments.empty() &&
        Writer != By.Call.Path && !Other.hasLauncher())
      return Shell.unknown(Other.Loc,
                           formatted("{} may write {} first",
                                     Other.Call.Program, path::filename(Path)));
  std::optional<Text> Contents = Shell.readFile(Text(Path, {}));
  return Contents ? Contents : Shell.guessFile(Text(Path, {}));
}

/// The files that Python may run for \p Program, which is a path or a module.
static std::vector<std::string> filesOfProgram(std::string Program) {
  if (Program.ends_with(".py"))
    return {Program};
  std::replace(Program.begin(), Program.end(), '.', '/');
  std::vector<std::string> Files;
  for (const char *Root : {"", "src/"})
    for (const char *Ending : {".py", "/__main__.py"})
      Files.push_back(Root + Program + Ending);
  return Files;
}

/// Whether \p Script reaches a project that installs the module at \p Path,
/// such as `verl/verl`, before it reaches another copy of that module.
static bool isInstalledFromNearer(const SourceFile &Script, StringRef Path,
                                  const SourceManager &Sources) {
  std::string Nested = formatted("{}/{}", Path.split('/').first, Path);
  bool HasNearer = false;
  for (const std::string &Above : foldersAround(Script, Sources)) {
    if (Sources.status(absolutePath(Path, Above)).isRegularFile())
      return HasNearer;
    HasNearer |= Sources.status(absolutePath(Nested, Above)).isRegularFile();
  }
  return false;
}

const Value<const SourceFile *> &LaunchFiles::program() {
  if (!Program.unset())
    return Program;
  if (!By.Call.Path.ends_with(".py") && By.Shell.Folder.str() == "." &&
      isInstalledFromNearer(Script, filesOfProgram(By.Call.Path).front(),
                            Sources))
    return Program =
               Program.unknown("the repository has two copies of the program");
  Shell.state() = By.Shell;
  for (auto Read : {&shell::Evaluator::readFile, &shell::Evaluator::guessFile})
    for (const std::string &Path : filesOfProgram(By.Call.Path))
      if (std::optional<Text> Contents = (Shell.*Read)(Text(Path, {})))
        return Program = {Contents->wholeFile(), provenanceOf(*Contents, "")};
  return Program = Program.unknown("the program is not here");
}

Word LaunchFiles::workingFolder() const {
  // It is the one from which the program's path leads to the program.
  std::string Folder = By.Shell.resolve(Text(".", {}));
  for (const std::string &Above : foldersAround(Script, Sources))
    for (const std::string &Path : filesOfProgram(By.Call.Path))
      if (Sources.status(absolutePath(Path, absolutePath(Folder, Above)))
              .isRegularFile())
        return Word::fixed(absolutePath(Folder, Above));
  return Word::unknown("the script's working folder is not known");
}

Word LaunchFiles::findFolder(StringRef Path) const {
  std::string Folder = By.Shell.resolve(Text(Path, {}));
  auto Overlaps = [&](StringRef Other) {
    return !Other.empty() &&
           (Other.starts_with(Folder) ||
            Folder.starts_with(Other.rtrim("/*").str() + "/"));
  };
  if (llvm::any_of(TouchedPaths, Overlaps) ||
      llvm::any_of(llvm::make_first_range(By.Shell.Files),
                   [&](StringRef Written) {
                     return Written.starts_with(Folder + "/latest");
                   }))
    return Word::unknown(formatted("the script may change {} first", Path));
  return StringRef(Folder).contains(Text::Hole)
             ? Word::unknown("the script's working folder is not known")
             : folderBeside(Script, Folder, Sources);
}
