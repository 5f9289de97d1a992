"""Prints measurements as Markdown."""

import os
import platform
import statistics
from collections.abc import Iterable, Sequence
from importlib.metadata import version

CORES = len(os.sched_getaffinity(0))
MIB = 2**20


def heading(title: str, peers: Iterable[str]) -> None:
    facts = [f"{CORES} cores", platform.machine(), *(f"{peer} {version(peer)}" for peer in peers)]
    print(f"\n## {title}\n\n{', '.join(facts)}.")


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n{caption}\n")
    for line in lines:
        print(f"| {' | '.join(map(str.ljust, line, widths))} |")


def milliseconds(seconds: Sequence[float]) -> str:
    """The median, then the least and the most."""
    if not seconds:
        return "n/a"
    middle, least, most = (1000 * pick(seconds) for pick in (statistics.median, min, max))
    digits = 1 if middle < 100 else 0
    return f"{middle:.{digits}f} ({least:.{digits}f}-{most:.{digits}f})"


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def mebibytes(size: float) -> str:
    return f"{size / MIB:.{1 if size < 100 * MIB else 0}f}"


def at_least(ratio: float, target: float) -> str:
    return f"{ratio:.2f}x, {verdict(ratio >= target)}"


def at_most(ratio: float, target: float) -> str:
    return f"{ratio:.2f}x, {verdict(ratio <= target)}"
