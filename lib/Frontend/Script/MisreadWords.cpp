//===- MisreadWords.cpp - Words that bash splits otherwise ----------------===//

#include "Frontend/Script/MisreadWords.h"

#include "Frontend/Script/CutCommands.h"

using namespace meshc;

/// The backslash whose space has become the start of \p Word, a flag. That
/// comes of `\ --flag`, and of a stray space in a string that `eval` is given
/// unquoted.
static Location backslashBefore(const shell::Text &Word) {
  if (!Word.str().starts_with(" --"))
    return {};
  Location Flag = Word.slice(1, 2).location();
  if (!Flag)
    return {};
  StringRef Text = Flag.File->text();
  size_t End = Text.take_front(Flag.Begin).rtrim().size();
  return Text.take_front(End).ends_with("\\") &&
                 Text.substr(End).starts_with(" ")
             ? Location{Flag.File, End - 1, End}
             : Location();
}

void meshc::reportMisreadWords(ArrayRef<shell::Text> Program, Location Loc,
                               Diagnostics &Found) {
  for (const shell::Text &Word : Program)
    if (Word.str() == "\\")
      Found.push_back({Rule::BrokenCommand,
                       Severity::Error,
                       Word.location(),
                       "the space after this backslash makes it an argument",
                       {},
                       "remove the space",
                       blanksAfter(Word.location())});
    // A program that passes over unknown words may get by.
    else if (Word.isBare() &&
             (Word.str() == "#" || Word.str().starts_with("#--")))
      Found.push_back({Rule::BrokenCommand,
                       Severity::Warning,
                       Word.location(0, 1),
                       "a # in a string starts no comment, so the program gets "
                       "it and the words after it as arguments",
                       {},
                       "move the comment out of the string"});
    else if (Location Backslash = backslashBefore(Word))
      Found.push_back(
          {Rule::BrokenCommand,
           Severity::Error,
           Backslash,
           formatted("the space after this backslash becomes part of {}, so "
                     "the program does not see that flag",
                     Word.str().ltrim().split('=').first),
           {},
           "end the line right after the backslash",
           blanksAfter(Backslash)});
  if (StringRef First = Program.size() > 1 ? Program[1].str().ltrim() : "";
      First.starts_with("--") && First.split('=').first.contains(" --"))
    Found.push_back({Rule::BrokenCommand,
                     Severity::Error,
                     Loc,
                     "the program gets all its flags as one quoted argument",
                     {},
                     "keep them in an array, or expand them without quotes"});
}

/// Whether \p Script expands the variable \p Name anywhere.
static bool expands(StringRef Script, StringRef Name) {
  return llvm::any_of(
      llvm::drop_begin(llvm::split(Script, '$')),
      [&](StringRef Rest) { return leadingName(Rest.ltrim('{')) == Name; });
}

void meshc::reportSpacedAssignment(ArrayRef<shell::Text> Command, Location Loc,
                                   Diagnostics &Found) {
  StringRef Name = Command[0].str();
  if (Command.size() < 3 || Command[1].str() != "=" || !Command[1].isBare())
    return;
  // An unset variable does as well as an empty one.
  if (Command[2].str().trim().empty() || Name.empty() || !Loc ||
      !expands(Loc.File->text(), Name))
    return;
  Found.push_back({Rule::BrokenCommand,
                   Severity::Warning,
                   Command[0].location(),
                   formatted("bash runs {} as a command and does not set it, "
                             "because of the space before =",
                             Name),
                   {},
                   "remove the spaces around ="});
  Found.back().Cause = "spaces around =";
}
