//===- Collectives.cpp - Calls that only some ranks reach -----------------===//

#include "Frontend/Entry/Entry.h"

#include "llvm/ADT/StringSwitch.h"

using namespace meshc;
using namespace meshc::entry;

/// Whether every rank of the job must make \p Call.
static bool needsAllRanks(const Expr &Call) {
  // Each with the position of its `group` argument.
  static constexpr std::pair<StringLiteral, size_t> Collectives[] = {
      {"barrier monitored_barrier", 0},
      {"all_reduce broadcast broadcast_object_list all_to_all", 2},
      {"all_gather all_gather_object", 2},
      {"all_gather_single all_gather_into_tensor", 2},
      {"reduce gather scatter gather_object scatter_object_list", 3},
      {"reduce_scatter reduce_scatter_single reduce_scatter_tensor", 3},
      {"gather_single", 3},
      {"all_to_all_single", 4}};
  for (auto [Names, Position] : Collectives)
    if (Call.calls("torch.distributed", Names)) {
      const Expr *Group = Call.argument(Position, "group");
      return !Group || Group->is(Expr::None) || Group->names("torch", "WORLD");
    }
  if (const Expr *Object =
          Call.receiverOf("wait_for_everyone gather gather_for_metrics reduce"))
    return isAccelerator(*Object);
  return Call.calls("torch.distributed",
                    "init_device_mesh new_group new_subgroups") &&
         !Call.argument(ByKeyword, "use_local_synchronization");
}

/// Whether \p Call runs code that meshc has not seen, and that may communicate.
static bool isOpaque(const Expr &Call) {
  if (!Call.is(Expr::Call))
    return false;
  StringRef Package = StringRef(Call[0].Text).split('.').first;
  return !Call[0].is(Expr::Global) ||
         !isOneOf(Package, "torch os sys time logging math json print "
                           "len range int float str list open");
}

/// Ranks may meet in different calls of a collective, but not of new_group.
static bool matches(const Expr &Call, const Expr &Other) {
  auto Name = [](const Expr &E) {
    return llvm::StringSwitch<StringRef>(E.callee())
        .Case("wait_for_everyone", "barrier")
        .Case("all_gather_into_tensor", "all_gather_single")
        .Case("reduce_scatter_tensor", "reduce_scatter_single")
        .Default(E.callee());
  };
  return Name(Call) == Name(Other) &&
         (Call.callee() != "new_group" || Call.Loc.text() == Other.Loc.text());
}

namespace {
struct RankTests {
  const EntryScript &Script;

  const Guard *stops(const Event &E, int64_t Rank) const {
    return E.findGuard([&](const Guard &G) {
      return G.Type == Guard::Branch &&
             Script.truthOf(*G.Subject, Rank) == !G.Holds;
    });
  }

  /// Whether \p Absent may make up for missing \p Call, in a branch that
  /// \p Present does not take.
  bool hasPartner(const Event &Call, int64_t Present, int64_t Absent) const {
    return llvm::any_of(Script.events(), [&](const Event &Other) {
      bool Matches = matches(*Call.What, *Other.What);
      if ((!Matches && !isOpaque(*Other.What)) || stops(Other, Absent))
        return false;
      return stops(Other, Present) ||
             (Matches && Other.findGuard([&](const Guard &G) {
               return G.Type == Guard::Branch &&
                      !Script.truthOf(*G.Subject, Present) &&
                      !Call.findGuard(
                          [&](const Guard &Own) { return &Own == &G; });
             }));
    });
  }

  /// `if rank in ranks: new_group(ranks)`
  const Guard *membersOnly(const Event &Call) const {
    if (Call.What->callee() != "new_group")
      return nullptr;
    return Call.findGuard([&](const Guard &G) {
      const Expr &Test = *G.Subject;
      return G.Type == Guard::Branch && G.Holds &&
             Test.is(Expr::Operator, "in") && Script.rankIn(Test[0]) &&
             Test.Items[1] == Call.What->argument(0, "ranks");
    });
  }

  /// `if self.distributed` inside a rank test may be what makes the call safe.
  bool isSwitchedOff(const Event &Call, const Guard &RankTest) const {
    return Call.findGuard([&](const Guard &G) {
      const Expr *Doubt = G.Type == Guard::Branch
                              ? Script.doubtIn(*G.Subject, G.Holds)
                              : nullptr;
      return &G == &RankTest ||
             (Doubt && !Doubt->is(Expr::Operator, "< <= > >= =="));
    }) != &RankTest;
  }

  /// The test that keeps some ranks, and not all, from \p Call.
  const Guard *divides(const Event &Call) const {
    std::vector<int64_t> Ranks = Script.sampleRanks();
    auto Present =
        llvm::find_if(Ranks, [&](int64_t R) { return !stops(Call, R); });
    if (Present == Ranks.end())
      return nullptr;
    for (int64_t Absent : Ranks)
      if (const Guard *Test = stops(Call, Absent);
          Test && !hasPartner(Call, *Present, Absent))
        return Test;
    return nullptr;
  }
};
} // namespace

void entry::lowerCollectives(const EntryScript &Script, Role &R) {
  RankTests Tests{Script};
  for (const Event &E : Script.events()) {
    if (E.What->calls("torch", "destroy_process_group") &&
        E.What->Items.size() == 1 && !Script.shownBy(E).isAssumed())
      return;
    if (!needsAllRanks(*E.What))
      continue;
    const Guard *Test = Tests.divides(E);
    if (!Test)
      Test = Tests.membersOnly(E);
    if (!Test || Tests.isSwitchedOff(E, *Test))
      continue;
    R.Program.LoneCall = {E.What->callee().str(), Script.shownBy(E)};
    R.Program.RankTest = {Test->Loc.text().str(),
                          {Origin::Written, "the test", "", Test->Loc}};
    return;
  }
}
