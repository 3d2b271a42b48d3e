//===- DiffCommand.cpp - meshc diff ---------------------------------------===//

#include "Diff/CommitFiles.h"
#include "Diff/Diff.h"
#include "Driver/Commands.h"
#include "Support/Paths.h"

using namespace meshc;

/// Takes the revision off the front of the paths, if the command line has left
/// open what that word is.
static llvm::Error splitRevision(Options &Given, const Git &Repository,
                                 const SourceManager &Sources) {
  if (!Given.Revision && !Given.Paths.empty()) {
    const std::string &First = Given.Paths.front();
    if (Repository.findCommit(First)) {
      if (Sources.status(First).exists())
        return failure(
            formatted("'{0}' is both a revision and a path; write `{0} --` or "
                      "`-- {0}`",
                      First));
      Given.Revision = First;
      Given.Paths.erase(Given.Paths.begin());
    }
  }
  return llvm::Error::success();
}

static llvm::Error verifyPaths(const Options &Given,
                               const SourceManager &Before,
                               const SourceManager &After) {
  for (const std::string &Path : Given.Paths) {
    if (!Before.status(Path).exists() && !After.status(Path).exists())
      return failure(
          !Given.Revision && &Path == &Given.Paths.front()
              ? formatted("'{}' is neither a commit nor a path", Path)
              : formatted("there is no {}, either now or in {}", Path,
                          Given.Revision.value_or("HEAD")));
    if (After.repositoryRoot(absolutePath(Path)) !=
        After.repositoryRoot(absolutePath(".")))
      return failure(formatted("{} is not in this repository", Path));
  }
  return llvm::Error::success();
}

static Expected<DiffResult> compareWithCommit(Options Given,
                                              SourceManager &Sources) {
  Expected<Git> Repository = Git::open();
  if (!Repository)
    return Repository.takeError();
  if (llvm::Error Failure = splitRevision(Given, *Repository, Sources))
    return Failure;
  std::string Revision = Given.Revision.value_or("HEAD");
  std::optional<std::string> Commit = Repository->findCommit(Revision);
  if (!Commit)
    return failure(formatted("there is no commit '{}'", Revision));
  Expected<Listing> Listed = Repository->list(*Commit, !Given.TakesOnlyTracked);
  if (!Listed)
    return failure(formatted("git cannot list the files of {}: {}", Revision,
                             toString(Listed.takeError())));

  auto Files = llvm::makeIntrusiveRefCnt<CommitFiles>(Sources.fileSystem(),
                                                      *Repository, *Listed);
  SourceManager Before(Files);
  if (llvm::Error Failure = verifyPaths(Given, Before, Sources))
    return Failure;
  bool IsOfSubfolder = Given.Paths.empty() && Repository->pathToRoot() != ".";
  if (Given.Paths.empty())
    Given.Paths = {"."};
  DiffResult Result =
      compareJobs(Before, Sources,
                  llvm::to_vector_of<std::string>(
                      llvm::make_first_range(Listed->Committed)),
                  Given.Paths, Repository->pathToRoot(), Given.Job);
  if (llvm::Error Failure = Files->takeFailure())
    return Failure;
  Result.Revision = Revision;
  Result.Commit = *Commit;
  Result.IsOfSubfolder = IsOfSubfolder;
  return Result;
}

ExitStatus meshc::runDiff(const Options &Given, SourceManager &Sources,
                          raw_ostream &Out, raw_ostream &Err) {
  Expected<DiffResult> Result = compareWithCommit(Given, Sources);
  if (!Result)
    return complain(Err, toString(Result.takeError()));
  if (Given.Format == OutputFormat::Json)
    printDiffJson(*Result, Out);
  else if (Given.Format == OutputFormat::Markdown)
    printDiffMarkdown(*Result, Out);
  else
    printDiffText(*Result, Out);

  for (const ChangedJob &J : Result->Jobs)
    for (const DiffFinding &F : J.Findings)
      if (Given.FailOn && F.Level >= *Given.FailOn)
        return FoundProblems;
  return Success;
}
