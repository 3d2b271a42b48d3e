"""Git repositories for the tests to work in."""

import shutil

from harness import SCRATCH, run


def git(folder, *words, **options):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "safe.directory=*"]
    return run("git", *identity, *words, cwd=folder, **options)


def repository(name, files):
    folder = SCRATCH / name
    git(SCRATCH, "init", folder)
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())
    return folder


def clone_of(root):
    """Has the working tree of `root`, uncommitted changes included, as its one commit."""
    clone = repository("meshc", {})
    for name in git(root, "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        if (root / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, clone / name)
    git(clone, "add", ".")
    git(clone, "commit", "-m", "meshc")
    return clone
