//===- Gpus.cpp - What a GPU holds and does -------------------------------===//

#include "Analysis/Cost/Gpus.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

/// BestTflops / Tflops, where nobody has measured it.
constexpr double UsualBest = 0.8;

// docs/estimating.md has the sources. A card that comes in several sizes is
// listed at its largest usual one, so that no finding rests on a guess.
// clang-format off
static constexpr Gpu Gpus[] = {
    {"V100",   32,     32,  125,  100,  900,  150, 12.5},
    {"A100",   80,     80,  312,  271,  2000, 300, 25},
    {"A800",   80,     80,  312,  271,  2000, 200, 25},
    {"H100",   79.65,  80,  989,  795,  3350, 450, 50, true},
    {"H800",   79.65,  80,  989,  795,  3350, 200, 50, true},
    {"H200",   140.4,  141, 989,  795,  4800, 450, 50, true},
    {"B200",   179.06, 180, 2250, 1745, 8000, 900, 50, true},
    {"GB200",  185.03, 186, 2500, 1822, 8000, 900, 50, true, 4},
    {"MI300X", 191.98, 192, 1307, 668,  5300, 448, 50, true, 8, 64},
};
// clang-format on

/// The 40 of "40gb", "40g", "40gib" or "40".
static std::optional<int> sizeIn(StringRef Piece) {
  constexpr int Smallest = 5, Largest = 1000;
  int Size = 0;
  if (Piece.consumeInteger(10, Size) || Size < Smallest || Size > Largest ||
      !(Piece.empty() || isOneOf(Piece, "G GB GIB")))
    return std::nullopt;
  return Size;
}

static SmallVector<StringRef> piecesOf(StringRef Name) {
  SmallVector<StringRef> Pieces;
  llvm::SplitString(Name, Pieces, " -_.,&:");
  return Pieces;
}

bool meshc::isAmdGpu(StringRef Name) {
  std::string Upper = Name.upper();
  return llvm::any_of(piecesOf(Upper), [](StringRef Piece) {
    return isOneOf(Piece, "AMD INSTINCT RADEON") ||
           ((Piece.consume_front("MI") || Piece.consume_front("GFX")) &&
            !Piece.empty() && llvm::isDigit(Piece.front()));
  });
}

std::optional<Gpu> meshc::findGpu(StringRef Name) {
  std::string Upper = Name.upper();
  SmallVector<StringRef> Pieces = piecesOf(Upper);
  for (Gpu Found : Gpus) {
    if (!llvm::is_contained(Pieces, Found.Name))
      continue;
    // Other builds of the same chip have other sizes and links.
    if (llvm::is_contained(Pieces, "NVL"))
      return std::nullopt;
    for (StringRef Piece : Pieces)
      if (std::optional<int> Size = sizeIn(Piece);
          Size && Size != Found.SoldAsGB)
        Found.MemoryGiB = *Size;
    return Found;
  }
  return std::nullopt;
}

Gpu meshc::gpuOf(const Cluster &On) {
  Gpu Card = findGpu(On.Gpu.Contents.value_or("")).value_or(Gpu());
  if (On.GpuTflops.known())
    Card.BestTflops =
        *On.GpuTflops *
        (Card.Tflops > 0 ? Card.BestTflops / Card.Tflops : UsualBest);
  if (On.FabricBandwidth.known())
    Card.FabricPerPeer = 0;
  Card.MemoryGiB = On.GpuMemoryGiB.Contents.value_or(Card.MemoryGiB);
  Card.Tflops = On.GpuTflops.Contents.value_or(Card.Tflops);
  Card.Hbm = On.HbmBandwidth.Contents.value_or(Card.Hbm);
  Card.Fabric = On.FabricBandwidth.Contents.value_or(Card.Fabric);
  Card.Network = On.NetworkBandwidth.Contents.value_or(Card.Network);
  return Card;
}

std::string meshc::explainUnknownGpu(const Cluster &On, StringRef Figure) {
  return On.Gpu.known()
             ? formatted("meshc does not know the GPU \"{}\" (--gpu, or {} in "
                         "[cluster])",
                         On.Gpu, Figure)
             : "the GPU is not named (--gpu or meshc.toml)";
}
