# Saved without collectives, a DCP checkpoint has metadata for each rank.
# RUN: %python %s

from checkpoints import dcp, expect, save
from harness import toml, write

tables = {"cluster": {"nodes": 1, "gpus_per_node": 2}, "checkpoint": {"resume": "run/last"}}
job = write("job.toml", toml(tables | {"mesh": {"tp": 1}}))
files = dcp("last", "weight", "optimizer.step") | {"last/__1_0.distcp": "tensors"}
metadata = files.pop("last/.metadata")

save(files | {"last/__0.metadata": metadata, "last/__1.metadata": metadata})
expect(job)
save(files | {"last/__0.metadata": metadata})
expect(job, "__1.metadata is missing")
save(files)
expect(job, "/.metadata is missing")
