"""Thousands of small appends to one table, on every engine, taking turns in one run."""

import argparse
import os
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from pyiceberg.table import StaticTable
from pyiceberg.table import Table as IcebergTable

from bench import report
from bench.engines import FORMATS, newest_metadata, process_for, sail_session
from tools.harness.cli import Sandur, Shell, peak_memory
from tools.harness.readers import delta_query, iceberg_catalog
from tools.harness.spark import ICEBERG_CATALOG, Spark

ROWS_PER_APPEND = 10
APPENDS_PER_TURN = 10
WARM_UP_APPENDS = 5
HUNDRED = 100
COLUMNS = "id BIGINT, customer INT, amount DOUBLE, note STRING"
SCHEMA = pa.schema(
    {"id": pa.int64(), "customer": pa.int32(), "amount": pa.float64(), "note": pa.string()}
)


def rows_of(appends: range) -> pa.Table:
    ids = range(appends.start * ROWS_PER_APPEND, appends.stop * ROWS_PER_APPEND)
    columns = [ids, [i * 7919 % 1000 for i in ids], [i / 4 for i in ids], [f"n{i}" for i in ids]]
    return pa.table([list(column) for column in columns], SCHEMA)


def insert(table: str, rows: pa.Table) -> str:
    values = ", ".join(str(tuple(row.values())) for row in rows.to_pylist())
    return f"INSERT INTO {table} VALUES {values}"


@dataclass(frozen=True)
class Writer(ABC):
    name: str
    format: str
    warehouse: Path

    def location(self, table: str) -> Path:
        return self.warehouse / "default" / table

    @abstractmethod
    def create(self, table: str) -> None: ...

    @abstractmethod
    def append(self, table: str, rows: pa.Table) -> None: ...

    def pid(self) -> int:
        return os.getpid()

    def take_turn(self, table: str, appends: range) -> tuple[list[float], int]:
        """The seconds of each append, and the peak memory so far."""
        if appends.start == 0:
            self.create(table)
        seconds = []
        for number in appends:
            rows = rows_of(range(number, number + 1))
            start = time.perf_counter()
            self.append(table, rows)
            seconds.append(time.perf_counter() - start)
        return seconds, peak_memory(self.pid())

    def read_back(self, table: str) -> pa.Table:
        if self.format == "delta":
            return delta_query(self.location(table))
        return StaticTable.from_metadata(newest_metadata(self.location(table))).scan().to_arrow()


@dataclass(frozen=True)
class SandurWriter(Writer):
    shell: Shell

    def create(self, table: str) -> None:
        self.shell.execute(f"CREATE TABLE {table} ({COLUMNS}) USING {self.format}")

    def append(self, table: str, rows: pa.Table) -> None:
        self.shell.execute(insert(table, rows))

    def pid(self) -> int:
        return self.shell.process.pid


@dataclass(frozen=True)
class SparkWriter(Writer):
    spark: Spark

    def location(self, table: str) -> Path:
        return super().location(table) if self.format == "iceberg" else self.warehouse / table

    def _name(self, table: str) -> str:
        if self.format == "delta":
            return f"delta.`{self.location(table)}`"
        return f"{ICEBERG_CATALOG}.default.{table}"

    def create(self, table: str) -> None:
        self.spark.execute(f"CREATE TABLE {self._name(table)} ({COLUMNS}) USING {self.format}")

    def append(self, table: str, rows: pa.Table) -> None:
        self.spark.execute(insert(self._name(table), rows))

    def pid(self) -> int:
        return int(self.spark.session.sparkContext._gateway.proc.pid)


class Library(Writer):
    """Runs in a Python process of its own, which keeps its table loaded."""

    def take_turn(self, table: str, appends: range) -> tuple[list[float], int]:
        return process_for(self.name).submit(Writer.take_turn, self, table, appends).result()


@cache
def loaded_iceberg(warehouse: Path, table: str) -> IcebergTable:
    return iceberg_catalog(warehouse, ICEBERG_CATALOG).load_table(f"default.{table}")


class PyIcebergWriter(Library):
    def create(self, table: str) -> None:
        catalog = iceberg_catalog(self.warehouse, ICEBERG_CATALOG)
        catalog.create_namespace_if_not_exists("default")
        catalog.create_table(f"default.{table}", SCHEMA)

    def append(self, table: str, rows: pa.Table) -> None:
        loaded_iceberg(self.warehouse, table).append(rows)


loaded_delta = cache(DeltaTable)


class DeltaRsWriter(Library):
    def create(self, table: str) -> None:
        DeltaTable.create(self.location(table), SCHEMA)

    def append(self, table: str, rows: pa.Table) -> None:
        write_deltalake(loaded_delta(self.location(table)), rows, mode="append")


