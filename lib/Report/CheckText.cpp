//===- CheckText.cpp - What `check` found, as text ------------------------===//

#include "Report/CheckReport.h"

#include "Report/Terminal.h"
#include "Support/Secrets.h"
#include "Support/Table.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Locale.h"

using namespace meshc;

static std::string displayed(StringRef Source) {
  std::string Text = Source.str();
  std::replace(Text.begin(), Text.end(), '\t', ' ');
  return printable(Text);
}

static size_t widthOf(StringRef Source) {
  return std::max(0, llvm::sys::locale::columnWidth(displayed(Source)));
}

/// The nearest place from \p Offset on where \p Text can be cut without
/// splitting a character.
static size_t boundaryFrom(StringRef Text, size_t Offset) {
  constexpr size_t MaxContinuations = 3;
  return Offset + Text.substr(Offset, MaxContinuations)
                      .take_while(continuesCharacter)
                      .size();
}

static void printSnippet(const Location &Loc, raw_ostream &OS) {
  constexpr size_t Context = 80;
  StringRef Written = Loc.File->lineAt(Loc.Begin);
  if (Written.empty())
    return;
  size_t Begin = Loc.Begin - (Written.data() - Loc.File->text().data());
  std::string Safe = redacted(Written);
  StringRef Line = Safe;
  StringRef Before = Line.take_front(Begin), Rest = Line.substr(Begin);
  // A minified file is all one line.
  std::string Lead =
      Before.size() > Context
          ? "..." + Before.substr(boundaryFrom(Before, Before.size() - Context))
                        .str()
          : Before.str();
  StringRef Shown = Rest.take_front(boundaryFrom(Rest, Context));
  StringRef Marked = Shown.take_front(Loc.End - Loc.Begin);

  std::string Number = toText(Loc.position().Line);
  unsigned Gutter = std::max<unsigned>(Number.size(), 5);
  OS << llvm::right_justify(Number, Gutter) << " | "
     << displayed(Lead + Shown.str())
     << (Rest.size() > Shown.size() ? "...\n" : "\n");
  OS.indent(Gutter) << " | ";
  OS.indent(widthOf(Lead)) << '^'
                           << std::string(
                                  std::max<size_t>(widthOf(Marked), 1) - 1, '~')
                           << '\n';
}

void meshc::printDiagnostic(const Diagnostic &D, raw_ostream &OS) {
  printBold(startingWithPath(formatted("{}: ", D.Loc)), raw_ostream::SAVEDCOLOR,
            OS);
  printBold(formatted("{}: ", D.Level), colorOf(D.Level), OS);
  printBold(D.Message, raw_ostream::SAVEDCOLOR, OS);
  OS << formatted(" [{}]\n", D.Id);
  printSnippet(D.Loc, OS);
  for (const Note &N : D.Notes)
    OS << startingWithPath(toText(N)) << '\n';
  if (D.Help.empty())
    return;
  printBold("help: ", raw_ostream::GREEN, OS);
  OS << printable(D.Help) << '\n';
}

std::string meshc::describeSkipped(ArrayRef<SkippedCheck> Skipped,
                                   size_t MaxShown) {
  llvm::SetVector<StringRef> Reasons;
  for (const SkippedCheck &Check : Skipped)
    Reasons.insert(Check.Reason);
  return joined(Reasons.getArrayRef().take_front(MaxShown), "; ") +
         (Reasons.size() > MaxShown
              ? formatted("; and {} more", Reasons.size() - MaxShown)
              : "");
}

static StringRef phraseFor(FileStatus Status) {
  return Status == FileStatus::Partial ? "partly checked" : nameOf(Status);
}

void meshc::printStatus(const FileResult &File, raw_ostream &OS) {
  OS << startingWithPath(formatted("{}: {}: {}", File.Path,
                                   phraseFor(File.Status), File.Reason))
     << '\n';
}

