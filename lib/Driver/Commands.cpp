//===- Commands.cpp - The commands of meshc -------------------------------===//

#include "Driver/Commands.h"

#include "Frameworks/Native/Native.h"

#include "Analysis/Placement.h"
#include "Report/JsonSchema.h"
#include "Report/RulePages.h"

using namespace meshc;

/// Beyond this, listing groups would print hundreds of megabytes.
constexpr int64_t MaxListedRanks = 1 << 22;

ExitStatus meshc::withJobs(const Options &Given, SourceManager &Sources,
                           raw_ostream &Err,
                           function_ref<ExitStatus(CheckedFile &)> Use) {
  const std::string &Path = Given.Paths.front();
  Session S(Sources, Given.Job);
  Expected<CheckedFile> Checked = S.check(Path, /*IsNamed=*/true);
  if (!Checked)
    return complain(Err, formatted("cannot open {}: {}", Path,
                                   toString(Checked.takeError())));
  if (!Checked->Jobs.empty())
    return Use(*Checked);

  const FileResult &Result = Checked->Result;
  for (const Diagnostic &D : Result.Findings.Found)
    printDiagnostic(D, Err);
  if (reaches(Result.Findings.Found, Severity::Error))
    return FoundProblems;
  return complain(Err,
                  formatted("{} holds no job{}{}", Path,
                            Result.Reason.empty() ? "" : ": ", Result.Reason));
}

Expected<size_t> meshc::trainingJobOf(ArrayRef<ShownJob> Jobs) {
  auto Ranks = [](const Job &J) {
    return J.trained().Cluster.WorldSize.Contents;
  };
  auto Weight = [&](const ShownJob &Each) {
    return std::pair(Ranks(Each.Inferred) != 1,
                     !frameworkOf(Each.Inferred).IsFallback);
  };
  const ShownJob *Best = std::ranges::max_element(Jobs, {}, Weight);
  const Job &Chosen = Best->Inferred;
  for (const ShownJob &Each : Jobs)
    if (const Job &J = Each.Inferred;
        Weight(Each) == Weight(*Best) &&
        (J.Loc != Chosen.Loc || Ranks(J) != Ranks(Chosen)))
      return failure(formatted("the script launches several jobs, at {} and {}",
                               Chosen.Loc, J.Loc));
  return Best - Jobs.begin();
}

/// Fails unless one of \p Jobs has a rank on \p Host.
static llvm::Error findHost(ArrayRef<ShownJob> Jobs, StringRef Host) {
  if (llvm::any_of(Jobs, [&](const ShownJob &Each) {
        return !ranksOnHost(Each.Inferred, Host).empty();
      }))
    return llvm::Error::success();
  const Job &J = Jobs.back().Inferred;
  if (!J.trained().Cluster.Hosts.known())
    return failure("the job names no hosts; give those that it ran on with "
                   "--hosts or --hostfile");
  if (hostsInRankOrder(J).size() == 0 || !placeOf(J, 0))
    return failure("which ranks a host gets is not known for this launch");
  return failure(formatted("no rank runs on {}: the job's hosts are {}", Host,
                           hostsInRankOrder(J).withoutSlots()));
}

ExitStatus meshc::runShow(const Options &Given, SourceManager &Sources,
                          raw_ostream &Out, raw_ostream &Err) {
  return withJobs(Given, Sources, Err, [&](const CheckedFile &File) {
    bool IsJson = Given.Format == OutputFormat::Json;
    bool ShowsRanks = !Given.Shown.Ranks.empty() || !Given.Shown.Hosts.empty();
    for (const std::string &Host : Given.Shown.Hosts)
      if (llvm::Error Failure = findHost(File.Jobs, Host))
        return complain(Err, toString(std::move(Failure)));
    for (const ShownJob &Each : File.Jobs) {
      const Role &R = Each.Inferred.trained();
      Count World = R.Cluster.WorldSize;
      if (std::optional<Layout> L = llvm::expectedToStdOptional(Layout::of(R)))
        World = Count::fixed(L->worldSize());
      for (int64_t Rank : Given.Shown.Ranks)
        if (World.known() && Rank >= *World)
          return complain(
              Err, formatted("there is no rank {}: the job has ranks 0 to {}",
                             Rank, *World - 1));
      if ((Given.Shown.Groups || (IsJson && ShowsRanks)) &&
          World.exceeds(MaxListedRanks))
        return complain(
            Err, formatted(
                     "groups are listed for up to {} ranks, and the job has {}",
                     MaxListedRanks, World));
    }
    if (Given.Format == OutputFormat::Html)
      printShowHtml(File.Jobs, File.Result.Findings.Found, Out);
    else
      (IsJson ? printShowJson : printShowText)(File.Jobs, Given.Shown, Out);
    if (Given.Format == OutputFormat::Text)
      printProblems(File.Result.Findings.Found, Out);
    return Success;
  });
}

ExitStatus meshc::runExplain(const Options &Given, SourceManager &,
                             raw_ostream &Out, raw_ostream &) {
  if (Given.Explained)
    printRulePage(*Given.Explained, Out);
  else if (Given.ExplainAll)
    printRuleReference(Out);
  else
    printRuleList(Out);
  return Success;
}

ExitStatus meshc::runSchema(const Options &Given, SourceManager &,
                            raw_ostream &Out, raw_ostream &) {
  bool IsForJob = Given.Paths.front() == "job";
  printJsonSchema(IsForJob ? native::Descriptor.Keys() : projectKeys(),
                  IsForJob ? "A job file of meshc" : ProjectFileName, Out);
  return Success;
}
