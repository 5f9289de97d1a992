"""22 queries derived from TPC-H on Sandur, DuckDB and Spark. The result is not an audited one."""

import argparse
import csv
import math
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import duckdb

from bench import report
from tools.harness import tpch
from tools.harness.cli import Sandur, Shell
from tools.harness.spark import ICEBERG_CATALOG, SANDUR_CONF, Spark

FORMATS = ["iceberg", "delta"]
ENGINES = ["sandur", "duckdb", "spark"]
WARM_UP_SCALE = 0.05
MOST_TIMES_DUCKDB = 1.5
LEAST_TIMES_FASTER_THAN_SPARK = 5

Rows = Iterable[Sequence[object]]
Answer = list[list[float | str]]


@dataclass
class Engine:
    name: str
    format: str
    # Makes a namespace's tables go by their bare names.
    use: Callable[[str], object]
    run: Callable[[str], Rows]
    seconds: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))

    def total(self) -> float:
        return sum(map(median, self.seconds.values()))


def start_sandur(sandur: Sandur, table_format: str, stack: ExitStack) -> Engine:
    shell = stack.enter_context(Shell(sandur, "csv"))
    return Engine(
        "Sandur",
        table_format,
        lambda namespace: shell.execute(f"USE {namespace}"),
        lambda query: list(csv.reader(shell.execute(query).output.splitlines()))[1:],
    )


