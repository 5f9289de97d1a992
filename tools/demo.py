"""Loads, queries, changes and alters a customer table on Iceberg, then on Delta."""

import argparse
import sys
import tempfile
import textwrap
from pathlib import Path

from tools.harness.cli import Sandur, SandurError, Shell
from tools.harness.customer import business_key, column_definitions, customer_file

FORMATS = {"iceberg": "", "delta": "\nTBLPROPERTIES ('delta.columnMapping.mode' = 'name')"}
BOLD, CYAN, GREEN, RED = 1, 36, 32, 31


def show(text: str, style: int = 0, indent: int = 2) -> None:
    if text := textwrap.indent(text.rstrip(), " " * indent):
        print(f"\033[{style}m{text}\033[0m" if style and sys.stdout.isatty() else text, flush=True)


class Story:
    def __init__(self, sandur: Sandur, shell: Shell, table_format: str) -> None:
        self._sandur = sandur
        self._shell = shell
        self._format = table_format
        self._table = f"{table_format}_customer"
        self.seconds: dict[str, float] = {}

    def _step(self, title: str, statement: str, changes: bool = True) -> None:
        show(f"\n{self._format.title()}: {title}", BOLD, indent=0)
        self.seconds[title] = self._run(statement)
        if changes:
            print()
            show(self._sandur.run("files", self._table).stdout)

    def _run(self, statement: str) -> float:
        show(f"{statement};", CYAN)
        outcome = self._shell.execute(statement)
        show(outcome.output)
        show("\n".join(outcome.messages), GREEN)
        return outcome.seconds

    def _refused(self, title: str, statement: str) -> None:
        show(f"\n{self._format.title()}: {title}", BOLD, indent=0)
        show(f"{statement};", CYAN)
        try:
            self._sandur.execute(statement)
        except SandurError as error:
            show(str(error), RED)
        else:
            sys.exit("The statement should have been refused.")

    def tell(self, source: Path, rows: int) -> None:
        table = self._table
        first, *rest = column_definitions(source)
        columns = textwrap.fill(", ".join([f"{first} NOT NULL", *rest]), 92)
        where = f"WHERE c_customer_id = '{business_key(rows * 5 // 8 + 1)}'"
        lookup = f"SELECT c_customer_sk, c_last_name, c_email_address FROM {table}\n{where}"
        count = f"SELECT count(*) AS customers FROM {table}"

        self._step(
            "create the table",
            f"CREATE TABLE {table} (\n{textwrap.indent(columns, '  ')}\n)"
            f" USING {self._format}{FORMATS[self._format]}",
        )
        self._step(f"load {rows:,} rows", f"INSERT INTO {table}\nSELECT * FROM parquet.`{source}`")
        self._step("count them", count, changes=False)
        self._step("look one customer up", lookup, changes=False)
        self._step(
            "correct two columns",
            f"UPDATE {table} SET c_last_name = 'Doe', c_email_address = 'doe@example.com'\n{where}",
        )
        self._step("see the correction", lookup, changes=False)
        self._step("remove the customer", f"DELETE FROM {table} {where}")
        self._step("add a column", f"ALTER TABLE {table} ADD COLUMN c_tier STRING")
        self._step("rename a column", f"ALTER TABLE {table} RENAME COLUMN c_email_address TO email")
        self._refused(
            "a bad row is refused",
            f"INSERT INTO {table} (c_customer_sk, email) VALUES (NULL, 'nobody@example.com')",
        )
        self._step(
            "query the new shape",
            f"SELECT count(*) AS customers, count(email) AS emails, count(c_tier) AS tiers\n"
            f"FROM {table}",
            changes=False,
        )


def summarize(seconds: dict[str, dict[str, float]]) -> None:
    show(f"\n{'Seconds':26}" + "".join(f"{name.title():>9}" for name in seconds), BOLD, indent=0)
    for step in seconds["iceberg"]:
        show(f"{step:24}" + "".join(f"{times[step]:9.3f}" for times in seconds.values()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    rows = parser.parse_args().rows
    show(f"Preparing a Parquet file of {rows:,} customers", indent=0)
    source = customer_file(rows)
    seconds = {}
    with tempfile.TemporaryDirectory(prefix="sandur-demo-") as warehouse:
        sandur = Sandur(Path(warehouse))
        with Shell(sandur) as shell:
            for table_format in FORMATS:
                story = Story(sandur, shell, table_format)
                story.tell(source, rows)
                seconds[table_format] = story.seconds
    summarize(seconds)


if __name__ == "__main__":
    main()
