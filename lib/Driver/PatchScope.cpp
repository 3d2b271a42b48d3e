//===- PatchScope.cpp - Keeps a patch to the layout of one job ------------===//

#include "Driver/PatchScope.h"

#include "Emit/Retarget/ScriptRewriter.h"
#include "IR/Fields.h"
#include "Launch/Manifests/Manifest.h"
#include "Shell/Mentions.h"
#include "Workspace/ReferenceIndex.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace meshc;
using shell::Statement;

static bool growsWithNodes(StringRef Name) {
  return isOneOf(
      underscored(lastPart(Name).ltrim('-')),
      "nodes N nnodes num_nodes num_machines ntasks n np gpus G num_processes "
      "global_num_gpus WORLD_SIZE world_size select nrs nslots pe replicas "
      "parallelism completions numNodes NNODES PET_NNODES");
}

std::vector<Operand> meshc::nodeCountsOf(const Job &J) {
  std::vector<Operand> Found;
  forEachJobValue(J, [&](StringRef, StringRef, const auto &V) {
    for (const Operand &Leaf : V.known() ? leavesOf({V}) : leavesOf({})) {
      const Provenance &From = Leaf.From;
      int64_t Number = 0;
      if (From.Loc && !StringRef(Leaf.Text).getAsInteger(10, Number) &&
          growsWithNodes(From.Name) && !isProjectFile(*From.Loc.File) &&
          llvm::none_of(Found, [&](const Operand &Earlier) {
            return Earlier.From.Loc == From.Loc && Earlier.From.Use == From.Use;
          }))
        Found.push_back(Leaf);
    }
  });
  return Found;
}

std::vector<Operand> meshc::groupsOf(const Count &Nodes) {
  std::vector<Operand> Groups = Nodes.From.Inputs;
  int64_t Sum = 0;
  for (const Operand &Group : Groups)
    if (int64_t Size = 0; !StringRef(Group.Text).getAsInteger(10, Size))
      Sum += Size;
    else
      return {};
  std::erase_if(Groups, [](const Operand &Group) { return !Group.From.Loc; });
  if (Nodes.From.Inputs.size() < 2 || !Nodes.is(Sum))
    return {};
  // Where the sizes are equal, the workers come after the master.
  std::ranges::sort(Groups, std::greater(), [](const Operand &Group) {
    return std::pair(std::stoll(Group.Text), Group.From.Loc.Begin);
  });
  return Groups;
}

/// \p Digits are part of the text of \p File.
static Operand countAt(const SourceFile &File, StringRef Name,
                       StringRef Digits) {
  size_t Begin = Digits.begin() - File.text().begin();
  return {
      {Origin::Written, Name.str(), "", {&File, Begin, Begin + Digits.size()}},
      Digits.str()};
}

/// The keys of a manifest that must keep up with its \p Nodes pods.
static std::vector<Operand> podCountsIn(const SourceFile &Manifest,
                                        int64_t Nodes) {
  static const llvm::Regex Pattern(
      "^ "
      "*(completions|parallelism|minAvailable|minMember|minReplicas|"
      "maxReplicas): +([0-9]+)");
  std::vector<Operand> Found;
  for (StringRef Line : llvm::split(Manifest.text(), '\n'))
    if (SmallVector<StringRef> Groups;
        Pattern.match(Line, &Groups) && Groups[2] == toText(Nodes))
      Found.push_back(countAt(Manifest, Groups[1], Groups[2]));
  return Found;
}

/// The literal count that \p Line gives to the option \p Spellings, a regular
/// expression. Nothing if it gives none.
static std::optional<Operand> countIn(const SourceFile &File, StringRef Line,
                                      StringRef Spellings) {
  SmallVector<StringRef> Groups;
  if (!llvm::Regex(
           formatted(
               " ({})[ "
               "=]?([a-zA-Z][-_a-zA-Z0-9]*:)?([0-9]{{1,9}})([[:space:]]|$)",
               Spellings))
           .match(Line, &Groups))
    return std::nullopt;
  return countAt(File, Groups[1], Groups[3]);
}

