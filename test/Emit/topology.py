# Hosts are ordered to keep the busiest groups together, by meshc and by its scripts alike.
# RUN: %python %s

import random

from harness import SCRATCH, check, run, show, toml, write
from stand_ins import PROBE, launch

SCRIPT = SCRATCH / "launch.sh"
rng = random.Random(0)


def job(mesh, **cluster):
    tables = {
        "cluster": {"gpus_per_node": 2, "topology": "topology.conf", **cluster},
        "mesh": mesh,
        "launch": {"command": ["python", str(PROBE)]},
    }
    return write("job.toml", toml(tables))


for case in range(24):
    names = [f"n{number}" for number in rng.sample(range(8, 40), 20)]
    cuts = sorted(rng.sample(range(1, 20), 4))
    leaves = [names[a:b] for a, b in zip([0, *cuts], [*cuts, 20], strict=True)]
    is_block = case % 2
    lines = [
        f"{'BlockName' if is_block else 'switchname'}=s{index} Nodes={','.join(leaf)} # a leaf"
        for index, leaf in enumerate(leaves)
    ]
    lines += ["BlockSizes=4,8"] if is_block else ["SwitchName=top Switches=s[0-2] LinkSpeed=9"]
    write("topology.conf", "\n".join(lines) + "\n")
    axis, mesh = rng.choice(
        [
            ("tp", {"tp": 4}),
            ("tp", {"tp": 6}),
            ("tp", {"tp": 3, "order": ["tp", "dp"]}),
            ("cp", {"tp": 2, "cp": 3, "pp": 2}),
            ("pp", {"tp": 2, "pp": 4}),
            ("dp", {"pp": 4, "order": ["pp", "dp"]}),
        ]
    )
    given = rng.sample(names, 12)

    path = job(mesh, hosts=given)
    shown = show(path, "--groups", *(f"--rank={rank}" for rank in range(24)))
    hosts = [rank["host"] for rank in shown["ranks"]]
    assert sorted(hosts[::2]) == sorted(given)
    sets = {frozenset(hosts[rank] for rank in group) for group in shown["groups"][axis]}
    together = sum(any(each <= set(leaf) for leaf in leaves) for each in sets)
    size = shown["nodes_spanned"][axis]
    assert together >= sum(len(set(leaf) & set(given)) // size for leaf in leaves), (case, hosts)
    if axis == "tp":
        warns = any(found["rule"] == "tp-crosses-nodes" for found in check(path))
        assert warns == (not is_block or together < len(sets)), (case, hosts)

    run("meshc", "emit", job(mesh, nodes=12), "-o", SCRIPT)
    launch(SCRIPT, hosts=",".join(given))
    assert (SCRATCH / "hostfile").read_text().split() == hosts[::2], case
