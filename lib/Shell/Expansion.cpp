//===- Expansion.cpp - Expands words and assigns variables ----------------===//

#include "Shell/Evaluator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace meshc;
using namespace meshc::shell;

using Items = std::vector<Text>;

static std::string spelled(StringRef Name) { return "$" + Name.str(); }

static bool isArgument(StringRef Name) { return leadingName(Name).empty(); }

static std::string notGiven(StringRef Name) {
  return formatted("{} is not given ({})", spelled(Name),
                   isArgument(Name) ? "--args" : "--env");
}

Text Evaluator::inherited(StringRef Name, Location Loc) {
  if (AssumesNothing)
    return Text::hole(Loc, uncertainty({.Reason = "the caller decides it",
                                        .Tag = CallersTag}));
  if (Now.HasHiddenSettings && !isArgument(Name))
    return unknown(
        Loc, formatted("{} is not set by anything that meshc can read (--env)",
                       spelled(Name)));
  return Text::hole(Loc, uncertainty({Uncertainty::Inherited, notGiven(Name)}));
}

const Uncertainty *Evaluator::assumeUnset(StringRef Name) {
  return uncertainty({Uncertainty::Assumed, "that " + notGiven(Name)});
}

/// The script's path, as it is read at \p Loc.
Text Evaluator::ownPath(Location Loc) {
  const Uncertainty *Why = Now.ScriptName.uncertainty();
  if (!Why)
    return Now.ScriptName;
  Uncertainty Placed = *Why;
  Placed.Read = Loc;
  return {Now.ScriptName.str(), Now.ScriptName.location(),
          uncertainty(std::move(Placed))};
}

/// The items of the variable or argument \p Name. Nothing if only the caller
/// could have set it.
std::optional<Items> Evaluator::lookUp(StringRef Name, Location Loc) {
  if (Stopped)
    return Items{charge({}, Loc)};
  if (const Variable *V = Now.find(Name)) {
    spend(V->cost(), Loc);
    if (BlanksRead && isBlank(Name))
      BlanksRead->push_back(Name.str());
    return V->Items.vec();
  }
  if (Name == "0" || Name == "BASH_SOURCE")
    return Items{ownPath(Loc)};
  if (Name == "IFS")
    return Items{Text(DefaultSeparators, Loc)};
  if (Name == "PWD")
    return Items{Now.Folder};
  if (isOneOf(Name, "? $ ! - HOME USER PATH HOSTNAME RANDOM SECONDS UID EUID "
                    "PPID BASH BASHPID BASH_VERSION"))
    return Items{Text::hole(
        Loc, uncertainty({.Reason = formatted("{} is known only at run time",
                                              spelled(Name)),
                          .Tag = CallersTag,
                          .IsWord = true}))};
  if (AssumesNothing && (!Now.Arguments || !isArgument(Name)))
    return Items{inherited(Name, Loc)};
  if (!Now.Arguments && Name == "#")
    return Items{Text("0", Loc, NoArguments = assumeUnset("1"))};
  if (!Now.Arguments || !isArgument(Name))
    return std::nullopt;

  size_t Position = 0;
  if (Name == "#")
    return Items{llvm::any_of(*Now.Arguments, std::mem_fn(&Text::hasWildcard))
                     ? unknown(Loc, DependsOnFiles.str())
                     : Text(toText(Now.Arguments->size()), Loc)};
  if (Name.getAsInteger(10, Position))
    return Now.Arguments;
  if (Now.Arguments->size() == 1 && Now.Arguments->front().hasTag(ArgumentsTag))
    return Now.Arguments;
  return Position - 1 < Now.Arguments->size()
             ? Items{(*Now.Arguments)[Position - 1]}
             : Items();
}

static StringRef selectorOf(const Part &P) {
  return !P.Index               ? P.Name
         : P.Index->size() == 1 ? P.Index->front().Chars.str()
                                : "";
}

static bool selectsAll(const Part &P) {
  return selectorOf(P) == "@" || selectorOf(P) == "*";
}

/// The value of \p P before its operator.
std::optional<Items> Evaluator::select(const Part &P) {
  std::optional<Items> All = lookUp(P.Name, P.Loc);
  if (!All || selectsAll(P))
    return All;
  Text Index =
      P.Index ? compute(expandJoined(*P.Index), P.Loc) : Text("0", P.Loc);
  const Variable *V = Now.find(P.Name);
  if (P.Index &&
      (!Index.known() || (V && V->IsAssociative) || !join(*All).isCountable()))
    return Items{unknown(
        P.Loc, formatted("it is not known which item {} is", P.Loc.text()))};
  size_t Position = *Index.integer() + (Index.integer() < 0 ? All->size() : 0);
  if (Position >= All->size())
    return Items();

  Text Value = (*All)[Position].weakened(Index.uncertainty());
  if (P.Prefix != '!')
    return Items{Value};
  return Value.known() && !Value.empty() ? lookUp(Value.str(), P.Loc)
                                         : Items{Value};
}

