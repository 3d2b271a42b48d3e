//===- Checkout.cpp - Reads a repository's copy of a framework ------------===//

#include "Frontend/Repository/Checkout.h"
#include "Python/Parser.h"
#include "Support/Paths.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using python::Block;
using python::ByKeyword;
using python::Expr;
using python::Statement;

namespace {
/// Walks the statements of one file, without following any call.
struct SourceWalker {
  Checkout &Into;
  /// The settings that the enclosing `if`s test.
  std::vector<std::string> Tested = {};
  /// The file's functions, and those that are handed a parser.
  llvm::StringSet<> Defined = {}, Extenders = {};
  bool HasComputedFlag = false;

  void walk(const Block &Statements);
  void addTested(const Expr &Condition);
  void readCall(const Expr &Call);
};
} // namespace

static bool isLiteral(const Expr *E) {
  return E->is(Expr::String) || E->is(Expr::Number);
}

void SourceWalker::addTested(const Expr &Condition) {
  Condition.find([&](const Expr &Part) {
    if (Part.is(Expr::Attribute) || Part.is(Expr::Name) ||
        Part.is(Expr::String))
      Tested.push_back(Checkout::stemOf(Part.Text));
    return false;
  });
}

void SourceWalker::readCall(const Expr &Call) {
  if (!Call.receiverOf("add_argument")) {
    if (llvm::any_of(llvm::drop_begin(Call.Items), [](const Expr *Given) {
          return (Given->is(Expr::Keyword) ? Given->Items[0] : Given)
              ->is(Expr::Name, "parser group");
        }))
      Extenders.insert(Call.callee());
    return;
  }
  Checkout::Option Declared;
  if (const Expr *Default = Call.argument(ByKeyword, "default");
      Default && isLiteral(Default))
    Declared.Default = Default->Text;
  // A type such as `str.lower` changes a value before it is compared.
  const Expr *Convert = Call.argument(ByKeyword, "type");
  if (const Expr *List = Call.argument(ByKeyword, "choices");
      List && List->is(Expr::Sequence) &&
      llvm::all_of(List->Items, isLiteral) &&
      (!Convert || Convert->is(Expr::Name, "str")))
    Declared.Choices =
        joined(llvm::map_range(List->Items, std::mem_fn(&Expr::Text)), " ");
  const Expr *Action = Call.argument(ByKeyword, "action");
  for (const Expr *Given : llvm::drop_begin(Call.Items)) {
    if (!Given->is(Expr::String)) {
      HasComputedFlag |= !Given->is(Expr::Keyword) || Given->Text == "*";
      continue;
    }
    if (Declared.Name.empty() && Given->Text.starts_with("--"))
      Declared.Name = hyphenated(Given->Text);
    Into.Options[Given->Text] = Declared;
    if (Action && Action->Text == "BooleanOptionalAction")
      Into.Options["--no-" + StringRef(Given->Text).ltrim('-').str()];
  }
}

void SourceWalker::walk(const Block &Statements) {
  for (const Statement &S : Statements) {
    size_t Enclosing = Tested.size();
    if (S.Type == Statement::If || S.Type == Statement::Assert)
      addTested(*S.Value);
    else if (S.Type == Statement::Function)
      Defined.insert(S.Value->Text);
    else if (S.Value)
      S.Value->find([&](const Expr &Part) {
        if (Part.is(Expr::Call))
          readCall(Part);
        return false;
      });
    if (S.Type == Statement::Assert || S.Type == Statement::Raise)
      Into.Guards.emplace_back().insert(Tested.begin(), Tested.end());
    walk(S.Body);
    walk(S.Else);
    Tested.resize(Enclosing);
  }
}

/// Empty if \p File does not parse.
static Block parseOrEmpty(const SourceFile &File, python::Arena &Nodes) {
  return llvm::expectedToStdOptional(python::Parser::parse(File, Nodes))
      .value_or(Block());
}

