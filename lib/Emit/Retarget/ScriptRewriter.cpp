//===- ScriptRewriter.cpp - Edits a script around its launch --------------===//

#include "Emit/Retarget/ScriptRewriter.h"

#include "Shell/Evaluator.h"
#include "Shell/Mentions.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using shell::Mentions;
using shell::Setting;
using shell::Statement;

bool meshc::isRankVariable(StringRef Name) {
  return isOneOf(
      Name,
      "RANK LOCAL_RANK WORLD_SIZE LOCAL_WORLD_SIZE NODE_RANK MASTER_ADDR");
}

std::vector<Location> meshc::expansionsOf(const Statement &Command) {
  std::vector<Location> All;
  forEachWord(Command, [&](const shell::RawWord &Word) {
    for (const shell::Part &P : Word)
      if (P.Type != shell::Part::Literal &&
          (P.Type != shell::Part::Opaque || P.Body))
        All.push_back(P.Loc);
  });
  return All;
}

/// As `MASTER_ADDR=$MASTER_ADDR-ib` does, to choose a network.
static bool renamesMaster(const Setting &S) {
  return S.Name == "MASTER_ADDR" && S.Value &&
         S.Span.text().split('=').second.contains("MASTER_ADDR") &&
         !S.Span.text().contains(":-");
}

ScriptRewriter::ScriptRewriter(const SourceFile &File)
    : File(File), Program(shell::parse(shell::Text::of(File)).Program) {
  forEachStatement(Program, [&](const Statement &S) {
    if (S.Span)
      BySpan[{S.Span.Begin, S.Span.End}] = &S;
  });
}

const Statement *ScriptRewriter::commandAt(Location Span) const {
  auto Found = BySpan.find({Span.Begin, Span.End});
  return Span.File == &File && Found != BySpan.end() ? Found->second : nullptr;
}

/// The settings that nothing needs but \p Launch and the statements in \p
/// Skipped. Those of \p Exports are needed. \p Kept gets what the rest of the
/// script reads.
static std::vector<Setting> findDead(const Statement &Program,
                                     const Statement &Launch,
                                     shell::Statements Skipped,
                                     const std::set<std::string> &Exports,
                                     Mentions &Kept) {
  std::vector<Setting> All, Dead, Suspects;
  Skipped.insert(&Launch);
  size_t LastSource = 0;
  forEachStatement(Program, [&](const Statement &S) {
    for (const Setting &Next : settingsOf(S)) {
      All.push_back(Next);
      Skipped.insert(&S);
    }
    if (isOneOf(commandNameOf(S), "source .") &&
        llvm::none_of(words(S.Span.text()), [](StringRef Word) {
          return shell::onlySetsPaths(Word.trim("\"'"));
        }))
      LastSource = S.Span.Begin;
  });
  Mentions Old{{"MASTER_ADDR"}};
  Old.add(Launch);
  Old.follow(All);

  Kept.add(Program, Skipped);
  for (const Setting &Next : All) {
    // A file that is sourced later may read it.
    bool ServedLauncher = Old.Variables.contains(std::string_view(Next.Name)) &&
                          !Exports.contains(Next.Name.str()) &&
                          Next.Span.Begin > LastSource;
    bool IsRenamed = renamesMaster(Next);
    if (!IsRenamed && Next.Name == "MASTER_ADDR")
      Dead.push_back(Next);
    else if (!IsRenamed && (ServedLauncher || isRankVariable(Next.Name)))
      Suspects.push_back(Next);
    else if (Next.Value)
      Kept.add(*Next.Value);
  }
  llvm::append_range(Dead, Kept.follow(Suspects));
  return Dead;
}

/// The length of the comments at the top, and those of them that still apply.
static std::pair<size_t, std::string> splitOpening(StringRef Text) {
  std::string Kept;
  StringRef Rest = Text;
  for (; !Rest.empty(); Rest = Rest.split('\n').second) {
    StringRef Line = Rest.split('\n').first.trim();
    if (!Line.empty() && !Line.starts_with("#"))
      break;
    if (!Line.starts_with("#!") && !Line.contains("SBATCH") &&
        !Line.starts_with("# meshc: hosts") && !(Line.empty() && Kept.empty()))
      Kept += Line.str() + "\n";
  }
  return {Text.size() - Rest.size(), Kept};
}

/// A command on lines of its own goes with them. Any other leaves a `:`, since
/// it may be all that a branch holds.
static std::pair<size_t, StringRef> removalOf(const Statement &S,
                                              const Statement &Program) {
  StringRef Text = S.Span.File->text();
  StringRef Before = Text.take_front(S.Span.Begin);
  StringRef After = Text.substr(S.Span.End).split('\n').first;
  bool IsAtTop =
      &S >= Program.Children.data() && &S <= &Program.Children.back();
  if (IsAtTop && (Before.empty() || Before.ends_with("\n")) &&
      (After.trim().empty() || After.trim().starts_with("#")))
    return {S.Span.End + After.size() + 1, ""};
  return {S.Span.End, ":"};
}

