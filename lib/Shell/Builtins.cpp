//===- Builtins.cpp - Commands that change the shell itself ---------------===//

#include "Shell/Evaluator.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using namespace meshc::shell;

static Text singleQuoted(const Text &Value) {
  Text Result("'", {});
  for (size_t I = 0; I < Value.size(); ++I)
    Result +=
        Value.str()[I] == '\'' ? Text("'\\''", {}) : Value.slice(I, I + 1);
  return Result += Text("'", {});
}

/// `declare -p` and `declare -f`, with which a script hands variables and
/// functions to another shell.
void Evaluator::printDeclarations(const Command &C) {
  for (const Text &Name : llvm::drop_begin(C.Words)) {
    const Statement *Function = Now.Functions.lookup(Name.str());
    const Variable *V = Now.find(Name.str());
    if (Stopped)
      return;
    if (Function) {
      print(join({Name, Text("()", {}), Function->Source, Text("\n", {})}));
    } else if (V) {
      std::vector<Text> Words{join({Name, Text("=(", {})}, "")};
      llvm::append_range(Words, llvm::map_range(V->Items, singleQuoted));
      print(join(Words) += Text(")\n", {}));
    }
  }
}

void Evaluator::loseTrackOf(StringRef Name, Location Loc) {
  Variable V = Now.find(Name) ? *Now.find(Name) : Variable();
  V.Items = {
      unknown(Loc, formatted("meshc cannot follow the variable {}", Name))};
  Now.set(Name, std::move(V));
}

void Evaluator::declare(const Command &C, ArrayRef<Assignment> Declared) {
  StringRef Builtin = C.Words[0].str();
  std::string Flags;
  for (const Text &Word : C.Words)
    if (Word.str().starts_with("-"))
      Flags += Word.str();
  auto Has = [&](char Flag) { return StringRef(Flags).contains(Flag); };
  if (Has('f')) {
    if (C.Words.back().str().starts_with("-"))
      ExportedFunctions.insert("");
    for (const Text &Word : llvm::drop_begin(C.Words))
      ExportedFunctions.insert(Word.known() ? Word.str() : "");
  }
  // With no name, it prints every variable.
  if (Declared.empty() &&
      llvm::all_of(llvm::drop_begin(C.Words), [](const Text &Word) {
        return Word.str().starts_with("-");
      }))
    return print(unknown(C.Loc, "meshc does not list the shell's variables"));
  if (Builtin != "export" && (Has('p') || Has('f')))
    return printDeclarations(C);
  bool IsLocal = !Hidden.empty() && Builtin != "export" &&
                 Builtin != "readonly" && !Has('g');

  auto Declare = [&](const std::string &Name, Location Loc,
                     function_ref<void()> Assign) {
    const Variable *Old = Now.find(Name);
    Variable V = Old ? *Old : Variable();
    if (IsLocal &&
        Hidden.back().try_emplace(Name, Now.Variables.lookup(Name)).second)
      V = {.IsExported = V.IsExported};
    else if (!Old && !Assign && Builtin == "export")
      V = {{inherited(Name, Loc)}, false, Loc};
    V.IsExported = Builtin == "export" ? !Has('n') : V.IsExported || Has('x');
    V.IsAssociative |= Has('A');
    V.IsInteger |= Has('i');
    bool IsReference = Has('n') && Builtin != "export",
         ChangesCase = Has('l') || Has('u'),
         IsReadOnly = Has('r') || Builtin == "readonly";
    V.AltersValues &= !IsReference && !IsReadOnly;
    Now.set(Name, std::move(V));
    if (Assign)
      Assign();
    Variable Given = *Now.find(Name);
    Given.AltersValues |= IsReference || ChangesCase || IsReadOnly;
    bool HasTarget = IsReference && isVariableName(Given.scalar().str());
    if (HasTarget) {
      Given.Target = Given.scalar().str();
      loseTrackOf(Given.Target, Loc);
    }
    Now.set(Name, std::move(Given));
    if (IsReference && !HasTarget)
      admitHiddenSettings(Loc);
    if (IsReference || ChangesCase || Has('A'))
      loseTrackOf(Name, Loc);
  };

  std::optional<Assignment> Appending = Declared.size() == 1 && !IsLocal
                                            ? asAppending(Declared[0])
                                            : std::nullopt;
  if (Appending)
    Declared = *Appending;
  // Every word is expanded before the first is assigned.
  std::vector<std::vector<Text>> Values;
  for (const Assignment &A : Declared)
    Values.push_back(valueOf(A));
  for (size_t I = 0; I < Declared.size(); ++I)
    Declare(Declared[I].Name, Declared[I].Loc,
            [&] { assign(Declared[I], std::move(Values[I])); });
  for (const Text &Word : llvm::drop_begin(C.Words)) {
    StringRef Name = leadingName(Word.str());
    if (!Word.slice(0, Name.size() + 1).known())
      admitHiddenSettings(C.Loc, Name);
    if (Name.empty() || Has('f') || Stopped)
      continue;
    if (Word.str().substr(Name.size()).starts_with("="))
      Declare(Name.str(), Word.location(), [&] {
        assign(Name, Word.slice(Name.size() + 1), Word.location());
      });
    else
      Declare(Name.str(), Word.location(), nullptr);
  }
}

