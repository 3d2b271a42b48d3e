//===- Frontend.cpp - From a file to a job --------------------------------===//

#include "Frontend/Frontend.h"

#include "Analysis/Merge.h"
#include "Frontend/Entry/Entry.h"
#include "Frontend/JobBuilder.h"
#include "Frontend/Places.h"
#include "Frontend/Recognition.h"
#include "Launch/Manifests/Manifest.h"
#include "Support/Blank.h"
#include "Support/PasteMarks.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

static Input skipped(StringRef Reason) {
  return {FileStatus::Skipped, Reason.str()};
}

static Input notRead(const SourceFile &File, StringRef Why) {
  Input In{FileStatus::Unreadable, Why.str()};
  In.Findings.stopAt({&File}, Why);
  In.Findings.Skipped.clear();
  return In;
}

constexpr StringLiteral NotAJob =
    "it is not a training config that meshc reads";

/// Whether \p Line has a blank that does not parse as text: `[your model]`,
/// `{model}`, `<TODO: the port>`, or TOML's bare `TODO`.
static bool hasUnquotedBlank(StringRef Line, Location Loc) {
  StringRef Value =
      Line.substr(Line.find_first_of(":=") + 1).split(" #").first.trim();
  if ((Value.starts_with("<") || llvm::all_of(Value, llvm::isAlpha)) &&
      isBlank(Value, Loc))
    return true;
  StringRef InBrackets = Line.split('[').second.split(']').first,
            InBraces = Line.split('{').second.split('}').first;
  return (!InBrackets.contains('/') && isBlank(InBrackets, Loc)) ||
         (Line.contains('}') && !Line.contains("${") &&
          InBraces.find_first_of(":=") == InBraces.npos &&
          isBlank(formatted("{{{}}}", InBraces), Loc));
}

static Input yetToBeFilledIn(Location Blank) {
  return {FileStatus::Unreadable,
          formatted("line {} is yet to be filled in", Blank.position().Line)};
}

/// A commit hook is handed every file, so a broken one is a finding only if it
/// looks like ours.
static Input explainBroken(const Document &Doc, const Diagnostic &Error) {
  llvm::StringSet<> Keys = likelyKeys(Doc.file().text());
  const Framework *Owner = likelyOwner(
      Doc.format(), [&](StringRef Key) { return Keys.contains(Key); });
  if (!Owner && !Doc.file().text().contains("{{"))
    Owner = ownerOfSeveral(Doc.format(), Keys);
  if (!Owner)
    return skipped(formatted("it is not valid {} (line {}: {}), and does not "
                             "look like a training config",
                             Doc.format(), Error.Loc.position().Line,
                             Error.Message));

  StringRef Line = Doc.file().lineAt(Error.Loc.Begin);
  if (!findPasteMarkNear(Error.Loc) &&
      llvm::any_of(words(Owner->Keys().IsClosed ? "{{ {%" : "{{ {% ${ {$"),
                   [&](StringRef Mark) { return Line.contains(Mark); }))
    return {FileStatus::Unreadable,
            formatted("line {} is a template; check the file that it produces",
                      Error.Loc.position().Line)};
  if (hasUnquotedBlank(Line, Error.Loc))
    return yetToBeFilledIn(Error.Loc);
  return {FileStatus::Unreadable, "it has a syntax error", {}, {{Error}}};
}

Input Frontend::lower(Document &Doc, const Framework &F) {
  Input In;
  const SourceFile &File = Doc.file();
  JobBuilder Builder(Context, Doc.root()->Entries.front().KeyLoc,
                     JobFiles::beside(File, Context.Sources), In.Findings);
  Job &J = In.Jobs.emplace_back(Builder.build(F, Doc));
  // Only a script starts an agent.
  J.Launch.Agent = {};
  J.Launch = mergeOver(projectOf(File.path()).Launch, std::move(J.Launch));
  Builder.place(J, J.trained().Cluster);
  Builder.readCheckpoint(J);
  return In;
}

