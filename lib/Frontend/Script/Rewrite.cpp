//===- Rewrite.cpp - Edits a script around its launch ---------------------===//

#include "Frontend/Script/Rewrite.h"

#include "Shell/Evaluator.h"
#include "Shell/Parser.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using shell::RawWord;
using shell::Statement;

using Names = std::set<std::string, std::less<>>;
using Statements = llvm::SmallPtrSet<const Statement *, 16>;

bool meshc::isRankVariable(StringRef Name) {
  return isOneOf(
      Name,
      "RANK LOCAL_RANK WORLD_SIZE LOCAL_WORLD_SIZE NODE_RANK MASTER_ADDR");
}

/// Those of \p S itself, without its redirections or the statements in it.
static void forEachWord(const Statement &S,
                        function_ref<void(const RawWord &)> Visit) {
  llvm::for_each(S.Words, Visit);
  for (const shell::Assignment &A :
       llvm::concat<const shell::Assignment>(S.Assignments, S.Declared)) {
    llvm::for_each(A.Values, Visit);
    if (A.Index)
      Visit(*A.Index);
  }
}

std::vector<Location> meshc::expansionsOf(const Statement &Command) {
  std::vector<Location> All;
  forEachWord(Command, [&](const RawWord &Word) {
    for (const shell::Part &P : Word)
      if (P.Type != shell::Part::Literal &&
          (P.Type != shell::Part::Opaque || P.Body))
        All.push_back(P.Loc);
  });
  return All;
}

/// Outside substitutions.
static void forEachStatement(const Statement &S,
                             function_ref<void(const Statement &)> Visit) {
  Visit(S);
  for (const Statement &Child : S.Children)
    forEachStatement(Child, Visit);
}

static StringRef programOf(const Statement &S) {
  return S.Type == Statement::Simple && !S.Words.empty() &&
                 S.Words[0].size() == 1
             ? S.Words[0][0].Chars.str()
             : "";
}

namespace {
/// What some code may read.
struct Mentions {
  /// Any name in any text counts, since another shell may expand it.
  Names Variables;
  std::map<std::string, Location> Slurm;
  Location Placeholder, OwnPath;

  void add(const RawWord &Word, bool IsArithmetic = false);
  void add(const shell::Assignment &A) {
    for (const RawWord &Value : A.Values)
      add(Value);
    if (A.Index)
      add(*A.Index, /*IsArithmetic=*/true);
  }
  /// Leaves out the words of those in \p Skipped.
  void add(const Statement &S, const Statements &Skipped = {});
};
} // namespace

void Mentions::add(const RawWord &Word, bool IsArithmetic) {
  for (const shell::Part &P : Word) {
    for (StringRef Rest = P.Chars.str(); !Rest.empty();) {
      StringRef Name = leadingName(Rest);
      Variables.insert(Name.str());
      if (IsArithmetic && Name.starts_with("SLURM"))
        Slurm.try_emplace(Name.str(), P.Chars.slice(Name).location());
      Rest = Rest.substr(std::max<size_t>(Name.size(), 1));
    }
    Variables.insert(P.Name);
    if (P.Type == shell::Part::Opaque && !P.Body && P.Loc &&
        P.Loc.text().starts_with("<"))
      Placeholder = P.Loc;
    if (P.Name == "BASH_SOURCE" ||
        (P.Name == "0" && P.Operator.starts_with('%')))
      OwnPath = P.Loc;
    bool HasDefault = P.Operator.find_first_of("-=+") != std::string::npos;
    if (P.Name.starts_with("SLURM") && !HasDefault)
      Slurm.try_emplace(P.Name, P.Loc);
    add(P.Operand, P.Type == shell::Part::Arithmetic);
    add(P.Replacement);
    if (P.Index)
      add(*P.Index, /*IsArithmetic=*/true);
    if (P.Body)
      add(*P.Body);
  }
}

void Mentions::add(const Statement &Whole, const Statements &Skipped) {
  forEachStatement(Whole, [&](const Statement &S) {
    for (const shell::Redirection &R : S.Redirections)
      add(*R.Target);
    if (Skipped.contains(&S))
      return;
    if (isOneOf(programOf(S),
                "srun sbatch scontrol scancel squeue sinfo sacct"))
      Slurm.try_emplace(programOf(S).str(), S.Loc);
    if (isOneOf(programOf(S), "dirname readlink realpath") && S.Span &&
        (S.Span.text().contains("$0") || S.Span.text().contains("${0}")))
      OwnPath = S.Span;
    forEachWord(S, [&](const RawWord &Word) {
      add(Word, S.Type == Statement::Arithmetic);
    });
  });
}

namespace {
/// One assignment, or one name after `export`, in a command that has only such.
struct Setting {
  const Statement *In;
  StringRef Name;
  Location Span;
  /// Null for a name.
  const shell::Assignment *Value;
};
} // namespace

