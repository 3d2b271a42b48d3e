"""What the tests written in Python share."""

import json
import subprocess
import tempfile
from pathlib import Path

_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)


def run(*command, statuses=(0,), **options):
    options = {"text": True, "timeout": 120} | options
    done = subprocess.run([str(word) for word in command], capture_output=True, **options)
    assert done.returncode in statuses, (
        f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}"
    )
    return done.stdout


def write(name, text):
    path = SCRATCH / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def toml(tables):
    def spell(value):
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{k} = {spell(v)}" for k, v in value.items()) + " }"
        return json.dumps(value, ensure_ascii=False)

    return "".join(
        f"[{name}]\n" + "".join(f"{k} = {spell(v)}\n" for k, v in table.items() if v is not None)
        for name, table in tables.items()
    )


def check(path, *options):
    output = run("meshc", "check", path, "--format", "json", *options, statuses=(0, 1))
    return json.loads(output)["diagnostics"]


def show(path, *options):
    return json.loads(run("meshc", "show", path, "--format", "json", *options))["jobs"][0]


def trees(name, texts):
    """The syntax tree of each text."""
    for start in range(0, len(texts), 50):
        path = write(name, "# -----\n".join(texts[start : start + 50]))
        output = run("mesh-opt", path, "--print-tree", "--split-input-file")
        yield from map(json.loads, output.split("\n")[:-1])


def plain(node):
    """A node of such a tree as a Python value."""
    kind, _, _, value = node
    convert = {
        "null": lambda _: None,
        "bool": bool,
        "float": float,
        "list": lambda items: [plain(item) for item in items],
        "map": lambda entries: {key: plain(item) for key, item in entries},
    }
    return convert.get(kind, lambda same: same)(value)


def estimate(*words):
    return json.loads(run("meshc", "estimate", *words, "--format", "json"))["jobs"][0]


def plan(*words, **options):
    return json.loads(run("meshc", "plan", *words, "--format", "json", **options))
