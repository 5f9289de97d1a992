"""The customer story, as each engine's users would write it."""

import json
import multiprocessing
import os
import time
from abc import ABC, abstractmethod
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake
from deltalake import Field as DeltaField
from pyiceberg.table import StaticTable
from pyiceberg.table import Table as IcebergTable
from pyiceberg.types import StringType
from pysail.spark import SparkConnectServer
from pyspark.sql import SparkSession

from bench.report import CORES
from tools.harness.cli import Sandur, Shell, peak_memory
from tools.harness.customer import column_definitions
from tools.harness.readers import delta_query, iceberg_catalog
from tools.harness.spark import ICEBERG_CATALOG, SANDUR_CONF, Spark

FORMATS = ["iceberg", "delta"]
KEY = "c_customer_sk"
CORRECTION = {"c_last_name": "Doe", "c_email_address": "doe@example.com"}
# What UPDATE_ALL adds one to.
COUNTER = "c_birth_year"


class Step(StrEnum):
    CREATE = "create"
    # Gives a name to the table at `Job.adopted`.
    ADOPT = "adopt"
    # Forgets the name. The caller removes the files.
    DROP = "drop"
    LOAD = "load"
    COUNT = "count"
    LOOKUP = "look up"
    UPDATE = "update"
    DELETE = "delete"
    UPDATE_ALL = "update all"
    ALLOW_MERGE_ON_READ = "allow merge-on-read"
    DELETE_ON_READ = "delete, merge-on-read"
    ADD = "add column"
    ALLOW_RENAME = "allow rename"
    RENAME = "rename column"
    UPSERT = "upsert"


QUERIES = (Step.COUNT, Step.LOOKUP)
MERGE_ON_READ = (Step.ALLOW_MERGE_ON_READ, Step.DELETE_ON_READ)


@dataclass(frozen=True)
class Job:
    table: str
    source: Path
    # The condition that finds the customer to look up and correct.
    where: str = ""
    # Another customer is deleted. PyIceberg moves a corrected row to a file of its own, and could
    # delete that one without copying anything.
    where_deleted: str = ""
    # The rows to upsert.
    changes: Path = Path()
    # The folder of a table that another engine wrote.
    adopted: Path | None = None


@dataclass(frozen=True)
class Measurement:
    seconds: float
    # What a query returned.
    records: list[dict[str, Any]]
    peak_bytes: int


class Engine(ABC):
    fsyncs = False

    def __init__(self, name: str, table_format: str, warehouse: Path) -> None:
        self.name = name
        self.format = table_format
        self.warehouse = warehouse

    def location(self, job: Job) -> Path:
        return job.adopted or self.warehouse / "default" / job.table

    def iceberg_table(self, job: Job) -> IcebergTable:
        return iceberg_catalog(self.warehouse, ICEBERG_CATALOG).load_table(f"default.{job.table}")

    def supports(self, step: Step) -> bool:
        return step != Step.ALLOW_RENAME or self.format == "delta"

    def measure(self, step: Step, job: Job) -> Measurement:
        if pid := self.pid():
            reset_peak_memory(pid)
        start = time.perf_counter()
        records = self.run(step, job)
        return Measurement(time.perf_counter() - start, records, self.peak_bytes())

    @abstractmethod
    def run(self, step: Step, job: Job) -> list[dict[str, Any]]: ...

    @abstractmethod
    def pid(self) -> int | None:
        """Of the process that does the work, unless each statement starts one."""

    def peak_bytes(self) -> int:
        """During the last step."""
        pid = self.pid()
        assert pid
        return peak_memory(pid)


