//===- Main.cpp - The entry point of mesh-opt -----------------------------===//
//
// mesh-opt is for tests. It reads IR, or a config through the frontend, runs
// the named passes, and prints the IR or the diagnostics.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Infer.h"
#include "Checks/Checks.h"
#include "Driver/Commands.h"
#include "Driver/Driver.h"
#include "Driver/JobFlags.h"
#include "Expectations.h"
#include "IR/TextForm.h"
#include "IR/Verifier.h"
#include "PrintKeys.h"
#include "PrintTree.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace meshc;
namespace cl = llvm::cl;

namespace {
struct OptFlags {
  cl::OptionCategory Ours{"Options"};
  cl::opt<std::string> Path{cl::Positional, cl::desc("[FILE]"), cl::init("-"),
                            cl::cat(Ours)};
  JobFlags Job{Ours, {}};
  cl::list<std::string> Passes{
      "passes", cl::CommaSeparated, cl::value_desc("LIST"),
      cl::desc("`infer`, `check` for every rule, or the names of some"),
      cl::cat(Ours)};
  cl::opt<bool> Verify{
      "verify-diagnostics",
      cl::desc("Hold the diagnostics against `# expected-` comments"),
      cl::cat(Ours)};
  cl::opt<bool> PrintTree{
      "print-tree",
      cl::desc("Print the syntax tree of a config as JSON, and stop"),
      cl::cat(Ours)};
  cl::opt<std::string> PrintKeys{
      "print-keys", cl::value_desc("FRAMEWORK"),
      cl::desc("List a framework's keys, as for FILE if given, or `nccl`'s "
               "variables, and stop"),
      cl::cat(Ours)};
  cl::opt<bool> Split{
      "split-input-file",
      cl::desc("Treat the parts between `# -----` lines as separate files"),
      cl::cat(Ours)};
};
} // namespace

/// Each part keeps its line numbers.
static std::vector<std::string> splitParts(StringRef Text) {
  std::vector<std::string> Parts;
  size_t LinesBefore = 0;
  for (StringRef Part : llvm::split(Text, "# -----")) {
    Parts.push_back(std::string(LinesBefore, '\n') +
                    (Parts.empty() ? "" : "#") + Part.str());
    LinesBefore += Part.count('\n');
  }
  return Parts;
}

static Expected<Input> readInput(const SourceFile &File, SourceManager &Sources,
                                 Frontend &Reader) {
  if (formatOf(File.path()) || isShellScript(File) ||
      File.path().ends_with(".py")) {
    Input In = Reader.read(File, /*IsNamed=*/true);
    if (In.Jobs.empty() && In.Findings.Found.empty())
      return failure(In.Reason);
    return In;
  }
  Expected<Job> Parsed = parseIR(File, Sources);
  if (!Parsed)
    return Parsed.takeError();
  if (!findFramework(Parsed->Framework.Name))
    return failure(
        formatted("there is no framework '{}'", Parsed->Framework.Name));
  return Input{.Jobs = {std::move(*Parsed)}};
}

/// Returns whether any of \p Passes is a check.
static bool runPasses(ArrayRef<std::string> Passes, Job &J,
                      Diagnostics &Found) {
  bool Checks =
      llvm::any_of(Passes, [](StringRef Pass) { return Pass != "infer"; });
  for (const Diagnostic &D :
       Checks ? checkJob(J, infer(J)).Found : Diagnostics())
    if (llvm::is_contained(Passes, "check") ||
        llvm::is_contained(Passes, nameOf(D.Id)))
      Found.push_back(D);
  if (llvm::is_contained(Passes, "infer"))
    J = infer(std::move(J));
  return Checks;
}

static ExitStatus runOn(const SourceFile &File, Input &In, const OptFlags &F,
                        raw_ostream &Out, raw_ostream &Err) {
  Diagnostics &Found = In.Findings.Found;
  bool PrintsIR = false;
  for (Job &J : In.Jobs) {
    PrintsIR = !runPasses(F.Passes, J, Found);
    if (llvm::Error Fault = verify(J))
      return complain(Err, "invalid IR: " + toString(std::move(Fault)));
  }
  if (F.Verify)
    return verifyDiagnostics(File, Found, Err) ? Success : FoundProblems;

  for (const Diagnostic &D : Found)
    printDiagnostic(D, PrintsIR ? Err : Out);
  for (const Job &J : In.Jobs)
    if (PrintsIR)
      printIR(J, Out);
  return reaches(Found, Severity::Error) ? FoundProblems : Success;
}

static ExitStatus runPrintKeys(const OptFlags &F, const Node *Config,
                               raw_ostream &Out, raw_ostream &Err) {
  if (llvm::Error Failure = printKeys(F.PrintKeys, Config, Out))
    return complain(Err, toString(std::move(Failure)));
  return Success;
}

static int meshOptMain(ArrayRef<const char *> Arguments, raw_ostream &Out,
                       raw_ostream &Err) {
  static OptFlags F;
  cl::HideUnrelatedOptions(F.Ours);
  if (llvm::Error Failure =
          parseCommandLine(Arguments, "runs passes over meshc's IR\n"))
    return complain(Err, toString(std::move(Failure)));
  for (const std::string &Pass : F.Passes)
    if (Pass != "infer" && Pass != "check" && !fromName<Rule>(Pass))
      return complain(Err, formatted("there is no pass '{}'", Pass));
  if (!F.PrintKeys.empty() && !formatOf(F.Path))
    return runPrintKeys(F, nullptr, Out, Err);
  SourceManager Sources;
  Expected<JobOptions> Given = F.Job.read(Sources);
  if (!Given)
    return complain(Err, toString(Given.takeError()));
  auto Buffer = llvm::MemoryBuffer::getFileOrSTDIN(F.Path);
  if (!Buffer)
    return complain(Err, formatted("cannot open {}: {}", F.Path.getValue(),
                                   Buffer.getError().message()));

  Frontend Reader(Sources, *Given);
  StringRef Text = (*Buffer)->getBuffer();
  ExitStatus Status = Success;
  for (const std::string &Part :
       F.Split ? splitParts(Text) : std::vector{Text.str()}) {
    const SourceFile &File = Sources.add(F.Path, Part);
    if (!F.PrintKeys.empty())
      return runPrintKeys(F, Document(File, *formatOf(F.Path)).root(), Out,
                          Err);
    if (std::optional<Format> Language = formatOf(F.Path);
        Language && F.PrintTree) {
      printTree(Document(File, *Language), Out);
      continue;
    }
    Expected<Input> In = readInput(File, Sources, Reader);
    Status = std::max(Status,
                      In ? runOn(File, *In, F, Out, Err)
                         : complain(Err, formatted("{}: {}", File.path(),
                                                   toString(In.takeError()))));
  }
  return Status;
}

int main(int Argc, char **Argv) { return runTool(Argc, Argv, meshOptMain); }
