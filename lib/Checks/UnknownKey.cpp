//===- UnknownKey.cpp - The unknown-key rule ------------------------------===//

#include "Checks/Checks.h"

using namespace meshc;

const RuleInfo rules::UnknownKey{
    .Summary = "A key is misspelt, misplaced or retired",
    .Explanation = R"(
In a native job file and in `meshc.toml`, every unknown key is an error.

Forks of a framework add keys, so elsewhere meshc reports one only if it is a
near miss of a known key, belongs in another section, is known to be retired,
or is refused by the version that you pinned. It is an error where the
framework refuses the file, and a warning where it ignores the key or where
that depends on the version.

A file that is consistently written for an older version gets one remark, and
is checked as that version would read it.
)",
    .Example = R"(
 [cluster]
 nodes = 2
 [mesh]
-tpp = 8
+tp = 8
)",
};
