# Runs the hook with the real pre-commit.
# REQUIRES: pre-commit
# RUN: %python %s %root/.pre-commit-hooks.yaml

import os
import shutil
import sys

from harness import SCRATCH, run

os.environ["PRE_COMMIT_HOME"] = str(SCRATCH / "cache")
hooks, project = SCRATCH / "hooks", SCRATCH / "project"


def git(folder, *words):
    return run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words, cwd=folder)


def run_hook(status, job):
    (project / "job.toml").write_text(job)
    git(project, "add", ".")
    return run("pre-commit", "run", cwd=project, statuses=[status])


for folder in (hooks, project):
    git(SCRATCH, "init", folder)
shutil.copy(sys.argv[1], hooks)
git(hooks, "add", ".")
git(hooks, "commit", "-m", "hooks")
revision = git(hooks, "rev-parse", "HEAD").strip()
(project / ".pre-commit-config.yaml").write_text(
    f"repos:\n- repo: {hooks}\n  rev: '{revision}'\n  hooks:\n  - id: meshc-system\n"
)
(project / "chart.yaml").write_text("name: {{ .Release.Name }}\n")

CLUSTER = "cluster = { nodes = 2, gpus_per_node = 8 }\n"
assert "job.toml:2:11: warning: each tensor-parallel" in run_hook(1, CLUSTER + "mesh.tp = 16\n")
assert "1 partly checked, 2 skipped; no findings" in run_hook(0, CLUSTER + "mesh.tp = 8\n")
