"""How CPU time grows with a VALUES list, an IN list and the columns of a table."""

import argparse
import ctypes
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from bench import report
from tools.harness.cli import Sandur, Shell
from tools.harness.large_statements import USING, WORKLOADS, Step

# For four times the size, linear growth is 4x and quadratic 16x.
LINEAR_FACTOR = 6
UNITS = {"values": "rows of VALUES", "in": "items of IN", "columns": "columns"}


def cpu_seconds(pid: int) -> float:
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def measure(steps: Iterable[Step]) -> dict[str, float]:
    seconds = {}
    with (
        tempfile.TemporaryDirectory(prefix="sandur-bench-") as root,
        Shell(Sandur(Path(root)), "csv") as shell,
    ):
        shell.execute("CREATE TABLE warm AS SELECT sum(id) AS total FROM range(2)")
        for step in steps:
            start = cpu_seconds(shell.process.pid)
            output = shell.execute(step.sql).output
            if step.name:
                seconds[step.name] = cpu_seconds(shell.process.pid) - start
            if not output.endswith(step.ends_with):
                sys.exit(f"The result is wrong: {step.sql[:80]}")
    return seconds


def growth(workload: str, table_format: str, sizes: list[int]) -> Iterable[list[str]]:
    steps, _ = WORKLOADS[workload]
    runs = [measure(steps(size, USING[table_format])) for size in sizes]
    for name in runs[0]:
        ratio = runs[-1][name] / runs[0][name]
        yield [
            table_format,
            name,
            *(f"{1000 * run[name]:.1f}" for run in runs),
            f"{ratio:.1f}x, {report.verdict(ratio <= LINEAR_FACTOR)}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench sizes", description=__doc__)
    parser.add_argument("--only", choices=WORKLOADS)
    parser.add_argument("--format", choices=USING)
    parser.add_argument("--scale", type=int, default=1, help="multiplies every size")
    options = parser.parse_args()
    formats = [options.format] if options.format else list(USING)
    report.heading("Large statements", [])
    for workload in [options.only] if options.only else WORKLOADS:
        sizes = [WORKLOADS[workload][1] * options.scale // part for part in (4, 2, 1)]
        report.table(
            f"Milliseconds of CPU time in a warm process, by {UNITS[workload]}.",
            ["Format", "Statement", *(f"{n:,}" for n in sizes), f"4x the size <= {LINEAR_FACTOR}x"],
            (row for name in formats for row in growth(workload, name, sizes)),
        )


if __name__ == "__main__":
    main()
