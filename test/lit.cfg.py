# ruff: noqa: F821  (lit defines `config` and `lit_config`)
"""Parameters:

integration=DIR  adds test/Integration, with the Python environment that tools/dev makes for it
gpu=PYTHON       adds test/Gpu, with a Python that has PyTorch for CUDA and the frameworks
strict=1         forbids skipping a test
"""

import importlib.util
import os
import shutil
import sys

import lit.formats

config.name = "meshc"
config.test_format = lit.formats.ShTest(execute_external=False)
config.test_source_root = os.path.dirname(__file__)
config.suffixes = [".test", ".toml", ".yaml", ".mesh", ".py", ".sh"]
config.excludes = ["Inputs", "lit.cfg.py"]

path = [config.meshc_bin, config.llvm_tools, os.environ["PATH"], "/usr/sbin", "/sbin"]
config.environment["PATH"] = os.pathsep.join(path)
config.environment["PYTHONPATH"] = os.path.join(config.test_source_root, "Inputs")
if config.sanitized:
    config.environment["MESHC_SANITIZED"] = "1"
    config.available_features.add("sanitized")
    # Status 1 would pass for a finding.
    config.environment["ASAN_OPTIONS"] = config.environment["UBSAN_OPTIONS"] = "exitcode=99"
config.substitutions += [
    ("%python", f'"{sys.executable}" -B'),
    ("%root", os.path.dirname(config.test_source_root)),
    ("%verify", "mesh-opt --passes=check --verify-diagnostics --split-input-file"),
    # `%exits N COMMAND` passes if the command's exit status is N.
    ("%exits", f'sh "{config.test_source_root}/Inputs/exits.sh"'),
    # Any diagnostic that no CHECK line names fails the test.
    ("%strict", "FileCheck --implicit-check-not='{{error|warning|remark}}:'"),
]


def installed(*programs):
    return all(shutil.which(p, path=config.environment["PATH"]) for p in programs)


features = {
    "pyyaml": importlib.util.find_spec("yaml"),
    "jsonschema": importlib.util.find_spec("jsonschema"),
    "shellcheck": installed("shellcheck"),
}
if tools := lit_config.params.get("integration"):
    config.environment["MESHC_TEST_TOOLS"] = tools
    # Building a package needs the same index and certificates as the caller's pip.
    config.environment |= {
        name: value
        for name, value in os.environ.items()
        if name.upper().startswith(("PIP_", "SSL_", "REQUESTS_", "HTTP", "NO_PROXY", "HOME"))
    }
    # Other tests run beside such a build, and need a core.
    config.environment["CMAKE_BUILD_PARALLEL_LEVEL"] = str(max(1, os.cpu_count() // 2))
    # The tests are of the packaging, and optimising would double their time.
    config.environment["SKBUILD_CMAKE_BUILD_TYPE"] = "None"
    config.substitutions.append(("%tools-python", f'"{tools}/bin/python" -B'))
    features["frameworks"] = installed(f"{tools}/bin/accelerate", f"{tools}/bin/deepspeed")
    features["chromium"] = installed("chromium")
    features["actionlint"] = installed(f"{tools}/bin/actionlint")
    features["pre-commit"] = installed("pre-commit", "git")
    features["cluster"] = os.geteuid() == 0 and installed(
        *["slurmctld", "slurmd", "sbatch", "munged", "ip"],
        *["mpirun", "mpiexec.hydra", "mpicc.mpich", "mpicc.openmpi"],
        *(f"{tools}/bin/{name}" for name in ("torchrun", "mpirun")),
    )
    features["sshd"] = installed("ssh", "ssh-keygen", f"{tools}/openssh/usr/sbin/sshd")
    features["kubernetes"] = os.geteuid() == 0 and installed(
        *["unshare", "ip", "openssl"],
        *(f"{tools}/bin/{name}" for name in ("etcd", "kube-apiserver", "kubectl", "torchrun")),
    )
else:
    config.excludes.append("Integration")

if python := lit_config.params.get("gpu"):
    config.substitutions.append(("%gpu-python", f'"{python}" -B'))
    config.environment |= {
        name: value for name, value in os.environ.items() if name.startswith(("CUDA_", "HOME"))
    }
else:
    config.excludes.append("Gpu")

for feature, present in features.items():
    if present:
        config.available_features.add(feature)
    elif lit_config.params.get("strict"):
        lit_config.fatal(f"the tests that need {feature} cannot run")
