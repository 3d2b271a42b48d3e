//===- Override.cpp - The words of Hydra's command line -------------------===//
//
// Mirrors the grammar in hydra/grammar of Hydra 1.3.
//
//===----------------------------------------------------------------------===//

#include "Config/Hydra/Override.h"

#include "Support/Blank.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using hydra::Override;

namespace {
/// Parses what follows the `=` of an override.
struct ValueParser {
  Document &Doc;
  const Provenance &From;
  StringRef Rest;
  /// Whether Hydra works the value out, as it does for `range(1,5)`.
  bool IsComputed = false;

  /// Null if the text is no value.
  Node *element(unsigned Depth = 0);

private:
  Node *create(Node::Kind Type);
  Node *quoted();
  Node *primitive();
  /// Reads the items up to \p Closer with \p Item.
  bool sequence(StringRef Closer, function_ref<bool()> Item);
  StringRef takeUnquoted(StringRef AlsoTakes);
  bool consume(StringRef Mark);
};
} // namespace

Node *ValueParser::create(Node::Kind Type) {
  Node *N = Doc.create(Type, From.Loc);
  N->Doubt = From.Reason;
  return N;
}

bool ValueParser::consume(StringRef Mark) {
  Rest = Rest.ltrim(" \t");
  return Rest.consume_front(Mark);
}

// Hydra takes no `~`, but meshc's shell leaves one where bash would expand it.
StringRef ValueParser::takeUnquoted(StringRef AlsoTakes) {
  size_t End = 0;
  while (End < Rest.size()) {
    StringRef Next = Rest.drop_front(End);
    if (Next.starts_with("${") && Next.contains('}'))
      End += Next.find('}') + 1;
    else if (Next.size() > 1 && Next[0] == '\\' &&
             StringRef("\\()[]{}:=, \t").contains(Next[1]))
      End += 2;
    else if (llvm::isAlnum(Next[0]) || AlsoTakes.contains(Next[0]) ||
             StringRef("_/-\\+.$%*@?| \t~").contains(Next[0]))
      ++End;
    else
      break;
  }
  return std::exchange(Rest, Rest.drop_front(End)).take_front(End).trim();
}

Node *ValueParser::quoted() {
  for (size_t End = 1; End < Rest.size(); End += Rest[End] == '\\' ? 2 : 1)
    if (Rest[End] == Rest[0]) {
      Node *N = create(Node::String);
      N->Text = Rest.slice(1, End);
      N->Quoted = true;
      Rest = Rest.drop_front(End + 1);
      return N;
    }
  return nullptr;
}

bool ValueParser::sequence(StringRef Closer, function_ref<bool()> Item) {
  if (consume(Closer))
    return true;
  do {
    if (!Item())
      return false;
  } while (consume(","));
  return consume(Closer);
}

Node *ValueParser::primitive() {
  StringRef Text = takeUnquoted(":");
  if (Rest.starts_with("(") && Rest.ends_with(")") &&
      isOneOf(Text, "int float str bool range choice interval glob sort "
                    "shuffle tag extend_list json_str")) {
    IsComputed = true;
    Rest = "";
  }
  if (Text.empty())
    return nullptr;
  Node *N = create(Node::String);
  N->Text = Text;
  std::string Digits = llvm::join(llvm::split(Text, '_'), "");
  bool IsNumeric = Text.find_first_not_of("0123456789_+-.eE") == Text.npos;
  if (int64_t Number = 0; IsNumeric && llvm::to_integer(Digits, Number, 10))
    N->setInteger(Number);
  else if (IsNumeric && llvm::to_float(Digits, N->Real))
    N->Type = Node::Float;
  else if (Text.equals_insensitive("null"))
    N->Type = Node::Null;
  else if (isOneOf(Text.lower(), "true false")) {
    N->Type = Node::Bool;
    N->Whole = Text.equals_insensitive("true");
  }
  return N;
}

Node *ValueParser::element(unsigned Depth) {
  if (Depth > Document::MaxDepth)
    return nullptr;
  if (consume("[")) {
    Node *List = create(Node::List);
    auto Item = [&] { return List->Items.emplace_back(element(Depth + 1)); };
    return sequence("]", Item) ? List : nullptr;
  }
  if (consume("{")) {
    Node *Map = create(Node::Map);
    auto Item = [&] {
      StringRef Key = takeUnquoted("");
      const Node *Value = consume(":") ? element(Depth + 1) : nullptr;
      Map->Entries.push_back({Key.str(), From.Loc, Value});
      return Value && !Key.empty();
    };
    return sequence("}", Item) ? Map : nullptr;
  }
  return Rest.starts_with("'") || Rest.starts_with("\"") ? quoted()
                                                         : primitive();
}

static void reportRefusal(Preparation &P, const Provenance &Word,
                          std::string Why, StringRef Help) {
  Diagnostic &D =
      P.Found.emplace_back(Diagnostic{Rule::BrokenCommand,
                                      Severity::Error,
                                      Word.Loc ? Word.Loc : P.Doc.root()->Loc,
                                      std::move(Why),
                                      {},
                                      Help.str()});
  noteAssumption(Word, D);
}

