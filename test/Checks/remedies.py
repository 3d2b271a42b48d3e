# Every setting that a `help` line suggests, once written into the file, removes
# its finding and brings no other error or warning.
# RUN: %python %s

import copy
import random
import re

from harness import check, toml, write


def random_job(rng):
    pick = rng.choice
    return {
        "cluster": {"nodes": pick([2, 3, 4, 8]), "gpus_per_node": pick([4, 8])},
        "mesh": {
            "dp": pick([None, None, 2, 4]),
            "pp": pick([1, 2, 3]),
            "tp": pick([1, 2, 3, 8, 16]),
            "ep": pick([1, 1, 3, 16]),
            "virtual_stages": pick([1, 1, 2]),
            "sequence_parallel": True,
        },
        "batch": {
            "global": pick([96, 100, 256]),
            "micro": pick([1, 2]),
            "microbatches": pick([None, None, 4]),
            "sequence": pick([2048, 2050]),
        },
        "model": {"layers": pick([4, 32]), "heads": pick([12, 32]), "experts": 16},
    }


def suggestions(text):
    for choice in text.split(", or "):
        settings = re.findall(r"(\w+) = (\d+)(?: or (\d+))?", choice)
        if settings:
            yield {key: int(first) for key, first, _ in settings}
            yield from ({key: int(second)} for key, _, second in settings if second)


def findings(job):
    return check(write("job.toml", toml(job)))


def blocking(found):
    return {d["rule"] for d in found if d["severity"] != "remark"}


rng = random.Random(7)
cured = set()
for _ in range(150):
    job = random_job(rng)
    before = findings(job)
    for finding in before:
        for settings in suggestions(finding["help"] or ""):
            edited = copy.deepcopy(job)
            for table in edited.values():
                table.update({key: settings[key] for key in settings.keys() & table.keys()})
            after = findings(edited)
            assert finding["rule"] not in {d["rule"] for d in after}, (job, finding, after)
            assert blocking(after) <= blocking(before), (job, finding, after)
            cured.add(finding["rule"])
assert len(cured) >= 9, cured
