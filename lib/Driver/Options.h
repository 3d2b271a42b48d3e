//===- Options.h - The command line of meshc ------------------------------===//

#ifndef MESHC_DRIVER_OPTIONS_H
#define MESHC_DRIVER_OPTIONS_H

#include "Emit/Emit.h"
#include "Frontend/Frontend.h"
#include "Plan/Plan.h"
#include "Report/CheckReport.h"
#include "Report/ShowReport.h"

namespace meshc {

enum class OutputFormat { Text, Json };

struct Options {
  enum { Check, Show, Emit, Estimate, Plan, Explain } Command = Check;
  /// Exactly one for show and emit, and at most one for estimate and plan.
  std::vector<std::string> Paths;
  JobOptions Job;
  OutputFormat Format = OutputFormat::Text;

  Severity FailOn = Severity::Warning;
  Detail Verbosity = Detail::NamedFiles;

  ShowRequest Shown;

  /// Null for the default.
  const Launcher *With = nullptr;
  /// "-" for standard output.
  std::string Output;
  /// The script to compare with, instead of writing one.
  std::optional<std::string> Verified;
  /// The options for sbatch, and the container.
  Launch Launched;
  /// The words after `--`.
  std::vector<std::string> Program;

  /// For estimate without a file, the pins are the layout.
  PlanRequest Planned;
  bool PrintsDiff = false;

  std::optional<Rule> Explained;
  bool ExplainAll = false;
};

/// Prints the answer and exits for --help and --version.
Expected<Options> parseOptions(ArrayRef<const char *> Arguments);

} // namespace meshc

#endif // MESHC_DRIVER_OPTIONS_H