Truth Evaluator::source(const Command &C) {
  if (C.Words.size() < 2)
    return {};
  std::optional<Text> Script = read(C.Words[1], /*IsScript=*/true);
  if (!Script || (Script->size() == 1 && !Script->known())) {
    admitUnreadScript(C);
    Script = guessFile(C.Words[1]);
    if (!Script)
      return {};
  }
  std::optional<llvm::SaveAndRestore<std::optional<std::vector<Text>>>>
      Arguments;
  if (C.Words.size() > 2)
    Arguments.emplace(Now.Arguments, ArrayRef(C.Words).drop_front(2).vec());
  SharedVariable Outer = Now.Variables.lookup("BASH_SOURCE");
  Now.set("BASH_SOURCE", {{C.Words[1]}});
  Truth Status = catching(Flow::Return, [&] { return run(*Script); });
  admitHiddenCommands(*Script, C.Loc);
  Now.set("BASH_SOURCE", Outer ? *Outer : Variable{{Now.ScriptName}});
  return Status;
}

/// Follows `mapfile -t NAME` and `read -d '' NAME`, which take all the input.
bool Evaluator::readInput(const Command &C) {
  Text Whole = join(ArrayRef(C.Words).drop_back(), "|");
  StringRef Form = Whole.str(), Name = C.Words.back().str();
  if (!C.Input || !isVariableName(Name))
    return false;
  if (Form == "mapfile|-t" || Form == "readarray|-t") {
    Now.set(Name, {.Items = split(*C.Input, "\n"),
                   .Loc = C.Words.back().location(),
                   .IsArray = true});
    return true;
  }
  if (Form != "read|-r|-d|" && Form != "read|-d|" && Form != "read|-rd|")
    return false;
  assign(Name, C.Input->slice(C.Input->str().trim()),
         C.Words.back().location());
  return true;
}

/// Follows `read NAME...` and `read -a NAME`, where the input is a single line.
bool Evaluator::readFields(const Command &C) {
  ArrayRef<Text> Names = ArrayRef(C.Words).drop_front();
  bool IsArray = false;
  for (; !Names.empty() && isOneOf(Names[0].str(), "-r -a -ra");
       Names = Names.drop_front())
    IsArray |= Names[0].str().contains('a');
  if (C.Words[0].str() != "read" || !C.Input || !C.Input->known() ||
      Names.empty() || !llvm::all_of(Names, [](const Text &Name) {
        return isVariableName(Name.str());
      }))
    return false;
  StringRef Rest = C.Input->str();
  if (!Rest.consume_back("\n") || Rest.find_first_of("\n\\") != StringRef::npos)
    return false;

  // A run of blanks is one separator, and so is another one amid blanks.
  std::string Separators = separators(), Blanks = Separators;
  std::erase_if(Blanks,
                [](char Next) { return !StringRef(" \t\n").contains(Next); });
  Rest = Rest.trim(Blanks);
  auto TakeField = [&] {
    StringRef Field = Rest.take_front(Rest.find_first_of(Separators));
    Rest = Rest.substr(Field.size()).ltrim(Blanks);
    if (Rest.find_first_of(Separators) == 0)
      Rest = Rest.drop_front().ltrim(Blanks);
    return Field;
  };
  if (IsArray) {
    std::vector<Text> Fields;
    while (!Rest.empty())
      Fields.push_back(C.Input->slice(TakeField()));
    Now.set(Names[0].str(), {.Items = std::move(Fields),
                             .Loc = Names[0].location(),
                             .IsArray = true});
    return true;
  }
  for (const Text &Name : Names) {
    StringRef All = Rest, Field = TakeField();
    bool TakesAll = &Name == &Names.back() && !Rest.empty();
    assign(Name.str(), C.Input->slice(TakesAll ? All : Field), Name.location());
  }
  return true;
}

