//===- ShowText.cpp - A job, as text --------------------------------------===//

#include "Analysis/Placement.h"
#include "Analysis/Summary.h"
#include "IR/Fields.h"
#include "Report/ShowReport.h"
#include "Support/Secrets.h"
#include "Support/Table.h"

using namespace meshc;

static std::string describeOrigin(const Provenance &From) {
  switch (From.Kind) {
  case Origin::Written:
    return From.Loc            ? toText(From.Loc)
           : From.Name.empty() ? "the command line"
                               : From.Name.str();
  case Origin::Default:
    return "default";
  case Origin::Derived:
    return "from " + From.Reason;
  case Origin::Assumed:
    return "assumed: " + From.Reason;
  case Origin::Unset:
  case Origin::Unknown:
    return From.Reason;
  }
  llvm_unreachable("every origin is handled");
}

static void printSources(const Job &J, const Findings &Checked,
                         raw_ostream &OS) {
  Table Values, Skipped;
  auto AddRow = [&](StringRef Section, StringRef Key, const auto &V) {
    // What no setting affects would only be noise.
    bool IsFixed = V.From.Kind == Origin::Default && V.From.Name.empty();
    bool IsMoot = !V.known() && V.From.Name.empty();
    // These are what meshc has concluded for its checks, and not settings.
    bool IsConclusion = Section.starts_with("extra") ||
                        (std::same_as<decltype(V), const Flag &> &&
                         (V.From.Kind != Origin::Written ||
                          isOneOf(Section, "launch step agent")));
    if (V.unset() || IsFixed || IsMoot || IsConclusion)
      return;
    bool IsBytes = V.known() && Section == "memory" &&
                   isOneOf(Key, "weights gradients optimizer");
    Values.push_back({formatted("{}.{}", Section, Key),
                      redactedSetting(Key, toText(V)),
                      (IsBytes ? "bytes a parameter; " : "") +
                          redacted(describeOrigin(V.From))});
  };
  Job Main = J;
  Main.Roles.resize(1);
  forEachJobValue(Main, AddRow);
  printTable("Values", Values, OS);
  const Table OfMain = Values;
  for (const Role &R : llvm::drop_begin(J.Roles)) {
    Values.clear();
    forEachValue(R, AddRow);
    llvm::erase_if(Values, [&](const auto &Row) {
      return llvm::is_contained(OfMain, Row);
    });
    printTable(formatted("Other values of the {}", R.Name), Values, OS);
  }
  for (const SkippedCheck &Check : Checked.Skipped)
    Skipped.push_back({toText(Check.Id), redacted(Check.Reason)});
  printTable("Not checked", Skipped, OS);
}

static void printRoles(const Job &J, raw_ostream &OS) {
  Table Rows{{"role", "work", "pool", "GPUs", "mesh"}};
  for (const Role &R : J.Roles)
    Rows.push_back(
        {R.Name, toText(R.Kind), toText(R.Pool), toText(R.Cluster.WorldSize),
         R.Mesh.Order.known() ? spellProduct(R, *R.Mesh.Order) : "unknown"});
  printTable("Roles (those of one pool share its GPUs)", Rows, OS);
}

/// The first nodes and the last, with the coordinates that each holds.
static void printGrid(const Job &J, raw_ostream &OS) {
  const Role &R = J.trained();
  constexpr int64_t Leading = 4, MaxRanks = 16;
  std::optional<Layout> L = llvm::expectedToStdOptional(Layout::of(R));
  std::optional<Partition> Nodes = Partition::intoNodes(R.Cluster);
  if (!L || !Nodes || !placeOf(J, 0))
    return;
  int64_t World = L->worldSize(), Last = Nodes->partOf(World - 1);
  size_t Width = toText(World - 1).size();
  Table Rows;
  for (int64_t Node = 0; Node <= Last; ++Node) {
    if (Node == Leading && Node < Last) {
      Rows.push_back({"..."});
      Node = Last;
    }
    int64_t First = Nodes->firstRankOf(Node),
            End = Node == Last ? World : Nodes->firstRankOf(Node + 1);
    std::string Host = placeOf(J, First)->Host, Line = "[";
    for (int64_t Rank = First; Rank < std::min(End, First + MaxRanks); ++Rank)
      Line += std::string(Width + 1 - toText(Rank).size(), ' ') + toText(Rank);
    Line += End > First + MaxRanks ? " ... ]" : " ]";
    for (Axis A : *R.Mesh.Order) {
      int64_t From = L->coordinate(First, A), To = L->coordinate(End - 1, A);
      if (L->degree(A) > 1)
        Line += formatted("  {} {}{}", A, From,
                          From == To ? "" : formatted("-{}", To));
    }
    Rows.push_back({Host.empty() ? formatted("node {}", Node) : Host, Line});
  }
  printTable("Ranks", Rows, OS);
}

