"""The header of a timing report: hardware, package versions and BLAS kernels."""

import os
import platform
import sys
from pathlib import Path

from process import SCRIPT_DIRECTORY, read_command_output
from settings import Settings

R_VERSIONS_CODE = (
    'cat("R ", format(getRversion()), ", glmnet ", format(packageVersion("glmnet")), '
    '", data.table ", format(packageVersion("data.table")), '
    '"; BLAS: ", basename(La_library()), sep="")'
)
PEER_PACKAGES = ("pandas", "scikit-learn", "celer", "lightgbm")


def print_environment(settings: Settings) -> None:
    memory_gib = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    script = SCRIPT_DIRECTORY / "versions.py"
    blas_variables = []
    for name, value in sorted(os.environ.items()):
        if name.startswith(("OPENBLAS_", "OMP_", "MKL_")):
            blas_variables.append(f"`{name}={value}`")
    entries = {
        "Hardware": f"{_get_processor_name()}, {os.cpu_count()} cores, {memory_gib:.0f} GiB",
        "System": f"{platform.system()} {platform.machine()}",
        "lasso-cli": read_command_output(sys.executable, script, "lasso-cli", "pandas", "pyarrow"),
        "Python peers": read_command_output(settings.peers_python, script, *PEER_PACKAGES),
        "adelie": read_command_output(settings.adelie_python, script, "adelie"),
        "R peers": read_command_output("Rscript", "-e", R_VERSIONS_CODE),
        "BLAS settings": ", ".join(blas_variables) or "none",
        "Method": f"the commands are interleaved, up to {settings.repeats} times each. Fast ones "
        "get a warm-up, and slow ones fewer repeats. Peak memory is that of the whole process.",
    }
    print("## Benchmarks\n")
    for name, value in entries.items():
        print(f"- {name}: {value or 'absent'}")
    if settings.scale != 1:
        print(f"- Large files have {settings.scale:g} of their rows; the targets assume full size.")
    print(flush=True)


def _get_processor_name() -> str:
    cpuinfo_path = Path("/proc/cpuinfo")
    if cpuinfo_path.exists():
        for line in cpuinfo_path.read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
