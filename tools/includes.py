"""Which files include which, and the rules for that."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

# Each folder of src/ may include only itself and those in earlier rows.
LAYERS = [
    ["core"],
    ["io"],
    ["datafile"],
    ["table"],
    ["iceberg", "delta"],
    ["catalog"],
    ["sql"],
    ["analyzer"],
    ["query"],
    ["write"],
    ["command"],
    ["contract"],
    ["session"],
]
RANK = {folder: rank for rank, row in enumerate(LAYERS) for folder in row}
# Arrow's headers are slow to compile, and its types are no part of the public API.
MAY_USE_ARROW = {"datafile", "table", "delta", "query", "write", "session"}
PUBLIC_API_USERS = {"include", "cli", "examples", "python"}
SEARCH_PATH = [Path("include"), Path("src"), Path("tests"), Path()]

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
DUCKDB_NAME = re.compile(r"\bduckdb_\w+|#\s*include.*duckdb")


@cache
def included_names(path: Path) -> list[str]:
    return INCLUDE.findall(path.read_text())


def project_includes(path: Path) -> Iterator[Path]:
    for name in included_names(path):
        candidates = (folder / name for folder in [path.parent, *SEARCH_PATH])
        if found := next(filter(Path.is_file, candidates), None):
            yield found.resolve().relative_to(Path.cwd())


def closure(path: Path) -> list[Path]:
    """The file, and every header of the project that it includes at any depth."""
    files = [path]
    for file in files:
        files += [header for header in dict.fromkeys(project_includes(file)) if header not in files]
    return files


def may_include(path: Path, header: Path) -> bool:
    if header.parts[0] == "include":
        return True
    if path.parts[0] in PUBLIC_API_USERS:
        return header.parts[0] == path.parts[0] or header == Path("cli/program.h")
    if header.parts[0] != "src":
        return False
    own, other = path.parts[1], header.parts[1]
    if own == "sql":
        return other in ("core", "sql")
    return own == other or RANK.get(other, len(LAYERS)) < RANK[own]


def violations(path: Path) -> Iterator[str]:
    if path.parts[0] not in {"src", *PUBLIC_API_USERS}:
        return
    folder = path.parts[1] if path.parts[0] == "src" else path.parts[0]
    if path.parts[0] == "src" and folder not in RANK:
        yield f"{path}: its folder has no place in LAYERS, in tools/includes.py"
        return
    for header in project_includes(path):
        if not may_include(path, header):
            yield f"{path}: {folder} may not include {header}"
    if folder != "query" and DUCKDB_NAME.search(path.read_text()):
        yield f"{path}: only src/query may use DuckDB"
    if folder not in MAY_USE_ARROW:
        for file in closure(path):
            if any(name.startswith(("arrow/", "parquet/")) for name in included_names(file)):
                yield f"{path}: {folder} may not include Arrow, as {file} does"
