//===- Imports.h - What a file imports, without parsing it ----------------===//

#ifndef MESHC_PYTHON_IMPORTS_H
#define MESHC_PYTHON_IMPORTS_H

#include "Support/Text.h"

namespace meshc::python {

/// A module, or with a Name, one name of a `from Module import Name`.
struct Import {
  StringRef Module, Name;

  /// Whether it is in one of the space-separated \p Packages.
  bool isFrom(StringRef Packages) const {
    return isOneOf(Module.split('.').first, Packages);
  }
};

/// The imports in \p Text, and the modules that it gives to `import_module`.
std::vector<Import> skimImports(StringRef Text);

} // namespace meshc::python

#endif // MESHC_PYTHON_IMPORTS_H
