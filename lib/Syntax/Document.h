//===- Document.h - A parsed config file ----------------------------------===//

#ifndef MESHC_SYNTAX_DOCUMENT_H
#define MESHC_SYNTAX_DOCUMENT_H

#include "Support/PasteMarks.h"
#include "Support/Paths.h"
#include "Syntax/Node.h"

#include "llvm/ADT/StringSet.h"

namespace meshc {

/// Something that we can read but some programs cannot. How much it matters is
/// for the file's framework to say.
struct Deviation {
  enum Kind {
    ByteOrderMark,
    Utf16,
    /// TOML: lines that end in a carriage return alone.
    ReturnsAlone,
    DuplicateKey,
    /// YAML: a second document, or a tag outside the core schema.
    ExtraDocument,
    CustomTag,
    /// JSON: what Hjson adds. Comments and trailing commas are apart because
    /// people write them on purpose.
    Comment,
    TrailingComma,
    LooseSyntax
  };

  Kind What;
  Location Loc;
  std::string Message;
};

class Document {
public:
  /// Readers recurse, so they stop at this depth.
  static constexpr unsigned MaxDepth = 200;

  /// Where YAML may have a tab between its tokens. PyYAML takes none; libyaml
  /// and Go's readers take one that does not indent.
  enum class Tabs { Nowhere, WithinLines };

  Document(const SourceFile &File, Format Language)
      : Document({&File, 0, File.text().size()}, Language) {}
  /// Reads only \p Part of a file, such as one of its YAML documents.
  Document(Location Part, Format Language, Tabs Rule = Tabs::Nowhere);
  /// An empty table.
  explicit Document(Location Loc)
      : File(*Loc.File), Part(Loc), Language(Format::Toml),
        Root(create(Node::Map, Loc)) {}
  Document(const Document &) = delete;
  Document &operator=(const Document &) = delete;

  const SourceFile &file() const { return File; }
  Location part() const { return Part; }
  Format format() const { return Language; }
  Tabs tabs() const { return TabRule; }
  /// Null exactly when there is an error.
  const Node *root() const { return Root; }
  const std::optional<Diagnostic> &error() const { return Error; }
  ArrayRef<Deviation> deviations() const { return Deviations; }
  /// Whether a table has keys that are not seen, as after `<<: !include`.
  bool isIncomplete() const { return IsIncomplete; }

  /// Puts \p Value at a dotted path, as an override on a command line does.
  void set(StringRef Path, Location KeyLoc, const Node *Value);
  Node *copy(const Node &N) { return &Nodes.emplace_back(N); }
  /// \p Table is one that this document has just made.
  void setRoot(Node *Table) { Root = Table; }
  /// Moves every location, for text that was put together from other files.
  /// \p Inspect sees each scalar before it moves.
  void relocate(function_ref<Location(const Location &)> Move,
                function_ref<void(Node &)> Inspect);

  /// \name For the readers
  /// @{
  Location range(size_t Begin, size_t End) const { return {&File, Begin, End}; }
  Node *create(Node::Kind Type, Location Loc);
  /// Keeps the first error. Returns null, for the reader to pass up.
  std::nullptr_t fail(Location Loc, std::string Message);
  void deviate(Deviation::Kind What, Location Loc, std::string Message);
  void markIncomplete() { IsIncomplete = true; }
  /// Keeps the last value of each key, as Python's readers do.
  void dropDuplicateKeys(Node &Map);
  /// @}

private:
  /// Asks for a reading that does not look for the cause of an error.
  struct AsItIs {};
  Document(Location Part, Format Language, Tabs Rule, AsItIs);

  bool hasAbsorbedMark() const;
  /// The mark of a web page that keeps the text from being read as it looks.
  std::optional<PasteMark> findHarmfulPaste() const;
  void setIn(Node &Table, StringRef Path, Location KeyLoc, const Node *Value);

  const SourceFile &File;
  Location Part;
  Format Language;
  bool IsIncomplete = false;
  Tabs TabRule = Tabs::Nowhere;
  std::deque<Node> Nodes;
  const Node *Root = nullptr;
  std::optional<Diagnostic> Error;
  std::vector<Deviation> Deviations;
};

/// The reader of each format. It gets valid UTF-8, and returns the root, or
/// null after Document::fail.
const Node *readToml(Document &Doc);
const Node *readYaml(Document &Doc);
const Node *readJson(Document &Doc);

/// The places of the documents in the YAML \p File, in order.
std::vector<Location> splitYamlDocuments(const SourceFile &File);

/// The words of \p Text that stand where a key would, with "[" before a TOML
/// table's name. They tell what a file is when it does not parse.
llvm::StringSet<> likelyKeys(StringRef Text);

} // namespace meshc

#endif // MESHC_SYNTAX_DOCUMENT_H
