//===- Rewrite.cpp - Edits a script around its launch ---------------------===//

#include "Frontend/Script/Rewrite.h"

#include "Shell/Parser.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using shell::Part;
using shell::RawWord;
using shell::Statement;

using Names = std::set<std::string, std::less<>>;
using Statements = llvm::SmallPtrSet<const Statement *, 16>;

bool meshc::isRankVariable(StringRef Name) {
  return llvm::is_contained(
      words(
          "RANK LOCAL_RANK WORLD_SIZE LOCAL_WORLD_SIZE NODE_RANK MASTER_ADDR"),
      Name);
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
    for (const Part &P : Word)
      if (P.Type != Part::Literal && (P.Type != Part::Opaque || P.Body))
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
  /// Leaves out the words of those in \p Skipped.
  void add(const Statement &S, const Statements &Skipped = {});
};
} // namespace

void Mentions::add(const RawWord &Word, bool IsArithmetic) {
  for (const Part &P : Word) {
    for (StringRef Rest = P.Chars.str(); !Rest.empty();) {
      StringRef Name = shell::leadingName(Rest);
      Variables.insert(Name.str());
      if (IsArithmetic && Name.starts_with("SLURM"))
        Slurm.try_emplace(Name.str(), P.Chars.slice(Name).location());
      Rest = Rest.substr(std::max<size_t>(Name.size(), 1));
    }
    Variables.insert(P.Name);
    if (P.Type == Part::Opaque && !P.Body && P.Loc &&
        P.Loc.text().starts_with("<"))
      Placeholder = P.Loc;
    if (P.Name == "BASH_SOURCE" ||
        (P.Name == "0" && P.Operator.starts_with('%')))
      OwnPath = P.Loc;
    bool HasDefault = P.Operator.find_first_of("-=+") != std::string::npos;
    if (P.Name.starts_with("SLURM") && !HasDefault)
      Slurm.try_emplace(P.Name, P.Loc);
    add(P.Operand, P.Type == Part::Arithmetic);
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
    if (llvm::is_contained(
            words("srun sbatch scontrol scancel squeue sinfo sacct"),
            programOf(S)))
      Slurm.try_emplace(programOf(S).str(), S.Loc);
    if (llvm::is_contained(words("dirname readlink realpath"), programOf(S)) &&
        S.Span &&
        (S.Span.text().contains("$0") || S.Span.text().contains("${0}")))
      OwnPath = S.Span;
    forEachWord(S, [&](const RawWord &Word) {
      add(Word, S.Type == Statement::Arithmetic);
    });
  });
}

/// The one variable that \p S sets or exports, if that is all it does.
static StringRef targetOf(const Statement &S) {
  if (S.Type != Statement::Simple || !S.Span || !S.Redirections.empty())
    return "";
  if (S.Words.empty() && S.Assignments.size() == 1)
    return S.Assignments[0].Name;
  if (programOf(S) != "export" || S.Words.size() + S.Declared.size() != 2)
    return "";
  if (!S.Declared.empty())
    return S.Declared[0].Name;
  return S.Words[1].size() == 1 ? S.Words[1][0].Chars.str() : "";
}

/// Adds to \p Found what the assignments to its variables read, and so on.
/// Returns the other assignments.
static Statements follow(Mentions &Found, Statements Assignments) {
  for (bool Grew = true; std::exchange(Grew, false);)
    for (const Statement *S : llvm::to_vector(Assignments))
      if (Found.Variables.contains(std::string_view(targetOf(*S)))) {
        Found.add(*S);
        Grew = Assignments.erase(S);
      }
  return Assignments;
}

Rewriter::Rewriter(const SourceFile &File)
    : File(File), Program(shell::parse(shell::Text::of(File)).Program) {}

const Statement *Rewriter::commandAt(Location Span) const {
  const Statement *Found = nullptr;
  forEachStatement(Program, [&](const Statement &S) {
    Found = S.Span && S.Span == Span ? &S : Found;
  });
  return Found;
}

/// The assignments that nothing needs but \p Launch.
static Statements findDead(const Statement &Program, const Statement &Launch,
                           const Statement &Added,
                           function_ref<bool(StringRef)> Outlives) {
  Statements All, Master;
  size_t LastSource = 0;
  forEachStatement(Program, [&](const Statement &S) {
    if (!targetOf(S).empty())
      (targetOf(S) == "MASTER_ADDR" ? Master : All).insert(&S);
    StringRef Text = S.Span ? S.Span.text() : "";
    if ((programOf(S) == "source" || programOf(S) == ".") &&
        !Text.contains("activate") && !Text.contains("conda.sh"))
      LastSource = S.Span.Begin;
  });
  Mentions Old;
  Old.add(Launch);
  for (const Statement *S : Master)
    Old.add(*S);
  follow(Old, All);

  Statements Suspects;
  for (const Statement *S : All) {
    StringRef Name = targetOf(*S);
    // A file that is sourced later may read it.
    if (isRankVariable(Name) ||
        (Old.Variables.contains(std::string_view(Name)) && !Outlives(Name) &&
         S->Span.Begin > LastSource))
      Suspects.insert(S);
  }
  Statements Skipped = Suspects;
  Skipped.insert(Master.begin(), Master.end());
  Skipped.insert(&Launch);
  Mentions Kept;
  Kept.add(Program, Skipped);
  Kept.add(Added);
  Statements Dead = follow(Kept, Suspects);
  Dead.insert(Master.begin(), Master.end());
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

llvm::Error Rewriter::rewrite(const Statement &Launch, StringRef Call,
                              function_ref<bool(StringRef)> Outlives,
                              Recipe &Into) const {
  std::vector<std::string> Pieces = Into.TaskLines;
  llvm::append_range(Pieces, Into.Wrappers);
  for (const Recipe::Option &Next : Into.Options)
    Pieces.push_back(Next.Words);
  Pieces.insert(Pieces.end(), {Into.Torchrun, Call.str()});
  Statement Added =
      shell::parse(shell::Text(joined(Pieces, "\n"), Launch.Loc)).Program;
  Statements Gone = findDead(Program, Launch, Added, Outlives);
  Gone.insert(&Launch);

  Mentions Kept;
  Kept.add(Program, Gone);
  Kept.add(Added);
  Into.SlurmUses = std::move(Kept.Slurm);
  Into.OwnPath = Kept.OwnPath;
  if (Kept.Placeholder)
    return failure(formatted("{}: {} is still to be filled in",
                             Kept.Placeholder, Kept.Placeholder.text()));

  StringRef Text = File.text();
  auto [Done, Opening] = splitOpening(Text);
  Into.Body += Opening;
  auto Edits = llvm::to_vector(Gone);
  llvm::sort(Edits, [](const Statement *Left, const Statement *Right) {
    return Left->Span.Begin < Right->Span.Begin;
  });
  for (const Statement *S : Edits) {
    StringRef Before = Text.slice(Done, S->Span.Begin);
    StringRef After = Text.substr(S->Span.End).split('\n').first;
    bool HasOwnLines = S >= Program.Children.data() &&
                       S <= &Program.Children.back() &&
                       (Before.empty() || Before.ends_with("\n")) &&
                       (After.trim().empty() || After.trim().starts_with("#"));
    Into.Body += Before;
    Done = S->Span.End;
    if (S == &Launch)
      Into.Body += Call;
    else if (HasOwnLines)
      Done += After.size() + 1;
    else
      Into.Body += ':';
  }
  Into.Body += Text.substr(Done);
  if (!Into.Body.ends_with('\n'))
    Into.Body += '\n';
  return llvm::Error::success();
}
