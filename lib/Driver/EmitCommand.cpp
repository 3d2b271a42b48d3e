//===- EmitCommand.cpp - meshc emit ---------------------------------------===//

#include "Analysis/Merge.h"
#include "Driver/Commands.h"
#include "Emit/Emit.h"

using namespace meshc;

/// A config has inherited all of \p Site. A script says for itself which CPUs
/// and memory it takes, but has no way to say the rest.
static Request requestForScripts(const Project &Site) {
  Request Asked = Site.Launch.Request;
  Asked.CpusPerGpu = Asked.MemoryPerGpuGiB = {};
  Asked.BindsCpus = {};
  return Asked;
}

static Expected<Emitted> emit(const CheckedFile &File, const Options &Given,
                              const Target *With, SourceManager &Sources) {
  Expected<size_t> Index = trainingJobOf(File.Jobs);
  if (!Index)
    return Index.takeError();
  Job J = File.Jobs[*Index].Inferred;
  if (!Sources.isSameFile(J.Loc.File->path(), File.Result.Path))
    return failure(
        formatted("the launch is at {}; emit from that file", J.Loc));
  if (frameworkOf(J).IsRayDriver)
    return failure(formatted("Ray starts the ranks of {}, and meshc writes no "
                             "launch for Ray",
                             J.Framework.Name));
  for (const Role &R : J.Roles)
    if (R.Pool != J.trained().Pool)
      return failure(formatted("the {} has GPUs of its own, and meshc writes "
                               "a launch for one group of ranks only",
                               R.Name));
  Launch Wanted = mergeOver(J.Launch, Given.Launched);
  J.Launch.SchedulerOptions = Wanted.SchedulerOptions;
  J.Launch.Container = Wanted.Container;
  const Project Site = ProjectFinder(Sources).nearest(File.Result.Path);
  J.Launch.Request = mergeOver(requestForScripts(Site), Wanted.Request);

  bool IsScript = J.Launch.IsScripted.is(true);
  if (!Given.Program.empty() && IsScript)
    return failure(
        "a script has a command of its own, so it takes none after --");
  if (!Given.Program.empty())
    J.Launch.Command = Words::fixed(Given.Program);
  Expected<ScriptBody> Body =
      IsScript ? retargetScript(J, Given.Job, Sources) : scriptBodyOf(J);
  if (!Body)
    return Body.takeError();
  return emitScript(std::move(J), std::move(*Body), With,
                    Site.Cluster.GpusPerNode);
}

static ExitStatus compare(const SourceFile &Old, StringRef New, StringRef Job,
                          raw_ostream &Err) {
  if (Old.text() == New)
    return Success;
  size_t Offset = std::mismatch(New.begin(), New.end(), Old.text().begin(),
                                Old.text().end())
                      .first -
                  New.begin();
  return complain(Err,
                  formatted("{}:{} no longer matches {}; emit it again with -o",
                            Old.path(), Old.lineOf(Offset), Job),
                  FoundProblems);
}

/// Whether \p D only says that the old launch asks for no CPUs, or does not
/// reach the nodes that --nodes asks for. The new one does both.
static bool isCuredByNewLaunch(const Diagnostic &D, const Job &J,
                               const Options &Given) {
  if (D.Id == Rule::CpuAllocation)
    return D.Level == Severity::Remark;
  return D.Id == Rule::ProcessCount && D.Level == Severity::Warning &&
         D.Loc == J.Loc && J.Launch.Step.Launcher.unset() &&
         Given.Job.Cluster.Nodes.known();
}

ExitStatus meshc::runEmit(const Options &Given, SourceManager &Sources,
                          raw_ostream &Out, raw_ostream &Err) {
  const SourceFile *Old = nullptr;
  if (Given.Verified) {
    Expected<const SourceFile &> Opened = Sources.open(*Given.Verified);
    if (!Opened)
      return complain(Err, formatted("cannot open {}: {}", *Given.Verified,
                                     toString(Opened.takeError())));
    Old = &*Opened;
  }
  const Target *With = Given.With || !Old ? Given.With : targetOf(Old->text());

  return withJobs(Given, Sources, Err, [&](const CheckedFile &File) {
    const FileResult &Result = File.Result;
    for (const Diagnostic &D : Result.Findings.Found)
      if (!isCuredByNewLaunch(D, File.Jobs.front().Inferred, Given))
        printDiagnostic(D, Err);
    if (reaches(Result.Findings.Found, Severity::Error))
      return complain(Err, "no script was written, because the job has errors",
                      FoundProblems);
    Expected<Emitted> New = emit(File, Given, With, Sources);
    if (!New)
      return complain(Err,
                      "no script was written: " + toString(New.takeError()),
                      FoundProblems);
    if (Old)
      return compare(*Old, New->Text, Result.Path, Err);

    if (Result.Status != FileStatus::Checked)
      printStatus(Result, Err);
    for (const std::string &Note : New->Notes)
      printNote(Err, Note);
    return writeOutput({New->Text, ScriptSignature, /*IsExecutable=*/true},
                       File.Jobs.front().Inferred, Given, Sources, Out, Err);
  });
}