Items Evaluator::expandDefault(const Part &P, std::optional<Items> Value) {
  char Kind = P.Operator.back();
  // `${X-}` and `${X+set}` give empty text, which could not say that it is only
  // assumed.
  bool IsMark = P.Operator == "+" && P.Operand.size() == 1 &&
                P.Operand[0].Type == Part::Literal &&
                llvm::all_of(P.Operand[0].Chars.str(), llvm::isAlnum);
  bool AsksIfSet = IsMark || (Kind == '-' && P.Operand.empty());
  // A script that gets past `${X:?}` has been given X, so later defaults must
  // not take it for unset.
  if (Kind == '?' && !Value && !AssumesNothing && !isArgument(P.Name) &&
      !P.Index && !P.Prefix) {
    Value = Items{Text::hole(
        P.Loc, uncertainty({.Reason = notGiven(P.Name), .Tag = CallersTag}))};
    store(P.Name,
          {.Items = {Value->front()}, .IsExported = true, .Loc = P.Loc});
  }
  if (Kind == '?' || (AsksIfSet && !selectsAll(P) && !Value))
    return Value.value_or(Items{inherited(P.Name, P.Loc)});
  Truth Lacks{true, Value ? nullptr : assumeUnset(P.Name)};
  if (Value && !Value->empty())
    Lacks = P.Operator.front() == ':' ? isEmpty(join(*Value)) : Truth{false};
  if (!Lacks.Holds) {
    Uncertainty Why{.Reason = Lacks.Why->Reason, .ChosenBy = Lacks.Why};
    if (isArgument(P.Name) ? !Now.Arguments : !Now.find(P.Name))
      Why.Tag = CallersTag;
    std::string Operand = expandJoined(P.Operand).str().str();
    if (Lacks.Why->Candidates || Kind == '+')
      Why.Candidates = Lacks.Why->Candidates.value_or("") + Operand;
    if (Kind != '+')
      Why.Default = Operand;
    Text Either = Text::hole(P.Loc, uncertainty(std::move(Why)));
    if (Kind == '=')
      assign(P.Name, Either, P.Loc);
    return {Either};
  }
  if (*Lacks.Holds == (Kind == '+'))
    return Kind == '+' ? Items() : *Value;

  // ${A[@]+"${A[@]}"} is how scripts expand an array that may be empty.
  Items Other = selectsAll(P) && Kind == '+'
                    ? expand({P.Operand})
                    : Items{expandJoined(P.Operand).weakened(Lacks.Why)};
  if (Kind == '=')
    assign(P.Name, join(Other), P.Loc);
  return Other;
}

/// The length of the shortest or longest prefix or suffix that matches.
static std::optional<size_t> affixLength(StringRef Pattern, StringRef Value,
                                         bool AtEnd, bool Longest) {
  for (size_t I = 0; I <= Value.size(); ++I) {
    size_t Length = Longest ? Value.size() - I : I;
    if (matchesGlob(Pattern,
                    AtEnd ? Value.take_back(Length) : Value.take_front(Length)))
      return Length;
  }
  return std::nullopt;
}

