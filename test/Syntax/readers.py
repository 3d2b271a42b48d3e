# Values, ranges and limits of the three readers.
# RUN: %python %s

import json

from harness import SCRATCH, check, plain, toml, trees


def tree(name, text):
    return next(trees(name, [text]))


def place(name, text, *path):
    node = tree(name, text)["root"]
    for step in path:
        node = node[3][step] if isinstance(step, int) else dict(node[3])[step]
    return node[1], node[2]


def refused(name, text, message):
    error = tree(name, text).get("error", "")
    assert message in error, (text[:60], error)


# Columns count characters, and a range is exactly the value.
assert place("x.toml", 'a = { "é" = 1_024, b = [2] }\n', "a", "é") == ("1:13", "1_024")
assert place("x.toml", "[a]\r\nb = [ 1, 'x' ]\r\n", "a", "b", 1) == ("2:10", "'x'")
assert place("x.yaml", "é: 16   # why\n", "é") == ("1:4", "16")
assert place("x.yaml", "a:\n  b: [1, 2]\n  c: 3\nd: 4\n", "a") == ("2:3", "b: [1, 2]\n  c: 3")
assert place("x.yaml", "a:\nb: 1\n", "a") == ("1:3", "")
assert place("x.json", '{"é": [1,\n\t2.5 ]}', "é", 1) == ("2:2", "2.5")

VALUE = {"s": 'é\n"\U0001f600', "n": [0, -3, 1.5, 5e20, None, True], "e": {}}
for options in ({}, {"indent": "\t"}, {"ensure_ascii": False}):
    read = tree("x.json", json.dumps(VALUE, **options))
    assert plain(read["root"]) == VALUE and not read["deviations"], read
for number in ("010", "1.", "+1", "0x10", "True"):
    assert "is not a JSON value" in tree("x.json", f'{{"a": {number}}}')["deviations"][0], number

refused("x.json", '{"a" 1}', "1:2: expected ':'")
refused("x.json", '{"a": 1,, "b": 2}', "1:9: expected a key")
refused("x.json", '{"a": "\\q"}', "bad escape")
refused("x.json", "{} {}", "1:4: expected the end")
for typo in ("[", "[.a]", "a = [}", "a = 1\na = 2"):
    refused("x.toml", typo, ":")
refused("x.yaml", "a: 1\n\tb: 2\n", "not a tab")
refused("x.yaml", 'a: ""b"\n', "1:6: the value has already ended")
refused("x.yaml", "a: [b]/c\n", "1:7: the value has already ended")
refused("x.yaml", "a: [1,, 2]\n", "1:7")
refused("x.yaml", '{a: "x" b: 2}\n', "1:")
refused("x.yaml", "a: &x [*x]\n", "1:8: no value before this has the anchor &x")
refused("x.yaml", "a: {<<: 3}\n", "'<<' takes a mapping")
for included in ("!include a.yaml", "[!include a.yaml, !include b.yaml]"):
    assert "error" not in tree("x.yaml", f"a: {{<<: {included}}}\n")

refused("x.json", "[" * 100_000, "nest more than 200")
refused("x.yaml", "a: " + "[" * 5_000, "nest more than 200")
refused("x.toml", "a = " + "[" * 100_000, "depth")
refused("x.toml", "a." * 1_000_000 + "a = 1", "more than 200 parts")
assert "error" not in tree("x.toml", "a = [" + "1.5, " * 500 + "]\nb = '" + "." * 500 + "'")
wide = "base: &b {" + ", ".join(f"k{i}: 1" for i in range(1000)) + "}\n"
refused("x.yaml", wide + "".join(f"m{i}: {{<<: *b}}\n" for i in range(200)), "merge keys copy more")

# A billion aliases are a few nodes.
laughs = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 10}]\n" for i in range(9))
path = SCRATCH / "laughs.yaml"
path.write_text(laughs + "parallelism: {dp: 1, pp: 1, tp: 1}\ngeneral: {project: *a9}\n")
assert check(path) == []

# However a job file is saved, it reads the same. Python's TOML reader is stricter.
JOB = toml({"cluster": {"gpus_per_node": 8}, "mesh": {"tp": 16}})
TITAN = toml({"model": {"flavor": "8B"}, "training": {"steps": 1}})
path = SCRATCH / "saved.toml"
for encoding in ("utf-8-sig", "utf-16"):
    path.write_bytes(JOB.replace("\n", "\r\n").encode(encoding))
    assert [(d["rule"], d["line"], d["column"]) for d in check(path)] == [
        ("tp-crosses-nodes", 4, 6)
    ]
    path.write_bytes(TITAN.encode(encoding))
    assert [d["rule"] for d in check(path)] == ["syntax"]
path.write_bytes(JOB.encode() + b"# caf\xe9\n")
assert [(d["rule"], d["line"], d["column"]) for d in check(path)] == [("syntax", 5, 6)]