def start_duckdb(sandur: Sandur, table_format: str, stack: ExitStack) -> Engine:
    connection = duckdb.connect(
        config={
            "threads": report.CORES,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
    )
    stack.callback(connection.close)

    def use(namespace: str) -> None:
        for table in tpch.TABLES:
            found = sandur.records(f"SELECT DISTINCT _file FROM {namespace}.{table} ORDER BY 1")
            files = [record["_file"] for record in found]
            connection.execute(f"CREATE OR REPLACE VIEW {table} AS FROM read_parquet({files})")

    return Engine("DuckDB", table_format, use, lambda query: connection.execute(query).fetchall())


def start_spark(spark: Spark, warehouse: Path, table_format: str) -> Engine:
    session = spark.session.newSession()

    def use(namespace: str) -> None:
        if table_format == "iceberg":
            session.sql(f"USE {ICEBERG_CATALOG}.{namespace}")
            return
        for table in tpch.TABLES:
            location = str(warehouse / namespace / table)
            session.read.format("delta").load(location).createOrReplaceTempView(table)

    return Engine("Spark", table_format, use, lambda query: session.sql(query).collect())


def answer_of(rows: Rows) -> Answer:
    """In one order, since some queries leave that of equal keys open."""

    def cell(value: object) -> float | str:
        text = "" if value is None else str(value)
        try:
            return float(text)
        except ValueError:
            return text

    cells = [[cell(value) for value in row] for row in rows]
    return sorted(cells, key=lambda row: [(isinstance(value, str), value) for value in row])


def agree(first: Answer, second: Answer) -> bool:
    """DuckDB divides decimals as doubles, where the others round to six places or more."""

    def same(a: float | str, b: float | str) -> bool:
        if isinstance(a, str) or isinstance(b, str):
            return a == b
        return math.isclose(a, b, rel_tol=1e-14, abs_tol=1e-6)

    return len(first) == len(second) and all(
        len(a) == len(b) and all(map(same, a, b)) for a, b in zip(first, second, strict=True)
    )


def play(engines: list[Engine], answers: dict[int, Answer]) -> None:
    """Each query once, on one engine after another."""
    for number in tpch.QUERIES:
        query, first = tpch.query(number), number % len(engines)
        for engine in engines[first:] + engines[:first]:
            start = time.perf_counter()
            rows = engine.run(query)
            engine.seconds[number].append(time.perf_counter() - start)
            answer = answer_of(rows)
            if not agree(answer, answers.setdefault(number, answer)):
                sys.exit(f"{engine.name} on {engine.format} disagrees about query {number}")


def targets(engines: list[Engine]) -> Iterable[list[str]]:
    totals = {(engine.name, engine.format): engine.total() for engine in engines}
    for table_format in FORMATS:
        if ours := totals.get(("Sandur", table_format)):
            duck, spark = (totals.get((name, table_format)) for name in ("DuckDB", "Spark"))
            yield [
                table_format,
                report.at_most(ours / duck, MOST_TIMES_DUCKDB) if duck else "n/a",
                report.at_least(spark / ours, LEAST_TIMES_FASTER_THAN_SPARK) if spark else "n/a",
            ]


def print_report(engines: list[Engine], options: argparse.Namespace) -> None:
    report.heading(f"Queries derived from TPC-H, at scale {options.scale:g}", ["duckdb", "pyspark"])
    print(
        "Not an audited TPC-H result. Sandur loaded the tables. Spark reads those tables, and\n"
        "DuckDB their Parquet files. All are warm, and all answers agreed."
    )
    rows = [
        [str(number), *(f"{1000 * median(engine.seconds[number]):.0f}" for engine in engines)]
        for number in tpch.QUERIES
    ]
    report.table(
        f"Milliseconds: median of {options.rounds} rounds, or {options.spark_rounds} for Spark.",
        ["Query", *(f"{engine.name}, {engine.format}" for engine in engines)],
        [*rows, ["total", *(f"{1000 * engine.total():.0f}" for engine in engines)]],
    )
    report.table(
        "Targets, on the totals.",
        [
            "Format",
            f"time <= {MOST_TIMES_DUCKDB}x DuckDB's",
            f"speed >= {LEAST_TIMES_FASTER_THAN_SPARK}x Spark's",
        ],
        targets(engines),
    )


def start_engines(sandur: Sandur, options: argparse.Namespace, stack: ExitStack) -> list[Engine]:
    starters = {"sandur": start_sandur, "duckdb": start_duckdb}
    engines = [
        start(sandur, table_format, stack)
        for name, start in starters.items()
        for table_format in options.formats
        if name in options.engines
    ]
    if "spark" in options.engines:
        # On one machine, the default of 200 only slows Spark down.
        conf = {"spark.sql.shuffle.partitions": str(2 * report.CORES)}
        spark = stack.enter_context(closing(Spark(sandur.warehouse, conf, report.CORES)))
        engines += [start_spark(spark, sandur.warehouse, name) for name in options.formats]
    return engines


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench tpch", description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--spark-rounds", type=int, default=1)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    options = parser.parse_args()
    if min(options.rounds, options.spark_rounds) < 1:
        parser.error("there must be at least one round")
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sandur-bench-")))
        sandur = Sandur(root, SANDUR_CONF | {"sandur.threads": str(report.CORES)})
        scales = {"warm_up": min(options.scale, WARM_UP_SCALE), "timed": options.scale}
        for stage, scale in scales.items():
            for table_format in options.formats:
                tpch.load(sandur, f"{stage}_{table_format}", table_format, scale)
        engines = start_engines(sandur, options, stack)
        for stage in scales:
            for engine in engines:
                engine.use(f"{stage}_{engine.format}")
                engine.seconds.clear()
                for table in tpch.TABLES:  # Untimed, so that each has read the tables' metadata.
                    engine.run(f"SELECT * FROM {table} LIMIT 1")
            answers: dict[int, Answer] = {}
            for n in range(1 if stage == "warm_up" else max(options.rounds, options.spark_rounds)):
                print(f"{stage}: round {n + 1}", file=sys.stderr)
                playing = [
                    engine
                    for engine in engines
                    if n < (options.spark_rounds if engine.name == "Spark" else options.rounds)
                ]
                if playing:
                    play(playing, answers)
    print_report(engines, options)


if __name__ == "__main__":
    main()