/// What \p Call reads, with all that LaunchFunction runs for it.
static Mentions mentionsOfLaunch(StringRef Call, const ScriptBody &Body,
                                 Location Loc) {
  std::vector<std::string> Lines{Call.str(), Body.Torchrun};
  for (const auto *More : {&Body.LaunchLines, &Body.Wrappers, &Body.TaskLines})
    llvm::append_range(Lines, *More);
  for (const OldOption &Next : Body.Options)
    if (Next.Launcher != "sbatch")
      Lines.push_back(Next.Words);
  Mentions Found;
  Found.add(shell::parse(shell::Text(joined(Lines, "\n"), Loc)).Program);
  return Found;
}

static void recordSlurmUses(const Mentions &Found, bool Matters,
                            ScriptBody &Into) {
  for (const auto &[Name, Loc] : Found.Required)
    if (Name.starts_with("SLURM"))
      Into.SlurmUses[Name] = {Loc, Matters};
  for (const auto &[Name, Loc] : Found.Programs)
    if (isOneOf(Name, "srun sbatch scontrol scancel squeue sinfo sacct"))
      Into.SlurmUses[Name] = {Loc, Matters};
}

llvm::Error ScriptRewriter::rewrite(const Statement &Launch, StringRef Call,
                                    ScriptBody &Into) const {
  Mentions Kept = mentionsOfLaunch(Call, Into, Launch.Loc), Needed = Kept;
  std::vector<Setting> Dead = findDead(Program, Launch, {}, Into.Exports, Kept);
  findDead(Program, Launch, loggingIn(Program), {}, Needed);
  recordSlurmUses(Kept, /*Matters=*/false, Into);
  recordSlurmUses(Needed, /*Matters=*/true, Into);
  Into.OwnPath = Kept.OwnFolder;
  forEachStatement(Program, [&](const Statement &S) {
    Into.RenamesMaster |= llvm::any_of(settingsOf(S), renamesMaster);
  });
  for (const Setting &Gone : Dead)
    if (Gone.Name == "MASTER_ADDR" && Gone.Value &&
        Gone.Value->Values.size() == 1 && Gone.Value->Values[0].size() > 1 &&
        !Gone.Value->Values[0].back().Chars.empty())
      Into.Notes.push_back(formatted(
          "{}: the master is now the first host's plain name", Gone.Span));
  if (Kept.Placeholder)
    return failure(formatted("{}: {} is still to be filled in",
                             Kept.Placeholder, Kept.Placeholder.text()));

  // By where they start: where they end, and what takes their place.
  std::map<size_t, std::pair<size_t, StringRef>> Edits{
      {Launch.Span.Begin, {Launch.Span.End, Call}}};
  llvm::DenseMap<const Statement *, SmallVector<Location, 1>> DeadIn;
  for (const Setting &Gone : Dead)
    DeadIn[Gone.In].push_back(Gone.Span);
  for (const auto &[Command, Spans] : DeadIn)
    if (Spans.size() == settingsOf(*Command).size())
      Edits[Command->Span.Begin] = removalOf(*Command, Program);
    else
      for (const Location &Span : Spans)
        Edits[Span.Begin] = {Span.End, ""};

  StringRef Text = File.text();
  auto [Done, Opening] = splitOpening(Text);
  Into.Text += Opening;
  for (const auto &[Begin, Edit] : Edits) {
    Into.Text += Text.slice(Done, Begin).str() + Edit.second.str();
    Done = Edit.first;
  }
  Into.Text += Text.substr(Done);
  if (!Into.Text.ends_with('\n'))
    Into.Text += '\n';
  return llvm::Error::success();
}

std::string meshc::redirectOwnPath(StringRef Script) {
  SourceFile File("", Script);
  Mentions Found;
  Found.add(shell::parse(shell::Text::of(File)).Program);
  // From the end, so that the places before an edit stay where they are.
  std::ranges::sort(Found.OwnName, std::greater(), &Location::Begin);
  std::string Result = File.text().str();
  for (const Location &Use : Found.OwnName) {
    size_t Start = Use.text().find_first_of("0B");
    Result.replace(Use.Begin + Start,
                   Use.text()[Start] == '0' ? 1 : strlen("BASH_SOURCE"),
                   Start == 1 ? "{mesh_source}" : "mesh_source");
  }
  return Result;
}