/// Makes unknown the variables that \p C reads into.
void Evaluator::forget(const Command &C) {
  StringRef Builtin = C.Words[0].str();
  ArrayRef<Text> Words = C.Words;
  if (Builtin == "printf")
    Words = Words.take_front(3);
  else if (Builtin == "getopts")
    Words = Words.drop_front().take_front(2);
  for (size_t I = 1; I < Words.size(); ++I) {
    StringRef Name = leadingName(Words[I].str()),
              Rest = Words[I].str().substr(Name.size()),
              Before = Words[I - 1].str();
    bool IsOptionValue =
        Before.starts_with("-") && StringRef("dinNptu").contains(Before.back());
    if (!Name.empty() && (Rest.empty() || Rest.starts_with("[")))
      assign(Name,
             unknown(C.Loc, formatted("meshc does not follow `{}`", Builtin)),
             C.Loc);
    else if (!IsOptionValue && !Rest.empty() && Rest.front() == Text::Hole)
      admitHiddenSettings(C.Loc, Name);
  }
}

void Evaluator::setArguments(std::vector<Text> Given) {
  // In `set -- $(getopt ...)`, one hole stands for any number of arguments.
  if (Given.size() == 1 && Given[0].size() == 1 && !Given[0].known() &&
      !Given[0].isCountable() &&
      Given[0].uncertainty()->Level == Uncertainty::Unknown) {
    Uncertainty Why = *Given[0].uncertainty();
    Why.Tag = ArgumentsTag;
    Given[0] = Text::hole(Given[0].location(), uncertainty(std::move(Why)));
  }
  Now.Arguments = std::move(Given);
}

/// Follows `set`, for the arguments, `-a` and pipefail.
void Evaluator::setOptions(ArrayRef<Text> Operands) {
  for (size_t I = 0; I < Operands.size(); ++I) {
    StringRef Word = Operands[I].str();
    bool TurnsOn = Word.starts_with("-");
    if (Word == "--" || (!TurnsOn && !Word.starts_with("+"))) {
      // An unknown word is more likely to be options, as in `set $DEBUG`.
      if (Operands[I].known())
        setArguments(Operands.drop_front(I + TurnsOn).vec());
      return;
    }
    bool IsNamed = Word.contains('o') && ++I < Operands.size();
    if (Word.contains('a') || (IsNamed && Operands[I].str() == "allexport"))
      ExportsAll = TurnsOn;
    if (IsNamed && Operands[I].str() == "pipefail")
      Now.FailsPipes = TurnsOn;
  }
}

/// Follows `shopt`, for the options that change what a variable comes to hold.
void Evaluator::setShellOptions(ArrayRef<Text> Operands) {
  if (Operands.empty() || !isOneOf(Operands[0].str(), "-s -u -so -uo"))
    return;
  bool TurnsOn = Operands[0].str().starts_with("-s");
  for (const Text &Option : Operands.drop_front())
    if (Option.str() == "nocasematch")
      Now.IgnoresCase = TurnsOn;
    else if (Option.str() == "lastpipe")
      Now.KeepsLastStage = TurnsOn;
    else if (Option.str() == "pipefail")
      Now.FailsPipes = TurnsOn;
}

