//===- Document.cpp - A parsed config file --------------------------------===//

#include "Syntax/Document.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace meshc;

Document::Document(Location Part, Format Language, Tabs Rule)
    : Document(Part, Language, Rule, AsItIs()) {
  if (std::optional<PasteMark> Cause = findHarmfulPaste()) {
    Root = nullptr;
    Error = explainPasteMark(
        *Cause, Severity::Error,
        Cause->What == PasteMark::Fence
            ? formatted("it is not valid {}", Language)
            : formatted(
                  "{} does not take it for the character that it looks like",
                  Language));
  }
}

Document::Document(Location Part, Format Language, Tabs Rule, AsItIs)
    : File(*Part.File), Part(Part), Language(Language), TabRule(Rule) {
  auto ByteAt = [&](size_t Offset) {
    return range(Part.Begin + Offset, Part.Begin + Offset + 1);
  };
  if (size_t Offset = 0; !llvm::json::isUTF8(Part.text(), &Offset))
    fail(ByteAt(Offset), "this byte is not UTF-8");
  if (size_t Offset = Part.text().find('\0'); Offset != StringRef::npos)
    fail(ByteAt(Offset), "this is a NUL byte");
  if (Error)
    return;
  if (File.encoding() == SourceFile::Encoding::Utf16)
    deviate(Deviation::Utf16, range(0, 0), "the file is saved as UTF-16");
  if (File.encoding() == SourceFile::Encoding::Utf8WithMark)
    deviate(Deviation::ByteOrderMark, range(0, 0),
            "the file starts with a byte-order mark");
  if (File.encoding() == SourceFile::Encoding::ReturnsAlone &&
      Language == Format::Toml)
    deviate(Deviation::ReturnsAlone, range(0, 0),
            "the lines end in a carriage return alone");

  const Node *Read = Language == Format::Toml   ? readToml(*this)
                     : Language == Format::Yaml ? readYaml(*this)
                                                : readJson(*this);
  if (!Error)
    Root = Read;
}

/// YAML and Hjson take a mark that stands for a space or a quote as part of a
/// key or of a bare value, with no error.
bool Document::hasAbsorbedMark() const {
  auto StartsWithMark = [](const Location &Loc) {
    std::optional<PasteMark> Mark = pasteMarkAt(Loc.text());
    return Mark && Mark->What != PasteMark::Dash;
  };
  return Root->isScalar() || llvm::any_of(Nodes, [&](const Node &N) {
           return (Language == Format::Json && StartsWithMark(N.Loc)) ||
                  llvm::any_of(N.Entries, [&](const Entry &E) {
                    return StartsWithMark(E.KeyLoc);
                  });
         });
}

std::optional<PasteMark> Document::findHarmfulPaste() const {
  if (Root && !hasAbsorbedMark())
    return std::nullopt;
  std::vector<PasteMark> Marks = findPasteMarks(Part);
  std::erase_if(Marks, [](const PasteMark &Mark) {
    return Mark.What == PasteMark::Dash;
  });
  if (Marks.empty())
    return std::nullopt;

  // They are the cause only if the text is a table without them.
  std::string Plain;
  size_t Copied = Part.Begin;
  for (const PasteMark &Mark : Marks) {
    Plain += File.text().slice(Copied, Mark.Loc.Begin);
    Plain += Mark.Plain;
    Copied = Mark.Loc.End;
  }
  SourceFile Mended("", Plain + File.text().slice(Copied, Part.End).str());
  Document Trial({&Mended, 0, Mended.text().size()}, Language, TabRule,
                 AsItIs());
  if (!Trial.Root || !Trial.Root->is(Node::Map))
    return std::nullopt;
  auto Suspicion = [&](const PasteMark &Mark) {
    bool IsAtError =
        Error && File.lineOf(Error->Loc.Begin) == File.lineOf(Mark.Loc.Begin);
    return std::tuple(Mark.What == PasteMark::Fence, IsAtError,
                      Mark.What == PasteMark::Space);
  };
  return *std::ranges::max_element(Marks, {}, Suspicion);
}

