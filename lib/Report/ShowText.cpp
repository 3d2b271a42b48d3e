//===- ShowText.cpp - A job, as text --------------------------------------===//

#include "Analysis/Placement.h"
#include "Analysis/Summary.h"
#include "IR/Fields.h"
#include "Report/ShowReport.h"
#include "Support/Table.h"

using namespace meshc;

static std::string describeOrigin(const Provenance &From) {
  switch (From.Kind) {
  case Origin::Written:
    return From.Loc            ? toText(From.Loc)
           : From.Name.empty() ? "the command line"
                               : From.Name;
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
  forEachValue(J, [&](StringRef Section, StringRef Key, const auto &V) {
    // What no setting affects would only be noise.
    bool IsFixed = V.From.Kind == Origin::Default && V.From.Name.empty();
    bool IsMoot = !V.known() && V.From.Name.empty();
    if (!V.unset() && !IsFixed && !IsMoot && !Section.starts_with("extra"))
      Values.push_back({formatted("{}.{}", Section, Key), toText(V),
                        describeOrigin(V.From)});
  });
  printTable("Values", Values, OS);
  for (const SkippedCheck &Check : Checked.Skipped)
    Skipped.push_back({toText(Check.Id), Check.Reason});
  printTable("Not checked", Skipped, OS);
}

static void printRank(const Job &J, const Layout &L, int64_t Rank,
                      raw_ostream &OS) {
  Axes Order = *J.Mesh.Order;
  auto Coordinates =
      llvm::map_range(Order, [&](Axis A) { return L.coordinate(Rank, A); });
  std::string Heading =
      formatted("Rank {} is ({}) = ({})", Rank, joined(Order, ", "),
                joined(Coordinates, ", "));
  if (std::optional<Place> At = placeOf(J, Rank))
    Heading +=
        formatted(": node {}{}, local rank {}", At->Node,
                  At->Host.empty() ? "" : " (" + At->Host + ")", At->LocalRank);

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
                   R.Name, Version, summarize(J).front());
}

static void printJob(const Job &J, const Findings &Checked,
                     const ShowRequest &Request, raw_ostream &OS) {
  OS << printable(headlineOf(J)) << '\n';
  std::vector<std::string> Summary = summarize(J);
  for (const std::string &Line : llvm::drop_begin(Summary))
    OS << printable(Line) << '\n';

  if (!Request.Groups && Request.Ranks.empty()) {
    printSources(J, Checked, OS);
  } else if (Expected<Layout> L = Layout::of(J)) {
    for (int64_t Rank : Request.Ranks)
      printRank(J, *L, Rank, OS);
    if (Request.Groups)
      printGroups(*L, OS);
  } else {
    OS << "\nThe ranks cannot be laid out: "
       << printable(toString(L.takeError())) << '\n';
  }
  if (reaches(Checked.Found, Severity::Warning))
    OS << "\n`meshc check` finds problems in this job.\n";
}

void meshc::printShowText(ArrayRef<ShownJob> Jobs, const ShowRequest &Request,
                          raw_ostream &OS) {
  llvm::interleave(
      Jobs, OS,
      [&](const ShownJob &Each) {
        printJob(Each.Inferred, Each.Checked, Request, OS);
      },
      "\n");
}
