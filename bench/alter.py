"""ALTER TABLE on a small and a large table, on Sandur and PyIceberg, taking turns in one run."""

import argparse
import os
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import pyarrow as pa
import pyarrow.compute as pc
from pyiceberg.types import IntegerType, LongType

from bench import report
from tools.harness.cli import Sandur, Shell
from tools.harness.readers import iceberg_catalog

SMALL_ROWS = 2_000
# Two times count as the same within this factor, or this many seconds.
SAME_FACTOR, SAME_SECONDS = 1.25, 0.001
# In this order they leave the table's columns as they were.
CHANGES = {
    "add": "ADD COLUMN extra INT",
    "widen": "ALTER COLUMN extra TYPE BIGINT",
    "move": "ALTER COLUMN extra FIRST",
    "rename": "RENAME COLUMN extra TO spare",
    "drop": "DROP COLUMN spare",
}
USING = {
    "iceberg": "iceberg",
    "delta": "delta TBLPROPERTIES ('delta.columnMapping.mode' = 'name', "
    "'delta.enableTypeWidening' = 'true')",
}


class SandurTable:
    def __init__(self, shell: Shell, table_format: str, rows: int) -> None:
        self._shell = shell
        self._name = f"{table_format}_{rows}"
        shell.execute(
            f"CREATE TABLE {self._name} USING {USING[table_format]} "
            f"AS SELECT id, CAST(id AS STRING) AS label FROM range({rows})"
        )

    def alter(self, change: str) -> None:
        self._shell.execute(f"ALTER TABLE {self._name} {CHANGES[change]}")

    def columns(self) -> list[str]:
        return self._shell.execute(f"SHOW COLUMNS IN {self._name}").output.split()[1:]


class PyIcebergTable:
    """Keeps its table loaded between changes, which Sandur does not."""

    def __init__(self, warehouse: Path, rows: int) -> None:
        ids = pa.arange(0, rows)
        data = pa.table({"id": ids, "label": pc.cast(ids, pa.string())})
        catalog = iceberg_catalog(warehouse, "bench")
        catalog.create_namespace_if_not_exists("default")
        self._table = catalog.create_table(f"default.iceberg_{rows}", data.schema)
        self._table.append(data)

    def alter(self, change: str) -> None:
        with self._table.update_schema() as update:
            match change:
                case "add":
                    update.add_column("extra", IntegerType())
                case "widen":
                    update.update_column("extra", LongType())
                case "move":
                    update.move_first("extra")
                case "rename":
                    update.rename_column("extra", "spare")
                case "drop":
                    update.delete_column("spare")

    def columns(self) -> list[str]:
        return [field.name for field in self._table.schema().fields]


# Engine, format and rows.
type Subject = tuple[str, str, int]
type Times = dict[Subject, dict[str, list[float]]]


def measure(tables: dict[Subject, SandurTable | PyIcebergTable], rounds: int) -> Times:
    times: Times = {subject: defaultdict(list) for subject in tables}
    for round_number in range(rounds + 1):
        for change in CHANGES:
            for subject, table in tables.items():
                start = time.perf_counter()
                table.alter(change)
                if round_number > 0:
                    times[subject][change].append(time.perf_counter() - start)
            if len({tuple(table.columns()) for table in tables.values()}) != 1:
                sys.exit(f"The tables' columns differ after: {change}")
    return times


def targets(times: Times, table_format: str, rows: int) -> list[str]:
    def medians(subject: Subject) -> list[float]:
        return [median(seconds) for seconds in times[subject].values()]

    small, large = (medians(("Sandur", table_format, size)) for size in (SMALL_ROWS, rows))
    peer = medians(("PyIceberg", "iceberg", rows))
    pairs = list(zip(small, large, strict=True))
    same = all(b <= max(a * SAME_FACTOR, a + SAME_SECONDS) for a, b in pairs)
    lead = min(theirs / ours for theirs, ours in zip(peer, large, strict=True))
    return [
        table_format,
        f"{max(b / a for a, b in pairs):.2f}x, {report.verdict(same)}",
        f"{lead:.2f}x, {report.verdict(lead > 1)}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench alter", description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000, help="of the large table")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    if options.rows <= SMALL_ROWS:
        parser.error(f"--rows must be above {SMALL_ROWS}")
    with (
        tempfile.TemporaryDirectory(prefix="sandur-bench-") as root,
        Shell(Sandur(Path(root, "sandur")), "csv") as shell,
    ):
        tables: dict[Subject, SandurTable | PyIcebergTable] = {}
        for rows in (SMALL_ROWS, options.rows):
            tables |= {("Sandur", name, rows): SandurTable(shell, name, rows) for name in USING}
            tables["PyIceberg", "iceberg", rows] = PyIcebergTable(Path(root, "pyiceberg"), rows)
        os.sync()
        times = measure(tables, options.rounds)

    report.heading("ALTER TABLE", ["pyiceberg"])
    report.table(
        f"Milliseconds in a warm process: median (least-most) of {options.rounds} rounds. "
        "Sandur fsyncs each metadata file.",
        ["Engine", "Format", "Rows", *CHANGES],
        (
            [
                engine,
                name,
                f"{rows:,}",
                *map(report.milliseconds, times[engine, name, rows].values()),
            ]
            for engine, name, rows in sorted(times)
        ),
    )
    report.table(
        f"Targets, for the worst change. Equal means within {SAME_FACTOR}x or 1 ms.",
        ["Format", "time, large to small: equal", "speed relative to PyIceberg > 1x"],
        (targets(times, name, options.rows) for name in USING),
    )


if __name__ == "__main__":
    main()
