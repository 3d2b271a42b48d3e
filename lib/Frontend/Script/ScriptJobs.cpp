//===- ScriptJobs.cpp - Makes jobs of a script's launches -----------------===//

#include "Frontend/Script/ScriptJobs.h"

#include "IR/Fields.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using shell::Text;

/// Parses a config that a script may have written, and points each of its
/// values at the place where that was written.
static std::unique_ptr<Document>
parseConfig(const Text &Contents, Format Language, SourceManager &Sources) {
  const SourceFile *OnDisk = Contents.location().File;
  if (OnDisk && OnDisk->text() == Contents.str() && !Contents.trait())
    return std::make_unique<Document>(*OnDisk, Language);

  // The readers take a word with a dollar for a placeholder.
  std::string Chars = Contents.str().str();
  std::replace(Chars.begin(), Chars.end(), Text::Hole, '$');
  auto Doc = std::make_unique<Document>(
      Sources.add("<written by a script>", Chars), Language);
  Location Fallback = Contents.location();
  Doc->relocate(
      [&](const Location &Loc) {
        Location Written =
            Contents.slice(Loc.Begin, std::max(Loc.End, Loc.Begin + 1))
                .location();
        return Written ? Written : Fallback;
      },
      [&](Node &Scalar) {
        Provenance From =
            provenanceOf(Contents.slice(Scalar.Loc.Begin, Scalar.Loc.End), "");
        Scalar.Doubt = From.Reason;
        if (From.Kind == Origin::Unknown)
          Scalar.Type = Node::Placeholder;
      });
  return Doc;
}

static const Node *nodeOf(const CommandLineFlag &Flag, const Schema &Keys,
                          Document &Into) {
  Node *N = Into.create(Node::Bool, Flag.Loc);
  N->Whole = true;
  N->Text = "nothing";
  N->Doubt = Flag.From.Reason;
  if (Flag.Values.empty())
    return N;

  const Schema::Field *Field = Keys.find(Flag.Name);
  bool TakesOne = Field && Field->Holds.What != Type::Any;
  ArrayRef<Argument> Values =
      ArrayRef(Flag.Values).take_front(TakesOne ? 1 : Flag.Values.size());
  N->Type = Node::String;
  N->Loc = Values[0].From.Loc ? Values[0].From.Loc : Flag.Loc;
  N->Text = joined(
      llvm::map_range(Values, [](const Argument &A) { return A.Text; }), " ");
  if (int64_t Number = 0; llvm::to_integer(N->Text, Number, 10))
    N->setInteger(Number);
  else if (Field && Field->Holds.What == Type::Number &&
           llvm::to_float(N->Text, N->Real))
    N->Type = Node::Float;
  else if (!StringRef(Flag.Name).starts_with("--") && N->Text == "false")
    *N = {.Type = Node::Bool, .Loc = Flag.Loc};
  for (const Argument &A : Values) {
    if (!A.From.Reason.empty() && !N->is(Node::Placeholder))
      N->Doubt = A.From.Reason;
    if (!A.known())
      N->Type = Node::Placeholder;
  }
  return N;
}

namespace {
class JobBuilder {
public:
  JobBuilder(ScriptReader &Reader, const Launched &Start, Lowering &Lower,
             Findings &Out)
      : Reader(Reader), Start(Start), Lower(Lower), Out(Out) {}

  Job build(const Framework &F, Binding Bound);

private:
  /// Sets \p Missing if the config cannot be had.
  std::unique_ptr<Document> openConfig(const Framework &F, const Argument &Path,
                                       std::string &Missing);

  ScriptReader &Reader;
  const Launched &Start;
  Lowering &Lower;
  Findings &Out;
};
} // namespace

std::unique_ptr<Document> JobBuilder::openConfig(const Framework &F,
                                                 const Argument &Path,
                                                 std::string &Missing) {
  std::optional<Text> Contents = Reader.readFile(Start, Path.Text);
  if (!Contents || Contents->empty()) {
    Missing = Path.known() ? formatted("{} is not here", Path.Text)
                           : Path.From.Reason;
    return nullptr;
  }
  std::unique_ptr<Document> Doc =
      parseConfig(*Contents, F.Formats.front(), Lower.sources());
  if (Doc->root() && Doc->root()->is(Node::Map))
    return Doc;
  Missing = Contents->known() ? "its config does not parse"
                              : Contents->trait()->Reason;
  if (Contents->known() && Doc->error() && Doc->error()->Loc)
    Out.Found.push_back(*Doc->error());
  return nullptr;
}