static std::vector<Setting> settingsOf(const Statement &S) {
  std::vector<Setting> All;
  bool Exports = programOf(S) == "export" && S.Assignments.empty();
  if (!S.Span || !S.Redirections.empty() || (!S.Words.empty() && !Exports))
    return All;
  for (const shell::Assignment &A : Exports ? S.Declared : S.Assignments)
    All.push_back({&S, A.Name, A.Span, &A});
  for (const RawWord &Word : ArrayRef(S.Words).drop_front(Exports)) {
    StringRef Name = Word.size() == 1 ? Word[0].Chars.str() : "";
    if (!isVariableName(Name))
      return {};
    All.push_back({&S, Name, Word[0].Chars.location(), nullptr});
  }
  return All;
}

/// As `MASTER_ADDR=$MASTER_ADDR-ib` does, to choose a network.
static bool renamesMaster(const Setting &S) {
  return S.Name == "MASTER_ADDR" && S.Value &&
         S.Span.text().split('=').second.contains("MASTER_ADDR") &&
         !S.Span.text().contains(":-");
}

/// Adds to \p Found what the settings of its variables read, and so on. Returns
/// the other settings.
static std::vector<Setting> follow(Mentions &Found, std::vector<Setting> Left) {
  std::multimap<StringRef, const shell::Assignment *> Unread;
  for (const Setting &Next : Left)
    if (Next.Value)
      Unread.emplace(Next.Name, Next.Value);
  Names Reached;
  while (!Found.Variables.empty()) {
    auto Name =
        Reached.insert(Found.Variables.extract(Found.Variables.begin()));
    while (auto Assigned = Unread.extract(*Name.position))
      Found.add(*Assigned.mapped());
  }
  std::erase_if(Left, [&](const Setting &Next) {
    return Reached.contains(std::string_view(Next.Name));
  });
  Found.Variables = std::move(Reached);
  return Left;
}

Rewriter::Rewriter(const SourceFile &File)
    : File(File), Program(shell::parse(shell::Text::of(File)).Program) {
  forEachStatement(Program, [&](const Statement &S) {
    if (S.Span)
      BySpan[{S.Span.Begin, S.Span.End}] = &S;
  });
}

const Statement *Rewriter::commandAt(Location Span) const {
  auto Found = BySpan.find({Span.Begin, Span.End});
  return Span.File == &File && Found != BySpan.end() ? Found->second : nullptr;
}

/// The settings that nothing needs but \p Launch. \p Kept gets what the rest of
/// the script reads.
static std::vector<Setting> findDead(const Statement &Program,
                                     const Statement &Launch,
                                     function_ref<bool(StringRef)> Outlives,
                                     Mentions &Kept) {
  std::vector<Setting> All, Dead, Suspects;
  Statements Skipped{&Launch};
  size_t LastSource = 0;
  forEachStatement(Program, [&](const Statement &S) {
    for (const Setting &Next : settingsOf(S)) {
      All.push_back(Next);
      Skipped.insert(&S);
    }
    StringRef Text = S.Span ? S.Span.text() : "";
    if ((programOf(S) == "source" || programOf(S) == ".") &&
        llvm::none_of(words(Text), [](StringRef Word) {
          return shell::onlySetsPaths(Word.trim("\"'"));
        }))
      LastSource = S.Span.Begin;
  });
  Mentions Old{{"MASTER_ADDR"}};
  Old.add(Launch);
  follow(Old, All);

  Kept.add(Program, Skipped);
  for (const Setting &Next : All) {
    // A file that is sourced later may read it.
    bool ServedLauncher = Old.Variables.contains(std::string_view(Next.Name)) &&
                          !Outlives(Next.Name) && Next.Span.Begin > LastSource;
    bool IsRenamed = renamesMaster(Next);
    if (!IsRenamed && Next.Name == "MASTER_ADDR")
      Dead.push_back(Next);
    else if (!IsRenamed && (ServedLauncher || isRankVariable(Next.Name)))
      Suspects.push_back(Next);
    else if (Next.Value)
      Kept.add(*Next.Value);
  }
  llvm::append_range(Dead, follow(Kept, Suspects));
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
        !Line.starts_with("# meshc:") && !(Line.empty() && Kept.empty()))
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

llvm::Error Rewriter::rewrite(const Statement &Launch, StringRef Call,
                              function_ref<bool(StringRef)> Outlives,
                              Recipe &Into) const {
  std::vector<std::string> Pieces = Into.TaskLines;
  llvm::append_range(Pieces, Into.Wrappers);
  for (const Recipe::Option &Next : Into.Options)
    Pieces.push_back(Next.Words);
  Pieces.insert(Pieces.end(), {Into.Torchrun, Call.str()});
  Mentions Kept;
  Kept.add(shell::parse(shell::Text(joined(Pieces, "\n"), Launch.Loc)).Program);
  std::vector<Setting> Dead = findDead(Program, Launch, Outlives, Kept);
  Into.SlurmUses = std::move(Kept.Slurm);
  Into.OwnPath = Kept.OwnPath;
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
  Into.Body += Opening;
  for (const auto &[Begin, Edit] : Edits) {
    Into.Body += Text.slice(Done, Begin).str() + Edit.second.str();
    Done = Edit.first;
  }
  Into.Body += Text.substr(Done);
  if (!Into.Body.ends_with('\n'))
    Into.Body += '\n';
  return llvm::Error::success();
}
