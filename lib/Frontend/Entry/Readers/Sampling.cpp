//===- Sampling.cpp - Which samples each rank reads -----------------------===//

#include "Frontend/Entry/Readers/Readers.h"

using namespace meshc;
using namespace meshc::entry;

/// Whether ranks that read different samples may yet bring them together.
static bool sharesSamples(const Event &E) {
  const Expr &Call = *E.What;
  const Expr *Layout =
      Call.is(Expr::Call) ? Call.argument(ByKeyword, "input_layouts") : nullptr;
  bool TakesBatch =
      isForeignCall(Call) && llvm::any_of(Call.Items, [](const Expr *Given) {
        while (Given->is(Expr::Index) || Given->is(Expr::Keyword))
          Given = Given->Items[0];
        return Given->is(Expr::Element);
      });
  return TakesBatch || Call.callee().contains("broadcast") ||
         Call.callee().contains("gather") ||
         Call.callee().contains("scatter") ||
         Call.callee().contains("all_to_all") ||
         Call.callee() == "from_local" ||
         Call.callee() == "distribute_tensor" ||
         (Layout && Layout->find([](const Expr &Part) {
           return Part.callee() == "Shard" && Part.Items.back()->Text != "1";
         }));
}

void entry::lowerSampler(const TrainingLoop &Loop, Role &R) {
  const EntryScript &Script = Loop.Script;
  const ScriptMesh &Mesh = Loop.Mesh;
  std::optional<Axes> All = Mesh.axesOf(nullptr);
  if (!All)
    return;
  for (const Event *E : Script.callsOf("torch", "DistributedSampler")) {
    const Expr *Rank = E->What->argument(2, "rank");
    const Expr *Part = Rank ? Rank->receiverOf("get_local_rank") : nullptr;
    bool IsGlobal = !Rank || Rank->is(Expr::None) ||
                    Script.rankIn(*Rank) == RankKind::Global;
    if (IsGlobal && llvm::is_contained(*All, Axis::Tp) &&
        llvm::none_of(Script.events(), sharesSamples)) {
      R.Batch.SplitOver = {Axes{Axis::Dp, Axis::Tp}, Script.shownBy(*E)};
      return;
    }
    if (std::optional<Axes> Over = IsGlobal ? All
                                   : Part && Rank->Items.size() == 1
                                       ? Mesh.axesOf(Part)
                                       : std::nullopt;
        Over == Axes{Axis::Dp} ||
        Over == Axes{Axis::DpReplicate, Axis::DpShard})
      R.Batch.SplitOver = {Axes{Axis::Dp}, Script.shownBy(*E)};
  }
}

static bool isLoader(const Expr &E) {
  return E.calls("torch", "DataLoader") ||
         E.calls("torchdata", "StatefulDataLoader");
}

/// Whether \p E is a call by which Accelerate or Fabric divides a loader.
static bool dividesLoader(const Expr &E) {
  return E.receiverOf("prepare prepare_data_loader setup_dataloaders");
}

SmallVector<const Expr *, 2> entry::loadersOf(const Expr &Batch) {
  SmallVector<const Expr *, 2> Loaders;
  if (Batch.is(Expr::Element))
    llvm::copy_if(Batch[0].alternatives(), std::back_inserter(Loaders),
                  [](const Expr *Each) { return isLoader(*Each); });
  return Loaders;
}

/// Whether \p Part only says where a tensor lies, which may well be the rank.
static bool isPlacement(const Expr &Part) {
  return Part.is(Expr::Keyword, "device device_ids map_location") ||
         Part.is(Expr::Attribute, "device") || wrapsForData(Part);
}

namespace {
/// Looks at what one forward pass of the training is given.
struct FeedReader {
  const EntryScript &Script;
  /// The pass itself or, where none was seen, the backward pass after it.
  const Event &Forward;
  Arguments Given;

