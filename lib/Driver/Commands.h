//===- Commands.h - The commands of meshc ---------------------------------===//

#ifndef MESHC_DRIVER_COMMANDS_H
#define MESHC_DRIVER_COMMANDS_H

#include "Driver/Options.h"
#include "Workspace/Session.h"

namespace meshc {

enum ExitStatus { Success = 0, FoundProblems = 1, BadUsage = 2 };

ExitStatus complain(raw_ostream &Err, StringRef Message,
                    ExitStatus Status = BadUsage);

ExitStatus runCheck(const Options &Given, SourceManager &Saved,
                    raw_ostream &Out, raw_ostream &Err);
ExitStatus runShow(const Options &Given, SourceManager &Sources,
                   raw_ostream &Out, raw_ostream &Err);
ExitStatus runEmit(const Options &Given, SourceManager &Sources,
                   raw_ostream &Out, raw_ostream &Err);
ExitStatus runEstimate(const Options &Given, SourceManager &Sources,
                       raw_ostream &Out, raw_ostream &Err);
ExitStatus runPlan(const Options &Given, SourceManager &Sources,
                   raw_ostream &Out, raw_ostream &Err);
ExitStatus runInit(const Options &Given, const SourceManager &Sources,
                   raw_ostream &Out, raw_ostream &Err);
ExitStatus runSchema(const Options &Given, raw_ostream &Out, raw_ostream &Err);
ExitStatus runExplain(const Options &Given, raw_ostream &Out, raw_ostream &Err);

/// Runs \p Use on the one file of \p Given, if that has a job.
ExitStatus withJobs(Session &S, const Options &Given, raw_ostream &Err,
                    function_ref<ExitStatus(CheckedFile &)> Use);

/// The index of the job that trains. A script may also launch chores, such as
/// one that prepares the data.
Expected<size_t> trainingJobOf(ArrayRef<ShownJob> Jobs);

void printNote(raw_ostream &Err, StringRef Message);

} // namespace meshc

#endif // MESHC_DRIVER_COMMANDS_H
