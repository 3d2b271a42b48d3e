# Each rule's example is reported before its change and clean after it.
# RUN: %python %s

import re

from harness import check, run, write

rules = [line.split()[1] for line in run("meshc", "explain").splitlines()]
assert len(rules) > 20
for rule in rules:
    diff = re.search(r"```diff\n(.*)```", run("meshc", "explain", rule), re.S)[1].splitlines()
    for left_out, expected in (("+", [rule]), ("-", [])):
        text = "".join(line[1:] + "\n" for line in diff if line[0] != left_out)
        name = "job.sh" if "#!" in text else "job.py" if "import " in text else "job.toml"
        found = [d["rule"] for d in check(write(name, text))]
        assert found == expected, (rule, text, found)
