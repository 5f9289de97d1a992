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

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake
from deltalake import Field as DeltaField
from pyiceberg.types import StringType
from pysail.spark import SparkConnectServer
from pyspark.sql import SparkSession

from bench.report import CORES
from tools.harness.cli import Sandur, Shell, peak_memory
from tools.harness.customer import column_definitions
from tools.harness.readers import delta_query, iceberg_catalog
from tools.harness.spark import ICEBERG_CATALOG, SANDUR_CONF, Spark

KEY = "c_customer_sk"
CORRECTION = {"c_last_name": "Doe", "c_email_address": "doe@example.com"}


class Step(StrEnum):
    CREATE = "create"
    LOAD = "load"
    COUNT = "count"
    LOOKUP = "look up"
    UPDATE = "update"
    DELETE = "delete"
    ADD = "add column"
    ALLOW_RENAME = "allow rename"
    RENAME = "rename column"
    UPSERT = "upsert"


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
        return self.warehouse / "default" / job.table

    def supports(self, step: Step) -> bool:
        return step != Step.ALLOW_RENAME or self.format == "delta"

    def measure(self, step: Step, job: Job) -> Measurement:
        start = time.perf_counter()
        records = self.run(step, job)
        return Measurement(time.perf_counter() - start, records, self.peak_bytes())

    @abstractmethod
    def run(self, step: Step, job: Job) -> list[dict[str, Any]]: ...

    @abstractmethod
    def peak_bytes(self) -> int: ...


def statement(step: Step, job: Job, table: str, table_format: str) -> str:
    if step == Step.CREATE:
        columns = ", ".join(column_definitions(job.source))
        return f"CREATE TABLE {table} ({columns}) USING {table_format}"
    changes = ", ".join(f"{name} = '{value}'" for name, value in CORRECTION.items())
    return {
        Step.LOAD: f"INSERT INTO {table} SELECT * FROM parquet.`{job.source}`",
        Step.COUNT: f"SELECT count(*) AS n FROM {table}",
        Step.LOOKUP: f"SELECT * FROM {table} WHERE {job.where}",
        Step.UPDATE: f"UPDATE {table} SET {changes} WHERE {job.where}",
        Step.DELETE: f"DELETE FROM {table} WHERE {job.where_deleted}",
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
        return [json.loads(line) for line in outcome.output.splitlines()]

    def peak_bytes(self) -> int:
        return self._peak_bytes


class SparkEngine(Engine):
    def __init__(self, table_format: str, warehouse: Path, spark: Spark) -> None:
        super().__init__("Spark, warm", table_format, warehouse)
        self._session = spark.session

    def location(self, job: Job) -> Path:
        return super().location(job) if self.format == "iceberg" else self.warehouse / job.table

    def run(self, step: Step, job: Job) -> list[dict[str, Any]]:
        table = f"{ICEBERG_CATALOG}.default.{job.table}"
        if self.format == "delta":
            table = f"delta.`{self.location(job)}`"
        result = self._session.sql(statement(step, job, table, self.format))
        is_query = step in (Step.COUNT, Step.LOOKUP)
        return [row.asDict() for row in result.collect()] if is_query else []

    def peak_bytes(self) -> int:
        return peak_memory(self._session.sparkContext._gateway.proc.pid)


@cache
def process_for(name: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


class Library(Engine):
    """Runs in a Python process of its own, so that its memory can be told from ours."""

    def measure(self, step: Step, job: Job) -> Measurement:
        return process_for(self.name).submit(Engine.measure, self, step, job).result()

    def peak_bytes(self) -> int:
        return peak_memory(os.getpid())


class PyIceberg(Library):
    def __init__(self, warehouse: Path) -> None:
        super().__init__("PyIceberg", "iceberg", warehouse)

    def run(self, step: Step, job: Job) -> list[dict[str, Any]]:
        catalog = iceberg_catalog(self.warehouse, ICEBERG_CATALOG)
        if step == Step.CREATE:
            catalog.create_namespace_if_not_exists("default")
            catalog.create_table(f"default.{job.table}", pq.read_schema(job.source))
            return []
        table = catalog.load_table(f"default.{job.table}")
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
        return step not in (Step.ALLOW_RENAME, Step.RENAME)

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
    def __init__(self, warehouse: Path) -> None:
        super().__init__("Sail", "delta", warehouse)

    def run(self, step: Step, job: Job) -> list[dict[str, Any]]:
        located = f"delta LOCATION '{self.location(job)}'"
        sail_session()[1].sql(statement(step, job, job.table, located)).collect()
        return []


def start_engines(root: Path, stack: ExitStack) -> list[Engine]:
    spark = stack.enter_context(closing(Spark(root / "spark", {}, CORES)))
    engines: list[Engine] = []
    for name, library in zip(["iceberg", "delta"], [PyIceberg, DeltaRs], strict=True):
        conf = SANDUR_CONF | {"sandur.threads": str(CORES)}
        warm, cold = (Sandur(root / f"{kind}-{name}", conf) for kind in ("warm", "cold"))
        engines += [
            SandurEngine(name, warm, stack.enter_context(Shell(warm, "jsonl"))),
            SandurEngine(name, cold, None),
            SparkEngine(name, root / "spark", spark),
            library(root / f"library-{name}"),
        ]
    return engines


def read_back(engine: Engine, job: Job) -> pa.Table:
    if engine.format == "delta":
        return delta_query(engine.location(job))
    catalog = iceberg_catalog(engine.warehouse, ICEBERG_CATALOG)
    return catalog.load_table(f"default.{job.table}").scan().to_arrow()
