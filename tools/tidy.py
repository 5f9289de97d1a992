"""Runs the checks of .clang-tidy, and remembers by content which files passed.

clang-tidy walks every header that a file includes, which takes 20 seconds with Arrow. clangd runs
the same checks on the file alone in 4, so it is the default, and headers are checked by themselves.
It leaves out bugprone-use-after-move; `thorough` uses clang-tidy itself.
"""

import hashlib
import json
import os
import re
import subprocess
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.includes import SEARCH_PATH, closure

FLAGS = ["-xc++", "-std=c++23", '-DSANDUR_VERSION="0"', "-Wno-pragma-once-outside-header"]
FLAGS += [f"-I{folder}" for folder in SEARCH_PATH]
CONFIGURATION = [Path(".clang-tidy"), Path(".clangd"), Path("environment.yml")]
CLANGD_FINDING = re.compile(r"^E\[[\d:.]+\] (\[.*?\]) Line (\d+): (.*)", re.MULTILINE)


def module_flags(path: Path) -> list[str]:
    """Only the Python module sees Python's and nanobind's headers."""
    folders = [sysconfig.get_path("include"), f"{sysconfig.get_path('purelib')}/nanobind/include"]
    return [f"-isystem{folder}" for folder in folders] if path.parts[0] == "python" else []


def fingerprint(path: Path, tool: str) -> str:
    digest = hashlib.sha256(repr([tool, FLAGS]).encode())
    for file in [*CONFIGURATION, *closure(path)]:
        digest.update(repr((str(file), file.read_bytes())).encode())
    return digest.hexdigest()


def findings(path: Path, tool: str) -> str:
    """Empty if the file passes."""
    compiler = f"{os.environ['SANDUR_ENV']}/bin/clang++"
    entry = {
        "directory": os.getcwd(),
        "file": str(path),
        "arguments": [compiler, *FLAGS, *module_flags(path), str(path)],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        arguments = {
            "clang-tidy": ["--quiet", "-p", folder, str(path)],
            "clangd": [
                f"--check={path}",
                "--check-locations=false",
                "--log=error",
                f"--compile-commands-dir={folder}",
            ],
        }
        done = subprocess.run([tool, *arguments[tool]], capture_output=True, text=True)
    if done.returncode == 0:
        return ""
    output = CLANGD_FINDING.sub(rf"{path}:\2: \3 \1", done.stdout + done.stderr).strip()
    return output or f"{path}: {tool} ended with status {done.returncode}"


def tidy(paths: list[Path], thorough: bool) -> bool:
    tool = "clang-tidy" if thorough else "clangd"
    passed = Path(os.environ["SANDUR_CACHE"], "tidy")
    passed.mkdir(exist_ok=True)

    def check(path: Path) -> bool:
        key = fingerprint(path, tool)
        if (passed / key).exists():
            return True
        if report := findings(path, tool):
            print(report, flush=True)
            return False
        if fingerprint(path, tool) == key:  # It may have been edited meanwhile.
            (passed / key).touch()
        return True

    with ThreadPoolExecutor(int(os.environ.get("SANDUR_JOBS", os.cpu_count() or 1))) as pool:
        return all(list(pool.map(check, paths)))
