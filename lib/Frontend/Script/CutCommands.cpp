//===- CutCommands.cpp - Commands that end too early ----------------------===//

#include "Frontend/Script/CutCommands.h"

#include "llvm/Support/Regex.h"

#include <set>

using namespace meshc;

using Lines = std::set<std::pair<const SourceFile *, unsigned>>;

std::vector<Edit> meshc::blanksAfter(const Location &Backslash) {
  if (!Backslash || !Backslash.text().starts_with("\\"))
    return {};
  StringRef Text = Backslash.File->text();
  auto [Rest, Below] = Text.substr(Backslash.Begin + 1).split('\n');
  if (Rest.empty() || !Rest.trim(" \t").empty() ||
      !Below.ltrim(" \t").starts_with("-"))
    return {};
  return {
      {{Backslash.File, Backslash.Begin + 1, Backslash.Begin + 1 + Rest.size()},
       ""}};
}

/// The line above the one that holds \p Offset, without blanks around it.
static Location lineAbove(const SourceFile &File, size_t Offset) {
  size_t Break = File.text().take_front(Offset).rfind('\n');
  if (Break == StringRef::npos)
    return {};
  StringRef Line = lineBefore(File.text(), Break).ltrim();
  size_t Begin = Break - Line.size();
  return {&File, Begin, Begin + Line.rtrim().size()};
}

/// Points at what keeps \p Flag from the command above it.
static Diagnostic explainStrayFlag(const Location &Flag) {
  auto At = [](Location Loc, StringRef Message, StringRef Help) {
    return Diagnostic{
        Rule::BrokenCommand, Severity::Error, Loc, Message.str(), {},
        Help.str()};
  };
  const SourceFile &File = *Flag.File;
  // The first of the comments and empty lines above it, and the line before.
  Location Gap, Code;
  if (File.lineAt(Flag.Begin).ltrim().starts_with(Flag.text()))
    Code = lineAbove(File, Flag.Begin);
  while (Code && (Code.text().empty() || Code.text().starts_with("#"))) {
    Gap = Code;
    Code = lineAbove(File, Code.Begin);
  }

  StringRef Line = Code.text(), Uncommented = Line.split(" #").first.rtrim();
  size_t End = Code.Begin + Uncommented.size();
  bool HasComment = Uncommented.size() < Line.size();
  if (HasComment && Uncommented.ends_with("\\"))
    return At({&File, End - 1, End},
              "the comment after this backslash ends the command here",
              "move the comment above the command");
  if (Gap && Line.ends_with("\\"))
    return At(Gap,
              "this line ends the command, so the flags below it run as a "
              "separate command",
              "keep comments and empty lines out of the command");
  if (Code && !Gap && !HasComment && !Line.ends_with("\\"))
    return At({&File, End - 1, End},
              "the command ends here, so the flags on the next line run as a "
              "separate command",
              "end this line with a backslash");
  if (!Gap && Line.ends_with("\\\\"))
    return At({&File, End - 2, End},
              "a doubled backslash does not continue the command",
              "remove one of them");
  if (Code && !HasComment && !Gap)
    return At(Flag,
              "bash runs this flag as a command, as no program comes before it",
              "name the program before it, or move it to its own command");
  // The flag itself may be what must go.
  Diagnostic D =
      At(Flag, "bash runs this flag as a separate command",
         "end the line before it with a backslash, and keep comments and "
         "empty lines out of the command");
  // After a command that ends cleanly, such flags may only be left over.
  if (Code && Gap && !HasComment)
    D.Level = Severity::Warning;
  return D;
}

/// Whether the lines after \p First, up to that of \p Second, all look like
/// more of one command.
static bool isOneCommand(const Location &First, const Location &Second,
                         const Lines &Stray) {
  if (First.File != Second.File)
    return false;
  const SourceFile &File = *First.File;
  for (size_t At = First.Begin;
       (At = File.text().find('\n', At)) < Second.Begin;) {
    StringRef Line = File.lineAt(++At).ltrim();
    if (!Line.empty() && !Line.starts_with("#") && !Line.starts_with("-") &&
        !lineAbove(File, At).text().ends_with("\\") &&
        !Stray.contains({&File, File.lineOf(At)}))
      return false;
  }
  return true;
}

/// Whether the line of \p Backslash only sets a variable. The command then
/// still starts, but without it.
static bool followsAssignment(const Location &Backslash) {
  static const llvm::Regex Assignment(
      R"(^ *[A-Z_][A-Z0-9_]*=("[^"]*"|'[^']*'|\$\([^)]*\)|[^ "'])* *\\)");
  return Assignment.match(Backslash.File->lineAt(Backslash.Begin));
}

Diagnostics meshc::reportCutCommands(ArrayRef<Location> Interruptions,
                                     ArrayRef<Location> StrayFlags) {
  Diagnostics Cuts;
  for (const Location &Cut : Interruptions) {
    if (Cut && Cut.text() == "#") {
      Cuts.push_back({Rule::BrokenCommand,
                      Severity::Error,
                      Cut,
                      "this comment takes the flags on the lines below it too, "
                      "because the string joins them to it",
                      {},
                      "move the comment out of the string"});
      continue;
    }
    StringRef Below =
        Cut ? Cut.File->text().substr(Cut.Begin).split('\n').second : "";
    StringRef Next = Below.split('\n').first.trim();
    if (!Next.empty() && !Next.starts_with("#") && !Next.starts_with("\""))
      Cuts.push_back(
          {Rule::BrokenCommand,
           followsAssignment(Cut) ? Severity::Warning : Severity::Error,
           Cut,
           "the space after this backslash ends the command here",
           {},
           "remove the space",
           blanksAfter(Cut)});
  }
  Lines Stray;
  for (const Location &Flag : StrayFlags)
    if (Flag && Stray.emplace(Flag.File, Flag.File->lineOf(Flag.Begin)).second)
      Cuts.push_back(explainStrayFlag(Flag));
  llvm::sort(Cuts, [](const Diagnostic &A, const Diagnostic &B) {
    return std::pair(A.Loc.File->path(), A.Loc.Begin) <
           std::pair(B.Loc.File->path(), B.Loc.Begin);
  });

  Diagnostics Found;
  Location Last;
  for (Diagnostic &Cut : Cuts) {
    Location Before = std::exchange(Last, Cut.Loc);
    if (!isOneCommand(Before, Last, Stray)) {
      Found.push_back(std::move(Cut));
    } else if (Before != Last && !Cut.Fix.empty()) {
      Found.back().Notes.push_back({Last, "a space follows this backslash"});
      if (!Found.back().Fix.empty())
        llvm::append_range(Found.back().Fix, Cut.Fix);
    }
  }
  return Found;
}

bool meshc::looksLikeFlag(StringRef Word) {
  auto [Key, Value] = Word.split('=');
  bool IsOverride = Key != Word &&
                    Key.find_first_of("/ \n") == StringRef::npos &&
                    (Key.starts_with("+") || Key.contains('.'));
  // A row of dashes is a rule that someone drew between two commands.
  return IsOverride || (Word.starts_with("--") && !Word.ltrim('-').empty());
}
