//===- Json.h - What the JSON reports share -------------------------------===//

#ifndef MESHC_REPORT_JSON_H
#define MESHC_REPORT_JSON_H

#include "Analysis/Checker.h"
#include "Support/JsonOutput.h"
#include "Support/Secrets.h"

#include <cmath>

namespace meshc {

/// Null if it is not known.
template <typename T> llvm::json::Value toJson(const Value<T> &V) {
  if (!V.known())
    return nullptr;
  if constexpr (std::is_floating_point_v<T>)
    return std::isfinite(*V) ? llvm::json::Value(*V) : toText(*V);
  else if constexpr (std::is_arithmetic_v<T>)
    return *V;
  else
    return toJson(redacted(toText(*V)));
}

/// Null if it is empty.
inline llvm::json::Value textOrNull(StringRef Text) {
  return Text.empty() ? nullptr : toJson(Text);
}

/// Writes an array with an object for each of \p Items, whose members come from
/// \p Write(Item).
template <typename Range, typename Function>
void writeObjects(llvm::json::OStream &Out, StringRef Key, const Range &Items,
                  Function Write) {
  Out.attributeArray(Key, [&] {
    for (const auto &Item : Items)
      Out.object([&] { Write(Item); });
  });
}

inline void writeLocation(llvm::json::OStream &Out, const Location &Loc) {
  using Json = llvm::json::Value;
  Out.attribute("file", Loc ? toJson(Loc.File->path()) : nullptr);
  Out.attribute("line", Loc ? Json(Loc.position().Line) : nullptr);
  Out.attribute("column", Loc ? Json(Loc.position().Column) : nullptr);
}

inline void writeBatch(llvm::json::OStream &Out, const Batch &B) {
  Out.attributeObject("batch", [&] {
    Out.attribute("global", toJson(B.Global));
    Out.attribute("micro", toJson(B.Micro));
    Out.attribute("microbatches", toJson(B.Microbatches));
    Out.attribute("accumulation", toJson(B.Accumulation));
    Out.attribute("sequence", toJson(B.Sequence));
  });
}

inline void writeSkippedChecks(llvm::json::OStream &Out,
                               ArrayRef<SkippedCheck> Skipped) {
  writeObjects(Out, "skipped_checks", Skipped, [&](const SkippedCheck &Check) {
    Out.attribute("rule", nameOf(Check.Id));
    Out.attribute("reason", toJson(redacted(Check.Reason)));
  });
}

/// Writes the object that is a command's whole output.
inline void writeReport(raw_ostream &OS,
                        function_ref<void(llvm::json::OStream &)> Contents) {
  printJson(OS, [&](llvm::json::OStream &Out) {
    Out.object([&] {
      Out.attribute("version", 1);
      Contents(Out);
    });
  });
}

} // namespace meshc

#endif // MESHC_REPORT_JSON_H
