"""Takes engines through the customer workloads in turn, and checks what each did."""

import os
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

import pyarrow.parquet as pq

from bench.engines import Engine, Job, SandurEngine, Step, data_files, read_back
from bench.expected import Expected
from bench.spark_tables import borrowed
from tools.harness.customer import business_key, customer_file

# An engine that takes longer than this over a workload is timed only once.
PATIENCE_SECONDS = 5
# A step that takes less than this is repeated in each round.
QUICK_SECONDS, QUICK_REPEATS = 1, 5
COPY_ON_WRITE = (Step.UPDATE, Step.DELETE, Step.UPDATE_ALL)


class Workload(NamedTuple):
    step: Step
    on_sparks_table: bool = False

    def __str__(self) -> str:
        return f"{self.step}, Spark's table" if self.on_sparks_table else self.step


@dataclass
class Record:
    seconds: list[float] = field(default_factory=list)
    # To copy and fsync the files that were replaced.
    floor_seconds: list[float] = field(default_factory=list)
    bytes_written: list[int] = field(default_factory=list)
    codecs: set[str] = field(default_factory=set)
    peak_bytes: int = 0


type Records = dict[Workload, dict[Engine, Record]]


def files_in(folder: Path) -> set[Path]:
    return set(filter(Path.is_file, folder.rglob("*")))


def fsync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def copy_seconds(files: Iterable[Path], folder: Path) -> float:
    start = time.perf_counter()
    copies = [shutil.copyfile(file, folder / f"copy-{n}") for n, file in enumerate(files)]
    for copy in copies:
        fsync(copy)
    seconds = time.perf_counter() - start
    for copy in copies:
        copy.unlink()
    return seconds


class Story:
    def __init__(self, engines: list[Engine], rows: int, rounds: int, scratch: Path) -> None:
        self.records: Records = defaultdict(lambda: defaultdict(Record))
        self._engines = engines
        self._rows = rows
        self._rounds = rounds
        self._scratch = scratch
        self._job = Job(f"customer_{rows}", customer_file(rows))
        self._expected = {engine: Expected(self._job.source) for engine in engines}
        self._loads: dict[Engine, Job] = {}

    def on_own_tables(self) -> None:
        for engine, number in self._turns(Workload(Step.LOAD), self._rounds):
            self._drop(engine)
            # Spark remembers a Delta table by its path, so no path is used twice.
            self._loads[engine] = replace(self._job, table=f"{self._job.table}_{number}")
            engine.measure(Step.CREATE, self._loads[engine])
            self._time(engine, Workload(Step.LOAD), self._loads[engine], self._expected[engine])
        self._repeat(Step.COUNT, QUICK_REPEATS)
        self._repeat(Step.LOOKUP, QUICK_REPEATS)
        for step in COPY_ON_WRITE:
            self._repeat(step, 1 if step == Step.UPDATE_ALL else QUICK_REPEATS)
        for engine in self._engines:
            self._compare(engine, self._loads[engine], self._expected[engine])
        self._prepare(Step.ALLOW_MERGE_ON_READ)
        self._repeat(Step.DELETE_ON_READ)
        for engine in self._engines:
            self._drop(engine)

    def on_sparks_tables(self) -> None:
        for step in (Step.UPDATE, Step.DELETE):
            workload = Workload(step, on_sparks_table=True)
            for engine, number in self._turns(workload, self._rounds):
                with self._adopted(engine, f"{step}_{number}") as job:
                    expected = Expected(job.source)
                    self._time(engine, workload, job, expected)
                    if number == 0:
                        self._compare(engine, job, expected)

    @contextmanager
    def _adopted(self, engine: Engine, name: str) -> Iterator[Job]:
        name = f"{self._job.table}_{name}"
        link = self._scratch / f"{name}_{self._engines.index(engine)}"
        with borrowed(self._rows, engine.format, link) as folder:
            job = replace(self._job, table=name, adopted=folder)
            engine.measure(Step.ADOPT, job)
            engine.measure(Step.COUNT, job)  # Lets an engine that caches metadata do so.
            yield job
            engine.measure(Step.DROP, job)

    def _turns(self, workload: Workload, count: int) -> Iterator[tuple[Engine, int]]:
        print(f"{self._rows:,} rows: {workload}", file=sys.stderr)
        step = Step.ADOPT if workload.on_sparks_table else workload.step
        able = [engine for engine in self._engines if engine.supports(step)]
        for number in range(count):
            first = 3 * number % len(able)
            patience = PATIENCE_SECONDS if number < self._rounds else QUICK_SECONDS
            for engine in able[first:] + able[:first]:
                seconds = self.records[workload][engine].seconds
                if not seconds or median(seconds) < patience:
                    yield engine, number

    def _repeat(self, step: Step, times: int = 1) -> None:
        for engine, _ in self._turns(Workload(step), self._rounds * times):
            self._time(engine, Workload(step), self._loads[engine], self._expected[engine])

    def _prepare(self, step: Step) -> None:
        for engine in self._engines:
            if engine.supports(step):
                engine.measure(step, self._loads[engine])

    def _drop(self, engine: Engine) -> None:
        if job := self._loads.pop(engine, None):
            engine.measure(Step.DROP, job)
            shutil.rmtree(engine.location(job), ignore_errors=True)

    def _time(self, engine: Engine, workload: Workload, job: Job, expected: Expected) -> None:
        step, record = workload.step, self.records[workload][engine]
        key = self._key(step, len(record.seconds))
        where = f"c_customer_id = '{business_key(key)}'"
        job = replace(job, where=where, where_deleted=where)
        has_floor = isinstance(engine, SandurEngine) and step in COPY_ON_WRITE
        live = data_files(engine, job) if has_floor or step == Step.DELETE_ON_READ else set()
        before = files_in(engine.location(job))

        measured = engine.measure(step, job)

        written = files_in(engine.location(job)) - before
        for path in written:
            fsync(path)  # Untimed, so that the next engine does not wait for these pages.
            if path.suffix == ".parquet" and (footer := pq.read_metadata(path)).num_row_groups:
                record.codecs.add(footer.row_group(0).column(0).compression.lower())
        record.seconds.append(measured.seconds)
        record.bytes_written.append(sum(path.stat().st_size for path in written))
        record.peak_bytes = max(record.peak_bytes, measured.peak_bytes)
        if has_floor:
            record.floor_seconds.append(copy_seconds(live - data_files(engine, job), self._scratch))
        self._require(measured.records == expected.apply(step, key), engine, f"the {workload}")
        if step == Step.DELETE_ON_READ:
            self._require(data_files(engine, job) == live, engine, "files that it was to keep")
            # PyIceberg cannot read Sail's equality deletes, so each engine answers for itself.
            for query in (Step.COUNT, Step.LOOKUP):
                answer = engine.measure(query, job).records
                self._require(answer == expected.apply(query, key), engine, f"the {workload}")

    def _key(self, step: Step, number: int) -> int:
        """Another customer each time, since PyIceberg moves a changed row to a small file."""
        share = (list(Step).index(step) * 0.1 + number) * 0.618034 % 1
        return 1 + int(share * self._rows)

    def _compare(self, engine: Engine, job: Job, expected: Expected) -> None:
        self._require(expected.matches(read_back(engine, job)), engine, "the table's rows")

    @staticmethod
    def _require(right: bool, engine: Engine, subject: str) -> None:
        if not right:
            sys.exit(f"{engine.name} on {engine.format} is wrong about {subject}")