Text Evaluator::edit(const Part &P, const Text &Value) {
  StringRef Op = P.Operator, Chars = Value.str();
  std::string Pattern = expandPattern(P.Operand);
  // Matching is quadratic in the length, or worse.
  spend(Chars.size() *
            (StringRef(Pattern).contains('*') ? Chars.size() : Pattern.size()),
        P.Loc);
  const Uncertainty *Why = Value.uncertainty();
  // Replacing plain text leaves the known parts of a value known.
  if (!Value.known() && (Op != "//" || StringRef(Pattern).find_first_of(
                                           "*?[") != StringRef::npos))
    return Text::hole(P.Loc, uncertainty({Why->Level, Why->Reason, "",
                                          Why->IsWord, Why->Candidates}));
  if (StringRef(Pattern).contains(Text::Hole) || Stopped)
    return unknown(P.Loc, "the pattern is not known");
  if (Op == "^^" || Op == ",,")
    return {Op == "^^" ? Chars.upper() : Chars.lower(), Value.location(), Why};
  if (!Op.starts_with("/")) {
    size_t Length =
        affixLength(Pattern, Chars, Op.front() == '%', Op.size() == 2)
            .value_or(0);
    return Op.front() == '%' ? Value.slice(0, Value.size() - Length)
                             : Value.slice(Length);
  }

  Text Result, Replacement = expandJoined(P.Replacement);
  if (Op == "/#" || Op == "/%") {
    std::optional<size_t> Length =
        affixLength(Pattern, Chars, Op == "/%", true);
    return !Length      ? Value
           : Op == "/#" ? Replacement += Value.slice(*Length)
                        : Value.slice(0, Value.size() - *Length) += Replacement;
  }
  size_t Reach =
      StringRef(Pattern).contains('*') ? StringRef::npos : Pattern.size();
  for (size_t At = 0; At < Value.size() && Result.size() <= Text::MaxSize;) {
    size_t Length =
        affixLength(Pattern, Chars.substr(At, Reach), false, true).value_or(0);
    Result += Length > 0 ? Replacement : Value.slice(At, At + 1);
    At += std::max<size_t>(Length, 1);
    if (Length > 0 && Op == "/")
      return Result += Value.slice(At);
  }
  return Result;
}

Items Evaluator::expandParameter(const Part &P) {
  if (P.Operator == ":?" && isBlank(P.Name))
    fillIn(P.Name);
  std::optional<Items> Selected = select(P);
  if (!P.Operator.empty() && StringRef("-=+?").contains(P.Operator.back()))
    return expandDefault(P, std::move(Selected));
  if (const Variable *V = Now.find(P.Name); V && V->IsWithheld) {
    WithheldReads.push_back({P.Loc, V->Loc});
    return {unknown(P.Loc, formatted("{} is not exported", spelled(P.Name)))};
  }
  // Arguments that are passed on whole are optional by their nature.
  if (!Selected && selectsAll(P) && isArgument(P.Name))
    return {};
  Items Value = Selected.value_or(Items{inherited(P.Name, P.Loc)});
  Text Whole = join(Value);

  if (P.Prefix == '#' || (P.Prefix == '!' && selectsAll(P))) {
    if (Whole.hasWildcard())
      return {unknown(P.Loc, DependsOnFiles.str())};
    if (selectsAll(P) ? !Whole.isCountable() : !Whole.known())
      return {Text::hole(P.Loc, Whole.uncertainty())};
    if (P.Prefix == '#')
      return {Text(toText(selectsAll(P) ? Value.size() : Whole.size()), P.Loc,
                   Whole.known() ? Whole.uncertainty() : nullptr)};
    for (size_t I = 0; I < Value.size(); ++I)
      Value[I] = Text(toText(I), P.Loc);
  } else if (P.Operator == ":") {
    std::optional<int64_t> Begin =
        compute(expandJoined(P.Operand), P.Loc).integer();
    std::optional<int64_t> Length =
        P.Replacement.empty()
            ? Text::MaxSize
            : compute(expandJoined(P.Replacement), P.Loc).integer();
    if (Begin.value_or(-1) < 0 || Length.value_or(-1) < 0 ||
        (selectsAll(P) ? isArgument(P.Name) && !Now.Arguments : !Whole.known()))
      return {
          unknown(P.Loc, formatted("meshc cannot work out {}", P.Loc.text()))};
    if (!selectsAll(P))
      return {Whole.slice(Whole.str().substr(*Begin, *Length))};
    size_t First = std::min<size_t>(*Begin - (isArgument(P.Name) && *Begin > 0),
                                    Value.size());
    return ArrayRef(Value).drop_front(First).take_front(*Length);
  } else if (!P.Operator.empty()) {
    for (Text &Item : Value)
      Item = edit(P, Item);
  }
  return Value;
}

/// Marks \p Value as coming from \p P as a whole, unless it is certain or is
/// simply a variable's.
void Evaluator::pinToExpansion(const Part &P, Items &Value) {
  bool DependsOnMachine =
      P.Type == Part::Substitution ||
      isOneOf(P.Name, "0 BASH_SOURCE PWD SLURM_SUBMIT_DIR PBS_O_WORKDIR");
  bool IsSlice = P.Operator == ":" && selectsAll(P);
  bool IsEdited = (!P.Operator.empty() || P.Prefix) && !IsSlice;
  // One item may stand for many, so `$A` and `"${A[*]}"` are not `"${A[@]}"`.
  const Variable *V = Now.find(P.Name);
  bool IsReshaped = V && !V->Items.empty() &&
                    (V->IsArray ? selectorOf(P) != "@" && Value.size() == 1 &&
                                      !Value[0].isCountable()
                                : selectsAll(P));
  Text Whole = join(Value);
  bool IsUncertain = Whole.hasWildcard() ||
                     (Whole.uncertainty() &&
                      Whole.uncertainty()->Level > Uncertainty::Certain);
  if (!DependsOnMachine && !((IsEdited || IsReshaped) && IsUncertain))
    return;
  const Uncertainty *Why =
      uncertainty({Uncertainty::Assumed, "that the machine is like this one"});
  for (Text &Item : Value) {
    Item = Item.relocated(P.Loc).weakened(Why);
    Item.setBare(false);
  }
}

