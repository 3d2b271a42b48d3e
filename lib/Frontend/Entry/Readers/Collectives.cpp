//===- Collectives.cpp - Calls that only some ranks reach -----------------===//

#include "Frontend/Entry/Readers/CollectiveCalls.h"
#include "Frontend/Entry/Readers/OwnValues.h"
#include <set>

using namespace meshc;
using namespace meshc::entry;

/// Whether \p Call is handed a function that the program also calls itself, as
/// when rank 0 trains through a sweep's agent.
static bool takesCallback(const Expr &Call, const EntryScript &Script) {
  return llvm::any_of(llvm::drop_begin(Call.Items), [&](const Expr *Given) {
    while (Given->is(Expr::Keyword) || Given->is(Expr::Partial))
      Given = Given->Items[0];
    return Given->is(Expr::Definition) && Script.tracer().hasCalled(Given);
  });
}

/// Whether \p Other runs code that meshc has not seen, and that may be the
/// other end of a collective under \p Test. Outside that test's own `else`, its
/// name has to suggest so.
static bool mayCommunicate(const Event &Other, const Guard &Test,
                           const EntryScript &Script) {
  const Expr &Call = *Other.What;
  if (!Call.is(Expr::Call) || python::isInstanceOfOwn(Call) ||
      python::impliedBy(Other.Within, *Test.Subject) != !Test.Holds)
    return false;
  if (isForeignCall(Call) && takesCallback(Call, Script))
    return true;
  if (Call[0].is(Expr::Global) &&
      (!isForeignCall(Call) ||
       Script.isLibrary(StringRef(Call[0].Text).split('.').first)))
    return false;
  return mentions(Call.callee(),
                  "barrier wait sync synchronize gather reduce broadcast "
                  "scatter recv run serve save load") ||
         (!Call[0].is(Expr::Attribute) &&
          !mentions(Call[0].Text, "log logger logging print") &&
          Other.findGuard([&](const Guard &G) { return G.Loc == Test.Loc; }));
}

/// Whether a test that meshc cannot settle reads like one on the rank.
static bool mayBeRankTest(const Expr &Test) {
  return Test.find(
      [](const Expr &Part) {
        return isRankSymbol(Part) ||
               ((Part.is(Expr::Attribute) || Part.is(Expr::Global) ||
                 Part.is(Expr::String)) &&
                mentions(lastPart(Part.Text).lower(),
                         "rank main master zero primary first leader chief"));
      },
      [](const Expr &Part) {
        return Part.is(Expr::Element) || Part.is(Expr::Keyword);
      });
}

static bool isUnder(const Event &E, const Guard *Wanted) {
  return E.findGuard([&](const Guard &G) { return &G == Wanted; });
}

/// Whether the ranks under \p Test wait for a message that nobody is seen to
/// send. The others then run code that was not followed, as a server's handler.
static bool servesUnseenPeer(const Guard &Test, const EntryScript &Script) {
  return Script.callsOf("torch", "send isend send_object_list").empty() &&
         llvm::any_of(Script.callsOf("torch", "recv irecv recv_object_list"),
                      [&](const Event *E) { return isUnder(*E, &Test); });
}

namespace {
/// A collective that some ranks miss, and the test that keeps them from it.
struct LoneCall {
  const Collective *Call;
  const Guard *Test;
};

/// Compares what two of the sampled ranks call.
struct RankPair {
  const EntryScript &Script;
  ArrayRef<Collective> All;
  /// The bit of each in a mask of samples.
  uint32_t Present, Absent;

  bool reaches(uint32_t Rank, const Event &E) const {
    return !(Script.absentFrom(E.Within) & Rank);
  }
  bool mayBePartner(const Collective &Call, const Collective &Other) const;
  bool isSwitchedOff(const Event &Call, const Guard &RankTest) const;
  bool meetsNextForward(const Collective &Call) const;
  bool isForFewerRanks(const Collective &Call) const;
  std::vector<const Collective *> unmatched() const;
  void findLone(std::vector<LoneCall> &Found) const;
};
} // namespace

/// Whether the absent rank may make up for \p Call with \p Other. A call that
/// both ranks make cannot, since it has a partner of its own. A rank that ends
/// its program makes no later ones.
bool RankPair::mayBePartner(const Collective &Call,
                            const Collective &Other) const {
  if (Other.Kind != Call.Kind || !reaches(Absent, *Other.At))
    return false;
  return !reaches(Present, *Other.At) ||
         (&Call < &Other && Script.endsIn(Call.At->Within)) ||
         Other.At->findGuard([&](const Guard &G) {
           const Expr *Doubt = Script.doubtIn(G);
           return Doubt && !isUnder(*Call.At, &G) && mayBeRankTest(*Doubt);
         });
}