Input Frontend::readDocument(const SourceFile &File, Format Language,
                             bool IsNamed) {
  if (!IsNamed && looksLikeData(File.text(), Language))
    return skipped(SkippedAsData);
  Document Doc(File, Language);
  if (const std::optional<Diagnostic> &Error = Doc.error())
    return explainBroken(Doc, *Error);
  const Framework *F = recognize(Doc, Context.Options.Preferred, IsNamed);
  if (F) {
    // `[!!! your model !!!]` parses, as a tag.
    for (const Deviation &D : Doc.deviations())
      if (D.What == Deviation::CustomTag &&
          lineBefore(File.text(), D.Loc.Begin).rtrim().ends_with("[") &&
          hasUnquotedBlank(File.lineAt(D.Loc.Begin), D.Loc))
        return yetToBeFilledIn(D.Loc);
    return lower(Doc, *F);
  }
  if (llvm::any_of(Doc.deviations(), [](const Deviation &D) {
        return D.What == Deviation::ExtraDocument;
      }))
    return skipped("its first YAML document is not a training config, and "
                   "meshc reads no other");
  return skipped(Doc.root()->hasAny("mesh.dp mesh.pp mesh.tp")
                     ? "a job file needs cluster, batch, model or launch "
                       "beside mesh, or --framework native"
                     : NotAJob);
}

/// A repository's cluster is not that of each of its scripts, so only the
/// options give this job one.
Input Frontend::readEntryScript(const SourceFile &File) {
  constexpr StringLiteral NoEntry = "it starts no process group";
  if (!entry::mayBeEntryScript(File))
    return skipped(NoEntry);
  if (std::optional<Diagnostic> Misread = entry::judgeEncoding(File))
    return {FileStatus::Unreadable, "it has a syntax error", {}, {{*Misread}}};
  Input In;
  JobBuilder Builder(Context, {&File}, JobFiles::beside(File, Context.Sources),
                     In.Findings);
  Job J = Builder.build(pytorch::Descriptor, Binding());
  J.trained().Cluster = Context.Options.Cluster;
  entry::ProgramStart Start{.Loc = {&File}, .Folder = absolutePath(".")};
  Start.Line.Unseen.Assumption =
      "that the script's options have their defaults";
  Expected<entry::Outcome> Starts =
      Builder.readEntryScript(File, Start, J, In.Findings);
  if (Starts.errorIsA<PastLimit>())
    return notRead(File, toString(Starts.takeError()));
  if (!Starts)
    return {FileStatus::Unreadable, toString(Starts.takeError())};
  if (!Starts->JoinsGroup)
    return skipped(NoEntry);
  Builder.readCheckpoint(J);
  In.Jobs.push_back(std::move(J));
  return In;
}

Input Frontend::explainUnopened(StringRef Path, llvm::Error Failure) {
  constexpr uint64_t Sampled = 1 << 18;
  bool IsTooLarge = Failure.isA<PastLimit>();
  std::string Why = toString(std::move(Failure));
  if (!IsTooLarge) {
    // A link to a file that only the cluster has is mostly one to data.
    if (!hasScriptExtension(Path) &&
        !Context.Sources.status(Path).isRegularFile())
      return {FileStatus::Unreadable, Why};
    return notRead(Context.Sources.openStart(Path, 0), Why);
  }
  const SourceFile &Start = Context.Sources.openStart(Path, Sampled);
  std::optional<Format> Language = formatOf(Path);
  llvm::StringSet<> Keys = likelyKeys(Language ? Start.text() : "");
  // A script with a NUL is an installer, with an archive at its end.
  bool SeemsAJob = Language
                       ? likelyOwner(*Language,
                                     [&](StringRef Key) {
                                       return Keys.contains(Key);
                                     }) != nullptr
                       : isShellScript(Start) && !Start.text().contains('\0');
  return SeemsAJob ? notRead(Start, Why) : skipped(Why);
}

Input Frontend::read(const SourceFile &File, bool IsNamed) {
  if (isProjectFile(File))
    return {.Findings = {Context.Projects.nearest(File.path()).Found}};
  if (File.text().trim().empty())
    return skipped("it is empty");
  if (isBinary(File))
    return skipped("it is a binary file");
  if (isLfsPointer(File.text()))
    return skipped(lfsAdvice("it"));
  if (std::optional<Input> In =
          mayBeManifest(File) ? readManifestJobs(File, Context) : std::nullopt)
    return std::move(*In);
  if (std::optional<Format> Named = formatOf(File.path()))
    return readDocument(File, *Named, IsNamed);

  if (File.path().ends_with(".py"))
    return readEntryScript(File);
  if (isShellScript(File))
    return readScript(File, Context);

  for (Format Guess : {Format::Json, Format::Toml, Format::Yaml})
    if (Input In = readDocument(File, Guess, /*IsNamed=*/false);
        !In.Jobs.empty())
      return In;
  return skipped(NotAJob);
}
