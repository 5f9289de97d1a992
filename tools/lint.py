"""Checks, or formats, the C++ and Python files under some paths."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from tools.includes import violations
from tools.tidy import tidy

SOURCE_FOLDERS = ["bench", "cli", "cmake", "examples", "include", "python", "src", "tests", "tools"]


def files_under(roots: list[Path], *suffixes: str) -> list[Path]:
    found = {file for root in roots for file in [root, *root.rglob("*")] if file.suffix in suffixes}
    return sorted(file.resolve().relative_to(Path.cwd()) for file in found)


def run(command: str, files: list[Path]) -> bool:
    return not files or subprocess.run([*command.split(), *files]).returncode == 0


def check_includes(files: list[Path]) -> bool:
    messages = [message for file in files for message in violations(file)]
    sys.stdout.writelines(f"{message}\n" for message in messages)
    return not messages


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=list(map(Path, SOURCE_FOLDERS)))
    parser.add_argument("--format", action="store_true", help="rewrite the files instead")
    tidiness = parser.add_mutually_exclusive_group()
    tidiness.add_argument("--quick", action="store_true", help="leave out clang-tidy's checks")
    tidiness.add_argument("--thorough", action="store_true", help="find use after move too (slow)")
    options = parser.parse_args()
    if missing := [str(path) for path in options.paths if not path.exists()]:
        parser.error(f"not found: {', '.join(missing)}")
    cpp = files_under(options.paths, ".cc", ".h")
    python = files_under(options.paths, ".py", ".pyi")
    typed = [file for file in python if file.parts[0] != "tests"]
    cache = os.environ["SANDUR_CACHE"]
    os.environ.update(RUFF_CACHE_DIR=f"{cache}/ruff", MYPY_CACHE_DIR=f"{cache}/mypy")

    if options.format:
        results = {
            "clang-format": run("clang-format -i", cpp),
            "ruff check": run("ruff check --quiet --select I --fix", python),
            "ruff format": run("ruff format --quiet", python),
        }
    else:
        results = {
            "clang-format": run("clang-format --dry-run --Werror", cpp),
            "includes": check_includes(cpp),
            "ruff format": run("ruff format --quiet --check", python),
            "ruff check": run("ruff check --quiet --output-format concise", python),
            "mypy": run("mypy --no-error-summary", typed),
            "clang-tidy": options.quick or tidy(cpp, options.thorough),
        }
    failed = [name for name, passed in results.items() if not passed]
    print(f"Failed: {', '.join(failed)}" if failed else f"{len(cpp + python)} files are in order")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
