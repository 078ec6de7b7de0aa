"""Checks that streamproc installs without a compiler on each system. Its arguments are other Pythons to try.

pip takes the newest version that fits, wheel or not. So each system's packages are resolved twice, freely and from
wheels alone, and the two answers must agree.
"""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).resolve().parents[1]
PYTHON = (ROOT / ".python-version").read_text().strip()
SYSTEMS = (
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
)
BUILDS_WITHOUT_A_COMPILER = ("faust-streaming",)
OLDEST_MACOS = "14.0"


def resolve(system: str, python: str, *options: str) -> set[str]:
    command = [find_uv_bin(), "pip", "compile", "pyproject.toml", "--extra=all", "--system-certs", "--no-annotate"]
    command += [
        "--no-header",
        "--no-python-downloads",
        f"--python-platform={system}",
        f"--python-version={python}",
        *options,
    ]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    return {" ".join(result.stderr.split())} if result.returncode else set(result.stdout.split())


def main() -> int:
    wheels_only = ["--only-binary=:all:", *(f"--no-binary={name}" for name in BUILDS_WITHOUT_A_COMPILER)]
    failures = 0
    for system, python in product(SYSTEMS, sys.argv[1:] or [PYTHON]):
        free, from_wheels = resolve(system, python), resolve(system, python, *wheels_only)
        is_fine = free == from_wheels and len(free) > 1
        failures += not is_fine
        print(system, python, "ok" if is_fine else f"takes {free - from_wheels}; wheels give {from_wheels - free}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
