//===- Release.cpp - The code that will run a job -------------------------===//

#include "IR/Release.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace meshc;

const Checkout::Option *Checkout::find(StringRef Flag) const {
  auto Found = Options.find(Flag);
  if (Found == Options.end())
    Found = Options.find("--" + underscored(Flag.ltrim('-')));
  return Found == Options.end() ? nullptr : &Found->second;
}

bool Checkout::definesKey(StringRef Path) const {
  return listsKeys() && Options.count(Lists == Names ? lastPart(Path) : Path);
}

/// Whether \p Code has \p Text, on a line that is not commented out.
static bool hasLive(StringRef Code, StringRef Text) {
  for (size_t At = Code.find(Text); At < Code.size();
       At = Code.find(Text, Code.find('\n', At + 1)))
    if (!Code.substr(Code.rfind('\n', At) + 1).ltrim(" \t").starts_with("#"))
      return true;
  return false;
}

bool Checkout::mentions(StringRef Text, StringRef InPath) const {
  std::lock_guard Guard(Searched->Lock);
  auto [Place, IsNew] =
      Searched->Mentions.try_emplace({Text.str(), InPath.str()});
  if (IsNew)
    Place->second = llvm::any_of(Files, [&](const SourceFile *File) {
      return File->path().contains(InPath) && hasLive(File->text(), Text);
    });
  return Place->second;
}

/// Adds the names and flags in \p Code, outside the lines that are commented
/// out, with underscores and without leading dashes.
static void addNames(StringRef Code, llvm::StringSet<> &Into) {
  std::string Plain = underscored(Code);
  for (StringRef Line : llvm::split(Plain, '\n'))
    for (Line = Line.ltrim(' '); !Line.empty() && !Line.starts_with("#");) {
      StringRef Name = Line.drop_until(isInName).take_while(isInName);
      Into.insert(Name.ltrim('_'));
      Line = Line.substr(Name.end() - Line.begin());
    }
}

bool Checkout::hasName(StringRef Flag) const {
  std::lock_guard Guard(Searched->Lock);
  if (Searched->Names.empty())
    for (const SourceFile *File : Files)
      addNames(File->text(), Searched->Names);
  return Searched->Names.contains(underscored(Flag.ltrim('-')));
}

std::string Checkout::stemOf(StringRef Name) {
  std::string Attribute = underscored(Name.ltrim('-'));
  std::vector<StringRef> Parts;
  for (StringRef Part : llvm::split(Attribute, '_'))
    if (!isOneOf(Part, "no disable use add moe"))
      Parts.push_back(Part);
  return joined(Parts, "_");
}

bool Checkout::relates(ArrayRef<Operand> Settings) const {
  if (!HasGuards)
    return true;
  std::set<std::string> Stems;
  for (const Operand &Leaf : leavesOf(Settings))
    if (!Leaf.From.Name.empty())
      Stems.insert(stemOf(Leaf.From.Name));
  return llvm::any_of(Guards, [&](const llvm::StringSet<> &Tested) {
    return llvm::count_if(Stems, [&](StringRef Stem) {
             return Tested.contains(Stem);
           }) >= std::min<ptrdiff_t>(std::ssize(Stems), 2);
  });
}

Flag Release::keeps(StringRef Texts, StringRef InPath) const {
  if (!Source || llvm::any_of(llvm::split(Texts, '|'), [&](StringRef Text) {
        return Source->mentions(Text, InPath);
      }))
    return Flag::fixed(true);
  return Flag::fixed(true).guessing(
      formatted("that the repository's own {} keeps this rule of "
                "upstream's, which meshc did not see in it",
                Name));
}

Flag Release::since(Version First) const {
  // An old key dates upstream's code, but a newer fork may have kept the key.
  if (Newest < First && ForkKey.known() && !Source && !isPinned())
    return Flag::fixed(false).guessing(
        formatted("that the fork that has {} is no newer than {} {}", ForkKey,
                  Name, Label));
  if (Newest < First)
    return Flag::fixed(false);
  if (Oldest >= First)
    return Flag::fixed(true);
  if (Source && isPinned())
    return Flag::fixed(true).guessing(
        formatted("that the repository's own {} is the newest "
                  "that has its keys",
                  Name));
  Flag Holds = Flag::assumed(
      true,
      isPinned()
          ? formatted("that {} {} is like the newest release that meshc knows",
                      Name, Label)
          : formatted(
                "{0} {1}, {2}; pin yours with --framework {0}@VERSION or in "
                "meshc.toml",
                Name, Label, Label.From.Reason));
  Holds.From.IsGuess = Label.From.IsGuess;
  return Holds;
}

void Release::holdToSource(Diagnostic &D,
                           function_ref<bool(const Checkout &)> Keep) const {
  if (Source ? Source->Files.empty() || Keep(*Source) : !ForkKey.known())
    return;
  D.Level = Severity::Remark;
  D.Notes.push_back(
      Source
          ? Note{{},
                 "this is upstream's rule, and meshc did not see it in the "
                 "repository's own code"}
          : Note{ForkKey.From.Loc,
                 formatted("this is upstream's rule, but {} is not upstream's, "
                           "so the code may be a fork that lacks the rule",
                           ForkKey)});
}
