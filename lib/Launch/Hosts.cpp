//===- Hosts.cpp - The hosts that a launcher is given ---------------------===//

#include "Launch/Hosts.h"

#include "llvm/ADT/DenseMap.h"

using namespace meshc;
using shell::Evaluator;
using shell::Text;
using shell::Uncertainty;

Hosts meshc::countHosts(const Value<HostList> &Names) {
  Hosts Listed{
      Names.map([](const HostList &All) { return All.size(); }), {}, Names};
  if (!Names.known())
    Listed.Slots = Listed.Nodes;
  else if (Names->totalSlots() > 0)
    Listed.Slots = Names->equalSlots()
                       ? Count{Names->equalSlots(), Names.From}
                       : Count::unknown("the hosts have unequal slots");
  return Listed;
}

/// Reads the lines of a host file.
static Value<HostList> readHosts(const Text &Lines, const Provenance &From) {
  if (!Lines.known())
    return Value<HostList>::unknown(Lines.uncertainty()->Reason);
  using Encoding = SourceFile::Encoding;
  if (const SourceFile *File = Lines.wholeFile();
      File && (File->encoding() == Encoding::Utf16 ||
               File->encoding() == Encoding::Utf8WithMark))
    return Value<HostList>::unknown(
        formatted("{} starts with a byte-order mark, which launchers misread",
                  File->path()));
  Expected<HostList> Hosts = HostList::parseFile(Lines.str());
  if (!Hosts)
    return Value<HostList>::unknown("meshc cannot follow the host list: " +
                                    toString(Hosts.takeError()));
  return {std::move(*Hosts), From};
}

Value<HostList> meshc::readHostFile(const Text &Path, Evaluator &Shell) {
  std::optional<Text> Lines = Shell.readFile(Path);
  return Lines ? readHosts(*Lines, {Origin::Written, "", "", Path.location()})
               : Value<HostList>::unknown("the host file is not here");
}

Hosts meshc::countHostLines(const Text &Lines, const Provenance &From) {
  // Each host's name has an uncertainty of its own, which stands for it here.
  llvm::DenseMap<const Uncertainty *, size_t> Numbers;
  std::string Named;
  for (const Text &Line : shell::split(Lines, "\n")) {
    Text Name = Line.slice(0, 1), Rest = Line.slice(1);
    if (!Name.hasTag(tags::SomeHost) || !Rest.known())
      return countHosts(readHosts(Lines, From));
    Named += formatted(
        "host{}{}\n",
        Numbers.try_emplace(Name.uncertainty(), Numbers.size()).first->second,
        Rest.str());
  }
  Provenance Counted = From;
  if (Provenance OfBreak = provenanceOf(Lines.slice(Lines.size() - 1), "");
      OfBreak.Kind == Origin::Assumed)
    Counted.assume(OfBreak.Reason);
  Hosts Listed = countHosts(readHosts(Text(Named, {}), Counted));
  Listed.Names = Value<HostList>::unknown("the hosts are chosen at run time");
  return Listed;
}

Hosts meshc::countHostFile(const Text &Path, Evaluator &Shell) {
  std::optional<Text> Lines = Shell.readFile(Path);
  return Lines ? countHostLines(*Lines,
                                {Origin::Written, "", "", Path.location()})
               : countHosts(readHostFile(Path, Shell));
}

Text meshc::someHost(Evaluator &Shell, Location Loc, StringRef Tag) {
  return Text::hole(
      Loc,
      Shell.uncertainty({.Reason = "a host's name is known only at run time",
                         .Tag = Tag,
                         .IsWord = true}));
}

Text meshc::listHosts(const Count &Nodes, const Count &Repeats,
                      Evaluator &Shell, const Text &Suffix) {
  constexpr int64_t MaxLines = 1 << 14;
  Count Total = productOf({Nodes, Repeats}, "");
  if (!Total.known() || *Total > MaxLines)
    return shell::join(
        {someHost(Shell),
         Shell.unknown({}, Nodes.known() || Nodes.From.Reason.empty()
                               ? "the scheduler decides how many lines the "
                                 "list of hosts has"
                               : Nodes.From.Reason),
         Text()},
        "\n");
  // Whatever counts the lines takes over the assumption on their ends.
  Text End = Suffix;
  End += Text(
      "\n", {},
      Total.From.isAssumed()
          ? Shell.uncertainty({Uncertainty::Assumed, Total.From.cause().Reason})
          : nullptr);
  Text Lines;
  for (int64_t Node = 0; Node < *Nodes; ++Node) {
    Text Line = someHost(Shell) += End;
    for (int64_t Repeat = 0; Repeat < *Repeats; ++Repeat)
      Lines += Line;
  }
  return Lines;
}

void meshc::readMasterHost(const Text &Address, Location Use, Agent &A) {
  Provenance From{Origin::Written, "", "", Use};
  if (Address.hasTag(tags::SomeHost) || Address.hasTag(tags::HostList))
    A.MasterIsAHost = {Address.hasTag(tags::SomeHost), From};
  if (Address.hasTag(tags::LaunchNode))
    A.MasterIsLaunchNode = {true, From};
}
