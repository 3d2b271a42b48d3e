//===- CheckCommand.cpp - meshc check -------------------------------------===//

#include "Driver/Commands.h"
#include "Support/OutputFile.h"
#include "Workspace/Baseline.h"
#include "Workspace/Fixer.h"
#include "Workspace/Repeats.h"
#include "Workspace/Workspace.h"

#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/FileSystem.h"

using namespace meshc;

static Expected<std::string> readStandardInput() {
  namespace fs = llvm::sys::fs;
  std::string Bytes;
  // MemoryBuffer::getSTDIN would take an endless stream whole.
  for (std::array<char, 1 << 16> Chunk;
       Bytes.size() <= SourceManager::MaxFileSize;) {
    Expected<size_t> Size = fs::readNativeFile(fs::getStdinHandle(), Chunk);
    if (!Size)
      return Size.takeError();
    if (*Size == 0)
      return Bytes;
    Bytes.append(Chunk.data(), *Size);
  }
  return PastLimit::ofSize(SourceManager::MaxFileSize);
}

static Rewritten fixAll(ArrayRef<FileResult> Files, const Options &Given,
                        const SourceManager &Sources, raw_ostream &Err) {
  Rewritten Texts;
  int64_t Fixed = 0;
  for (const FileResult &File : Files)
    if (llvm::any_of(File.Findings.Found,
                     [](const Diagnostic &D) { return !D.Fix.empty(); }))
      Fixed += fixFile(File.Path, Given.Job, Sources, Texts);
  std::set<StringRef> Protected;
  for (const FileResult &File : Files)
    for (const Diagnostic &D : File.Findings.Found)
      for (const Edit &Each : D.Fix)
        if (isReadOnly(Each.Loc.File->path()))
          Protected.insert(Each.Loc.File->path());
  for (StringRef Path : Protected)
    Err << printable(formatted("{} is read-only, and stays as it is", Path))
        << '\n';
  Err << formatted(
      "{} {} in {}\n", Given.PrintsDiff ? "--fix would mend" : "mended",
      counted(Fixed, "finding"), counted(std::ssize(Texts), "file"));
  return Texts;
}

static ExitStatus printDiff(const Rewritten &Texts, SourceManager &Sources,
                            raw_ostream &Out) {
  for (const auto &[Path, Bytes] : Texts)
    printVerbatim(FileEdits::between(llvm::cantFail(Sources.open(Path)),
                                     SourceFile(Path, Bytes).text())
                      .diff(),
                  Out);
  return Texts.empty() ? Success : FoundProblems;
}

static llvm::Error writeAll(const Rewritten &Texts) {
  for (const auto &[Path, Bytes] : Texts)
    if (llvm::Error Failure = writeFile(Path, Bytes))
      return Failure;
  return llvm::Error::success();
}

static llvm::Error applyBaseline(std::vector<FileResult> &Files,
                                 const Options &Given, SourceManager &Sources,
                                 raw_ostream &Err) {
  std::string Path = Given.Baseline.value_or(
      ProjectFinder(Sources).nearest(ProjectFileName).Baseline);
  if (Path.empty())
    return Given.WritesBaseline ? failure("--write-baseline needs --baseline "
                                          "FILE, or `baseline` in meshc.toml")
                                : llvm::Error::success();
  Baseline Known(Path, Sources);
  if (Given.WritesBaseline) {
    // A hook names each file, entry scripts too, and so may find more than a
    // walk does.
    std::vector<FileResult> Named =
        Workspace(Sources, Given.Job)
            .checkAll(findFilesAsAHook(Given.Paths, Sources));
    if (llvm::Error Failure = Known.update(Named, Given.Paths))
      return Failure;
    Err << printable(
               formatted("{} holds {}", Path, counted(Known.size(), "finding")))
        << '\n';
  } else if (llvm::Error Failure = Known.read()) {
    return Failure;
  }
  Known.hideIn(Files);
  return llvm::Error::success();
}

static ExitStatus report(ArrayRef<FileResult> Files, const Options &Given,
                         raw_ostream &Out, raw_ostream &Err) {
  ExitStatus Status = Success;
  for (const FileResult &File : Files)
    if (File.CannotBeOpened && File.IsNamed)
      Status = complain(
          Err, formatted("cannot open {}: {}", File.Path, File.Reason));
    else if ((Given.FailOn && reaches(File.Findings.Found, *Given.FailOn)) ||
             llvm::is_contained(Given.FailingStatuses, File.Status))
      Status = std::max(Status, FoundProblems);

  if (Given.Format == OutputFormat::Json)
    printCheckJson(Files, Out);
  else if (Given.Format == OutputFormat::Sarif)
    printCheckSarif(Files, MESHC_VERSION, Out);
  else if (Given.Format == OutputFormat::GitHub)
    printCheckGitHub(Files, Out);
  else
    printCheckText(Files, Given.Verbosity, Out);
  return Status;
}

ExitStatus meshc::runCheck(const Options &Given, SourceManager &Saved,
                           raw_ostream &Out, raw_ostream &Err) {
  Rewritten Unsaved;
  if (Given.StandardInput)
    if (llvm::Error Failure =
            readStandardInput().moveInto(Unsaved[Given.Paths.front()]))
      return complain(Err, "cannot read the standard input: " +
                               toString(std::move(Failure)));
  SourceManager Edited(withEdits(Saved.fileSystem(), Unsaved)),
      Mended(Saved.fileSystem());
  SourceManager &Sources = Given.StandardInput ? Edited : Saved;
  std::vector<FoundPath> Paths = findFiles(Given.Paths, Sources);
  auto Checked = std::make_unique<Workspace>(Sources, Given.Job);
  std::vector<FileResult> Files = Checked->checkAll(Paths);
  // Freeing all that it has read only takes time, unless leaks are looked for.
  if (!LLVM_ADDRESS_SANITIZER_BUILD)
    llvm::BuryPointer(std::move(Checked));

  if (Given.PrintsDiff)
    return printDiff(fixAll(Files, Given, Sources, Err), Sources, Out);
  if (Given.Fixes) {
    if (llvm::Error Failure = writeAll(fixAll(Files, Given, Sources, Err)))
      return complain(Err, toString(std::move(Failure)));
    Files = Workspace(Mended, Given.Job).checkAll(Paths);
  }
  if (llvm::Error Failure =
          applyBaseline(Files, Given, Given.Fixes ? Mended : Sources, Err))
    return complain(Err, toString(std::move(Failure)));
  // Only now, or a known job would hide a new one that shares its fault.
  RepeatFilter Repeats(RepeatFilter::Once);
  for (const FileResult &File : Files)
    Repeats.foresee(File.Findings.Found);
  for (FileResult &File : Files) {
    Repeats.apply(File.Findings.Found);
    markRepeats(File.Findings.Found);
    foldByCause(File.Findings.Found);
  }
  return report(Files, Given, Out, Err);
}