/// `if self.distributed` inside a rank test may be what makes the call safe.
bool RankPair::isSwitchedOff(const Event &Call, const Guard &RankTest) const {
  return Call.findGuard([&](const Guard &G) {
    const Expr *Doubt = Script.doubtIn(G);
    return &G == &RankTest || (Doubt && Doubt->find([](const Expr &Part) {
      return mentions(
          lastPart(Part.Text).lower(),
          "dist distributed ddp parallel sync synchronize reduce gather "
          "barrier world initialized local");
    }));
  }) != &RankTest;
}

/// After a forward pass without gradients, DDP skips the broadcast of the next.
/// So the ranks stay in step if the others' next collective is that broadcast.
bool RankPair::meetsNextForward(const Collective &Call) const {
  if (!isWithoutGradient(*Call.At))
    return true;
  for (const Collective &Next : All.drop_front(&Call - All.data()))
    if (reaches(Absent, *Next.At))
      return Next.Kind == "backward" || Script.shownBy(*Next.At).isAssumed();
  return Call.At->findGuard([&](const Guard &G) {
    return G.Type == Guard::Loop &&
           llvm::any_of(All, [&](const Collective &Other) {
             return Other.Kind == "backward" && isUnder(*Other.At, &G);
           });
  });
}

/// `if rank == 0 ... elif rank == 1`, with the call in each branch, is written
/// for two ranks. It is wrong only in a job that is known to have more.
bool RankPair::isForFewerRanks(const Collective &Call) const {
  ArrayRef<RankSamples::Sample> Samples = Script.samples();
  constexpr uint32_t FirstTwo = 0b11;
  return Samples.front().WorldSize == 2 && Samples.back().WorldSize > 2 &&
         llvm::any_of(All, [&](const Collective &Other) {
           return Other.Kind == Call.Kind && !reaches(Absent, *Other.At) &&
                  areExclusive(*Call.At, *Other.At) &&
                  !(Script.absentFrom(Call.At->Within) &
                    Script.absentFrom(Other.At->Within) & FirstTwo);
         });
}

/// The calls of the present rank that are left once each call of the absent one
/// has been paired with the nearest of its kind.
std::vector<const Collective *> RankPair::unmatched() const {
  constexpr size_t MaxCompared = 200;
  std::vector<const Collective *> Own;
  for (const Collective &Call : All)
    if (reaches(Present, *Call.At) && !reaches(Absent, *Call.At) &&
        Own.size() < MaxCompared)
      Own.push_back(&Call);
  std::vector<std::tuple<size_t, const Collective *, const Collective *>> Pairs;
  for (const Collective *Call : Own)
    for (const Collective &Other : All)
      if (mayBePartner(*Call, Other))
        Pairs.emplace_back(std::abs(Call - &Other), Call, &Other);
  llvm::sort(Pairs);

  std::map<const Collective *, std::vector<const Collective *>> Served;
  for (auto [Distance, Call, Other] : Pairs)
    // One call can serve several if it is repeated, or only one of them is
    // made.
    if (const Event &At = *Call->At;
        llvm::is_contained(Own, Call) &&
        (Other->At->findGuard([&](const Guard &G) {
          return G.Type == Guard::Loop && !isUnder(At, &G) &&
                 Script.absentFrom(&G) & Present;
        }) ||
         llvm::all_of(Served[Other], [&](const Collective *Earlier) {
           return areExclusive(At, *Earlier->At);
         }))) {
      Served[Other].push_back(Call);
      std::erase(Own, Call);
    }
  return Own;
}