class SailWriter(Library):
    def create(self, table: str) -> None:
        sail_session()[1].sql(
            f"CREATE TABLE {table}_{self.format} ({COLUMNS}) USING {self.format} "
            f"LOCATION '{self.location(table)}'"
        ).collect()

    def append(self, table: str, rows: pa.Table) -> None:
        sail_session()[1].sql(insert(f"{table}_{self.format}", rows)).collect()


def start_writers(root: Path, stack: ExitStack) -> list[Writer]:
    # Otherwise it would write a file on each core.
    conf = {"spark.sql.leafNodeDefaultParallelism": "1"}
    conf[f"spark.sql.catalog.{ICEBERG_CATALOG}.cache-enabled"] = "true"
    spark = stack.enter_context(closing(Spark(root / "spark", conf, report.CORES)))
    writers: list[Writer] = [
        PyIcebergWriter("PyIceberg", "iceberg", root / "pyiceberg"),
        DeltaRsWriter("delta-rs", "delta", root / "delta-rs"),
    ]
    for name in FORMATS:
        sandur = Sandur(root / f"sandur-{name}", {"sandur.threads": str(report.CORES)})
        writers += [
            SandurWriter("Sandur", name, sandur.warehouse, stack.enter_context(Shell(sandur))),
            SparkWriter("Spark", name, root / "spark", spark),
            SailWriter("Sail", name, root / f"sail-{name}"),
        ]
    return sorted(writers, key=lambda writer: (writer.format != "iceberg", writer.name != "Sandur"))


@dataclass
class Outcome:
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    written_bytes: int = 0


def measure(writers: list[Writer], appends: int, limit: float) -> dict[Writer, Outcome]:
    for writer in writers:
        writer.take_turn("warm_up", range(WARM_UP_APPENDS))
    outcomes = {writer: Outcome() for writer in writers}
    for first in range(0, appends, APPENDS_PER_TURN):
        for writer, outcome in outcomes.items():
            if isinstance(writer, SandurWriter) or sum(outcome.seconds) < limit:
                os.sync()  # Or one engine's fsync would wait for another's writes.
                turn = range(first, min(first + APPENDS_PER_TURN, appends))
                seconds, outcome.peak_bytes = writer.take_turn("t", turn)
                outcome.seconds += seconds
    for writer, outcome in outcomes.items():
        files = (path for path in writer.location("t").rglob("*") if path.is_file())
        outcome.written_bytes = sum(path.stat().st_size for path in files)
        rows = writer.read_back("t").cast(SCHEMA).sort_by("id")
        if rows != rows_of(range(len(outcome.seconds))):
            sys.exit(f"{writer.name} has the wrong rows in its {writer.format} table")
    return outcomes


def targets(outcomes: dict[Writer, Outcome], table_format: str) -> list[str]:
    times = {w.name: o.seconds for w, o in outcomes.items() if w.format == table_format}
    ours = times.pop("Sandur")
    lead, peer = min((sum(theirs) / sum(ours[: len(theirs)]), p) for p, theirs in times.items())
    return [
        table_format,
        f"{peer}, over {len(times[peer]):,} appends",
        report.at_least(lead, 1),
        report.at_most(sum(ours[-HUNDRED:]) / sum(ours[:HUNDRED]), 2),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench appends", description=__doc__)
    parser.add_argument("--appends", type=int, default=2_000)
    parser.add_argument("--limit", type=float, default=15, help="seconds after which a peer stops")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="sandur-bench-") as root, ExitStack() as stack:
        outcomes = measure(start_writers(Path(root), stack), options.appends, options.limit)

    report.heading("Small appends", ["pyspark", "pyiceberg", "deltalake", "pysail"])
    report.table(
        f"Appends of {ROWS_PER_APPEND} rows in a running process, in milliseconds: median "
        f"(least-most). A peer stops after {options.limit:g} s. Only Sandur fsyncs.",
        [
            "Engine",
            "Format",
            "Appends",
            "Seconds",
            "First 100",
            "Last 100",
            "Peak MiB",
            "MiB written",
        ],
        (
            [
                *(writer.name, writer.format, f"{len(outcome.seconds):,}"),
                f"{sum(outcome.seconds):.1f}",
                *map(report.milliseconds, (outcome.seconds[:HUNDRED], outcome.seconds[-HUNDRED:])),
                *map(report.mebibytes, (outcome.peak_bytes, outcome.written_bytes)),
            ]
            for writer, outcome in outcomes.items()
        ),
    )
    report.table(
        "Targets, by total time, so that checkpoints and merges count.",
        ["Format", "Fastest peer", "speed >= 1x", "last 100 to first <= 2x"],
        (targets(outcomes, name) for name in FORMATS),
    )


if __name__ == "__main__":
    main()
