"""The customer load into a table with constraints, and into one without."""

import argparse
import tempfile
import time
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import median

from bench import report
from tools.harness.cli import Sandur, Shell
from tools.harness.customer import column_definitions, customer_file

FORMATS = ["iceberg", "delta"]
MOST_OVERHEAD = 0.10
KEYS = ("c_customer_sk", "c_customer_id")
CHECKS = [
    "c_customer_sk > 0",
    "c_birth_month IS NULL OR c_birth_month BETWEEN 1 AND 12",
    "c_preferred_cust_flag IS NULL OR c_preferred_cust_flag IN ('Y', 'N')",
    "c_email_address IS NULL OR c_email_address LIKE '%@%'",
]


def create(table: str, table_format: str, source: Path, constrained: bool) -> list[str]:
    columns = column_definitions(source)
    if constrained:
        columns = [column.replace(" STRING", " VARCHAR(64)") for column in columns]
        columns = [
            f"{column} NOT NULL" if column.startswith(KEYS) else column for column in columns
        ]
    return [f"CREATE TABLE {table} ({', '.join(columns)}) USING {table_format}"] + [
        f"ALTER TABLE {table} ADD CONSTRAINT rule_{i} CHECK ({check})"
        for i, check in enumerate(CHECKS if constrained else [])
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench constraints", description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    source = customer_file(options.rows)
    times = defaultdict(list)
    with (
        tempfile.TemporaryDirectory(prefix="sandur-bench-") as root,
        Shell(Sandur(Path(root))) as shell,
    ):
        for number in range(options.rounds + 1):
            for name, constrained in product(FORMATS, [number % 2 == 0, number % 2 == 1]):
                for statement in create("t", name, source, constrained):
                    shell.execute(statement)
                start = time.perf_counter()
                shell.execute(f"INSERT INTO t SELECT * FROM parquet.`{source}`")
                if number > 0:
                    times[name, constrained].append(time.perf_counter() - start)
                shell.execute("DROP TABLE t PURGE")

    def line(name: str) -> list[str]:
        plain, checked = times[name, False], times[name, True]
        overhead = median(checked) / median(plain) - 1
        verdict = f"{overhead:+.1%}, {report.verdict(overhead < MOST_OVERHEAD)}"
        return [name, report.milliseconds(plain), report.milliseconds(checked), verdict]

    report.heading(f"Constraints on a load of {options.rows:,} customers", [])
    report.table(
        f"Milliseconds: median (least-most) of {options.rounds} rounds. The constraints are "
        f"{len(KEYS)} NOT NULL, VARCHAR on every string, and {len(CHECKS)} CHECKs.",
        ["Format", "without", "with", f"target: under {MOST_OVERHEAD:.0%} more"],
        map(line, FORMATS),
    )


if __name__ == "__main__":
    main()