static void readVersion(const SourceFile &File, Checkout &Into) {
  if (!File.path().ends_with(".py")) {
    StringRef Text = File.lineAt(0).trim();
    Into.At = Version::parse(Text.take_while([](char C) {
                                   return llvm::isDigit(C) || C == '.';
                                 })
                                 .rtrim('.'))
                  .value_or(Version());
    Into.Label = {Text.str(), {Origin::Written, "", "", {&File}}};
    return;
  }
  python::Arena Nodes;
  for (const Statement &S : parseOrEmpty(File, Nodes))
    for (auto [Name, Part] : {std::pair{"MAJOR", &Into.At.Major},
                              {"MINOR", &Into.At.Minor},
                              {"PATCH", &Into.At.Patch}})
      if (S.Type == Statement::Assign && S.Targets.size() == 1 &&
          S.Targets[0]->is(Expr::Name, Name) &&
          llvm::to_integer(S.Value->Text, *Part))
        Into.Label = {toText(Into.At), {Origin::Written, "", "", S.Value->Loc}};
}

static void readParser(const SourceFile &File, const SourceLayout &Layout,
                       Checkout &Into) {
  Into.Parser = File.path();
  Into.Files.push_back(&File);
  python::Arena Nodes;
  Expected<Block> Statements = python::Parser::parse(File, Nodes);
  if (!Statements) {
    Into.Unread = toString(Statements.takeError());
    return;
  }
  SourceWalker Walker{Into};
  Walker.walk(*Statements);
  Into.HasLibraryFlags = Walker.Extenders.erase(Layout.LibraryCall);
  if (Into.HasLibraryFlags)
    for (StringRef Name : words(Layout.LibraryFlags))
      Into.Options[Name];
  // A program's own flags are that program's business.
  Walker.Defined.insert(Layout.Extender);
  Into.HasAllOptions =
      File.text().contains("allow_abbrev=False") &&
      File.text().contains(".parse_args()") && !Walker.HasComputedFlag &&
      !Into.Options.empty() &&
      llvm::all_of(Walker.Extenders.keys(), [&](StringRef Name) {
        return Walker.Defined.contains(Name);
      });
}

std::shared_ptr<const Checkout> meshc::readCheckout(StringRef Root,
                                                    const SourceLayout &Layout,
                                                    SourceManager &Sources) {
  auto Open = [&](StringRef Path) -> const SourceFile * {
    Expected<const SourceFile &> File =
        Sources.open(shortPath(absolutePath(Path, Root)));
    return llvm::errorToBool(File.takeError()) ? nullptr : &*File;
  };
  Checkout Read{.Root = Root.str()};
  for (StringRef Path : words(Layout.Parsers))
    if (const SourceFile *File = Read.Files.empty() ? Open(Path) : nullptr) {
      readParser(*File, Layout, Read);
      Read.Label = {Layout.Unversioned.str(),
                    {Origin::Written, "", "", {File}}};
    }
  if (const SourceFile *File = Open(Layout.VersionFile))
    readVersion(*File, Read);
  if (!Read.Label.known())
    return nullptr;
  for (StringRef Item : words(Layout.Rules)) {
    auto [Path, Setting] = Item.split(':');
    if (const SourceFile *File = Open(Path)) {
      python::Arena Nodes;
      SourceWalker{Read, {Setting.str()}}.walk(parseOrEmpty(*File, Nodes));
      Read.Files.push_back(File);
    }
  }
  for (StringRef Path : words(Layout.Texts))
    if (const SourceFile *File = Open(Path))
      Read.Files.push_back(File);
  return std::make_shared<Checkout>(std::move(Read));
}

bool meshc::leavesFlagsTo(const SourceFile &Program, const Checkout &Source,
                          const SourceLayout &Layout) {
  auto Has = [&](StringRef Name) { return Program.text().contains(Name); };
  return llvm::sys::path::parent_path(absolutePath(Program.path())) ==
             Source.Root &&
         Has(Layout.MainCall) && !Has(Layout.Extender) &&
         !Has(Layout.Lenience) &&
         llvm::none_of(words("argv argparse add_argument"), Has);
}
