//===- Settings.cpp - Reads a config's keys as IR values ------------------===//

#include "Config/Settings.h"

using namespace meshc;

Settings::Settings(const Node &Root, const Schema &Keys,
                   const LoadContext &Around, Findings &Out)
    : Root(Root), Keys(Keys), Out(Out), Unseen(Around.Unseen),
      Job(Around.Job ? Around.Job : Root.Loc), IsExtended(Around.IsExtended),
      Program(Around.Source ? Around.Program : nullptr),
      Validated(validate(Root, Keys, Around, Out)) {
  for (const Entry &E : Root.Entries)
    if (!Keys.find(E.Key))
      Foreign.push_back(&E);
}

/// Whether \p Text has the flag that sets \p Path.
static bool hasFlag(StringRef Text, StringRef Path) {
  for (size_t At = Text.find(Path); At != StringRef::npos;
       At = Text.find(Path, At + 1))
    if (StringRef(" \t\n=").contains(Text.substr(At + Path.size(), 1)))
      return true;
  return false;
}

Value<const Node *> Settings::node(StringRef Path) const {
  const Schema::Field *Field = Keys.find(Path);
  // The generations of a framework share code, but not every key.
  if (!Field)
    return {};
  const Checkout *Source = release().Source.get();
  SmallVector<StringRef, 4> Spellings{Path};
  llvm::append_range(Spellings, Field->Predecessors);

  Value<const Node *> Absent;
  const Node *Default = nullptr;
  for (StringRef Spelling : Spellings) {
    // A fork may have a key earlier or longer than upstream does.
    const Entry *E = Root.findEntry(Spelling);
    if (!(Spelling == Path ? Field : Keys.find(Spelling))
             ->existsIn(release().Newest) &&
        !(E &&
          (E->From != Entry::Expected ||
           (Source && (Source->listsFlags() || Source->definesKey(Spelling))))))
      continue;
    StringRef Name = Keys.NamesWholePaths ? Spelling : lastPart(Spelling);
    for (StringRef Part = Spelling; !Part.empty(); Part = sectionOf(Part))
      if (auto Bad = Validated.Unreadable.find(Part);
          Bad != Validated.Unreadable.end())
        return {std::nullopt, {Origin::Unknown, Name, Bad->second}};
    for (const auto &[Text, Reason] : Unseen.Candidates)
      if (hasFlag(Text, Spelling))
        return {std::nullopt, {Origin::Unknown, Name, Reason}};
    if (E && E->From == Entry::Default) {
      if (!E->Value->is(Node::Null) && E->Value->Text != "???")
        Default = E->Value;
    } else if (E && !E->Value->is(Node::Null)) {
      const Node *N = E->Value;
      // A script may write a value far from the flag that it is passed to.
      bool IsApart = Name.starts_with("--") || !N->Doubt.empty() ||
                     N->Loc.File != E->KeyLoc.File ||
                     N->Loc.Begin < E->KeyLoc.Begin;
      Provenance From = atValue(*N);
      From.Name = Name;
      From.Use = IsApart ? E->KeyLoc : Location();
      return {N, From};
    }
    if (Absent.From.Name.empty())
      Absent.From = {Origin::Unset, Name, notSet(Spelling)};
  }
  if (Absent.From.Name.empty())
    return Absent;
  if (!Unseen.Anything.empty())
    return {std::nullopt, {Origin::Unknown, Absent.From.Name, Unseen.Anything}};
  if (!Unseen.Assumption.empty())
    Absent.From.Inputs = {Flag::assumed(true, Unseen.Assumption)};
  if (!Default)
    Default = defaultInSource(Path, Field->Holds);
  return Default ? Absent.orDefault(Default) : std::move(Absent);
}

const Node *Settings::defaultInSource(StringRef Path, const Type &Holds) const {
  if (!release().Source || Holds.What == Type::Any || Holds.What == Type::Bool)
    return nullptr;
  const Checkout::Option *Defined = release().Source->find(Path);
  if (!Defined || !Defined->Default)
    return nullptr;
  std::optional<Node> Default =
      Holds.taking(Type::Coerced)
          .convert({.Type = Node::String, .Text = *Defined->Default});
  return Default ? &Defaults.try_emplace(Path, *Default).first->second
                 : nullptr;
}

template <typename Function>
auto Settings::read(StringRef Path, Function Extract) const {
  // Whatever does not convert is unreadable, so it never gets here.
  return node(Path).map([&](const Node *N) {
    return Extract(Keys.find(Path)->Holds.convert(*N).value_or(Node()));
  });
}

const Entry *Settings::findForeign(function_ref<bool(StringRef)> Test) const {
  for (const Entry *E : Foreign)
    if (Test(E->Key))
      return E;
  return nullptr;
}

Count Settings::count(StringRef Path) const {
  return read(Path, [](const Node &N) { return N.Whole; });
}

Flag Settings::flag(StringRef Path) const {
  return read(Path, [](const Node &N) { return N.Whole != 0; });
}

Value<double> Settings::number(StringRef Path) const {
  return read(Path, [](const Node &N) { return N.Real; });
}

Word Settings::word(StringRef Path) const {
  return read(Path, [](const Node &N) { return N.Text; });
}

Count Settings::size(StringRef Path) const { return asSize(node(Path)); }

Count meshc::asSize(const Value<const Node *> &Written) {
  if (Written.known() &&
      (!(*Written)->is(Node::Integer) || (*Written)->Whole < 1 ||
       (*Written)->Whole > MaxCount))
    return Count::unknown(formatted("{} is {}", Written.From.Name, **Written));
  return Written.map([](const Node *N) { return N->Whole; });
}

Flag Settings::isOn(StringRef Path) const {
  return node(Path)
      .map([](const Node *N) {
        return N->is(Node::Bool) ? N->Whole != 0
               : N->is(Node::List)
                   ? !N->Items.empty()
                   : !StringRef(N->Text).equals_insensitive("false");
      })
      .orDefault(false);
}

Words Settings::list(StringRef Path) {
  Value<const Node *> List = node(Path);
  if (!List.known())
    return {std::nullopt, List.From};
  if (!(*List)->is(Node::List))
    return reject<std::vector<std::string>>(
        List.From, formatted("{} must be a list, not {}", Path, **List));
  std::vector<std::string> Items;
  for (const Node *Item : (*List)->Items) {
    if (!Item->isScalar() || StringRef(Item->Text).contains('\0'))
      return reject<std::vector<std::string>>(
          {Origin::Written, List.From.Name, "", Item->Loc},
          formatted("each item of {} must be text, not {}", Path, *Item));
    Items.push_back(Item->Text);
  }
  return {std::move(Items), List.From};
}

Diagnostic &Settings::report(Rule Id, Severity Level, const Provenance &Setting,
                             std::string Message, ArrayRef<Provenance> Others) {
  Diagnostic &D = Out.Found.emplace_back(Diagnostic{
      Id, Level, Setting.Loc ? Setting.Loc : Job, std::move(Message)});
  noteAssumption(Setting, D);
  for (const Provenance &Other : Others)
    for (const Operand &Leaf : leavesOf({Operand{Other}}))
      noteAssumption(Leaf.From, D);
  return D;
}