  bool drawsAtRandom(const Expr &Part) const;
  bool mayDivideItself(const Expr &Dataset, bool IsShuffled) const;
  bool needsEpoch(const Expr &Sampler) const;
  const Event *sharedSeed(StringRef Package) const;
  bool hasIdleSampler(const Expr &Dataset) const;
  bool picksByRank() const;
  Value<Repetition> readLoader(const Expr &Loader) const;
  Value<Repetition> readSampler(const Expr &Sampler, const Expr &Loader) const;
  Value<Repetition> readFeed(const Expr &Source, const Expr &Loader,
                             bool UsesRank) const;
  Value<Repetition> read() const;
};
} // namespace

/// Whether any expression in \p Body passes \p Test.
static bool hasPart(const python::Block &Body,
                    function_ref<bool(const Expr &)> Test) {
  return llvm::any_of(Body, [&](const python::Statement &S) {
    return (S.Value && S.Value->find(Test)) || hasPart(S.Body, Test) ||
           hasPart(S.Else, Test);
  });
}

/// Whether any name or attribute in \p Body has one of \p Words in it.
static bool hasWord(const python::Block &Body, StringRef Words) {
  return hasPart(Body,
                 [&](const Expr &Part) { return mentions(Part.Text, Words); });
}

/// Whether \p Dataset is one of a library's that are read by index.
static bool isIndexed(const Expr &Dataset) {
  if (const Expr *Before =
          Dataset.is(Expr::Index)
              ? Dataset.Items[0]
              : Dataset.receiverOf("map shuffle remove_columns with_format"))
    return isIndexed(*Before);
  return Dataset.calls("torch", "TensorDataset") ||
         (Dataset.calls("datasets", "load_dataset load_from_disk") &&
          !Dataset.argument(ByKeyword, "streaming")) ||
         (Dataset.is(Expr::Call) &&
          Dataset[0].Text.starts_with("torchvision.datasets."));
}

/// Whether \p Part makes data up, which is as good as dividing it, or picks
/// samples with a generator that each rank may have seeded for itself.
bool FeedReader::drawsAtRandom(const Expr &Part) const {
  if (Part.callee() == "randn" || Part.callee().starts_with("FakeData") ||
      Part.callee().starts_with("Dummy"))
    return true;
  if (!isOneOf(Part.callee(), "randint choice choices sample shuffle "
                              "permutation randperm") ||
      Part.argument(ByKeyword, "seed") ||
      Part.argument(ByKeyword, "random_state"))
    return false;
  StringRef Package = Part.Loc.text().split('.').first;
  return !sharedSeed(isOneOf(Package, "torch random") ? Package : "numpy");
}

/// Whether each rank may get other samples from \p Dataset than its neighbour.
/// Only one that is read by index can be shuffled, and libraries divide no
/// such.
bool FeedReader::mayDivideItself(const Expr &Dataset, bool IsShuffled) const {
  if (Dataset.find(isRankSymbol, isPlacement))
    return true;
  auto Draws = [&](const Expr &Part) {
    return Part.calls("torch", "randint") || drawsAtRandom(Part);
  };
  // In a class, `rand` mostly decides on an augmentation.
  if (Dataset.find([&](const Expr &Part) {
        return Part.callee() == "rand" || Draws(Part);
      }))
    return true;
  // A sampler for it shows that it needs one.
  for (const Event *Sampler : Script.callsOf("torch", "DistributedSampler"))
    if (Sampler->What->argument(0, "dataset") == &Dataset)
      return false;
  return llvm::any_of(Dataset.alternatives(), [&](const Expr *Each) {
    if (!python::isInstanceOfOwn(*Each))
      return Each->find([](const Expr &Part) {
        return mentions(lastPart(Part.Text), "rank shard node");
      }) || (!IsShuffled && !isIndexed(*Each));
    return llvm::any_of(
        Script.tracer().classesOf(Each), [&](const Expr *Class) {
          if (!Class->is(Expr::Definition))
            return !Class->names("torch", "Dataset") &&
                   !Class->Text.starts_with("torchvision.");
          const python::Block &Body = Script.tracer().sourceOf(Class).Body;
          return hasWord(Body, "rank RANK world shard iter") ||
                 hasPart(Body, Draws);
        });
  });
}

