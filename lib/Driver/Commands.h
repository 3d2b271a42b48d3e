//===- Commands.h - The commands of meshc ---------------------------------===//

#ifndef MESHC_DRIVER_COMMANDS_H
#define MESHC_DRIVER_COMMANDS_H

#include "Driver/Options.h"
#include "Workspace/Session.h"

namespace meshc {

ExitStatus complain(raw_ostream &Err, StringRef Message,
                    ExitStatus Status = BadUsage);

/// Runs \p Use on the one file of \p Given, if that has a job.
ExitStatus withJobs(const Options &Given, SourceManager &Sources,
                    raw_ostream &Err,
                    function_ref<ExitStatus(CheckedFile &)> Use);

/// The index of the job that trains. A script may also launch chores, such as
/// one that prepares the data.
Expected<size_t> trainingJobOf(ArrayRef<ShownJob> Jobs);

void printNote(raw_ostream &Err, StringRef Message);

/// A launch script or a job file.
struct Product {
  StringRef Text;
  /// Starts a comment at the top of every file of its kind that meshc writes.
  StringRef Signature;
  bool IsExecutable = false;
};

/// Writes where -o says. \p Sources has read the files of \p J. None of those
/// is replaced, nor without --force a file that lacks the signature.
ExitStatus writeOutput(Product Made, const Job &J, const Options &Given,
                       SourceManager &Sources, raw_ostream &Out,
                       raw_ostream &Err);

} // namespace meshc

#endif // MESHC_DRIVER_COMMANDS_H
