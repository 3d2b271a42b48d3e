//===- InternedString.h - Text that is free to copy -----------------------===//

#ifndef MESHC_SUPPORT_INTERNEDSTRING_H
#define MESHC_SUPPORT_INTERNEDSTRING_H

#include "Support/LLVM.h"

namespace meshc {

/// A StringRef whose characters last as long as the program. It suits the short
/// texts that recur and are copied often, such as the names of settings.
class InternedString : public StringRef {
public:
  InternedString() = default;
  InternedString(const llvm::Twine &Text) : StringRef(keep(Text)) {}
  InternedString(StringRef Text) : StringRef(Text.empty() ? "" : keep(Text)) {}
  InternedString(const char *Text) : InternedString(StringRef(Text)) {}
  InternedString(const std::string &Text) : InternedString(StringRef(Text)) {}

  operator std::string() const { return str(); }

private:
  static StringRef keep(const llvm::Twine &Text);
};

/// Adds as std::string does. StringRef's sum is a Twine, which easily dangles.
template <typename First, typename Second>
  requires std::same_as<First, InternedString> ||
           std::same_as<Second, InternedString>
std::string operator+(const First &Left, const Second &Right) {
  return llvm::Twine(Left).concat(Right).str();
}

} // namespace meshc

#endif // MESHC_SUPPORT_INTERNEDSTRING_H