std::string meshc::summaryOf(ArrayRef<FileResult> Files) {
  std::vector<std::string> Statuses, Levels;
  for (FileStatus Status : {FileStatus::Checked, FileStatus::Partial,
                            FileStatus::Skipped, FileStatus::Unreadable}) {
    int64_t Total = llvm::count_if(Files, [&](const FileResult &F) {
      return F.Status == Status && !F.IsProjectFile;
    });
    if (Status == FileStatus::Checked || Total > 0)
      Statuses.push_back(
          formatted("{} {}",
                    Status == FileStatus::Checked   ? counted(Total, "job")
                    : Status == FileStatus::Partial ? toText(Total)
                                                    : counted(Total, "file"),
                    phraseFor(Status)));
  }
  for (Severity Level :
       {Severity::Error, Severity::Warning, Severity::Remark}) {
    int64_t Total = 0;
    for (const FileResult &F : Files)
      Total += llvm::count_if(F.Findings.Found, [&](const Diagnostic &D) {
        return D.Level == Level;
      });
    if (Total > 0)
      Levels.push_back(counted(Total, nameOf(Level)));
  }
  int64_t Known = 0;
  for (const FileResult &F : Files)
    Known += F.InBaseline;
  return formatted("{}; {}{}", joined(Statuses, ", "),
                   !Levels.empty() ? joined(Levels, ", ")
                   : Known > 0     ? "no new findings"
                                   : "no findings",
                   Known > 0 ? formatted(", {} in the baseline", Known) : "");
}

void meshc::printProblems(ArrayRef<Diagnostic> Found, raw_ostream &OS) {
  Table Rows;
  for (const Diagnostic &D : Found)
    if (reaches(D, Severity::Warning))
      Rows.push_back(
          {formatted("{}: {}: {} [{}]", D.Loc, D.Level, D.Message, D.Id)});
  printTable("Problems (`meshc check` explains them)", Rows, OS);
}

static bool hasCheckLacking(const FileResult &File, Lack What) {
  return llvm::is_contained(
      llvm::map_range(File.Findings.Skipped, std::mem_fn(&SkippedCheck::Lacks)),
      What);
}

/// Names the inputs that would let more checks run, the most useful first.
static void printMissingInputs(ArrayRef<FileResult> Files, raw_ostream &OS) {
  struct Advice {
    Lack Lacks;
    StringLiteral Format;
  };
  static constexpr Advice Inputs[] = {
      {Lack::Cluster,
       "the mesh and the batch were not checked in {}: give --nodes and "
       "--gpus-per-node, or [cluster] in meshc.toml"},
      {Lack::Gpu, "memory was not checked in {}: give --gpu, or cluster.gpu in "
                  "meshc.toml"},
      {Lack::GpuMemory, "memory was not checked in {}: meshc does not know "
                        "that GPU; correct its name, or give --gpu-memory"},
      {Lack::MemoryInput, "memory was not fully checked in {}: `meshc "
                          "estimate` says what is missing"},
      {Lack::Model, "the model's shape was not checked in {}: state the "
                    "model's sizes, or download its config.json"},
      {Lack::Checkpoint, "resuming was not checked in {}: run meshc where the "
                         "checkpoint is, or give its path with --checkpoint"}};
  std::vector<std::pair<int64_t, StringRef>> Lines;
  for (const Advice &Next : Inputs)
    if (int64_t Total = llvm::count_if(Files, [&](const FileResult &F) {
          return hasCheckLacking(F, Next.Lacks);
        }))
      Lines.emplace_back(Total, Next.Format);
  llvm::sort(Lines, std::greater());
  for (auto [Total, Format] : Lines)
    OS << Format.split("{}").first << counted(Total, "job")
       << Format.split("{}").second << '\n';
}

void meshc::printCheckText(ArrayRef<FileResult> Files, Detail Level,
                           raw_ostream &OS) {
  bool HidesReasons = false;
  for (const FileResult &File : Files) {
    for (const Diagnostic &D : File.Findings.Found) {
      printDiagnostic(D, OS);
      OS << '\n';
    }
    if (Level == Detail::AllFiles && !File.Findings.Skipped.empty()) {
      OS << startingWithPath(
                formatted("{}: {}{} {}", File.Path, phraseFor(File.Status),
                          File.Status == FileStatus::Checked ? ", but" : ":",
                          describeSkipped(File.Findings.Skipped)))
         << '\n';
      continue;
    }
    if (File.Status == FileStatus::Checked) {
      HidesReasons |= hasCheckLacking(File, Lack::Other);
      continue;
    }
    // An unreadable file needs a status line only if no diagnostic says why.
    bool IsShown =
        File.Status == FileStatus::Unreadable
            ? File.Findings.Found.empty()
            : Level >= (File.IsNamed ? Detail::NamedFiles : Detail::AllFiles);
    if (IsShown)
      printStatus(File, OS);
    HidesReasons |= !IsShown && File.Status == FileStatus::Partial;
  }
  OS << summaryOf(Files)
     << (HidesReasons ? " (--verbose says what was not checked)\n" : "\n");
  printMissingInputs(Files, OS);
}
