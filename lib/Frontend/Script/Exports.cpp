//===- Exports.cpp - The variables that a launcher sets -------------------===//

#include "Frontend/Script/Exports.h"

#include "Frontend/Script/Options.h"

using namespace meshc;
using shell::Evaluator;
using shell::Text;
using shell::Trait;

void meshc::exportRunTimeValue(Evaluator &Shell, StringRef Name,
                               StringRef Tag) {
  const Trait *Why = Shell.trait(
      {Trait::Unknown, formatted("${} is known only at run time", Name), Tag,
       true, std::nullopt,
       tags::isIndex(Tag) ? std::optional<int64_t>(0) : std::nullopt});
  Shell.state().set(Name, {{Text::hole({}, Why)}, true});
}

void meshc::exportCount(Evaluator &Shell, StringRef Name, const Count &Size) {
  if (!Size.known()) {
    std::string Reason = Size.From.Reason.empty()
                             ? formatted("${} is known only at run time", Name)
                             : Size.From.Reason;
    Shell.state().set(
        Name,
        {{Text::hole({}, Shell.trait({Trait::Unknown, Reason, "", true}))},
         true});
    return;
  }
  std::vector<Operand> Leaves = leavesOf({Size});
  const Trait *Why = nullptr;
  for (const Operand &Leaf : Leaves)
    if (Leaf.From.isAssumed())
      Why = Shell.trait({Trait::Assumed, Leaf.From.Reason});
  Shell.state().set(
      Name, {{Text(toText(Size),
                   Leaves.empty() ? Location() : Leaves.front().From.Loc, Why)},
             true});
}