std::optional<Truth> Evaluator::callBuiltin(const Command &C) {
  StringRef Name = C.Words[0].str();
  ArrayRef<Text> Operands = ArrayRef(C.Words).drop_front();
  StringRef First = Operands.empty() ? "" : Operands[0].str();
  Truth Succeeds{true, C.Words[0].uncertainty()};

  // These only keep a function from standing in for the builtin.
  auto IsPrefix = [](const Text &Word) {
    return isOneOf(Word.str(), "builtin command");
  };
  if (IsPrefix(C.Words[0])) {
    Command Inner{Operands.drop_while(IsPrefix).vec(), C.Input, C.Loc};
    if (Inner.Words.empty())
      return Succeeds;
    if (!isOneOf(Inner.Words[0].str(), Declarers))
      return callBuiltin(Inner);
    declare(Inner, {});
    return Succeeds;
  }
  if (Name == "true" || Name == ":" || Name == "false")
    return Truth{Name != "false", Succeeds.Why};
  if (Name == "test" || Name == "[")
    return test(Name == "[" && !Operands.empty() ? Operands.drop_back()
                                                 : Operands);
  if (Name == "source" || Name == ".")
    return source(C);
  if (Name == "eval") {
    Text Script = join(Operands);
    Now.HasHiddenSettings |= !Script.slice(0, 1).known();
    Truth Status = run(Script);
    admitHiddenCommands(Script, C.Loc);
    return Status;
  }
  if (isOneOf(Name, "read mapfile readarray") ||
      (Name == "printf" && First == "-v")) {
    if (!readInput(C) && !readFields(C))
      forget(C);
    return Truth();
  }
  if (Name == "getopts") {
    forget(C);
    if (Now.Arguments ? !Now.Arguments->empty() : AssumesNothing) {
      assign("OPTARG", unknown(C.Loc, "meshc does not follow `getopts`"),
             C.Loc);
      return Truth();
    }
    return Truth{false,
                 Now.Arguments ? nullptr : (NoArguments = assumeUnset("1"))};
  }

  if (Name == "exit" || Name == "return") {
    Next = Name == "exit" ? Flow::Exit : Flow::Return;
    return Operands.empty() || !Operands[0].known() ? Truth()
                                                    : Truth{First == "0"};
  }
  if (Name == "break" || Name == "continue") {
    int64_t Levels = join(Operands).integer().value_or(1);
    if (Loops > 0)
      Next = outward(Name == "break" ? Flow::Break : Flow::Continue,
                     int(std::clamp<int64_t>(Levels, 1, Loops)) - 1);
  } else if (Name == "cd" || Name == "pushd" || Name == "popd") {
    bool IsKnown = !Operands.empty() && Operands.back().known() &&
                   Operands.back().str() != "-";
    std::string Path = IsKnown ? Now.resolve(Operands.back()) : "";
    const Uncertainty *Why = IsKnown ? leastKnown(Operands.back().uncertainty(),
                                                  Now.Folder.uncertainty())
                                     : nullptr;
    Now.Folder = IsKnown && !StringRef(Path).contains(Text::Hole)
                     ? Text(Path.empty() ? "." : Path, C.Loc, Why)
                     : unknown(C.Loc, "the folder is not known");
  } else if (Name == "unset") {
    for (const Text &Word : Operands)
      if (Word.str().ends_with("]"))
        loseTrackOf(leadingName(Word.str()), C.Loc);
      else if (First != "-f" && !Word.known() && !AssumesNothing)
        admitHiddenSettings(C.Loc, leadingName(Word.str()));
      else if (First != "-f")
        Now.set(Word.str(), {});
  } else if (Name == "let") {
    for (const Text &Expression : Operands)
      compute(Expression, C.Loc);
  } else if (Name == "shift") {
    std::optional<int64_t> Count = Operands.empty() ? 1 : Operands[0].integer();
    if (!Count || *Count < 0)
      Now.Arguments.reset();
    else if (Now.Arguments &&
             static_cast<size_t>(*Count) <= Now.Arguments->size())
      Now.Arguments = ArrayRef(*Now.Arguments).drop_front(*Count).vec();
    else if (Now.Arguments)
      return Truth{false};
  } else if (Name == "set") {
    setOptions(Operands);
  } else if (Name == "shopt") {
    setShellOptions(Operands);
    return Truth();
  } else {
    return std::nullopt;
  }
  return Succeeds;
}