Node *Document::create(Node::Kind Type, Location Loc) {
  return &Nodes.emplace_back(Node{Type, Loc});
}

std::nullptr_t Document::fail(Location Loc, std::string Message) {
  if (!Error)
    Error = Diagnostic{Rule::Syntax, Severity::Error, Loc, std::move(Message)};
  return nullptr;
}

void Document::deviate(Deviation::Kind What, Location Loc,
                       std::string Message) {
  Deviations.push_back({What, Loc, std::move(Message)});
}

void Document::dropDuplicateKeys(Node &Map) {
  llvm::SmallDenseSet<StringRef, 128> Keys;
  if (llvm::all_of(Map.Entries,
                   [&](const Entry &E) { return Keys.insert(E.Key).second; }))
    return;
  llvm::DenseMap<StringRef, size_t> Places;
  std::vector<Entry> Distinct;
  Distinct.reserve(Map.Entries.size());
  for (const Entry &E : Map.Entries) {
    auto [Place, IsNew] = Places.try_emplace(E.Key, Distinct.size());
    if (IsNew) {
      Distinct.push_back(E);
      continue;
    }
    Entry &Earlier = Distinct[Place->second];
    // YAML's readers take a repeat, so one with the same value changes nothing.
    if (Language != Format::Yaml || !E.Value->repeats(*Earlier.Value))
      deviate(Deviation::DuplicateKey, E.KeyLoc,
              formatted("'{}' is already set on line {}", E.Key,
                        File.lineOf(Earlier.KeyLoc.Begin)));
    Earlier = E;
  }
  Map.Entries = std::move(Distinct);
}

void Document::setIn(Node &Table, StringRef Path, Location KeyLoc,
                     const Node *Value) {
  if (!Table.is(Node::Map))
    Table = {Node::Map, KeyLoc};
  auto [Key, Rest] = Path.split('.');
  if (!Rest.empty() && Rest.count('.') < MaxDepth) {
    // A copy, since an alias may share the table.
    const Node *Old = Table.find(Key);
    Node *Inner = Old ? copy(*Old) : create(Node::Map, KeyLoc);
    setIn(*Inner, Rest, KeyLoc, Value);
    Value = Inner;
  }
  std::erase_if(Table.Entries,
                [Key = Key](const Entry &E) { return E.Key == Key; });
  Table.Entries.push_back({Key.str(), KeyLoc, Value});
}

void Document::set(StringRef Path, Location KeyLoc, const Node *Value) {
  // Nothing shares the root.
  setIn(*const_cast<Node *>(Root), Path, KeyLoc, Value);
}

void Document::relocate(function_ref<Location(const Location &)> Move,
                        function_ref<void(Node &)> Inspect) {
  for (Node &N : Nodes) {
    if (N.isScalar())
      Inspect(N);
    N.Loc = Move(N.Loc);
    for (Entry &E : N.Entries)
      E.KeyLoc = Move(E.KeyLoc);
  }
  for (Deviation &D : Deviations)
    D.Loc = Move(D.Loc);
  if (Error)
    Error->Loc = Move(Error->Loc);
}

llvm::StringSet<> meshc::likelyKeys(StringRef Text) {
  llvm::StringSet<> Keys;
  std::string Plain = withoutPasteMarks(Text);
  Text = Plain;
  while (!Text.empty()) {
    Text = Text.ltrim(" \t\"'");
    size_t Bracket = Text.starts_with("[") ? 1 : 0;
    StringRef Word = Text.drop_front(Bracket).take_while(isInName);
    Keys.insert(Text.take_front(Bracket + Word.size()));

    size_t Next = Text.find_first_of("\n{,#");
    if (Next != StringRef::npos && Text[Next] == '#')
      Next = Text.find('\n', Next);
    Text = Text.substr(Next).substr(1);
  }
  return Keys;
}