def reset_peak_memory(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def newest_metadata(location: Path) -> str:
    return str(max(location.glob("metadata/*.metadata.json"), key=lambda p: p.stat().st_mtime_ns))


def statement(step: Step, job: Job, table: str, table_format: str) -> str:
    if step == Step.CREATE:
        columns = ", ".join(column_definitions(job.source))
        return f"CREATE TABLE {table} ({columns}) USING {table_format}"
    if step == Step.ADOPT:
        assert job.adopted
        if table_format == "delta":
            return f"CREATE TABLE {table} USING delta LOCATION '{job.adopted}'"
        catalog = table.split(".")[0] if "." in table else "spark_catalog"
        metadata = newest_metadata(job.adopted)
        return f"CALL {catalog}.system.register_table('default.{job.table}', '{metadata}')"
    changes = ", ".join(f"{name} = '{value}'" for name, value in CORRECTION.items())
    merge_on_read = "'write.delete.mode' = 'merge-on-read'"
    if table_format == "delta":
        merge_on_read = "'delta.enableDeletionVectors' = 'true'"
    return {
        Step.DROP: f"DROP TABLE {table}",
        Step.LOAD: f"INSERT INTO {table} SELECT * FROM parquet.`{job.source}`",
        Step.COUNT: f"SELECT count(*) AS n FROM {table}",
        Step.LOOKUP: f"SELECT * FROM {table} WHERE {job.where}",
        Step.UPDATE: f"UPDATE {table} SET {changes} WHERE {job.where}",
        Step.DELETE: f"DELETE FROM {table} WHERE {job.where_deleted}",
        Step.UPDATE_ALL: f"UPDATE {table} SET {COUNTER} = {COUNTER} + 1",
        Step.ALLOW_MERGE_ON_READ: f"ALTER TABLE {table} SET TBLPROPERTIES ({merge_on_read})",
        Step.DELETE_ON_READ: f"DELETE FROM {table} WHERE {job.where_deleted}",
        Step.ADD: f"ALTER TABLE {table} ADD COLUMN c_tier STRING",
        Step.ALLOW_RENAME: f"ALTER TABLE {table} SET TBLPROPERTIES "
        "('delta.columnMapping.mode' = 'name')",
        Step.RENAME: f"ALTER TABLE {table} RENAME COLUMN c_email_address TO email",
        Step.UPSERT: f"MERGE INTO {table} t USING (SELECT * FROM parquet.`{job.changes}`) s "
        f"ON t.{KEY} = s.{KEY} WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
    }[step]


class SandurEngine(Engine):
    """In `shell`, or without one in a new process for each statement."""

    fsyncs = True

    def __init__(self, table_format: str, sandur: Sandur, shell: Shell | None) -> None:
        super().__init__(f"Sandur, {'warm' if shell else 'cold'}", table_format, sandur.warehouse)
        self._sandur = sandur
        self._shell = shell
        self._peak_bytes = 0

    def run(self, step: Step, job: Job) -> list[dict[str, Any]]:
        with nullcontext(self._shell) if self._shell else Shell(self._sandur, "jsonl") as shell:
            outcome = shell.execute(statement(step, job, job.table, self.format))
            self._peak_bytes = peak_memory(shell.process.pid)
        return [json.loads(line) for line in outcome.output.splitlines() if step in QUERIES]

    def pid(self) -> int | None:
        return self._shell.process.pid if self._shell else None

    def peak_bytes(self) -> int:
        return self._peak_bytes


class SparkEngine(Engine):
    def __init__(self, table_format: str, warehouse: Path, spark: Spark) -> None:
        super().__init__("Spark, warm", table_format, warehouse)
        self._session = spark.session

    def location(self, job: Job) -> Path:
        if self.format == "iceberg" or job.adopted:
            return super().location(job)
        return self.warehouse / job.table

    def run(self, step: Step, job: Job) -> list[dict[str, Any]]:
        table = f"{ICEBERG_CATALOG}.default.{job.table}"
        if self.format == "delta":
            if step in (Step.ADOPT, Step.DROP):
                return []
            table = f"delta.`{self.location(job)}`"
        result = self._session.sql(statement(step, job, table, self.format))
        return [row.asDict() for row in result.collect()] if step in QUERIES else []

    def pid(self) -> int:
        return int(self._session.sparkContext._gateway.proc.pid)


@cache
def process_for(name: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


class Library(Engine):
    """Runs in a Python process of its own, so that its memory can be told from ours."""

    def measure(self, step: Step, job: Job) -> Measurement:
        return process_for(self.name).submit(Engine.measure, self, step, job).result()

    def pid(self) -> int:
        return os.getpid()


class PyIceberg(Library):
    def __init__(self, warehouse: Path) -> None:
        super().__init__("PyIceberg", "iceberg", warehouse)

    def supports(self, step: Step) -> bool:
        return super().supports(step) and step not in MERGE_ON_READ

    def run(self, step: Step, job: Job) -> list[dict[str, Any]]:
        catalog, name = iceberg_catalog(self.warehouse, ICEBERG_CATALOG), f"default.{job.table}"
        match step:
            case Step.CREATE:
                catalog.create_namespace_if_not_exists("default")
                catalog.create_table(name, pq.read_schema(job.source))
            case Step.ADOPT:
                catalog.create_namespace_if_not_exists("default")
                catalog.register_table(name, newest_metadata(self.location(job)))
            case Step.DROP:
                catalog.drop_table(name)
            case _:
                return self._run_on(catalog.load_table(name), step, job)
        return []

    def _run_on(self, table: IcebergTable, step: Step, job: Job) -> list[dict[str, Any]]:
        match step:
            case Step.LOAD:
                table.append(pq.read_table(job.source))
            case Step.COUNT:
                return [{"n": table.scan().count()}]
            case Step.LOOKUP:
                return list(table.scan(job.where).to_arrow().to_pylist())
            case Step.UPDATE:
                found = table.scan(job.where).to_arrow()
                changed = [row | CORRECTION for row in found.to_pylist()]
                table.overwrite(pa.Table.from_pylist(changed, found.schema), job.where)
            case Step.DELETE:
                table.delete(job.where_deleted)
            case Step.UPDATE_ALL:
                rows = table.scan().to_arrow()
                raised = pc.add(rows[COUNTER], pa.scalar(1, pa.int32()))
                table.overwrite(rows.set_column(rows.column_names.index(COUNTER), COUNTER, raised))
            case Step.ADD:
                table.update_schema().add_column("c_tier", StringType()).commit()
            case Step.RENAME:
                table.update_schema().rename_column("c_email_address", "email").commit()
            case Step.UPSERT:
                table.upsert(pq.read_table(job.changes), [KEY])
        return []


class DeltaRs(Library):
    def __init__(self, warehouse: Path) -> None:
        super().__init__("delta-rs", "delta", warehouse)

    def supports(self, step: Step) -> bool:
        return step not in (Step.ALLOW_RENAME, Step.RENAME, *MERGE_ON_READ)

    def run(self, step: Step, job: Job) -> list[dict[str, Any]]:
        location = self.location(job)
        match step:
            case Step.CREATE:
                DeltaTable.create(location, pq.read_schema(job.source))
            case Step.LOAD:
                write_deltalake(location, pq.read_table(job.source), mode="append")
            case Step.COUNT:
                return [{"n": DeltaTable(location).count()}]
            case Step.LOOKUP:
                return list(delta_query(location, f"SELECT * FROM t WHERE {job.where}").to_pylist())
            case Step.UPDATE:
                DeltaTable(location).update(new_values=CORRECTION, predicate=job.where)
            case Step.DELETE:
                DeltaTable(location).delete(job.where_deleted)
            case Step.UPDATE_ALL:
                DeltaTable(location).update({COUNTER: f"{COUNTER} + 1"})
            case Step.ADD:
                DeltaTable(location).alter.add_columns(DeltaField("c_tier", "string"))
            case Step.UPSERT:
                changes = pq.read_table(job.changes)
                merge = DeltaTable(location).merge(changes, f"t.{KEY} = s.{KEY}", "s", "t")
                merge.when_matched_update_all().when_not_matched_insert_all().execute()
        return []


@cache
def sail_session() -> tuple[SparkConnectServer, SparkSession]:
    server = SparkConnectServer("127.0.0.1", 0)
    server.start()
    address = server.listening_address
    assert address
    return server, SparkSession.builder.remote(f"sc://127.0.0.1:{address[1]}").getOrCreate()


class Sail(Library):
    def __init__(self, warehouse: Path, table_format: str = "delta") -> None:
        super().__init__("Sail", table_format, warehouse)

    def iceberg_table(self, job: Job) -> IcebergTable:
        return StaticTable.from_metadata(newest_metadata(self.location(job)))

    def supports(self, step: Step) -> bool:
        return step not in (Step.ADD, Step.ALLOW_RENAME, Step.RENAME)

    def run(self, step: Step, job: Job) -> list[dict[str, Any]]:
        table = f"{job.table}_{self.format}"
        if step == Step.ADOPT:
            sql = f"CREATE TABLE {table} USING {self.format}"
        else:
            sql = statement(step, job, table, self.format)
        if step in (Step.CREATE, Step.ADOPT):
            sql += f" LOCATION '{self.location(job)}'"
        rows = sail_session()[1].sql(sql).collect()
        return [row.asDict() for row in rows] if step in QUERIES else []


@cache
def duckdb_connection() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"threads": CORES, "autoinstall_known_extensions": False})
    return connection.execute("SET enable_progress_bar = false")


