"""An upsert of 1% of the customers on Sandur, Spark, PyIceberg, delta-rs and Sail, in one run."""

import argparse
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bench import report
from bench.engines import KEY, Engine, Job, SandurEngine, Step, read_back, start_engines
from bench.report import MIB
from tools.harness.cli import Sandur
from tools.harness.customer import Chunk, customer_file

# How many times faster than the fastest peer Sandur aims to be.
TARGETS = {"clustered": 3.0, "scattered": 1.5}
# An engine that takes longer than this is timed only once.
PATIENCE_SECONDS = 20
BUDGET, MEMORY_TARGET = "1GiB", 1536 * MIB

Times = dict[tuple[Engine, str], list[float]]


def job_for(name: str, rows: int, keys: str, folder: Path) -> Job:
    """Nine in ten of the changes give an existing customer new values in every other column."""
    count, new = rows * 9 // 1000, rows // 1000
    old = range(rows // 2 + 7, rows) if keys == "clustered" else range(7, rows, rows // count)
    changes = folder / f"{keys}-{rows}.parquet"
    parts = [Chunk(old[:count]).table(), Chunk(range(rows + 1, rows + 1 + new)).table()]
    pq.write_table(pa.concat_tables(parts), changes)
    return Job(f"{name}_{keys}", customer_file(rows), changes=changes)


def expected_rows(job: Job) -> pa.Table:
    before, changes = pq.read_table(job.source), pq.read_table(job.changes)
    untouched = before.filter(~pc.field(KEY).isin(changes[KEY]))
    return pa.concat_tables([untouched, changes]).sort_by(KEY)


def upsert(engine: Engine, job: Job, expected: pa.Table | None) -> float:
    print(f"{job.table}: {engine.name} on {engine.format}", file=sys.stderr)
    for step in (Step.CREATE, Step.LOAD):
        engine.measure(step, job)
    os.sync()
    seconds = engine.measure(Step.UPSERT, job).seconds
    if expected and not read_back(engine, job).cast(expected.schema).sort_by(KEY).equals(expected):
        sys.exit(f"{engine.name} on {engine.format} got a wrong result")
    shutil.rmtree(engine.location(job))
    return seconds


def compare(root: Path, rows: int, rounds: int) -> None:
    times: Times = defaultdict(list)
    with ExitStack() as stack:
        engines = start_engines(root, stack)
        for engine in engines:
            upsert(engine, job_for("warm_up", max(rows // 20, 1000), "scattered", root), None)
        for number in range(rounds):
            for keys in TARGETS:
                job = job_for(f"round_{number + 1}", rows, keys, root)
                expected = expected_rows(job) if number == 0 else None
                for engine in engines:
                    if min(times[engine, keys], default=0) < PATIENCE_SECONDS:
                        times[engine, keys].append(upsert(engine, job, expected))

    def line(engine: Engine) -> list[str]:
        cells = [engine.name, engine.format]
        for keys, factor in TARGETS.items():
            peers = (peer for peer in engines if not isinstance(peer, SandurEngine))
            ratio = min(median(times[peer, keys]) for peer in peers) / median(times[engine, keys])
            verdict = f"{ratio:.2f}x, {report.verdict(ratio >= factor)}"
            cells += [report.milliseconds(times[engine, keys])]
            cells += [verdict if isinstance(engine, SandurEngine) else ""]
        return cells

    report.heading(
        f"Upserting 1% of {rows:,} customers", ["pyspark", "pyiceberg", "deltalake", "pysail"]
    )
    report.table(
        f"Milliseconds: median (least-most) of {rounds} rounds, copy-on-write, after a warm-up. "
        f"An engine that took over {PATIENCE_SECONDS} s ran once. Every row agreed.",
        ["Engine", "Format", *(h for k, n in TARGETS.items() for h in (k, f"target: {n}x"))],
        map(line, engines),
    )


def within_budget(root: Path, rows: int) -> None:
    lines = []
    for name in ("iceberg", "delta"):
        engine = SandurEngine(name, Sandur(root / f"large-{name}", {"sandur.memory": BUDGET}), None)
        for keys in TARGETS:
            seconds = upsert(engine, job_for("large", rows, keys, root), None)
            peak = engine.peak_bytes()
            verdict = report.verdict(peak < MEMORY_TARGET)
            lines.append([name, keys, f"{seconds:.1f}", f"{peak / MIB:.0f}", verdict])
    report.table(
        f"Sandur alone on {rows:,} customers, with sandur.memory={BUDGET}.",
        ["Format", "Keys", "seconds", "peak MiB", f"target: under {MEMORY_TARGET // MIB}"],
        lines,
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench merge", description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="sandur-bench-") as root:
        compare(Path(root), options.rows, options.rounds)
        within_budget(Path(root), options.rows * 10)


if __name__ == "__main__":
    main()
