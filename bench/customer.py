"""The demo's steps on Sandur, Spark, PyIceberg and delta-rs, taking turns in one run."""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bench import report
from bench.engines import CORRECTION, Engine, Job, SandurEngine, Step, read_back, start_engines
from tools.harness.customer import business_key, customer_file

STORY = [step for step in Step if step != Step.UPSERT]
TIMED = [step for step in STORY if step not in (Step.CREATE, Step.ALLOW_RENAME)]
WRITES = [Step.LOAD, Step.UPDATE, Step.DELETE]
# How many times faster than the fastest peer Sandur aims to be.
TARGETS = {Step.LOAD: 1, Step.UPDATE: 5, Step.DELETE: 5}
MIB = 2**20
MEMORY_TARGET = 1024 * MIB


@dataclass
class Record:
    seconds: dict[Step, list[float]] = field(default_factory=lambda: defaultdict(list))
    bytes_written: dict[Step, int] = field(default_factory=dict)
    codecs: set[str] = field(default_factory=set)
    peak_bytes: int = 0


def files_in(folder: Path) -> set[Path]:
    return set(filter(Path.is_file, folder.rglob("*")))


def fsync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def copy_seconds(source: Path, folder: Path) -> float:
    start = time.perf_counter()
    fsync(shutil.copyfile(source, folder / "copy"))
    seconds = time.perf_counter() - start
    (folder / "copy").unlink()
    return seconds


class Round:
    """The whole story once, on new tables, a step at a time across the engines."""

    def __init__(self, name: str, rows: int, compare_tables: bool) -> None:
        key, self._deleted = rows * 5 // 8 + 1, rows * 3 // 8 + 1
        kept, gone = (f"c_customer_id = '{business_key(k)}'" for k in (key, self._deleted))
        self._job = Job(name, customer_file(rows), kept, gone)
        self._compare_tables = compare_tables
        source = pq.read_table(self._job.source)
        self._others = source.filter(pc.field("c_customer_sk") != key)
        self._customer = source.slice(key - 1, 1).to_pylist()[0]

    def play(self, records: dict[Engine, Record], first: int) -> None:
        engines = list(records)
        engines = engines[first % len(engines) :] + engines[: first % len(engines)]
        for step in STORY:
            print(f"{self._job.table}: {step}", file=sys.stderr)
            for engine in engines:
                if engine.supports(step):
                    self._take_turn(engine, step, records[engine])
        for engine in engines:
            shutil.rmtree(engine.location(self._job))

    def _take_turn(self, engine: Engine, step: Step, record: Record) -> None:
        before = files_in(engine.location(self._job))
        measured = engine.measure(step, self._job)
        written = files_in(engine.location(self._job)) - before
        for path in written:
            fsync(path)  # Untimed, so that the next engine does not wait for these pages.
            if step in WRITES and path.suffix == ".parquet":
                record.codecs.add(pq.read_metadata(path).row_group(0).column(0).compression)
        record.seconds[step].append(measured.seconds)
        record.bytes_written[step] = sum(path.stat().st_size for path in written)
        record.peak_bytes = max(record.peak_bytes, measured.peak_bytes)
        answers = {Step.COUNT: [{"n": len(self._others) + 1}], Step.LOOKUP: [self._customer]}
        if measured.records != answers.get(step, []) or not self._table_is_right(engine, step):
            sys.exit(f"{engine.name} on {engine.format} got a wrong result at: {step}")

    def _table_is_right(self, engine: Engine, step: Step) -> bool:
        if not self._compare_tables or step not in (Step.UPDATE, Step.DELETE):
            return True
        schema = self._others.schema
        corrected = pa.Table.from_pylist([self._customer | CORRECTION], schema)
        expected = pa.concat_tables([self._others, corrected])
        if step == Step.DELETE:
            expected = expected.filter(pc.field("c_customer_sk") != self._deleted)
        actual = read_back(engine, self._job).cast(schema)
        return bool(actual.sort_by("c_customer_sk").equals(expected.sort_by("c_customer_sk")))


def targets(records: dict[Engine, Record]) -> list[list[str]]:
    ours = [engine for engine in records if isinstance(engine, SandurEngine)]
    peers = [engine for engine in records if engine not in ours]
    lines = []
    for engine in ours:
        line = [engine.name, engine.format]
        for step, factor in TARGETS.items():
            fastest = min(median(records[peer].seconds[step]) for peer in peers)
            ratio = fastest / median(records[engine].seconds[step])
            line.append(f"{ratio:.2f}x, {report.verdict(ratio >= factor)}")
        lines.append([*line, report.verdict(records[engine].peak_bytes < MEMORY_TARGET)])
    return lines


def print_report(records: dict[Engine, Record], copies: list[float], rows: int) -> None:
    report.heading(f"{rows:,} customers", ["pyspark", "pyiceberg", "deltalake"])
    print(
        "Each engine works copy-on-write, with its defaults, on the table it loaded. All answers\n"
        "agreed, and so did every row after the first round's update and delete.\n"
        "The deleted customer is not the updated one. Cold times include start-up and exit."
    )
    report.table(
        f"Milliseconds: median (least-most) of {len(copies)} rounds after a warm-up.",
        ["Engine", "Format", *TIMED],
        (
            [engine.name, engine.format, *(report.milliseconds(record.seconds[s]) for s in TIMED)]
            for engine, record in records.items()
        ),
    )
    size = customer_file(rows).stat().st_size / MIB
    print(f"\nTo copy and fsync the source ({size:.0f} MiB): {report.milliseconds(copies)} ms.")
    report.table(
        "MiB in memory and written. One JVM serves both of Spark's formats.",
        ["Engine", "Format", "peak memory", *WRITES, "codecs", "fsyncs its files"],
        (
            [
                *(engine.name, engine.format, f"{record.peak_bytes / MIB:.0f}"),
                *(f"{record.bytes_written[step] / MIB:.1f}" for step in WRITES),
                *(", ".join(sorted(record.codecs)).lower(), "yes" if engine.fsyncs else "no"),
            ]
            for engine, record in records.items()
        ),
    )
    report.table(
        "Targets, as speed relative to the fastest other engine on either format.",
        ["Engine", "Format", *(f"{step} >= {n}x" for step, n in TARGETS.items()), "under 1 GiB"],
        targets(records),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench customer", description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sandur-bench-")))
        engines = start_engines(root, stack)
        warm_up = Round("warm_up", max(options.rows // 10, 10), compare_tables=False)
        warm_up.play({engine: Record() for engine in engines}, first=0)
        records = {engine: Record() for engine in engines}
        copies = []
        for n in range(options.rounds):
            Round(f"round_{n + 1}", options.rows, compare_tables=n == 0).play(records, first=3 * n)
            copies.append(copy_seconds(customer_file(options.rows), root))
    print_report(records, copies, options.rows)


if __name__ == "__main__":
    main()
