"""Start the process, add a column, exit: on Sandur and on Spark, taking turns on one table."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from bench import report
from tools.harness.cli import Sandur
from tools.harness.spark import ICEBERG_CATALOG, SANDUR_CONF

TARGET = 100
SANDUR_REPEATS = 10
SPARK_PROGRAM = f"""
import pathlib, sys
from tools.harness.spark import Spark
spark = Spark(pathlib.Path(sys.argv[1]), {{}}, {report.CORES})
spark.execute(sys.argv[2])
spark.close()
"""


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench startup", description=__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    ours: dict[str, list[float]] = defaultdict(list)
    theirs: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="sandur-bench-") as root:
        sandur = Sandur(Path(root), SANDUR_CONF)
        in_spark = {
            "iceberg": f"{ICEBERG_CATALOG}.default.t_iceberg",
            "delta": f"delta.`{root}/default/t_delta`",
        }
        for name, spark_table in in_spark.items():
            sandur.execute(f"CREATE TABLE t_{name} USING {name} AS SELECT id FROM range(2000)")
            columns = ["id"]
            for _ in range(options.rounds):
                for _ in range(SANDUR_REPEATS):
                    columns.append(f"c{len(columns)}")
                    alter = f"ALTER TABLE t_{name} ADD COLUMN {columns[-1]} INT"
                    ours[name].append(seconds_of([*sandur.command, "-e", alter]))
                columns.append(f"c{len(columns)}")
                alter = f"ALTER TABLE {spark_table} ADD COLUMN {columns[-1]} INT"
                theirs[name].append(seconds_of([sys.executable, "-c", SPARK_PROGRAM, root, alter]))
            if sandur.arrow(f"SELECT * FROM t_{name}").column_names != columns:
                sys.exit(f"The {name} table lacks a column")

    report.heading("Start, ALTER TABLE, exit", ["pyspark"])
    report.table(
        f"Milliseconds: median (least-most) of {options.rounds} starts of Spark, whose jars are "
        f"at hand, and {options.rounds * SANDUR_REPEATS} of Sandur.",
        ["Format", "Sandur", "Spark", f"target: {TARGET}x"],
        (
            [
                *(name, report.milliseconds(ours[name]), report.milliseconds(theirs[name])),
                report.at_least(median(theirs[name]) / median(ours[name]), TARGET),
            ]
            for name in in_spark
        ),
    )


if __name__ == "__main__":
    main()