/// The call that gives the generator of \p Package one seed on all ranks. Null
/// if there is none, or if another may set them apart.
const Event *FeedReader::sharedSeed(StringRef Package) const {
  const Event *Shared = nullptr;
  for (const Event &E : Script.before(Forward)) {
    const Expr &Call = *E.What;
    if ((!Call.callee().contains("seed") &&
         !Call.callee().contains("rng_state")) ||
        (Call[0].is(Expr::Attribute) && Call[0][0].calls("torch", "Generator")))
      continue;
    if (Call.Items.size() != 2 ||
        !Script.valueOf(Call[1].is(Expr::Keyword) ? Call[1][0] : Call[1])
             .known() ||
        Script.absentFrom(E.Within) != 0)
      return nullptr;
    if (Call.calls(Package, "manual_seed seed") &&
        !StringRef(Call[0].Text).contains("cuda"))
      Shared = &E;
    if (isOneOf(Call.callee(), "set_seed seed_everything") &&
        Call[0].is(Expr::Global))
      Shared = &E;
  }
  return Shared;
}

/// Whether \p Sampler has a set_epoch, and no call of that has been followed.
bool FeedReader::needsEpoch(const Expr &Sampler) const {
  if (!python::isInstanceOfOwn(Sampler))
    return Sampler.calls("torch", "DistributedSampler");
  Tracer &T = Script.tracer();
  for (const Expr *Class : Sampler.callee().contains("Sampler")
                               ? T.classesOf(&Sampler)
                               : Arguments())
    if (const Expr *Method = T.member(Class, "set_epoch"))
      return Method->is(Expr::Definition) && !T.hasCalled(Method);
  return false;
}

/// Without set_epoch, a shuffling sampler draws the same order each time.
Value<Repetition> FeedReader::readSampler(const Expr &Sampler,
                                          const Expr &Loader) const {
  const Expr *Shuffles = Sampler.argument(
      python::isInstanceOfOwn(Sampler) ? ByKeyword : 3, "shuffle");
  const Event *Made = Script.eventOf(Sampler);
  const Guard *Batches = Forward.findGuard([&](const Guard &G) {
    return G.Type == Guard::Loop && G.Subject->contains(Loader);
  });
  bool HasEpochs =
      Made && Batches &&
      Event{nullptr, Batches->Outer}.findGuard([&](const Guard &G) {
        const Expr &Over = *G.Subject;
        bool IsSingle = Over.calls("", "range") &&
                        Script.valueOf(*Over.Items.back()).is(1.0);
        return G.Type == Guard::Loop && !IsSingle &&
               !Made->findGuard([&](const Guard &Own) { return &Own == &G; });
      });
  if (!HasEpochs || (Shuffles && Script.truthOf(*Shuffles) != true))
    return {};
  for (const Event &E : Script.events()) {
    const Expr &Call = *E.What;
    const Expr *Object = Call.receiverOf("set_epoch");
    if (Object &&
        (Object == &Sampler || !Object->calls("torch", "DistributedSampler")))
      return {};
    if (Call.is(Expr::Operator) && Call[0].Items[0] == &Sampler &&
        !E.findGuard([&](const Guard &G) { return G.Subject == &Sampler; }))
      return {};
    if (isForeignCall(Call) && !Call.calls("tqdm", "tqdm") && !isLoader(Call) &&
        (llvm::is_contained(Call.Items, &Loader) ||
         llvm::is_contained(Call.Items, &Sampler)))
      return {};
  }
  return {Repetition::Order, Script.shownBy(*Made)};
}

