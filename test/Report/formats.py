# SARIF and GitHub's annotations say what JSON says.
# RUN: %python %s

import json
from urllib.parse import unquote

from harness import SCRATCH, run, write

NAME = "a b,c:%é.toml"
write(NAME, 'cluster = { nodes = 2, gpus_per_node = 8 }\nmesh = { tp = 16, "x\\n::y%" = 1 }\n')
write("b.toml", "mesh.pp = 4\nbatch.microbatches = 4\n")


def check(form, *options):
    return run("meshc", "check", "--format", form, *options, cwd=SCRATCH, statuses=[1])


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

# A note about an option has no place, so it goes into the message.
write("c.toml", "mesh.tp = 16\nbatch.micro = 1\n")
(sarif,) = json.loads(check("sarif", "c.toml", "--nodes=2", "--gpus-per-node=8"))["runs"]
(result,) = sarif["results"]
assert "note: a node has 8 GPUs" in result["message"]["text"] and not result["relatedLocations"]
