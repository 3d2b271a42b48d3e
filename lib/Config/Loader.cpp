//===- Loader.cpp - How a framework loads its config ----------------------===//

#include "Config/Loader.h"

using namespace meshc;

std::optional<Consequence> meshc::severityInPython(Deviation::Kind What,
                                                   const Document &Doc) {
  if (What == Deviation::ByteOrderMark && Doc.format() == Format::Yaml)
    return std::nullopt;
  if (What == Deviation::DuplicateKey)
    return Consequence{Severity::Warning, "only the last value counts"};
  return Consequence{Severity::Error, "Python's reader refuses the file"};
}
