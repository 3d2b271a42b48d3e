//===- Keys.cpp - Reads the keys that a framework declares ----------------===//

#include "Frontend/Repository/Declarations.h"

using namespace meshc;
using python::Block;
using python::ByKeyword;
using python::Expr;
using python::Statement;

static Checkout::Option optionWithDefault(const Expr *Default) {
  if (Default && (Default->is(Expr::String) || Default->is(Expr::Number)))
    return {.Default = Default->Text};
  return {};
}

static const Statement *findDataclass(const Block &Module, StringRef Name) {
  auto Found = llvm::find_if(Module, [&](const Statement &S) {
    return S.Type == Statement::Class && S.Value->Text == Name;
  });
  return Found == Module.end() ? nullptr : &*Found;
}

/// Lists the fields of \p Class under \p Section. Returns whether it has no
/// others, as it may if it or one of its sections is made from another class.
static bool readFields(const Block &Module, const Statement &Class,
                       StringRef Section, Checkout &Into) {
  // A class may hold itself, and so have any number of paths.
  constexpr size_t MaxKeys = 10'000, MaxDepth = 8;
  if (Into.Options.size() > MaxKeys || Section.count('.') > MaxDepth)
    return false;
  bool IsWhole = Class.Targets.empty();
  for (const Statement &S : Class.Body) {
    if (S.Targets.size() != 1 || !S.Targets[0]->is(Expr::Name))
      continue;
    std::string Path = joinPath(Section, S.Targets[0]->Text);
    if (S.Type == Statement::Assign && Into.Options.count(Path))
      Into.Options[Path] = optionWithDefault(S.Value);
    if (S.Type != Statement::Declare)
      continue;
    Into.Options[Path];
    if (const Statement *Inner = findDataclass(Module, S.Value->Text))
      IsWhole &= readFields(Module, *Inner, Path, Into);
    else
      IsWhole &= !Section.empty();
  }
  return IsWhole;
}

/// Calls \p Visit on every expression, and on the name of every declaration.
static void
forEachPart(const Block &Statements,
            function_ref<void(const Expr &, bool IsDeclared)> Visit) {
  for (const Statement &S : Statements) {
    if (S.Type == Statement::Declare)
      Visit(*S.Targets[0], true);
    else if (S.Value)
      S.Value->find([&](const Expr &Part) {
        Visit(Part, false);
        return false;
      });
    forEachPart(S.Body, Visit);
    forEachPart(S.Else, Visit);
  }
}

static void readDottedFlags(const Block &Statements, Checkout &Into) {
  forEachPart(Statements, [&](const Expr &Call, bool) {
    const Expr *Name =
        Call.receiverOf("add_argument") ? Call.argument(0, "") : nullptr;
    if (!Name || !Name->is(Expr::String))
      return;
    StringRef Path = StringRef(Name->Text).ltrim('-');
    if (!Path.contains('.'))
      return;
    Into.Options[Path] = optionWithDefault(Call.argument(ByKeyword, "default"));
    Into.Options[sectionOf(Path)];
  });
}

void meshc::readKeys(const Block &Statements, StringRef RootClass,
                     Checkout &Into) {
  if (const Statement *Root = findDataclass(Statements, RootClass))
    Into.HasAllOptions = readFields(Statements, *Root, "", Into);
  readDottedFlags(Statements, Into);
  // A parser that takes only the config's path says nothing about its keys.
  if (llvm::all_of(Into.Options.keys(), [](StringRef Path) {
        return isOneOf(Path, "job job.config_file");
      }))
    Into.Options.clear();
  Into.Lists = Into.Options.empty() ? Checkout::Names : Checkout::Paths;
  if (Into.Lists == Checkout::Paths)
    return;
  // A key that is no field is a string: an alias, or a constant to look up.
  forEachPart(Statements, [&](const Expr &Part, bool IsDeclared) {
    if (IsDeclared || Part.is(Expr::String))
      Into.Options[Part.Text];
  });
}
