//===- Spawn.cpp - Programs that start their own ranks --------------------===//

#include "Frontend/Entry/Runtime/Runtime.h"
#include "Support/Arithmetic.h"
#include <cmath>

using namespace meshc;
using namespace meshc::entry;

/// Places the job on \p Nodes with \p PerNode ranks each, which \p Call starts.
void Runtime::startRanks(const Expr &Call, Count Nodes, Count PerNode) {
  Spawn = &Call;
  Cluster &On = Inferred.trained().Cluster;
  On.WorldSize = productOf({Nodes, PerNode}, "nodes x ranks per node");
  On.Nodes = std::move(Nodes);
  On.GpusPerNode = On.RanksPerNode = std::move(PerNode);
  Samples = RankSamples(On, gpusOfRank(Inferred));
}

/// \p E as a number of ranks or of nodes. It is unset if that is not known.
Count Runtime::countOf(const Expr &E, StringRef Name) {
  if (E.is(Expr::Symbol) && E.Text == symbol::Gpus)
    return gpusOfRank(Inferred).known() ? gpusOfRank(Inferred) : Count();
  std::optional<Scalar> V = E.has(Expr::HasSymbol) ? std::nullopt : valueOf(E);
  if (!V || !V->number() ||
      !(*V->number() >= 1 && *V->number() <= MaxDomainSize))
    return {};
  Count Result{int64_t(*V->number()), In.originOf(E)};
  if (Result.From.Name.empty())
    Result.From.Name = Name;
  return Result;
}

/// `mp.spawn(run, args, nprocs)`, or `mp.Process(target=run, args=...)` in a
/// loop.
const Expr *Runtime::spawn(const Expr &Call) {
  bool IsOne = Call.callee() == "Process";
  const Expr *Function =
                 IsOne ? Call.argument(1, "target") : Call.argument(0, "fn"),
             *Rest = Call.argument(IsOne ? 3 : 1, "args"),
             *Many = IsOne ? nullptr : Call.argument(2, "nprocs");
  if (Spawn || HasJoined || !Function || (Rest && !Rest->is(Expr::Sequence)))
    return nullptr;
  const Expr *Index = symbol(symbol::LocalRank, Call.Loc);
  Arguments Given = Rest ? Rest->Items : Arguments();
  for (const Expr *&Each : Given)
    if (IsOne && Each->is(Expr::Element) && (*Each)[0].calls("", "range") &&
        (*Each)[0].Items.size() == 2)
      Many = std::exchange(Each, Index)->Items[0]->Items[1];
  if (!Many)
    return nullptr;
  if (!IsOne)
    Given.insert(Given.begin(), Index);

  // Such processes may as well prepare data, and leave the job as it is.
  Cluster Before = Inferred.trained().Cluster;
  const Step &Around = Inferred.Launch.Step;
  startRanks(Call, Around.Launcher.known() ? Around.Nodes : Count(),
             countOf(*Many, "nprocs"));
  SpawnedRanks = Many;
  T.invoke(Function, std::move(Given), Call.Loc);
  if (!HasJoined) {
    Spawn = nullptr;
    Inferred.trained().Cluster = Before;
    Samples = RankSamples(Before, gpusOfRank(Inferred));
  }
  return nullptr;
}

/// Without a launcher, only the world size that the spawned ranks give to
/// init_process_group tells on how many nodes the script is started.
void Runtime::joinSpawned(const Expr &Call) {
  const Cluster &On = Inferred.trained().Cluster;
  const Expr *World = Call.argument(3, "world_size");
  if (!World || World->is(Expr::None))
    World = T.environmentVariable("WORLD_SIZE");
  if (On.Nodes.known() || !World)
    return;
  const Expr *Whole = T.make(Expr::Call, Call.Loc, "",
                             {T.make(Expr::Global, {}, "int"), World});
  std::optional<Scalar> Ratio =
      valueOf(*T.make(Expr::Operator, Call.Loc, "/", {Whole, SpawnedRanks}));
  if (double Nodes = Ratio && Ratio->number() ? *Ratio->number() : 0;
      Nodes >= 1 && Nodes <= MaxCount && Nodes == std::floor(Nodes))
    startRanks(
        *Spawn,
        Count::derived(
            int64_t(Nodes), "the world size / the ranks of a node",
            {Count{int64_t(Nodes), {Origin::Written, "", "", Call.Loc}}}),
        On.GpusPerNode);
}
