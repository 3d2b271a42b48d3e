//===- Hosts.cpp - The hosts that a launcher is given ---------------------===//

#include "Launch/Hosts.h"

using namespace meshc;
using shell::Evaluator;
using shell::Text;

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

Value<HostList> meshc::readHosts(const Text &Lines, const Provenance &From) {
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
