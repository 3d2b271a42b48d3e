//===- Git.cpp - Asks git about a repository ------------------------------===//

#include "Git/Git.h"

#include "Support/Paths.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace meshc;

extern char **environ; // NOLINT: POSIX names it, and no header must declare it.

/// Returns what git prints, or fails with its complaint. git does not get the
/// variables named in \p Withheld.
static Expected<std::string> run(ArrayRef<StringRef> Words,
                                 StringRef Withheld = "") {
  llvm::ErrorOr<std::string> Program = llvm::sys::findProgramByName("git");
  if (!Program)
    return failure("git is not on the path");
  // A partial clone would fetch the objects that it lacks.
  std::vector<StringRef> Variables{"GIT_NO_LAZY_FETCH=1",
                                   "GIT_ALLOW_PROTOCOL="};
  for (char **Next = environ; *Next; ++Next)
    if (StringRef Name = StringRef(*Next).split('=').first;
        !isOneOf(Name, "GIT_NO_LAZY_FETCH GIT_ALLOW_PROTOCOL") &&
        !isOneOf(Name, Withheld))
      Variables.emplace_back(*Next);

  std::vector<StringRef> Command{"git",
                                 "--no-optional-locks",
                                 "--literal-pathspecs",
                                 "-c",
                                 "core.fsmonitor=",
                                 "-c",
                                 "core.hooksPath=/dev/null"};
  llvm::append_range(Command, Words);

  std::array<llvm::SmallString<128>, 2> Paths;
  std::array<llvm::FileRemover, 2> Removers;
  for (auto [Path, Remover] : llvm::zip(Paths, Removers)) {
    if (std::error_code Failure =
            llvm::sys::fs::createTemporaryFile("meshc", "", Path))
      return failure("cannot make a temporary file: " + Failure.message());
    Remover.setFile(Path);
  }
  std::string Why;
  int Status = llvm::sys::ExecuteAndWait(
      *Program, Command, Variables,
      {StringRef(), Paths[0].str(), Paths[1].str()}, /*SecondsToWait=*/0,
      /*MemoryLimit=*/0, &Why);
  auto Printed = llvm::MemoryBuffer::getFile(Paths[Status != 0]);
  if (!Printed)
    return llvm::errorCodeToError(Printed.getError());
  StringRef Text = (*Printed)->getBuffer();
  if (Status == 0)
    return Text.str();
  if (Text.contains("fatal: "))
    Text = Text.split("fatal: ").second;
  return failure(Text.empty() ? formatted("git {} failed. {}", Words[0], Why)
                              : Text.split('\n').first.str());
}

Expected<Git> Git::open() {
  if (!llvm::sys::findProgramByName("git"))
    return failure("diff needs git, which is not on the path");
  Git Found;
  Expected<std::string> Printed =
      run({"rev-parse", "--show-cdup", "--show-toplevel"});
  if (!Printed)
    return failure("diff needs the work tree of a git repository: " +
                   toString(Printed.takeError()));
  auto [Up, Top] = StringRef(*Printed).split('\n');
  Top.consume_back("\n");
  Found.Root = Top;
  Found.PathToRoot = Up.empty() ? "." : Up.rtrim('/');
  return Found;
}

std::optional<std::string> Git::findCommit(StringRef Revision) const {
  auto IdOf = [&](StringRef Name) -> std::optional<std::string> {
    std::string Line =
        llvm::expectedToStdOptional(
            run({"rev-parse", "--verify", "--quiet", "--end-of-options", Name}))
            .value_or("");
    StringRef Id = StringRef(Line).rtrim();
    if (Id.empty() || !llvm::all_of(Id, llvm::isHexDigit))
      return std::nullopt;
    return Id.str();
  };
  // In one step, the suffix would become a part of a search such as `:/text`.
  if (std::optional<std::string> Object = IdOf(Revision))
    return IdOf(*Object + "^{commit}");
  return Revision == "HEAD" ? std::optional<std::string>("") : std::nullopt;
}

/// The records of the output of a command that was given `-z`.
static SmallVector<StringRef> recordsOf(StringRef Printed) {
  SmallVector<StringRef> Records;
  Printed.split(Records, '\0', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  return Records;
}

std::vector<std::string> Git::listTracked(StringRef Root) {
  // A hook is given these for its own repository, which need not be this one.
  std::optional<std::string> Printed = llvm::expectedToStdOptional(
      run({"-C", Root, "ls-files", "-z", "--cached"},
          "GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE"));
  std::vector<std::string> Paths;
  if (Printed)
    for (StringRef Record : recordsOf(*Printed))
      Paths.push_back(absolutePath(Record, Root));
  return Paths;
}

Expected<Listing> Git::list(StringRef Commit, bool AddsUntracked) const {
  std::string Tree, Present;
  if (!Commit.empty())
    if (llvm::Error Failure =
            run({"ls-tree", "-r", "-l", "-z", "--full-tree", Commit})
                .moveInto(Tree))
      return Failure;
  std::vector<StringRef> Words{"ls-files", "-t", "-z", "--full-name",
                               "--cached"};
  if (AddsUntracked)
    Words.insert(Words.end(), {"--others", "--exclude-standard"});
  Words.insert(Words.end(), {"--", Root});
  if (llvm::Error Failure = run(Words).moveInto(Present))
    return Failure;

  Listing Files;
  for (StringRef Record : recordsOf(Tree)) {
    auto [Head, Path] = Record.split('\t');
    // The mode, the type, the id and the size, which a missing object lacks.
    SmallVector<StringRef> Fields = words(Head);
    if (Fields.size() != 4 || Fields[1] != "blob")
      continue;
    Blob &File = Files.Committed[absolutePath(Path, Root)];
    File = {.Id = Fields[2].str(), .IsLink = Fields[0] == "120000"};
    llvm::to_integer(Fields[3], File.Size, 10);
  }
  for (StringRef Record : recordsOf(Present)) {
    auto [Tag, Name] = Record.split(' ');
    std::string Path = absolutePath(Name, Root);
    if (Tag == "S")
      Files.Committed.erase(Path);
    else if (!Files.Committed.contains(Path))
      Files.Added.push_back(std::move(Path));
  }
  return Files;
}

Expected<std::string> Git::read(const Blob &File) const {
  return run({"cat-file", "blob", File.Id});
}