static const Node *readValue(Preparation &P, const Argument &Word,
                             bool Sweeps) {
  auto [Key, Text] = StringRef(Word.Text).ltrim('+').split('=');
  Provenance From = Word.ValueFrom;
  From.Loc = From.Loc ? From.Loc : P.Doc.root()->Loc;
  Node *Unknown = P.Doc.create(Node::Placeholder, From.Loc);
  Unknown->Text = Text;
  Unknown->Doubt = From.Reason;
  if (From.Kind == Origin::Unknown)
    return Unknown;
  if (Text.trim().empty())
    return P.Doc.create(Node::String, From.Loc);

  ValueParser Parser{P.Doc, From, Text};
  const Node *Value = Parser.element();
  StringRef Rest = Parser.Rest.trim();
  if (Value && Rest.empty() && !Parser.IsComputed)
    return Value;
  if (isBlank(Text, From.Loc)) {
    Unknown->Doubt = formatted("{} is a template's blank", Text);
    return Unknown;
  }
  bool IsSweep = Value && Rest.starts_with(",");
  Unknown->Doubt = formatted(
      "Hydra {} {}", IsSweep && Sweeps ? "sweeps over" : "works out", Key);
  // An interpolation inside another is for OmegaConf to judge.
  if (!Parser.IsComputed && !(IsSweep && Sweeps) && Text.count("${") < 2)
    reportRefusal(
        P, From,
        formatted("Hydra cannot parse the value of {}, which {}", Key,
                  Rest.empty() ? "ends too early"
                               : formatted("has '{}' where Hydra takes none",
                                           Rest.take_while([&](char C) {
                                             return C == Rest[0] ||
                                                    !llvm::isASCII(C);
                                           }))),
        IsSweep ? "write a list as [a,b], or quote the text for Hydra too"
                : "quote the value for Hydra too, as in \"key='value'\"");
  return Unknown;
}

static bool isKey(StringRef Name) {
  return !Name.empty() && llvm::all_of(Name, [](char C) {
    return llvm::isAlnum(C) || StringRef("_-.$/@").contains(C);
  });
}

bool hydra::overridesUnder(const Invocation &Call, StringRef Prefix) {
  return llvm::any_of(Call.Arguments, [&](const Argument &Word) {
    StringRef Text = StringRef(Word.Text).ltrim('+');
    return Text.starts_with(Prefix) && Text.contains('=');
  });
}

/// The place of \p Key in the word at \p Word, if it stands there as it is.
static Location placeOfKey(Location Word, StringRef Key) {
  size_t Offset = Word.text().find(Key);
  return Offset == StringRef::npos ? Word
                                   : Location{Word.File, Word.Begin + Offset,
                                              Word.Begin + Offset + Key.size()};
}

/// Whether \p Key names a path, and \p Phrase, whose last word is at \p Last,
/// is written in quotes and describes one, as in `MODEL="the trained model"`.
static bool describesAPath(StringRef Key, StringRef Phrase, Location Last) {
  return Last && !Phrase.contains('/') &&
         mentions(lastPart(Key), "path dir file files") &&
         llvm::any_of(std::array{'"', '\''}, [&](char Quote) {
           return Last.File->lineAt(Last.Begin)
               .contains(Quote + Phrase.str() + Quote);
         });
}

/// \p Words, with each blank such as "your model's path" in one piece. The
/// shell splits it, but will not split what takes its place.
static std::vector<Argument> joinBlanks(ArrayRef<Argument> Words) {
  auto IsProse = [](const Argument &Word) {
    return Word.known() && !Word.Text.starts_with("-") &&
           !Word.Text.starts_with("~") && !StringRef(Word.Text).contains('=');
  };
  std::vector<Argument> Joined;
  while (!Words.empty()) {
    ArrayRef<Argument> Run =
        Words.take_front(1 + Words.drop_front().take_while(IsProse).size());
    Words = Words.drop_front(Run.size());
    Argument Whole = Run.front();
    for (const Argument &Next : Run.drop_front())
      Whole.Text += " " + Next.Text;
    if (auto [Key, Phrase] = StringRef(Whole.Text).split('=');
        Run.size() > 1 && (isBlank(Phrase, Whole.From.Loc) ||
                           describesAPath(Key, Phrase, Run.back().From.Loc)))
      Joined.push_back(std::move(Whole));
    else
      llvm::append_range(Joined, Run);
  }
  return Joined;
}

std::vector<Override> hydra::readOverrides(Preparation &P, bool IsStrict) {
  std::vector<Override> All;
  bool Sweeps = CommandLine(*P.Call).hasAny("-m --multirun");
  bool IsOptionsValue = false;
  for (const Argument &Word : joinBlanks(P.Call->Arguments)) {
    StringRef Key = StringRef(Word.Text).split('=').first;
    bool HasValue = Key != Word.Text, IsOption = Key.starts_with("-");
    bool MayBeValue = std::exchange(IsOptionsValue, IsOption && !HasValue);
    if (IsOption || Word.Hides != Argument::Nothing ||
        (MayBeValue && !HasValue))
      continue;
    Override::Action Does = Key.consume_front("++")  ? Override::Force
                            : Key.consume_front("+") ? Override::Append
                            : Key.consume_front("~") ? Override::Delete
                                                     : Override::Set;
    Location Loc = Word.From.Loc ? Word.From.Loc : P.Doc.root()->Loc;
    if (isKey(Key) && (HasValue || Does == Override::Delete))
      All.push_back({Does, Key.str(), placeOfKey(Loc, Key),
                     Does == Override::Delete ? P.Doc.create(Node::Null, Loc)
                                              : readValue(P, Word, Sweeps)});
    else if (!Word.known())
      P.Unseen.Anything = Word.From.Reason;
    // A command that is cut short has a finding of its own.
    else if (IsStrict && P.Unseen.Anything.empty()) {
      P.Unseen.Anything = "Hydra refuses a word";
      reportRefusal(P, Word.From,
                    formatted("Hydra takes only overrides of the form "
                              "key=value, and this word is '{}'",
                              Word.Text),
                    "");
    }
  }
  return All;
}
