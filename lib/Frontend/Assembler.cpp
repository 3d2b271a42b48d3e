//===- Assembler.cpp - Makes one job of several files ---------------------===//

#include "Frontend/Assembler.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using shell::Text;

/// Parses a config that a script may have written, and points each of its
/// values at the place where that was written.
static std::unique_ptr<Document>
parseConfig(const Text &Contents, Format Language, SourceManager &Sources) {
  const SourceFile *OnDisk = Contents.wholeFile();
  if (OnDisk && !Contents.uncertainty())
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
            Contents.location(Loc.Begin, std::max(Loc.End, Loc.Begin + 1));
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
  else if (N->Text == "null" && !StringRef(Flag.Name).starts_with("--"))
    N->Type = Node::Null;
  for (const Argument &A : Values) {
    if (!A.From.Reason.empty() && !N->is(Node::Placeholder))
      N->Doubt = A.From.Reason;
    if (!A.known())
      N->Type = Node::Placeholder;
  }
  return N;
}

Document *Assembler::open(const Argument &Path, Format Language,
                          std::string &Missing) {
  std::optional<Text> Contents = Read(Path.Text);
  if (!Contents || Contents->empty()) {
    Missing = Path.known() ? formatted("{} is not here", Path.Text)
                           : Path.From.Reason;
    return nullptr;
  }
  Document &Doc = *Documents.emplace_back(
      parseConfig(*Contents, Language, Lower.sources()));
  if (Doc.root() && Doc.root()->is(Node::Map)) {
    Configs.push_back(Doc.root()->Loc);
    return &Doc;
  }
  Missing = Contents->known() ? "its config does not parse"
                              : Contents->uncertainty()->Reason;
  if (Contents->known() && Doc.error() && Doc.error()->Loc)
    Out.Found.push_back(*Doc.error());
  return nullptr;
}

const Node *Assembler::peek(StringRef Path, Format Language) {
  auto [Place, IsNew] = Peeked.try_emplace({Path.str(), Language});
  const Node *&Root = Place->second;
  if (std::optional<Text> Contents = IsNew ? Read(Path) : std::nullopt;
      Contents && !Contents->empty())
    Root = Documents
               .emplace_back(parseConfig(*Contents, Language, Lower.sources()))
               ->root();
  return Root && Root->is(Node::Map) ? Root : nullptr;
}

Job Assembler::lower(const Framework &F, Document &Doc,
                     ArrayRef<const Node *> More, LoadContext Around) {
  if (F.Prepare) {
    Preparation Step{Doc, More, Around.Unseen, Out.Found};
    F.Prepare(Step);
  }
  if (Patch *Wanted = Lower.options().Patch)
    Wanted->applyTo(Doc, F);
  return Lower.lower(F, Doc, *Loc.File, std::move(Around), *this, Out);
}

Job Assembler::assemble(const Framework &F, Document &Doc) {
  return lower(F, Doc, {}, {});
}

Job Assembler::assemble(const Framework &F, Binding Bound) {
  llvm::append_range(Out.Found, Bound.Found);
  std::string Missing;
  auto Open = [&](const Argument &Path) {
    std::optional<Format> Named = formatOf(Path.Text);
    return open(Path,
                Named && llvm::is_contained(F.Formats, *Named)
                    ? *Named
                    : F.Formats.front(),
                Missing);
  };
  Document *Doc = Bound.Config ? Open(*Bound.Config) : nullptr;
  std::vector<const Node *> More;
  for (const Argument &Path : Bound.MoreConfigs)
    if (const Document *Next = Open(Path))
      More.push_back(Next->root());
  // Each override searches the table that it goes into.
  constexpr size_t MaxOverrides = 2000;
  if (Bound.Overrides.size() > MaxOverrides) {
    Missing = formatted("the program has more than {} flags", MaxOverrides);
    Bound.Overrides.clear();
    Out.stopAt(Loc, Missing);
  }
  if (!Missing.empty()) {
    Bound.Unseen.Anything = Missing;
    Out.Skipped.push_back({Rule::InvalidValue, Missing});
  }
  if (!Doc)
    Doc = Documents.emplace_back(std::make_unique<Document>(Loc)).get();
  for (const CommandLineFlag &Flag : Bound.Overrides)
    if (Flag.From.Kind != Origin::Unknown)
      Doc->set(Flag.Name, Flag.Loc ? Flag.Loc : Loc,
               nodeOf(Flag, F.keysFor(*Doc->root()), *Doc));
  return lower(F, *Doc, More, {Bound.Unseen, Bound.IsExtended});
}

Job Assembler::lowerPart(const Framework &F, const Node &Named) {
  if (Named.is(Node::Map)) {
    Document &Doc =
        *Documents.emplace_back(std::make_unique<Document>(Named.Loc));
    Doc.setRoot(Doc.copy(Named));
    return assemble(F, Doc);
  }
  return assemble(
      F, Binding{Argument{
             Named.Text,
             {Named.is(Node::Placeholder) ? Origin::Unknown : Origin::Written,
              "", Named.Doubt}}});
}