std::vector<Operand> meshc::otherNodeCountsIn(const SourceFile &Script,
                                              int64_t Nodes) {
  if (mayBeManifest(Script))
    return podCountsIn(Script, Nodes);
  std::vector<Operand> Found;
  auto Add = [&](const std::optional<Operand> &Count) {
    if (Count)
      Found.push_back(*Count);
  };
  for (StringRef Line : llvm::split(Script.text(), '\n'))
    if (Line.starts_with("#SBATCH"))
      Add(countIn(Script, Line.split(" #").first, "--gpus|-G"));
  // On one node, a step for every node cannot be told from a step for one.
  if (Nodes == 1)
    return Found;
  forEachStatement(
      shell::parse(shell::Text::of(Script)).Program, [&](const Statement &S) {
        if (commandNameOf(S) != "srun")
          return;
        SmallVector<StringRef> Words = words(S.Span.text());
        const auto *Program =
            std::find_if(Words.begin() + 1, Words.end(), [](StringRef Word) {
              return llvm::isAlpha(Word[0]) ||
                     StringRef("./").contains(Word[0]);
            });
        StringRef Options = S.Span.text();
        if (Program != Words.end())
          Options = Options.take_front(Program->begin() - Options.begin());
        if (auto Own = countIn(Script, Options, "--nodes|-N");
            Own && Own->Text == toText(Nodes)) {
          Add(Own);
          Add(countIn(Script, Options, "--ntasks|-n"));
        }
      });
  return Found;
}

llvm::Error meshc::refuseIfArgumentsFollow(ArrayRef<Launched> Before,
                                           ArrayRef<Launched> After) {
  std::vector<std::string> Following;
  for (auto [Old, New] : llvm::zip(Before, After)) {
    StringRef Name = "an argument";
    for (auto [Was, Is] : llvm::zip(Old.Call.Arguments, New.Call.Arguments)) {
      if (Was.Text.starts_with("--") || StringRef(Was.Text).contains('='))
        Name = StringRef(Was.Text).split('=').first;
      if (Was.Text != Is.Text && Was.known() && !growsWithNodes(Name) &&
          !llvm::is_contained(Following, Name))
        Following.push_back(Name.str());
    }
  }
  if (Following.empty())
    return llvm::Error::success();
  return failure(formatted("the script computes {} from the number of nodes, "
                           "so more than the layout would change",
                           listing(Following)));
}

/// The variable of \p Script whose value holds \p Loc. Empty if there is none.
static std::string variableAt(const Statement &Script, const Location &Loc) {
  std::string Name;
  forEachStatement(Script, [&](const Statement &S) {
    for (const shell::Assignment &A :
         llvm::concat<const shell::Assignment>(S.Assignments, S.Declared))
      if (A.Span.File == Loc.File && A.Span.Begin <= Loc.Begin &&
          Loc.End <= A.Span.End)
        Name = A.Name;
  });
  return Name;
}

/// Whether \p Variable may reach a command, a file or an exported variable.
/// \p Ignored is a further command whose reading does not count.
static bool isRead(StringRef Variable, ArrayRef<Statement> Scripts,
                   StringRef Ignored) {
  shell::Mentions Read;
  std::vector<shell::Setting> Settings;
  bool ExportsAll = false;
  for (const Statement &Script : Scripts) {
    shell::Statements Skipped = loggingIn(Script);
    forEachStatement(Script, [&](const Statement &S) {
      ExportsAll |= commandNameOf(S) == "set" && S.Span.text().contains(" -a");
      if (!Ignored.empty() && commandNameOf(S) == Ignored)
        Skipped.insert(&S);
      for (const shell::Setting &Next : settingsOf(S)) {
        Skipped.insert(&S);
        if (Next.Name == Variable)
          continue;
        Settings.push_back(Next);
        // WORLD_SIZE is meant to follow the layout.
        if ((ExportsAll || commandNameOf(S) == "export") &&
            !isRankVariable(Next.Name))
          Read.Variables.insert(Next.Name.str());
      }
    });
    Read.add(Script, Skipped);
  }
  Read.follow(Settings);
  return Read.Variables.contains(std::string_view(Variable));
}