class DuckDb(Library):
    """On bare Parquet, with no table to commit to. Its table extensions are separate downloads."""

    def __init__(self, warehouse: Path) -> None:
        super().__init__("DuckDB", "parquet", warehouse)

    def supports(self, step: Step) -> bool:
        return step in (Step.CREATE, Step.DROP, Step.LOAD, *QUERIES)

    def run(self, step: Step, job: Job) -> list[dict[str, Any]]:
        file = self.location(job) / "data.parquet"
        if step == Step.CREATE:
            file.parent.mkdir(parents=True)
        elif step == Step.LOAD:
            duckdb_connection().execute(f"COPY (FROM '{job.source}') TO '{file}'")
        elif step in QUERIES:
            result = duckdb_connection().execute(statement(step, job, f"'{file}'", self.format))
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
        return []


def start_sandur(root: Path, table_format: str, stack: ExitStack | None) -> SandurEngine:
    """Warm, and kept running by `stack`, or cold without one."""
    folder = root / f"{'warm' if stack else 'cold'}-{table_format}"
    sandur = Sandur(folder, SANDUR_CONF | {"sandur.threads": str(CORES)})
    shell = stack.enter_context(Shell(sandur, "jsonl")) if stack else None
    return SandurEngine(table_format, sandur, shell)


def start_engines(root: Path, stack: ExitStack) -> list[Engine]:
    spark = stack.enter_context(closing(Spark(root / "spark", {}, CORES)))
    engines: list[Engine] = []
    for name, library in zip(FORMATS, [PyIceberg, DeltaRs], strict=True):
        engines += [
            start_sandur(root, name, stack),
            start_sandur(root, name, None),
            SparkEngine(name, root / "spark", spark),
            library(root / f"library-{name}"),
            Sail(root / f"sail-{name}", name),
        ]
    return engines


def read_back(engine: Engine, job: Job) -> pa.Table:
    if engine.format == "delta":
        return delta_query(engine.location(job))
    if engine.format == "iceberg":
        return engine.iceberg_table(job).scan().to_arrow()
    return pq.read_table(engine.location(job))


def data_files(engine: Engine, job: Job) -> set[Path]:
    """Those of the table's current version."""
    if engine.format == "delta":
        actions = pa.table(DeltaTable(engine.location(job)).get_add_actions())
        return {engine.location(job) / path for path in actions["path"].to_pylist()}
    paths = engine.iceberg_table(job).inspect.data_files()["file_path"].to_pylist()
    return {Path(path.removeprefix("file:")) for path in paths}