Job JobBuilder::build(const Framework &F, Binding Bound) {
  std::string Missing;
  std::unique_ptr<Document> Config =
      Bound.Config ? openConfig(F, *Bound.Config, Missing) : nullptr;
  if (!Missing.empty()) {
    Bound.Gaps.Anything = Missing;
    Out.Skipped.push_back({Rule::InvalidValue, Missing});
  }
  std::unique_ptr<Document> Merged =
      Config ? std::move(Config) : std::make_unique<Document>(Start.Loc);
  Location ConfigLoc = Merged->root()->Loc;
  for (const CommandLineFlag &Flag : Bound.Overrides)
    if (Flag.From.Kind != Origin::Unknown)
      Merged->set(Flag.Name, Flag.Loc ? Flag.Loc : Start.Loc,
                  nodeOf(Flag, F.Keys(), *Merged));

  Job J = Lower.lower(F, *Merged, *Start.Loc.File,
                      {Bound.Gaps, Bound.IsExtended}, Out);
  J.Config = ConfigLoc;
  if (Bound.Companion && Bound.CompanionConfig) {
    Job Other = build(*Bound.Companion, {Bound.CompanionConfig});
    F.Join(J, Other);
    J.Config = Other.Config;
  }
  return J;
}

/// Whether two launches, as from two turns of a loop, are the same job.
static bool isSame(const Launched &First, const Launched &Second) {
  auto TextOf = [](const Argument &A) { return A.Text; };
  return First.Loc == Second.Loc &&
         First.Launch.Agent.NodeRank.Contents ==
             Second.Launch.Agent.NodeRank.Contents &&
         First.Cluster.Nodes.Contents == Second.Cluster.Nodes.Contents &&
         First.Cluster.GpusPerNode.Contents ==
             Second.Cluster.GpusPerNode.Contents &&
         llvm::equal(llvm::map_range(First.Call.Arguments, TextOf),
                     llvm::map_range(Second.Call.Arguments, TextOf));
}

static std::optional<Job> jobOf(ScriptReader &Reader, const Launched &Start,
                                Lowering &Lower, Findings &Out) {
  std::vector<const Framework *> Candidates = allFrameworks();
  // The last framework takes any program, so only a launcher makes that a job.
  if (!Start.hasLauncher())
    Candidates.pop_back();
  if (const Framework *Preferred = Lower.options().Preferred;
      Preferred && Preferred != allFrameworks().back())
    Candidates.insert(Candidates.begin(), Preferred);

  for (const Framework *F : Candidates)
    if (std::optional<Binding> Bound =
            F->Bind ? F->Bind(Start.Call) : std::nullopt) {
      Job J =
          JobBuilder(Reader, Start, Lower, Out).build(*F, std::move(*Bound));
      J.Loc = Start.Loc;
      J.Launch = Start.Launch;
      J.Cluster = Lower.completeCluster(Start.Cluster, *Start.Loc.File);
      return J;
    }
  return std::nullopt;
}

/// The shell that the first line names, if its syntax is not bash's.
static StringRef foreignShell(const SourceFile &File) {
  StringRef First = File.lineAt(0).rtrim();
  for (StringRef Name : words("zsh tcsh csh fish"))
    if (First.starts_with("#!") && First.contains(Name))
      return Name;
  return "";
}

Input meshc::readScript(const SourceFile &File, Lowering &Lower) {
  if (StringRef Shell = foreignShell(File); !Shell.empty())
    return {FileStatus::Skipped,
            formatted("it is a {} script, and meshc reads only bash and sh",
                      Shell)};
  // On the last line alone, it spoils no more than the last word.
  size_t Return = File.text().find("\r\n");
  Diagnostic WindowsLine{
      Rule::Syntax,
      Return + 2 == File.text().size() ? Severity::Warning : Severity::Error,
      {&File, Return, Return + 1},
      "bash takes the carriage return of a Windows line ending for "
      "part of the line"};
  bool HasWindowsLine = Return != StringRef::npos && mayLaunch(File);
  if (HasWindowsLine && WindowsLine.Level == Severity::Error)
    return {
        FileStatus::Unreadable, "it has a syntax error", {}, {{WindowsLine}}};

  ScriptReader Reader(File, Lower.options().Script, Lower.options().Cluster,
                      Lower.sources());
  Input In{.Findings = {Reader.diagnostics()}};
  if (HasWindowsLine)
    In.Findings.Found.push_back(WindowsLine);
  ArrayRef<Launched> All = Reader.launches();
  for (const Launched &Start : All)
    if (std::none_of(All.begin(), &Start, [&](const Launched &Earlier) {
          return isSame(Earlier, Start);
        }))
      if (std::optional<Job> J = jobOf(Reader, Start, Lower, In.Findings))
        In.Jobs.push_back(std::move(*J));

  if (In.Jobs.empty() && !mayLaunch(File))
    return {FileStatus::Skipped, "it starts no launcher that meshc knows"};
  if (std::optional<Note> Limit = Reader.stopped())
    In.Findings.Skipped.push_back(
        {Rule::BrokenCommand,
         formatted("meshc stopped{}: {}",
                   Limit->Loc ? " at " + toText(Limit->Loc) : "",
                   Limit->Message)});
  else if (In.Jobs.empty())
    In.Findings.Skipped.push_back(
        {Rule::ProcessCount, "it names a launcher, but meshc found no training "
                             "program that it starts"});
  return In;
}
