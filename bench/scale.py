"""The customer workloads on Sandur alone, at two sizes, one ten times the other."""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from bench import report
from bench.engines import FORMATS, Engine, Step, start_sandur
from bench.story import Story, Workload

GROWTH = 10
# Single runs differ by a fifth, so linear and flat both come with a margin.
LINEAR, NEARLY_FLAT = 1.2 * GROWTH, 2.0
ONE_ROW_CHANGES = (Step.UPDATE, Step.DELETE, Step.DELETE_ON_READ)
MEMORY_TARGET = 1024 * report.MIB


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench scale", description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000, help="of the smaller table")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sandur-bench-")))
        engines: list[Engine] = [start_sandur(root, name, stack) for name in FORMATS]
        small, large = (Story(engines, options.rows * n, options.rounds, root) for n in (1, GROWTH))
        for story in (small, large):
            story.on_own_tables()
            story.on_sparks_tables()

    def line(workload: Workload, engine: Engine) -> list[str]:
        before, after = small.records[workload][engine], large.records[workload][engine]
        most = NEARLY_FLAT if workload.step in ONE_ROW_CHANGES else LINEAR
        return [
            *(str(workload), engine.format),
            *map(report.milliseconds, (before.seconds, after.seconds, after.floor_seconds)),
            f"{most:g}x",
            report.at_most(median(after.seconds) / median(before.seconds), most),
            f"{after.peak_bytes // report.MIB}, {report.verdict(after.peak_bytes < MEMORY_TARGET)}",
        ]

    sizes = [f"{options.rows * n:,}" for n in (1, GROWTH)]
    report.heading(f"From {sizes[0]} to {sizes[1]} customers", [])
    report.table(
        "Milliseconds in a warm process: median (least-most). Every answer and row was right.",
        ["Workload", "Format", *sizes, "its floor", "allowed", "growth", "peak MiB, under 1024"],
        (line(workload, engine) for workload in large.records for engine in engines),
    )


if __name__ == "__main__":
    main()
