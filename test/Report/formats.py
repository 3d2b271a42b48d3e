# SARIF and GitHub's annotations say what JSON says.
# RUN: %python %s

import json
from urllib.parse import unquote

from harness import SCRATCH, run, write

NAME = "a b,c:%é.toml"
write(NAME, 'cluster = { nodes = 2, gpus_per_node = 8 }\nmesh = { tp = 16, "x\\n::y%" = 1 }\n')
write("b.toml", "mesh.pp = 4\nbatch.microbatches = 4\n")


def check(form):
    return run("meshc", "check", "--format", form, cwd=SCRATCH, statuses=[1])


expected = json.loads(check("json"))["diagnostics"]
assert {d["severity"] for d in expected} >= {"error", "remark"}
(sarif,) = json.loads(check("sarif"))["runs"]
*annotations, summary = check("github").splitlines()
assert "1 remark" in summary
for d, result, line in zip(expected, sarif["results"], annotations, strict=True):
    place = result["locations"][0]["physicalLocation"]
    assert unquote(place["artifactLocation"]["uri"]) == d["file"]
    assert (place["region"]["startLine"], place["region"]["startColumn"]) == (
        d["line"],
        d["column"],
    )
    assert sarif["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == d["rule"]
    assert result["level"] == d["severity"].replace("remark", "note")

    level, properties = line.split("::")[1].split(" ", 1)
    properties = dict(pair.split("=") for pair in properties.split(","))
    assert level == d["severity"].replace("remark", "notice")
    assert (unquote(properties["file"]), int(properties["line"])) == (d["file"], d["line"])
assert sarif["invocations"][0]["toolExecutionNotifications"]
