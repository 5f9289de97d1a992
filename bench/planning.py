"""Find one row among 100,000 files by their statistics, on every engine, taking turns."""

import argparse
import os
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import pyarrow.parquet as pq
from deltalake import DeltaTable
from pyiceberg.table import StaticTable
from pyspark.sql import SparkSession

from bench import report
from bench.engines import FORMATS, newest_metadata, process_for, reset_peak_memory, sail_session
from bench.many_files import REAL_FILES, ManyFiles, many_files, row
from tools.harness.cli import Sandur, Shell, peak_memory
from tools.harness.spark import Spark

TARGET = 2
WARM_QUERIES = 3
WARM_UP_FILES = 2_000

# Gives the values, as text, of the rows that have an id.
type Query = Callable[[int], list[list[str]]]


def as_text(records: list[dict[str, Any]]) -> list[list[str]]:
    return [[str(value) for value in record.values()] for record in records]


@dataclass(frozen=True)
class Turn:
    # Opening the table and the first query, then each further query.
    seconds: list[float]
    peak_bytes: int


class Reader(ABC):
    def __init__(self, name: str, table_format: str) -> None:
        self.name = name
        self.format = table_format

    @abstractmethod
    def open(self, location: Path) -> Query: ...

    def pid(self) -> int:
        return os.getpid()

    def take_turn(self, tables: ManyFiles, keys: list[int]) -> Turn:
        reset_peak_memory(self.pid())
        seconds = []
        query = None
        for key in keys:
            start = time.perf_counter()
            query = query or self.open(tables.location(self.format))
            found = query(key)
            seconds.append(time.perf_counter() - start)
            if found != as_text([row(key)]):
                sys.exit(f"{self.name} found {found} for id {key} in the {self.format} table")
        return Turn(seconds, peak_memory(self.pid()))


class SandurReader(Reader):
    """Each turn has a new process, which has only queried another table."""

    def __init__(self, table_format: str, warehouse: Path) -> None:
        super().__init__("Sandur", table_format)
        self._sandur = Sandur(warehouse, {"sandur.threads": str(report.CORES)})

    def open(self, location: Path) -> Query:
        def query(key: int) -> list[list[str]]:
            statement = f"SELECT * FROM {self.format}.`{location}` WHERE id = {key}"
            lines = self._shell.execute(statement).output.splitlines()
            return [line.split(",") for line in lines[1:]]

        return query

    def pid(self) -> int:
        return self._shell.process.pid

    def take_turn(self, tables: ManyFiles, keys: list[int]) -> Turn:
        with Shell(self._sandur, "csv") as self._shell:
            other = many_files(WARM_UP_FILES)
            super().take_turn(other, other.keys()[:1])
            return super().take_turn(tables, keys)


def query_in(session: SparkSession, table_format: str, location: Path) -> Query:
    table = session.read.format(table_format).load(str(location))
    return lambda key: as_text([found.asDict() for found in table.where(f"id = {key}").collect()])


class SparkReader(Reader):
    def __init__(self, table_format: str, spark: Spark) -> None:
        super().__init__("Spark", table_format)
        self._session = spark.session

    def open(self, location: Path) -> Query:
        return query_in(self._session, self.format, location)

    def pid(self) -> int:
        return int(self._session.sparkContext._gateway.proc.pid)

    def take_turn(self, tables: ManyFiles, keys: list[int]) -> Turn:
        self._session._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()
        return super().take_turn(tables, keys)


class Library(Reader):
    """Runs in a Python process of its own, so that its memory can be told from ours."""

    def take_turn(self, tables: ManyFiles, keys: list[int]) -> Turn:
        return process_for(self.name).submit(Reader.take_turn, self, tables, keys).result()


class PyIcebergReader(Library):
    def open(self, location: Path) -> Query:
        table = StaticTable.from_metadata(newest_metadata(location))
        return lambda key: as_text(table.scan(f"id = {key}").to_arrow().to_pylist())


