//===- Syntax.cpp - The syntax rule ---------------------------------------===//

#include "Checks/Checks.h"

using namespace meshc;

const RuleInfo rules::Syntax{
    .Summary = "The file cannot be parsed",
    .Explanation = R"(
A file that looks like a training config is not valid TOML, YAML or JSON, or is
not valid for the reader that its framework uses. YAML is held to PyYAML, which
refuses tabs, a second document and unknown tags.

DeepSpeed itself accepts comments and trailing commas in JSON, but Hugging
Face's integration does not. They are a remark, or an error if the file has an
`"auto"` that only Hugging Face can fill in.

A script gets this finding if bash, sbatch or Python would misread the form in
which it is saved: Windows line endings, a byte-order mark or UTF-16. Save it as
plain UTF-8, with Unix line endings.

Text that is copied from a web page may bring a no-break space, a curly quote, a
dash for `--` or a Markdown fence. Where that breaks a script, a config or a
training program, the finding names it. It also names the markers of a merge
conflict in a script or a config.
)",
    .Example = R"(
 [cluster]
 nodes = 2
 [mesh]
-tp 8
+tp = 8
)",
};
