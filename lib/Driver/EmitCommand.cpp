//===- EmitCommand.cpp - meshc emit ---------------------------------------===//

#include "Driver/Commands.h"
#include "Frontend/Script/Carry.h"
#include "Support/OutputFile.h"

#include "llvm/Support/FileSystem.h"

using namespace meshc;

/// A script may also launch chores, such as one that prepares the data.
static Expected<Job> trainingJobOf(ArrayRef<ShownJob> Jobs) {
  auto Weight = [](const Job &J) {
    return std::pair(!J.Cluster.WorldSize.is(1),
                     &frameworkOf(J) != allFrameworks().back());
  };
  const Job *Best = &Jobs.front().Inferred;
  for (const ShownJob &Each : Jobs)
    Best = Weight(Each.Inferred) > Weight(*Best) ? &Each.Inferred : Best;
  for (const ShownJob &Each : Jobs)
    if (const Job &J = Each.Inferred;
        Weight(J) == Weight(*Best) &&
        (J.Loc != Best->Loc ||
         J.Cluster.WorldSize.Contents != Best->Cluster.WorldSize.Contents))
      return failure(formatted("the script launches several jobs, at {} and {}",
                               Best->Loc, J.Loc));
  return *Best;
}

static Expected<Emitted> emit(const CheckedFile &File, const Options &Given,
                              const Launcher &With, SourceManager &Sources) {
  Expected<Job> J = trainingJobOf(File.Jobs);
  if (!J)
    return J.takeError();
  if (!llvm::sys::fs::equivalent(J->Loc.File->path(), File.Result.Path))
    return failure(
        formatted("the launch is at {}; emit from that file", J->Loc));
  Launch Wanted = overlay(J->Launch, Given.Launched);
  J->Launch.Slurm = Wanted.Slurm;
  J->Launch.Container = Wanted.Container;

  bool IsScript = J->Launch.IsScripted.is(true);
  if (!Given.Program.empty() && IsScript)
    return failure(
        "a script has a command of its own, so it takes none after --");
  if (!Given.Program.empty())
    J->Launch.Command = Words::fixed(Given.Program);
  Expected<Recipe> Runs =
      IsScript ? carryScript(*J, Given.Job, Sources) : recipeOf(*J);
  if (!Runs)
    return Runs.takeError();
  return emitScript(std::move(*J), *Runs, With);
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

static ExitStatus write(StringRef Text, const Options &Given, raw_ostream &Out,
                        raw_ostream &Err) {
  if (Given.Output == "-")
    Out << Text;
  else if (llvm::sys::fs::equivalent(Given.Output, Given.Paths.front()))
    return complain(
        Err, formatted("-o {} would replace the job's own file", Given.Output));
  else if (llvm::Error Failure = writeScript(Given.Output, Text))
    return complain(Err, formatted("cannot write {}: {}", Given.Output,
                                   toString(std::move(Failure))));
  return Success;
}

ExitStatus meshc::runEmit(const Options &Given, raw_ostream &Out,
                          raw_ostream &Err) {
  Session S(Given.Job);
  const SourceFile *Old = nullptr;
  if (Given.Verified) {
    Expected<const SourceFile &> Opened = S.sources().open(*Given.Verified);
    if (!Opened)
      return complain(Err, formatted("cannot open {}: {}", *Given.Verified,
                                     toString(Opened.takeError())));
    Old = &*Opened;
  }
  const Launcher *With =
      Given.With || !Old ? Given.With : launcherOf(Old->text());

  return withJobs(S, Given, Err, [&](const CheckedFile &File) {
    const FileResult &Result = File.Result;
    for (const Diagnostic &D : Result.Findings.Found)
      printDiagnostic(D, Err);
    if (reaches(Result.Findings.Found, Severity::Error))
      return complain(Err, "no script was written, because the job has errors",
                      FoundProblems);
    Expected<Emitted> New =
        emit(File, Given, With ? *With : allLaunchers().front(), S.sources());
    if (!New)
      return complain(Err,
                      "no script was written: " + toString(New.takeError()),
                      FoundProblems);
    if (Old)
      return compare(*Old, New->Text, Result.Path, Err);

    if (Result.Status != FileStatus::Checked)
      printStatus(Result, Err);
    for (const std::string &Note : New->Notes)
      Err << "note: " << printable(Note) << '\n';
    return write(New->Text, Given, Out, Err);
  });
}