class DeltaRsReader(Library):
    """Lists the files that may match, and PyArrow reads them."""

    def open(self, location: Path) -> Query:
        table = DeltaTable(location)

        def query(key: int) -> list[list[str]]:
            files = table.file_uris(file_pruning_predicate=f"id = {key}")
            return as_text(pq.read_table(files, filters=[("id", "=", key)]).to_pylist())

        return query


class SailReader(Library):
    def open(self, location: Path) -> Query:
        return query_in(sail_session()[1], self.format, location)


def start_readers(root: Path, stack: ExitStack) -> list[Reader]:
    spark = stack.enter_context(closing(Spark(root / "spark", {}, report.CORES)))
    libraries = [PyIcebergReader("PyIceberg", "iceberg"), DeltaRsReader("delta-rs", "delta")]
    return [
        reader
        for name, library in zip(FORMATS, libraries, strict=True)
        for reader in (
            SandurReader(name, root / "sandur"),
            SparkReader(name, spark),
            library,
            SailReader("Sail", name),
        )
    ]


type Turns = dict[Reader, list[Turn]]


def measure(readers: list[Reader], tables: ManyFiles, rounds: int, limit: float) -> Turns:
    other = many_files(WARM_UP_FILES)
    for reader in readers:
        reader.take_turn(other, other.keys()[: 1 + WARM_QUERIES])
    turns: Turns = defaultdict(list)
    for number in range(rounds):
        keys = tables.keys()[number * (1 + WARM_QUERIES) :][: 1 + WARM_QUERIES]
        for reader in readers:
            if sum(sum(turn.seconds) for turn in turns[reader]) < limit:
                turns[reader].append(reader.take_turn(tables, keys))
    return turns


def cold(turns: list[Turn]) -> list[float]:
    return [turn.seconds[0] for turn in turns]


def warm(turns: list[Turn]) -> list[float]:
    return [seconds for turn in turns for seconds in turn.seconds[1:]]


def targets(turns: Turns, table_format: str) -> list[str]:
    cells = [table_format]
    for pick in (cold, warm):
        times = {r.name: median(pick(own)) for r, own in turns.items() if r.format == table_format}
        ours = times.pop("Sandur")
        peer = min(times, key=times.__getitem__)
        cells.append(f"{report.at_least(times[peer] / ours, TARGET)} ({peer})")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench planning", description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--limit", type=float, default=10, help="seconds after which one stops")
    options = parser.parse_args()
    if not 0 < options.rounds * (1 + WARM_QUERIES) <= min(REAL_FILES, options.files):
        parser.error(f"--rounds must be from 1 to {REAL_FILES // (1 + WARM_QUERIES)}")
    tables = many_files(options.files)
    with tempfile.TemporaryDirectory(prefix="sandur-bench-") as root, ExitStack() as stack:
        turns = measure(start_readers(Path(root), stack), tables, options.rounds, options.limit)

    report.heading("Planning", ["pyspark", "pyiceberg", "deltalake", "pysail"])
    report.table(
        f"Milliseconds to fetch one row from {options.files:,} files, in a running process: median "
        f"(least-most). Cold opens the table, and {WARM_QUERIES} queries for other rows follow. "
        f"An engine starts no round after {options.limit:g} s. None writes anything.",
        ["Engine", "Format", "Rounds", "Cold", "Warm", "Peak MiB"],
        (
            [
                *(reader.name, reader.format, str(len(own))),
                *map(report.milliseconds, (cold(own), warm(own))),
                report.mebibytes(max(turn.peak_bytes for turn in own)),
            ]
            for reader, own in turns.items()
        ),
    )
    report.table(
        "Targets, against the fastest peer.",
        ["Format", f"cold >= {TARGET}x", f"warm >= {TARGET}x"],
        (targets(turns, name) for name in FORMATS),
    )


if __name__ == "__main__":
    main()
