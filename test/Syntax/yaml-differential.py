# Where PyYAML refuses a file, so must we, and we never build another tree.
# The files are damaged as a person halfway through an edit would damage them.
# REQUIRES: pyyaml
# RUN: %python %s

import random
import sys

import yaml
from harness import plain, trees

SAMPLES = [
    """\
general: &general
  project: demo   # a comment
  run: 'it''s'
  note: "tab\\there \\u00e9"
parallelism:
  dp: 4
  tp: 2
stages:
- name: first
  data:
    dataset: null
    folders:
      - a/b
      - c d
- name: second
  <<: *general
""",
    """\
{
  "pipe": 1,   # stages
  "zero": {"stage": 1, "sizes": [1, 2.5, 1e-5, 1.0e-5], "none": {}},
  "name": "x",
  "flags": [yes, No, ~, 010, 0x1F, 1_024],
}
""",
    """\
---
empty:
  -
  - &e
  - !!str
  - last
anchored: &a
tagged: !!str 12
base: &base {tp: 2, pp: 4}
job:
  <<: [*base]
  tp: 8
time: 24:00:00
list:
-
after: *a
""",
    """\
setup:
  - |
    module load cuda
      indented

    done
  - >-
    folded
    text

      kept
  - |2
      deep
long: a plain
  scalar
quoted: "two
  lines"
path: ${a:${b},2}
""",
]


def damage(text, rng):
    lines = text.split("\n")
    row = rng.randrange(len(lines) - 1)
    line = lines[row]
    at = rng.randrange(len(line) + 1)
    mark = rng.choice([*":,-'\"[]{}#&*!|> \t", ": ", "- ", "word"])
    lines[row : row + 1] = rng.choice(
        [
            [],
            [line, line],
            [" " + line],
            [line[1:]],
            [line[:at]],
            [line[:at], line[at:]],
            [line[:at] + line[at + 1 :]],
            [line[:at] + mark + line[at:]],
            [line.replace(": ", ":", 1)],
        ]
    )
    return "\n".join(lines)


class Loader(yaml.SafeLoader):
    """Keeps keys as they are spelled, as meshc does."""

    def construct_mapping(self, node, deep=False):
        super().construct_mapping(node, deep)
        return {key.value: self.construct_object(value, True) for key, value in node.value}


def load(text):
    try:
        return [yaml.load(text, Loader)]
    except (yaml.YAMLError, ValueError):
        return None


rng = random.Random(int(sys.argv[1]) if sys.argv[1:] else 1)
texts = SAMPLES + [sample.replace("\n", "\r\n") for sample in SAMPLES]
intact = len(texts)
texts += [
    damage(rng.choice(SAMPLES), rng).replace("\n", rng.choice(["\n", "\r\n"])) for _ in range(3000)
]

wrong, stricter, accepted = [], [], 0
for index, (text, tree) in enumerate(zip(texts, trees("x.yaml", texts), strict=True)):
    theirs = load(text)
    refused = "error" in tree or any("already set" not in d for d in tree["deviations"])
    ours = None if refused else [plain(tree["root"])]
    accepted += theirs is not None
    if ours != theirs:
        (stricter if refused and index >= intact else wrong).append((text, tree.get("error"), ours))

for text, error, ours in (wrong + stricter)[:8]:
    print(text, error or ours, load(text), "", sep="\n")
print(f"{accepted} valid, {len(wrong)} read differently, {len(stricter)} refused only by us")
assert len(texts) / 4 < accepted < len(texts) * 3 / 4
assert not wrong
# LLVM's parser refuses a few odd but valid files.
assert len(stricter) < accepted / 100