void RankPair::findLone(std::vector<LoneCall> &Found) const {
  for (const Collective *Call : unmatched()) {
    const Guard *Test = Call->At->findGuard(
        [&](const Guard &G) { return !(Script.absentFrom(G.Outer) & Absent); });
    // Whatever its group is, a rank that is there alone waits for some other.
    uint32_t Others = ((1U << Script.samples().size()) - 1) & ~Present;
    bool IsNeeded =
        Call->NeedsAll || Script.absentFrom(Call->At->Within) == Others;
    if (!IsNeeded || isSwitchedOff(*Call->At, *Test) ||
        isForFewerRanks(*Call) || servesUnseenPeer(*Test, Script) ||
        (Call->Kind == BufferBroadcast && meetsNextForward(*Call)))
      continue;
    if (llvm::none_of(Script.events(), [&](const Event &E) {
          return reaches(Absent, E) && !reaches(Present, E) &&
                 mayCommunicate(E, *Test, Script) &&
                 llvm::none_of(All, [&](const Collective &Known) {
                   return Known.At == &E;
                 });
        }))
      Found.push_back({Call, Test});
  }
}

/// Under XLA a group is only a list of ranks, so making one waits for nobody.
static bool mayUseXla(const EntryScript &Script) {
  return llvm::any_of(
      Script.callsOf("torch", "init_process_group"), [&](const Event *Join) {
        const Expr *Backend = Join->What->argument(0, "backend");
        return Backend && Script.wordOf(*Backend).is("xla");
      });
}

/// `if rank in ranks: new_group(ranks)`
static const Guard *membersOnly(const Event &Call, const EntryScript &Script) {
  if (Call.What->callee() != "new_group")
    return nullptr;
  return Call.findGuard([&](const Guard &G) {
    const Expr &Test = *G.Subject;
    return G.Type == Guard::Branch && G.Holds &&
           Test.is(Expr::Operator, "in") && Script.rankIn(Test[0]) &&
           Test.Items[1] == Call.What->argument(0, "ranks");
  });
}

static std::vector<LoneCall> underRankTests(const EntryScript &Script,
                                            ArrayRef<Collective> All) {
  std::vector<LoneCall> Found;
  // Ranks that miss the same calls need to be compared only once.
  std::set<std::pair<int64_t, std::vector<bool>>> Kinds;
  std::vector<size_t> Distinct;
  ArrayRef<RankSamples::Sample> Samples = Script.samples();
  for (size_t I = 0; I < Samples.size(); ++I) {
    std::vector<bool> Misses;
    for (const Collective &Call : All)
      Misses.push_back(Script.absentFrom(Call.At->Within) >> I & 1);
    if (Kinds.emplace(Samples[I].WorldSize, std::move(Misses)).second)
      Distinct.push_back(I);
  }
  for (size_t Present : Distinct)
    for (size_t Absent : Distinct)
      if (Present != Absent &&
          Samples[Present].WorldSize == Samples[Absent].WorldSize)
        RankPair{Script, All, 1U << Present, 1U << Absent}.findLone(Found);
  for (const Collective &Call : All)
    if (const Guard *Test = membersOnly(*Call.At, Script))
      Found.push_back({&Call, Test});
  std::erase_if(Found, [&](const LoneCall &Lone) {
    return Lone.Call->At->What->callee() == "new_group" && mayUseXla(Script);
  });
  return Found;
}

/// Whether the ranks that stay in a loop may be told that \p Early was taken.
static bool isAnnounced(const python::LoopExit &Early,
                        const EntryScript &Script, ArrayRef<Collective> All) {
  auto IsShared = [&](const Guard &Test) {
    return llvm::any_of(All, [&](const Collective &Call) {
      const Expr *Tensor = Call.At->What->argument(0, "tensor");
      return Tensor && isOneOf(Call.Kind, "broadcast all_reduce") &&
             mayComeFrom(*Test.Subject, *Tensor);
    });
  };
  return llvm::any_of(Script.exits(),
                      [&](const python::LoopExit &Other) {
                        return Other.Loop == Early.Loop &&
                               IsShared(*Other.Within);
                      }) ||
         llvm::any_of(Script.events(), [&](const Event &E) {
           return mentions(E.What->callee(),
                           "broadcast reduce send set kill") &&
                  isUnder(E, Early.Within);
         });
}

/// Whether \p Early is a switch for debugging, which the environment turns on.
static bool needsVariable(const python::LoopExit &Early) {
  return Event{nullptr, Early.Within}.findGuard([](const Guard &G) {
    bool IsThreshold =
        G.Type == Guard::Branch &&
        G.Subject->Loc.text().find_first_of("<>") != StringRef::npos;
    return G.Type == Guard::Branch && !IsThreshold &&
           G.Subject->find(
               [](const Expr &Part) {
                 return Part.Text == "os.environ" || Part.calls("os", "getenv");
               },
               [](const Expr &Part) { return Part.is(Expr::Element); });
  });
}

