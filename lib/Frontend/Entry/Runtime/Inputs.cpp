//===- Inputs.cpp - A program's flags and configs, as Python values -------===//

#include "Frontend/Entry/Runtime/Inputs.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::entry;

const Expr *Inputs::literal(Expr::Kind Type, StringRef Text, Provenance From) {
  if (From.Kind == Origin::Unknown)
    return T.make(Expr::Unknown, From.Loc);
  const Expr *Made = T.make(Type, From.Loc, Text);
  if (From.isAssumed())
    Made = Nodes.assume(*Made);
  Origins[Made] = std::move(From);
  return Made;
}

const Expr *Inputs::text(const Argument &Given) {
  return literal(Expr::String, Given.Text, Given.From);
}

const Expr *Inputs::parsed(const Argument &Given) {
  std::string Lower = StringRef(Given.Text).lower();
  if (isOneOf(Lower, "true false"))
    return literal(Expr::Number, Lower == "true" ? "1" : "0", Given.From);
  if (isOneOf(Lower, "none null"))
    return literal(Expr::None, "", Given.From);
  if (double Number = 0; !Lower.empty() && llvm::to_float(Lower, Number))
    return literal(Expr::Number, Lower, Given.From);
  // A list, a dictionary or a reference to another setting.
  return Lower.find_first_of("[{(,") == std::string::npos
             ? text(Given)
             : T.make(Expr::Unknown, Given.From.Loc);
}

const Expr *Inputs::valueOf(const CommandLineFlag &Flag) {
  if (Flag.Values.size() > 1 || Flag.From.Kind == Origin::Unknown)
    return T.make(Expr::Unknown, Flag.Loc);
  Argument Given =
      Flag.Values.empty() ? Argument{"true", Flag.From} : Flag.Values[0];
  Given.From.Name = Flag.Name;
  return parsed(Given);
}

const Expr *Inputs::unlessHidden(const Expr *Default, StringRef Name) {
  const CommandLine &Line = Start.Line;
  if (!Line.Unseen.Anything.empty() || Line.Unseen.mayHide(Name) ||
      Line.Unseen.mayHide(hyphenated(Name)))
    return T.make(Expr::Unknown, Default->Loc);
  if (Line.Unseen.Assumption.empty() || !Default->isLiteral())
    return Default;
  return literal(Default->Type, Default->Text,
                 {Origin::Assumed, "", Line.Unseen.Assumption, Default->Loc});
}

const Expr *Inputs::tableOf(ArrayRef<CommandLineFlag> Flags, Location Loc) {
  const Expr *Root = T.make(Expr::Dict, Loc);
  const UnknownArguments &Unseen = Start.Line.Unseen;
  if (!Unseen.Anything.empty() || !Unseen.Candidates.empty())
    T.setOpen(Root);
  assume(Unseen.Assumption);
  for (const CommandLineFlag &Flag : Flags) {
    const Expr *Table = Root;
    std::string Path = underscored(StringRef(Flag.Name).ltrim('-'));
    StringRef Name = Path;
    for (; Name.contains('.'); Name = Name.split('.').second) {
      if (!T.member(Table, Name.split('.').first))
        T.setMember(Table, Name.split('.').first, T.make(Expr::Dict, Loc));
      Table = T.member(Table, Name.split('.').first);
    }
    T.setMember(Table, Name, valueOf(Flag));
  }
  return Root;
}

/// \p Budget counts the nodes down, since YAML's aliases can repeat them at
/// will.
const Expr *Inputs::convert(const Node &Value, StringRef Name, size_t &Budget) {
  // OmegaConf replaces such strings.
  if (Budget == 0 || Value.is(Node::Placeholder) || Value.Text == "???" ||
      StringRef(Value.Text).contains("${"))
    return T.make(Expr::Unknown, Value.Loc);
  --Budget;
  Provenance From{Value.Doubt.empty() ? Origin::Written : Origin::Assumed,
                  Name.str(), Value.Doubt, Value.Loc};
  if (Value.is(Node::Null) || Value.is(Node::String))
    return literal(Value.is(Node::Null) ? Expr::None : Expr::String, Value.Text,
                   From);
  if (Value.isScalar())
    return literal(
        Expr::Number,
        Value.is(Node::Float) ? toText(Value.Real) : toText(Value.Whole), From);
  Arguments Items;
  for (const Node *Item : Value.Items)
    Items.push_back(convert(*Item, Name, Budget));
  const Expr *Made = T.make(Value.is(Node::List) ? Expr::Sequence : Expr::Dict,
                            Value.Loc, "", std::move(Items));
  Sources[Made] = &Value;
  for (const Entry &E : Value.Entries)
    T.setMember(Made, E.Key, convert(*E.Value, E.Key, Budget));
  return Made;
}

const Expr *Inputs::tableOf(const Node &Root) {
  size_t Budget = 5000;
  return convert(Root, "", Budget);
}

const Expr *Inputs::load(const Expr &Path, Format Language) {
  std::optional<std::string> Name = T.stringOf(Path);
  const Node *Root = Name && Start.Peek ? Start.Peek(*Name, Language) : nullptr;
  return Root ? tableOf(*Root) : nullptr;
}

void Inputs::merge(const Expr *Into, const Expr *From) {
  auto HoldsSettings = [](const Expr *E) {
    return E->is(Expr::Dict) || python::isInstanceOfOwn(*E);
  };
  // A table may hold itself.
  llvm::SmallSetVector<std::pair<const Expr *, const Expr *>, 8> Pairs;
  Pairs.insert({Into, From});
  for (size_t I = 0; I < Pairs.size(); ++I) {
    auto [Old, New] = Pairs[I];
    if (!HoldsSettings(New) || T.isOpen(New))
      T.forgetMembers(Old);
    for (StringRef Name : T.membersOf(New)) {
      const Expr *Value = T.member(New, Name);
      if (const Expr *Before = HoldsSettings(Value)
                                   ? T.attribute(Old, Name, Value->Loc)
                                   : nullptr;
          Before && HoldsSettings(Before))
        Pairs.insert({Before, Value});
      else
        T.setMember(Old, Name, Value);
    }
  }
}

Provenance Inputs::originOf(const Expr &Literal) const {
  auto Known = Origins.find(&Literal);
  return Known == Origins.end()
             ? Provenance{Origin::Written, "", "", Literal.Loc}
             : Known->second;
}

void Inputs::assume(StringRef Assumption) {
  if (!Assumed.empty() || Assumption.empty())
    return;
  Assumed = Assumption;
  AssumedFrom = Nodes.size();
}
