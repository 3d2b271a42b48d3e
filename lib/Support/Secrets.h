//===- Secrets.h - Tokens, keys and passwords in text ---------------------===//

#ifndef MESHC_SUPPORT_SECRETS_H
#define MESHC_SUPPORT_SECRETS_H

#include "Support/LLVM.h"

namespace meshc {

/// Whether a variable, key or flag of this name holds a credential. `HF_TOKEN`
/// and `--api-key` do; `eos_token` and `--json-key` do not.
bool namesASecret(StringRef Name);

/// A secret and its name, as pieces of the text that was searched.
struct Secret {
  /// Empty if the value gives itself away, as a password in a URL does.
  StringRef Name;
  StringRef Value;
};

/// The secrets that are written out in \p Text, which may be shell, a config or
/// Python. A reference such as `$HF_TOKEN` is none.
std::vector<Secret> findSecrets(StringRef Text);

/// \p Text with a `*` for each byte of its secrets, so that columns stay. The
/// values of \p Known are hidden too.
std::string redacted(StringRef Text, ArrayRef<Secret> Known = {});

/// The value of the setting \p Name, as it may be printed.
std::string redactedSetting(StringRef Name, StringRef Value);

} // namespace meshc

#endif // MESHC_SUPPORT_SECRETS_H
