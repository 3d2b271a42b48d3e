"""Runs meshc with little memory and time."""

import os
import resource
import subprocess

from harness import SCRATCH, write


def _cap():
    # AddressSanitizer reserves terabytes of addresses, and is ten times slower.
    sanitized = "MESHC_SANITIZED" in os.environ
    if not sanitized:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (100 if sanitized else 10,) * 2)


def said(name, text, command="check", *options):
    """All that meshc prints about such a file. Fails if a signal ends it."""
    write(name, text)
    words = ["meshc", command, name, *options, *["--verbose"] * (command == "check")]
    done = subprocess.run(words, cwd=SCRATCH, capture_output=True, preexec_fn=_cap)
    printed = (done.stdout + done.stderr).decode()
    assert done.returncode in (0, 1, 2), (name, text[:200], done.returncode, printed[-3000:])
    (SCRATCH / name).unlink()
    return printed


def expect(part, name, text, *words):
    printed = said(name, text, *words)
    assert part in printed, (part, text[:200], printed[:1500])
