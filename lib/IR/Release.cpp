//===- Release.cpp - The code that will run a job -------------------------===//

#include "IR/Release.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace meshc;

const Checkout::Option *Checkout::find(StringRef Flag) const {
  for (const std::string &Spelled :
       {Flag.str(), "--" + underscored(Flag.ltrim('-'))})
    if (auto Found = Options.find(Spelled); Found != Options.end())
      return &Found->second;
  return nullptr;
}

bool Checkout::mentions(StringRef Text) const {
  return llvm::any_of(Files, [&](const SourceFile *File) {
    return File->text().contains(Text);
  });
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

Flag Release::since(Version First) const {
  if (Newest < First)
    return Flag::fixed(false);
  if (Oldest >= First)
    return Flag::fixed(true);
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
                 formatted(
                     "this is upstream's rule, and meshc did not see it in the "
                     "repository's own {}",
                     Name)}
          : Note{ForkKey.From.Loc,
                 formatted("this is upstream's rule, but {} is not upstream's, "
                           "so the code may be a fork that lacks the rule",
                           ForkKey)});
}