/// Whether a sampler is made for \p Dataset, and handed to nothing.
bool FeedReader::hasIdleSampler(const Expr &Dataset) const {
  return llvm::any_of(
      Script.callsOf("torch", "DistributedSampler"), [&](const Event *Made) {
        auto IsSampler = [&](const Expr *Item) {
          return llvm::is_contained(
              (Item->is(Expr::Keyword) ? (*Item)[0] : *Item).alternatives(),
              Made->What);
        };
        return Made->What->argument(0, "dataset") == &Dataset &&
               llvm::none_of(Script.events(), [&](const Event &E) {
                 return E.What->is(Expr::Call) &&
                        !E.What->calls("", "print str len") &&
                        llvm::any_of(E.What->Items, IsSampler);
               });
      });
}

/// `if step % world != rank: continue`, or `islice(loader, rank, None, world)`.
bool FeedReader::picksByRank() const {
  return Forward.findGuard([](const Guard &G) {
    return (G.Type == Guard::Loop || G.Subject->has(Expr::HasElement)) &&
           G.Subject->find(isRankSymbol, [](const Expr &Part) {
             return Part.is(Expr::Keyword) || isPlacement(Part) ||
                    isLoader(Part) || Part.calls("torch", "device load");
           });
  });
}

Value<Repetition> FeedReader::readLoader(const Expr &Loader) const {
  const Expr *Dataset = Loader.argument(0, "dataset"),
             *Sampler = givenArgument(Loader, 3, "sampler"),
             *Shuffles = givenArgument(Loader, 2, "shuffle");
  if (const Expr *Batches = givenArgument(Loader, 4, "batch_sampler"))
    Sampler = Batches->calls("torch", "BatchSampler")
                  ? Batches->argument(0, "sampler")
                  : Batches;
  if (const Expr *Divider = Sampler ? Sampler->find([&](const Expr &Part) {
        return needsEpoch(Part);
      })
                                    : nullptr)
    return readSampler(*Divider, Loader);
  std::optional<bool> IsRandom = Sampler ? Sampler->callee() == "RandomSampler"
                                 : Shuffles ? Script.truthOf(*Shuffles)
                                            : false;
  if (!Dataset || !Script.eventOf(Loader) ||
      (Sampler &&
       !Sampler->calls("torch", "RandomSampler SequentialSampler")) ||
      mayDivideItself(*Dataset, IsRandom == true))
    return {};
  // A collate function may keep a part of each batch.
  if (const Expr *Collate = givenArgument(Loader, 6, "collate_fn");
      Collate &&
      Collate->find(
          [&](const Expr &Part) {
            return isRankSymbol(Part) ||
                   (Part.is(Expr::Definition) &&
                    hasWord(Script.tracer().sourceOf(&Part).Body, "rank RANK"));
          },
          isPlacement))
    return {};
  // The program may have cut the data set down in place, or share batches out.
  if (llvm::any_of(Script.events(), [&](const Event &E) {
        return E.What->callee().contains("scatter") ||
               (E.What->is(Expr::Operator) &&
                (*E.What)[0].Items[0] == Dataset && dependsOnRank(*E.What));
      }))
    return {};

  bool HasGenerator =
      givenArgument(Sampler ? *Sampler : Loader, ByKeyword, "generator");
  bool IsSame = IsRandom == false || (!HasGenerator && sharedSeed("torch"));
  Provenance From = Script.shownBy(*Script.eventOf(Loader));
  if (!IsSame && !hasIdleSampler(*Dataset))
    From.Inputs.push_back({{.Kind = Origin::Assumed,
                            .Reason = "that an epoch is meant to be one pass",
                            .IsGuess = true}});
  return {IsSame ? Repetition::Batches : Repetition::Samples, From};
}

/// \p Source is what the loop runs over, and is made from \p Loader.
Value<Repetition> FeedReader::readFeed(const Expr &Source, const Expr &Loader,
                                       bool UsesRank) const {
  Value<Repetition> Found = readLoader(Loader);
  bool IsDirect = !Source.find(
      [](const Expr &Part) {
        return Part.is(Expr::Choice) || Part.is(Expr::Unknown) ||
               python::isInstanceOfOwn(Part) ||
               (isForeignCall(Part) && !Part.calls("tqdm", "tqdm"));
      },
      [](const Expr &Part) {
        return isLoader(Part) || Part.is(Expr::Keyword);
      });
  return Found.is(Repetition::Order) || (!UsesRank && IsDirect)
             ? Found
             : Value<Repetition>();
}

