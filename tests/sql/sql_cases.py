"""Reads the .test files that README.md describes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

FORMATS = ("iceberg", "delta")
MARKS = (">", "+", ":", "~", "!")


@dataclass
class Statement:
    where: str
    formats: tuple[str, ...]
    sql: str
    # The lines below it, by their first character.
    expected: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class Case:
    name: str
    formats: tuple[str, ...]
    statements: list[Statement] = field(default_factory=list)


def read_cases(path: Path) -> Iterator[Case]:
    case = None
    formats: tuple[str, ...] = FORMATS
    pending: list[str] = []
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), start=1):
        if not pending and (not line or line.startswith("#")):
            continue
        if line.startswith("=== "):
            assert not pending, f"{path}:{number}: the statement above has no semicolon"
            if case:
                yield case
            only = line[4:].partition(":")[0]
            formats = (only,) if only in FORMATS else FORMATS
            case = Case(
                line[4:].removeprefix(f"{only}: ") if only in FORMATS else line[4:], formats
            )
            continue
        assert case, f"{path}:{number}: a file starts with ==="
        if not pending and line.startswith("@"):
            formats = {"@both": FORMATS, "@iceberg": ("iceberg",), "@delta": ("delta",)}[line]
        elif not pending and line.startswith(MARKS):
            case.statements[-1].expected.setdefault(line[0], []).append(line[2:])
        elif line.endswith(";"):
            sql = "\n".join([*pending, line[:-1]])
            case.statements.append(Statement(f"{path.name}:{number}", formats, sql))
            pending = []
        else:
            pending.append(line)
    assert case, f"{path} has no case"
    assert not pending, f"{path}: the last statement has no semicolon"
    yield case