/// A collective in a loop that only some ranks can leave early, as when rank 0
/// alone decides to stop training.
static std::optional<LoneCall> afterEarlyExit(const EntryScript &Script,
                                              ArrayRef<Collective> All) {
  constexpr size_t MaxCompared = 20;
  size_t Compared = 0;
  for (const python::LoopExit &Early : Script.exits()) {
    uint32_t Outside = Script.absentFrom(Early.Loop);
    uint32_t Staying = Script.absentFrom(Early.Within) & ~Outside;
    if (!Staying || ++Compared > MaxCompared)
      continue;
    // The others may have an exit of their own.
    for (const python::LoopExit &Other : Script.exits())
      if (uint32_t Absent = Script.absentFrom(Other.Within);
          Other.Loop == Early.Loop && Absent != Outside)
        Staying &= Absent;
    const auto *Awaited = llvm::find_if(All, [&](const Collective &Call) {
      return Call.NeedsAll && isUnder(*Call.At, Early.Loop) &&
             Script.absentFrom(Call.At->Within) == Outside;
    });
    if (Staying && Awaited != All.end() && !isAnnounced(Early, Script, All) &&
        !needsVariable(Early))
      return LoneCall{
          Awaited, Event{nullptr, Early.Within}.findGuard([&](const Guard &G) {
            return Script.absentFrom(G.Outer) == Outside;
          })};
  }
  return std::nullopt;
}

/// The first collective that a test on a rank's own data may skip.
static std::optional<LoneCall> underDataTests(const TrainingLoop &Loop,
                                              ArrayRef<Collective> All) {
  OwnValues Own(Loop);
  for (const Collective &Call : All) {
    const Expr *Value = nullptr;
    const Guard *Test = Call.At->findGuard([&](const Guard &G) {
      return G.Type == Guard::Branch && (Value = Own.findIn(*G.Subject));
    });
    if (Test && llvm::none_of(All, [&](const Collective &Other) {
          return Other.Kind == Call.Kind && !isUnder(*Other.At, Test) &&
                 Other.At->findGuard([&](const Guard &G) {
                   return G.Type == Guard::Branch &&
                          Own.findIn(*G.Subject) == Value &&
                          (areExclusive(*Other.At, *Call.At) ||
                           Other.At < Call.At);
                 });
        }))
      return LoneCall{&Call, Test};
  }
  return std::nullopt;
}

static Word nameOfCall(const Collective &Call, const EntryScript &Script) {
  Word Name{isOneOf(Call.Kind, "forward buffers")
                ? "the model's forward pass"
                : Call.At->What->callee().str(),
            Script.shownBy(*Call.At)};
  for (const Operand &Ground : Call.Because)
    if (Ground.From.isAssumed())
      Name.From.Inputs.push_back({Ground.From.cause()});
  return Name;
}

void entry::lowerCollectives(const TrainingLoop &Loop, Role &R) {
  const EntryScript &Script = Loop.Script;
  std::vector<Collective> All = collectivesOf(Loop);
  auto Lower = [&](const LoneCall &Lone, Word &Call, Word &Test) {
    Call = nameOfCall(*Lone.Call, Script);
    if (Script.isCutShort())
      Call.From.Inputs.push_back(
          Flag::assumed(true, "that the others make no such call later"));
    if (dependsOnDataRank(*Lone.Test->Subject))
      Call.From.Inputs.push_back(
          Flag::assumed(true, "more than one rank along dp"));
    Test = {Lone.Test->Loc.text().str(),
            {Origin::Written, "the condition", "", Lone.Test->Loc}};
  };
  std::vector<LoneCall> Found = underRankTests(Script, All);
  if (!Found.empty())
    Lower(*std::ranges::min_element(
              Found, {},
              [&](const LoneCall &Lone) {
                return std::pair(
                    nameOfCall(*Lone.Call, Script).From.isAssumed(), Lone.Call);
              }),
          R.Program.LoneCall, R.Program.RankTest);
  else if (std::optional<LoneCall> Lone = afterEarlyExit(Script, All)) {
    Lower(*Lone, R.Program.LoneCall, R.Program.RankTest);
    R.Program.LoneCall.From.Inputs.push_back(Flag::assumed(
        true, "that some ranks leave the loop early under this condition"));
  }
  if (std::optional<LoneCall> Lone = underDataTests(Loop, All))
    Lower(*Lone, R.Program.SkippedCall, R.Program.DataTest);
}