Expected<std::vector<Edit>>
meshc::placeChanges(ArrayRef<PossibleEdits> Changes, const SourceFile &Script,
                    ArrayRef<const SourceFile *> Scripts) {
  std::vector<Edit> AtUses;
  for (const PossibleEdits &Next : Changes)
    if (Next.AtUse)
      AtUses.push_back(*Next.AtUse);
  Expected<std::vector<FileEdits>> Files = groupEdits(AtUses);
  if (!Files)
    return Files.takeError();
  // What still reads a variable once every flag has its value written in.
  SourceManager Edited;
  std::vector<Statement> Rest;
  for (const SourceFile *File : Scripts) {
    auto Own = std::ranges::find(*Files, File, &FileEdits::File);
    const SourceFile &New =
        Own == Files->end() ? *File : Edited.add(File->path(), Own->apply());
    Rest.push_back(shell::parse(shell::Text::of(New)).Program);
  }
  // What else reads a manifest's variable is not known, so the flag is edited.
  Statement Original = mayBeManifest(Script)
                           ? Statement()
                           : shell::parse(shell::Text::of(Script)).Program;

  std::vector<Edit> Edits;
  for (const PossibleEdits &Next : Changes) {
    std::string Variable =
        Next.AtSource ? variableAt(Original, Next.AtSource->Loc) : "";
    bool Agrees = true, FillsTemplate = false;
    for (const PossibleEdits &Other : Changes)
      if (Next.AtSource && Other.AtSource &&
          Other.AtSource->Loc == Next.AtSource->Loc) {
        Agrees &= Other.AtSource == Next.AtSource;
        FillsTemplate |= !Other.AtUse;
      }
    // Another change may have that very place as its own, as an #SBATCH line
    // has for $SLURM_NNODES.
    if ((Next.AtSource && llvm::is_contained(AtUses, *Next.AtSource)) ||
        (!Variable.empty() && Agrees &&
         !isRead(Variable, Rest, FillsTemplate ? "sed" : "")))
      Edits.push_back(*Next.AtSource);
    else if (Next.AtUse)
      Edits.push_back(*Next.AtUse);
    else
      return failure(
          formatted("the variable at {} is substituted into a config, but the "
                    "script uses it for other things too",
                    Next.AtSource->Loc));
  }
  return Edits;
}

std::vector<Edit> meshc::repeatInCopies(ArrayRef<Edit> Edits,
                                        const Location &Command) {
  const SourceFile &File = *Command.File;
  std::vector<Edit> Own, Repeated;
  Location Span = wholeLine(File, Command.Begin);
  for (const Edit &E : Edits)
    if (E.Loc.File == &File) {
      Own.push_back(E);
      Span.Begin = std::min(Span.Begin, E.Loc.Begin);
      Span.End = std::max(Span.End, wholeLine(File, E.Loc.End).End);
    }
  for (size_t At = File.text().find(Span.text()); At != StringRef::npos;
       At = File.text().find(Span.text(), At + Span.text().size()))
    if (At != Span.Begin)
      for (const Edit &E : Own)
        Repeated.push_back({{&File, At + E.Loc.Begin - Span.Begin,
                             At + E.Loc.End - Span.Begin},
                            E.Text});
  return Repeated;
}

llvm::Error meshc::refuseIfShared(const SourceFile &Edited,
                                  const SourceFile &JobFile,
                                  const SourceManager &Base) {
  auto IsSame = [&](const SourceFile *First, const SourceFile &Second) {
    return Base.isSameFile(First->path(), Second.path());
  };
  if (&Edited == &JobFile)
    return llvm::Error::success();
  SourceManager Searched(Base.fileSystem());
  for (const SourceFile *Owner : ReferenceIndex(Searched).ownersOf(Edited)) {
    if (IsSame(Owner, JobFile) || IsSame(Owner, Edited))
      continue;
    SourceManager Sources(Base.fileSystem());
    Expected<const SourceFile &> File = Sources.open(Owner->path());
    if (!File)
      return File.takeError();
    Input Other = Frontend(Sources, {}).read(*File, /*IsNamed=*/true);
    auto Reads = [&](const SourceFile &Wanted) {
      return llvm::any_of(Sources.opened(), [&](const SourceFile *Read) {
        return IsSame(Read, Wanted);
      });
    };
    if (!Other.Jobs.empty() && Reads(Edited) && !Reads(JobFile))
      return failure(formatted("it would edit {}, which {} uses too; give this "
                               "job a copy of its own",
                               Edited.path(), Owner->path()));
  }
  return llvm::Error::success();
}
