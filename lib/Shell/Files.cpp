//===- Files.cpp - What a script does to files ----------------------------===//

#include "Shell/Evaluator.h"

#include "llvm/Support/Path.h"

using namespace meshc;
using namespace meshc::shell;

void Evaluator::writeFile(const Text &Path, const Text &Contents,
                          bool Appends) {
  std::string Resolved = Now.resolve(Path);
  SharedVariable Written = Now.Files.lookup(Resolved);
  Text Old = !Appends  ? Text()
             : Written ? Written->scalar()
                       : readFile(Path).value_or(Text());
  Location Loc = Path.location();
  Now.Files.set(Resolved, std::make_shared<Variable>(Variable{
                              {appended(Old, charge(Contents, Loc), Loc)}}));
}

std::optional<Text> Evaluator::read(const Text &Path, bool IsScript) {
  std::string Resolved = Now.resolve(Path);
  if (auto Written = Now.Files.lookup(Resolved))
    return Written->Items.empty()
               ? std::nullopt
               : std::optional(charge(Written->scalar(), Path.location()));
  if (StringRef(Resolved).contains(Text::Hole))
    return std::nullopt;
  const SourceFile *File = nullptr;
  if (llvm::Error Failure = Outside.open(Resolved).moveInto(File)) {
    std::string Limit = toString(std::move(Failure));
    if (IsScript)
      stop(Path.location(), Limit);
  }
  if (!File)
    return std::nullopt;
  if (IsScript && isLfsPointer(File->text()))
    stop(Path.location(), lfsAdvice(File->path()));
  return charge(Text::of(*File), Path.location());
}

std::optional<Text> Evaluator::guessFile(const Text &Path) {
  std::string Resolved = Now.resolve(Path);
  // What lies there has been written by the job, and not installed.
  bool IsTemporary = StringRef(Resolved).starts_with("/tmp/");
  const SourceFile *File =
      AssumesNothing || Now.Files.lookup(Resolved) || IsTemporary
          ? nullptr
          : Outside.guess(Resolved);
  // A guess that leads back to a running script would be read without end.
  if (!File || llvm::is_contained(Running, File))
    return std::nullopt;
  StringRef Named =
      Path.str() == File->path() ? StringRef(Resolved) : Path.str();
  size_t Known = Named.rfind(Text::Hole) + 1;
  const Uncertainty *Why = uncertainty(
      {Uncertainty::Assumed,
       formatted("that {}{} is the repository's {}", Known > 0 ? "..." : "",
                 Named.substr(Known), File->path()),
       GuessedFileTag});
  return charge(Text::of(*File).weakened(Why), Path.location());
}

std::optional<Text> Evaluator::inputOf(const Command &C, ArrayRef<Text> Files) {
  if (Files.empty())
    return C.Input;
  Text Whole;
  for (const Text &Path : Files) {
    std::optional<Text> Contents = readFile(Path);
    if (!Contents || Whole.size() > Text::MaxSize)
      return std::nullopt;
    Whole += *Contents;
  }
  return Whole;
}

/// Follows `cp`, `mv` and `rm`.
void Evaluator::changeFiles(const Command &C, ArrayRef<Text> Files) {
  StringRef Name = C.Words[0].str();
  if ((Name == "cp" || Name == "mv") && Files.size() == 2) {
    Text Target = Files[1];
    if (Target.str() == "." || Target.str().ends_with("/"))
      Target = join({Target, Files[0].slice(llvm::sys::path::filename(
                                 Files[0].str().rtrim('/')))},
                    "/");
    writeFile(Target,
              readFile(Files[0]).value_or(
                  unknown(C.Loc, "the copied file is not here")),
              false);
  }
  if (Name == "rm")
    for (const Text &Path : Files)
      Now.Files.set(Now.resolve(Path), std::make_shared<Variable>());
}