static Text leaveToBash(const Text &Written) {
  Text Result;
  for (StringRef Rest = Written.str(); !Rest.empty();) {
    size_t Plain = Rest.find_first_of("~{}");
    Result += Written.slice(Rest.take_front(Plain));
    Result += Written.slice(Rest.substr(Plain, 1)).weakened(&LeftToBash);
    Rest = Rest.substr(Plain).substr(1);
  }
  return Result;
}

Items Evaluator::expandPart(const Part &P) {
  Items Result;
  if (P.Type == Part::Literal) {
    Result = {AssumesNothing && !P.Quoted ? leaveToBash(P.Chars) : P.Chars};
  } else if (P.Type == Part::Parameter) {
    Result = expandParameter(P);
  } else if (P.Type == Part::Arithmetic) {
    Result = {compute(expandJoined(P.Operand), P.Loc)};
  } else if (P.Type == Part::Substitution) {
    llvm::SaveAndRestore Inside(InSubstitution, true);
    Text Printed = outputOf(*P.Body);
    Result = {Printed.slice(Printed.str().rtrim('\n'))};
  } else {
    Result = {Text::hole(
        P.Loc,
        uncertainty({.Reason = formatted("{} has no value that meshc can read",
                                         P.Loc ? P.Loc.text() : "this"),
                     .IsWord = true}))};
  }
  if (AssumesNothing)
    pinToExpansion(P, Result);
  for (Text &Item : Result)
    Item = charge(std::move(Item), P.Loc);
  return Stopped ? Items{charge({}, P.Loc)} : Result;
}

std::string Evaluator::separators() const {
  const Variable *Custom = Now.find("IFS");
  return Custom && !Custom->Items.empty() && Custom->scalar().known()
             ? Custom->scalar().str().str()
             : DefaultSeparators.str();
}

Text Evaluator::joinItems(const Part &P, ArrayRef<Text> Value) const {
  return join(Value, selectorOf(P) == "*" ? separators().substr(0, 1) : " ");
}

Text Evaluator::expandJoined(const RawWord &Word) {
  Text Whole;
  for (const Part &P : Word)
    Whole += joinItems(P, expandPart(P));
  return Whole;
}

std::string Evaluator::expandPattern(const RawWord &Word, StringRef Special) {
  std::string Pattern;
  for (const Part &P : Word) {
    Text Piece = join(expandPart(P));
    for (char C : Piece.str())
      Pattern += P.Quoted && Special.contains(C) ? std::string{'\\', C}
                                                 : std::string{C};
  }
  return Pattern;
}

Items Evaluator::expand(ArrayRef<RawWord> Words) {
  std::string Separators = separators();
  Items Fields;
  bool IsOpen = false;
  auto Append = [&](const Text &More) {
    if (!std::exchange(IsOpen, true))
      Fields.emplace_back();
    spend(More.cost());
    Fields.back() += More;
  };
  auto AppendSplit = [&](const Text &Item) {
    for (StringRef Rest = Item.str(); !Rest.empty() && !Stopped;) {
      StringRef Piece = Rest.take_front(Rest.find_first_of(Separators));
      if (!Piece.empty())
        Append(Item.slice(Piece));
      IsOpen &= Piece.size() == Rest.size();
      Rest = Rest.substr(Piece.size() + 1);
    }
  };

  auto AppendWord = [&](ArrayRef<const Part *> Word) {
    IsOpen = false;
    for (const Part &P : llvm::make_pointee_range(Word)) {
      Items Value = expandPart(P);
      if (P.Quoted && selectorOf(P) != "@")
        Value = {joinItems(P, Value)};
      for (Text &Item : Value) {
        if (!P.Quoted || P.Type == Part::Literal)
          Item.setBare(!P.Quoted);
        IsOpen &= &Item == Value.data();
        P.Quoted || P.Type == Part::Literal ? Append(Item) : AppendSplit(Item);
      }
    }
  };
  for (const RawWord &Word : Words)
    expandBraces(Word, AppendWord);
  return Fields;
}
