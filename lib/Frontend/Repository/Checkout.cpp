//===- Checkout.cpp - Reads a repository's copy of a framework ------------===//

#include "Frontend/Repository/Checkout.h"
#include "Frontend/Repository/Declarations.h"
#include "Python/Parser.h"
#include "Support/Paths.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace meshc;
using python::Block;
using python::Expr;
using python::Statement;

/// Empty if \p File does not parse.
static Block parseOrEmpty(const SourceFile &File, python::Arena &Nodes) {
  return llvm::expectedToStdOptional(python::Parser::parse(File, Nodes))
      .value_or(Block());
}

/// As parseOrEmpty, for a file without which the copy's options are not known.
static Block parseOptions(const SourceFile &File, python::Arena &Nodes,
                          Checkout &Into) {
  Into.Files.push_back(&File);
  Expected<Block> Statements = python::Parser::parse(File, Nodes);
  if (Into.Parser.empty() || !Statements)
    Into.Parser = File.path();
  if (Statements)
    return std::move(*Statements);
  Into.Unread = toString(Statements.takeError());
  return {};
}

static void readVersion(const SourceFile &File, Checkout &Into) {
  auto Take = [&](StringRef Text, Location Loc) {
    Into.At = Version::parse(leadingVersion(Text)).value_or(Version());
    Into.Label = {Text.str(), {Origin::Written, "", "", Loc}};
  };
  if (!File.path().ends_with(".py"))
    return Take(File.lineAt(0).trim(), {&File});
  python::Arena Nodes;
  Version At;
  std::array Parts{&At.Major, &At.Minor, &At.Patch};
  for (const Statement &S : parseOrEmpty(File, Nodes)) {
    if (S.Type != Statement::Assign || S.Targets.size() != 1)
      continue;
    if (S.Targets[0]->is(Expr::Name, "__version__") &&
        S.Value->is(Expr::String) && !Into.At)
      Take(S.Value->Text, S.Value->Loc);
    for (auto [Name, Part] : llvm::zip(words("MAJOR MINOR PATCH"), Parts))
      if (S.Targets[0]->is(Expr::Name, Name) &&
          llvm::to_integer(S.Value->Text, *Part))
        Take(toText(At), S.Value->Loc);
  }
}

std::shared_ptr<const Checkout> meshc::readCheckout(StringRef Root,
                                                    const SourceLayout &Layout,
                                                    SourceManager &Sources) {
  auto Open = [&](StringRef Path) {
    return Sources.tryOpen(shortPath(absolutePath(Path, Root)));
  };
  Checkout Read{.Root = Root.str(), .HasGuards = !Layout.Rules.empty()};
  python::Arena Nodes;
  for (StringRef Path : words(Layout.Parsers))
    if (const SourceFile *File = Read.Files.empty() ? Open(Path) : nullptr)
      readFlags(parseOptions(*File, Nodes, Read), File->text(), Layout, Read);
  if (!Layout.Schemas.empty()) {
    Block Statements;
    for (StringRef Path : words(Layout.Schemas))
      if (const SourceFile *File = Open(Path))
        llvm::append_range(Statements, parseOptions(*File, Nodes, Read));
    if (Read.Files.empty())
      return nullptr;
    if (Read.Unread.empty())
      readKeys(Statements, Layout.RootClass, Read);
  }

  if (!Read.Files.empty())
    Read.Label = {Layout.Unversioned.str(),
                  {Origin::Written, "", "", {Read.Files.front()}}};
  if (!Layout.Unversioned.empty())
    Read.At = Always;
  for (StringRef Path : words(Layout.VersionFile))
    if (const SourceFile *File = Open(Path))
      readVersion(*File, Read);
  if (!Read.Label.known())
    return nullptr;

  for (StringRef Item : words(Layout.Rules)) {
    auto [Path, Setting] = Item.split(':');
    if (const SourceFile *File = Open(Path)) {
      readGuards(parseOrEmpty(*File, Nodes), Setting, Read);
      Read.Files.push_back(File);
    }
  }
  for (StringRef Path : words(Layout.Texts))
    if (const SourceFile *File = Open(Path))
      Read.Files.push_back(File);
  return std::make_shared<Checkout>(std::move(Read));
}

bool meshc::isPatchedBy(const SourceFile *Program, const Checkout &Source,
                        const SourceLayout &Layout, SourceManager &Sources) {
  if (!Program && !Layout.StockProgram.empty())
    Program = Sources.tryOpen(
        shortPath(absolutePath(Layout.StockProgram, Source.Root)));
  if (!Program)
    return false;
  std::string Parser = absolutePath(Source.Parser);
  for (StringRef Line : llvm::split(Program->text(), '\n')) {
    if (!Line.consume_front("import ") && !Line.consume_front("from "))
      continue;
    StringRef Package = Line.take_front(Line.find_first_of(". \r"));
    std::string Folder = absolutePath(Package, Source.Root);
    if (Package.empty() || Parser.starts_with(Folder + "/"))
      continue;
    // Most imports are of libraries. Unlike skim, status remembers that.
    std::string Init = Folder + "/__init__.py";
    // The program names the patch, or the package imports it in its turn.
    if (mentions(Line.split(" import ").first.rtrim(),
                 "patch patches patcher") ||
        mentions(Line.rtrim(), "adaptor") ||
        (Sources.status(Init).exists() &&
         Sources.skim(Init).text().contains("adaptor")))
      return true;
  }
  return false;
}

bool meshc::leavesFlagsTo(const SourceFile &Program, const Checkout &Source,
                          const SourceLayout &Layout) {
  auto Has = [&](StringRef Name) { return Program.text().contains(Name); };
  return llvm::sys::path::parent_path(absolutePath(Program.path())) ==
             absolutePath(Layout.ProgramFolder, Source.Root) &&
         Has(Layout.MainCall) && llvm::none_of(words(Layout.Extender), Has) &&
         llvm::none_of(words(Layout.Lenience), Has) &&
         llvm::none_of(words("argv argparse add_argument"), Has);
}
