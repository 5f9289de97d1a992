"""What pip calls to build Sandur. It runs on the user's Python, and leaves the work to `./dev`."""

import os
import platform
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from shutil import move


class UnsupportedOperation(Exception):
    pass


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    machine = (platform.python_implementation(), platform.system(), platform.machine())
    if machine != ("CPython", "Linux", "x86_64") or sysconfig.get_config_var("Py_GIL_DISABLED"):
        sys.exit("Sandur needs Linux on x86-64, and CPython with the global interpreter lock.")
    version = ".".join(platform.python_version_tuple()[:2])
    if version in ("3.7", "3.8", "3.9"):
        sys.exit(f"Sandur needs Python 3.10 or later, and this is {version}.")
    # pip sets these for this Python, and they would mislead the toolchain's.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    environment["SANDUR_PYTHON"] = version
    # pip may have made this checkout, and another's build folder would build other sources.
    environment.pop("SANDUR_BUILD", None)
    with tempfile.TemporaryDirectory() as folder:
        command = ["bash", "dev", "package", "wheel", "--output", folder]
        if status := subprocess.run(command, env=environment).returncode:
            sys.exit(status)
        (wheel,) = Path(folder).iterdir()
        move(wheel, Path(wheel_directory, wheel.name))
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("Sandur has no source distribution: install it from a clone.")