Value<Repetition> FeedReader::read() const {
  Arguments Batches;
  const Expr *Draw = nullptr;
  bool UsesRank = picksByRank();
  for (const Expr *Input : Given)
    Input->find(
        [&](const Expr &Part) {
          UsesRank |= isRankSymbol(Part);
          if (!loadersOf(Part).empty())
            Batches.push_back(&Part);
          // A draw among loaders picks a task, on which the ranks must agree.
          if (!Draw && Part.is(Expr::Index) && !Part[0].find(isLoader))
            Draw = Part[1].find([](const Expr &Key) {
              return Key.calls("torch", "randint randperm") ||
                     Key.calls("numpy", "randint choice permutation");
            });
          return false;
        },
        [](const Expr &Part) { return isPlacement(Part) || isLoader(Part); });

  constexpr size_t MaxBatches = 8;
  for (const Expr *Batch : ArrayRef(Batches).take_front(MaxBatches))
    if (Value<Repetition> Found =
            readFeed((*Batch)[0], *loadersOf(*Batch)[0], UsesRank);
        Found.known())
      return Found;
  if (!Batches.empty())
    return {};

  // A batch that is copied key by key leaves no trace, but its loop does.
  const Expr *Loader = nullptr;
  if (const Guard *Loop = Forward.findGuard([&](const Guard &G) {
        return !Draw && G.Type == Guard::Loop &&
               (Loader = G.Subject->find(isLoader, [](const Expr &Part) {
                 return Part.calls("", "len") || dividesLoader(Part);
               }));
      }))
    return readFeed(*Loop->Subject, *Loader, UsesRank);
  // Where a loader gives the batch, a draw picks a mask or a time step.
  bool HasLoader = Forward.findGuard([](const Guard &G) {
    return G.Type == Guard::Loop && G.Subject->find([](const Expr &Part) {
      return dividesLoader(Part) || Part.calls("torch", "DistributedSampler") ||
             (isForeignCall(Part) && Part.callee().ends_with("Loader"));
    });
  });
  if (!Draw || UsesRank || HasLoader ||
      givenArgument(*Draw, ByKeyword, "generator"))
    return {};
  const Event *Seed = sharedSeed(StringRef((*Draw)[0].Text).split('.').first);
  return Seed ? Value<Repetition>{Repetition::Draws, Script.shownBy(*Seed)}
              : Value<Repetition>();
}

void entry::lowerRepetition(const TrainingLoop &Loop, Role &R) {
  const EntryScript &Script = Loop.Script;
  ArrayRef<Wrapper> Models = Loop.Models.all();
  std::vector<FeedReader> Forwards, Backwards;
  for (const Event &E : Script.events()) {
    const Expr *Loss = backwardFrom(*E.What);
    if (const Expr *Forward = Loss ? Loop.Models.findForward(*Loss) : nullptr)
      Forwards.push_back(
          {Script, *Script.eventOf(*Forward),
           Arguments(Forward->Items.begin() + 1, Forward->Items.end())});
    else if (Loss && !Models.empty() && Models[0].At < &E &&
             Script.absentFrom(E.Within) == 0)
      Backwards.push_back({Script, E, {Loss}});
  }
  // A warm-up on made-up data may come before the training.
  constexpr size_t MaxPasses = 8;
  for (const FeedReader &Pass :
       ArrayRef(Forwards.empty() ? Backwards : Forwards).take_front(MaxPasses))
    // Ranks that split the model are meant to read the same samples.
    if (Value<Repetition> Found = Pass.read();
        Found.is(Repetition::Order) ||
        (Found.known() && Loop.Mesh.isOnlyData())) {
      R.Program.Repeats = Found;
      return;
    }
}
