# Holds the stride arithmetic against brute force on seeded random meshes.
# RUN: %python %s

import itertools
import math
import random

from harness import check, show, toml, write

AXES = ["dp", "pp", "cp", "tp"]
rng = random.Random(3)
crossings = 0

for _ in range(200):
    degrees = {axis: rng.choice([1, 1, 2, 2, 3, 4, 6]) for axis in AXES}
    order = rng.sample(AXES, 4)
    world = math.prod(degrees.values())
    gpus = rng.choice([n for n in range(1, 13) if world % n == 0])
    domain = rng.choice([gpus, gpus, 2 * gpus, rng.randint(1, 12)])
    stage = world // degrees["pp"]
    ep = rng.choice([n for n in range(1, stage + 1) if stage % n == 0])
    cluster = {"nodes": world // gpus, "gpus_per_node": gpus, "fast_domain": domain}
    path = write(
        "job.toml", toml({"cluster": cluster, "mesh": {**degrees, "ep": ep, "order": order}})
    )
    ranks = rng.sample(range(world), min(world, 5))
    job = show(path, "--groups", *(f"--rank={rank}" for rank in ranks))

    points = list(itertools.product(*(range(degrees[axis]) for axis in order)))
    for index, axis in enumerate(order):
        groups = {}
        for rank, point in enumerate(points):
            groups.setdefault(point[:index] + point[index + 1 :], []).append(rank)
        assert job["groups"][axis] == sorted(groups.values()), (job, axis)

    for axis, groups in job["groups"].items():
        assert sorted(itertools.chain(*groups)) == list(range(world)), (job, axis)
        assert {len(group) for group in groups} == {job["degrees"][axis]}, (job, axis)
        widest = max(len({rank // gpus for rank in group}) for group in groups)
        assert job["nodes_spanned"][axis] == widest, (job, axis)

    for group in job["groups"]["ep"]:
        assert len({points[rank][order.index("pp")] for rank in group}) == 1, job

    for rank, shown in zip(ranks, job["ranks"], strict=True):
        assert tuple(shown["coordinates"][axis] for axis in order) == points[rank], shown
        assert (shown["node"], shown["local_rank"]) == divmod(rank, gpus), shown
        for axis, group in shown["groups"].items():
            assert group in job["groups"][axis], shown
            assert group[shown["coordinates"][axis]] == rank, shown

    messages = {d["rule"]: d["message"] for d in check(path)}
    for axis in ("tp", "ep"):
        spans = {len({rank // domain for rank in group}) for group in job["groups"][axis]}
        message = messages.get(f"{axis}-crosses-nodes")
        assert (message is not None) == (max(spans) > 1), (job, axis)
        if message:
            crossings += 1
            assert f"spans {max(spans)} " in message, (job, message)
            assert message.startswith("each" if len(spans) == 1 else "some"), (job, message)

assert 100 < crossings < 300, crossings
