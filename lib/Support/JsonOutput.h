//===- JsonOutput.h - JSON that is safe to print --------------------------===//

#ifndef MESHC_SUPPORT_JSONOUTPUT_H
#define MESHC_SUPPORT_JSONOUTPUT_H

#include "Support/LLVM.h"

#include "llvm/Support/JSON.h"

namespace meshc {

/// JSON text must be UTF-8, which a path need not be.
llvm::json::Value toJson(StringRef Text);

/// Indents, ends the line, and escapes the control characters that llvm::json
/// leaves raw.
void printJson(raw_ostream &OS,
               function_ref<void(llvm::json::OStream &)> Write);

/// A string of JSON, which is one of TOML and of YAML too.
std::string quoteForJson(StringRef Text);

} // namespace meshc

#endif // MESHC_SUPPORT_JSONOUTPUT_H
