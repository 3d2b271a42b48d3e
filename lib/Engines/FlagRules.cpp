//===- FlagRules.cpp - Flags that need or exclude others ------------------===//

#include "Engines/FlagRules.h"

using namespace meshc;

/// Whether each of \p Terms holds. Its name is the term as the user spells it.
static std::vector<Flag> evaluateTerms(const Settings &S, StringRef Terms) {
  std::vector<Flag> All;
  for (StringRef Term : words(Terms)) {
    StringRef Path = Term.split('=').first, Wanted = Term.split('=').second;
    Flag Holds = S.node(Path).map([&](const Node *N) {
      bool IsNumber = N->is(Node::Integer) || N->is(Node::Float);
      return Wanted.empty() ? !IsNumber || N->Real != 0 : N->Text == Wanted;
    });
    // A flag with an unknown value is there all the same.
    if (const Node *N = S.root().find(Path);
        N && !Holds.known() && Wanted.empty() &&
        S.keys().find(Path)->Holds.What == Type::Any)
      Holds = {true, {Origin::Written, Path.str(), "", N->Loc}};
    if (!Wanted.empty())
      Holds.From.Name = formatted("{} {}", Holds.From.Name, Wanted);
    All.push_back(Holds.orDefault(false));
  }
  return All;
}

static std::string spellTerms(ArrayRef<Flag> Terms, StringRef Joiner) {
  std::vector<StringRef> Names;
  for (const Flag &Term : Terms)
    Names.push_back(Term.From.Name);
  return listing(Names, Joiner);
}

void meshc::reportRefusal(Settings &S, Rule Id, const Provenance &Setting,
                          std::string Message, ArrayRef<Provenance> Others) {
  Diagnostic &D =
      S.report(Id, Severity::Error, Setting, std::move(Message), Others);
  std::vector<Operand> Named{{Setting}};
  for (const Provenance &Other : Others)
    Named.push_back({Other});
  // A guard names a dotted flag only by its last part.
  for (Operand &Each : Named)
    Each.From.Name = lastPart(Each.From.Name).str();
  if (S.release().Source)
    S.release().holdToSource(
        D, [&](const Checkout &Source) { return Source.relates(Named); });
}

void meshc::reportFlagRules(Settings &S, ArrayRef<FlagRule> Rules,
                            StringRef Effect, const Provenance &Ground) {
  auto IsOn = [](const Flag &Term) { return Term.is(true); };
  auto IsOff = [](const Flag &Term) { return Term.is(false); };
  for (const FlagRule &Next : Rules) {
    std::vector<Flag> Given = evaluateTerms(S, Next.Given);
    if (!llvm::all_of(Given, IsOn))
      continue;
    std::vector<Flag> Others = evaluateTerms(S, Next.Others);
    bool Needs = Next.Kind == FlagRule::Needs;
    if (!Needs)
      std::erase_if(Others, std::not_fn(IsOn));
    if (Needs ? !llvm::all_of(Others, IsOff) : Others.empty())
      continue;
    std::vector<Provenance> Grounds{Ground};
    for (const Flag &Term : llvm::concat<Flag>(Given, Others))
      Grounds.push_back(Term.From);
    reportRefusal(S, Rule::IncompatibleFeatures, Given[0].From,
                  formatted("{} {} {}, {}", spellTerms(Given, "with"),
                            Needs ? "needs" : "cannot be combined with",
                            spellTerms(Others, "or"), Effect),
                  Grounds);
  }
}

Provenance meshc::runsUpstream(const Settings &S) {
  if (S.release().isPinned())
    return {};
  return {Origin::Assumed, "", "that the job runs no fork that allows it"};
}
