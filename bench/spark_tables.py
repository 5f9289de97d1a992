"""The customers as Spark writes them with its defaults: row groups of up to 128 MB."""

import multiprocessing
import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path

from bench.engines import FORMATS, Job, SparkEngine, Step
from bench.report import CORES
from tools.harness.customer import customer_file
from tools.harness.spark import Spark


def write_tables(warehouse: Path, source: Path) -> None:
    shutil.rmtree(warehouse, ignore_errors=True)
    with closing(Spark(warehouse, {}, CORES)) as spark:
        for name in FORMATS:
            for step in (Step.CREATE, Step.LOAD):
                SparkEngine(name, warehouse, spark).run(step, Job(name, source))
    files = (str(path) for path in warehouse.rglob("*") if path.is_file())
    (warehouse / "files.txt").write_text("\n".join(files))


def warehouse_of(rows: int) -> Path:
    """Written on first use, by a Spark of its own."""
    source = customer_file(rows)
    warehouse = source.with_name(f"{source.stem}-spark-{version('pyspark')}-{CORES}")
    if not (warehouse / "files.txt").exists():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            process.submit(write_tables, warehouse, source).result()
    return warehouse


@contextmanager
def borrowed(rows: int, table_format: str, scratch: Path) -> Iterator[Path]:
    """A table's folder, as Spark left it. Commits only add files, so they are easily undone."""
    warehouse = warehouse_of(rows)
    if table_format == "delta":
        yield shutil.copytree(warehouse / "delta", scratch, copy_function=link_or_copy)
        shutil.rmtree(scratch)
        return
    # Iceberg records absolute paths, so the table is changed where it lies.
    folder = warehouse / "default" / "iceberg"
    original = set((warehouse / "files.txt").read_text().splitlines())

    def undo() -> None:
        for path in folder.rglob("*"):
            if path.is_file() and str(path) not in original:
                path.unlink()

    undo()  # After a run that was cut short.
    yield folder
    undo()


def link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        with open(shutil.copy2(source, target), "rb") as copy:
            os.fsync(copy.fileno())