std::vector<int64_t> ShowRequest::ranksOf(const Job &J) const {
  std::vector<int64_t> All = Ranks;
  for (const std::string &Host : Hosts)
    for (int64_t Rank : ranksOnHost(J, Host))
      if (!llvm::is_contained(All, Rank))
        All.push_back(Rank);
  return All;
}

static void printHost(const Job &J, StringRef Name, raw_ostream &OS) {
  std::vector<int64_t> Ranks = ranksOnHost(J, Name);
  if (Ranks.empty()) {
    OS << formatted("\nHost {} is not known to have a rank of this job\n",
                    printable(Name));
    return;
  }
  Place At = *placeOf(J, Ranks.front());
  OS << formatted("\nHost {} is node {}, with {}\n", printable(At.Host),
                  At.Node,
                  Ranks.size() == 1
                      ? formatted("rank {}", Ranks.front())
                      : formatted("ranks {}-{}", Ranks.front(), Ranks.back()));
}

/// ": node 12 (gpu13), local rank 1", or nothing if that is not known.
static std::string describePlace(const Job &J, int64_t Rank) {
  std::optional<Place> At = placeOf(J, Rank);
  if (!At)
    return "";
  return formatted(": node {}{}, local rank {}", At->Node,
                   At->Host.empty() ? "" : " (" + At->Host + ")",
                   At->LocalRank);
}

static void printRank(const Job &J, const Layout &L, int64_t Rank,
                      raw_ostream &OS) {
  Axes Order = *J.trained().Mesh.Order;
  auto Coordinates =
      llvm::map_range(Order, [&](Axis A) { return L.coordinate(Rank, A); });
  std::string Heading =
      formatted("Rank {} is ({}) = ({}){}", Rank, joined(Order, ", "),
                joined(Coordinates, ", "), describePlace(J, Rank));
  Table Groups;
  for (Axis A : L.axes())
    if (L.degree(A) > 1)
      Groups.push_back({formatted("{} group", A), spellGroup(L, Rank, A)});
  printTable(Heading, Groups.empty() ? Table{{"it is the only rank"}} : Groups,
             OS);
}

static void printGroups(const Layout &L, raw_ostream &OS) {
  for (Axis A : L.axes()) {
    if (L.degree(A) == 1)
      continue;
    OS << formatted("\n{} groups\n", A);
    for (const std::vector<int64_t> &Group : L.groups(A))
      OS << "  " << joined(Group, ", ") << '\n';
  }
}

std::string meshc::headlineOf(const Job &J) {
  const Release &R = J.Framework;
  std::string Version =
      R.Label.known()
          ? formatted(" {}{}", R.Label, R.isPinned() ? "" : " (assumed)")
          : "";
  return formatted("{}: {}{}, {}",
                   J.Launch.IsScripted.is(true) ? toText(J.Loc)
                                                : J.Loc.File->path().str(),
                   R.Name, Version, describeSize(J.trained()));
}

static void printJob(const ShownJob &Shown, const ShowRequest &Request,
                     raw_ostream &OS) {
  const auto &[J, Checked] = Shown;
  const Role &R = J.trained();
  OS << printable(headlineOf(J)) << '\n';
  std::vector<std::string> Summary = summarize(R);
  for (const std::string &Line : llvm::drop_begin(Summary))
    OS << printable(Line) << '\n';
  if (J.Roles.size() > 1)
    printRoles(J, OS);

  for (const std::string &Host : Request.Hosts)
    printHost(J, Host, OS);
  if (!Request.Groups && Request.Ranks.empty() && Request.Hosts.empty()) {
    printGrid(J, OS);
    printSources(J, Checked, OS);
  } else if (Expected<Layout> L = Layout::of(R)) {
    for (int64_t Rank : Request.ranksOf(J))
      printRank(J, *L, Rank, OS);
    if (Request.Groups)
      printGroups(*L, OS);
  } else {
    // A rank's node follows from the launch alone.
    for (int64_t Rank : Request.ranksOf(J))
      if (std::string Where = describePlace(J, Rank); !Where.empty())
        OS << formatted("\nRank {}{}\n", Rank, printable(Where));
    OS << "\nThe ranks cannot be laid out: "
       << printable(toString(L.takeError())) << '\n';
  }
}

void meshc::printShowText(ArrayRef<ShownJob> Jobs, const ShowRequest &Request,
                          raw_ostream &OS) {
  llvm::interleave(
      Jobs, OS, [&](const ShownJob &Each) { printJob(Each, Request, OS); },
      "\n");
}
