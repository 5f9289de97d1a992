"""Accounts between which writers move money, and beside which they append rows."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tools.harness.cli import Sandur, SandurError, Shell

ACCOUNTS = 6
# The accounts lie in two files, so that a transfer may need one or both.
CREATE = (
    "CREATE TABLE {table} USING {format} PARTITIONED BY (p) TBLPROPERTIES ({properties}) AS "
    f"SELECT id, 0L AS balance, id % 2 AS p FROM range({ACCOUNTS})"
)
MERGE_ON_READ = "'write.update.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read'"
# A name for each: the format, and its properties.
LAYOUTS = {
    "iceberg": ("iceberg", "'format-version' = '2'"),
    "iceberg-vectors": ("iceberg", f"'format-version' = '3', {MERGE_ON_READ}"),
    "delta": ("delta", "'delta.checkpointInterval' = '3'"),
    "delta-vectors": ("delta", "'delta.enableDeletionVectors' = 'true'"),
}


@dataclass(frozen=True)
class Entry:
    # With {table} for the table.
    sql: str
    # What it adds to the balance of each row. An appended row is a new id.
    amounts: dict[int, int]

    @property
    def is_append(self) -> bool:
        return len(self.amounts) == 1


def create(table: str, layout: str) -> str:
    table_format, properties = LAYOUTS[layout]
    return CREATE.format(table=table, format=table_format, properties=properties)


def entries(writer: int, count: int) -> Iterator[Entry]:
    """Transfers by UPDATE and by MERGE, and appends. Writers are numbered from 1."""
    rng = random.Random(writer)
    for number in range(count):
        amount = rng.randrange(1, 10**9)
        a, b = rng.sample(range(ACCOUNTS), 2)
        kind = (writer + number) % 3
        if kind == 0:
            row = writer * 10**6 + number
            yield Entry(f"INSERT INTO {{table}} VALUES ({row}, {amount}, {row % 2})", {row: amount})
            continue
        update = (
            f"UPDATE {{table}} SET balance = balance + if(id = {a}, -{amount}, {amount}) "
            f"WHERE id IN ({a}, {b})"
        )
        merge = (
            f"MERGE INTO {{table}} t USING (SELECT * FROM VALUES ({a}, -{amount}), ({b}, {amount}) "
            "AS v(id, amount)) s ON t.id = s.id "
            "WHEN MATCHED THEN UPDATE SET balance = t.balance + s.amount"
        )
        yield Entry(update if kind == 1 else merge, {a: -amount, b: amount})


def rows_after(committed: Iterable[Entry]) -> list[dict[str, int]]:
    balances = Counter(dict.fromkeys(range(ACCOUNTS), 0))
    for entry in committed:
        balances.update(entry.amounts)
    return [{"id": row, "balance": balances[row]} for row in sorted(balances)]


def write(sandur: Sandur, table: str, wanted: Iterable[Entry]) -> list[Entry]:
    """Runs the entries, and returns those that committed. Only a transfer may give up."""
    committed = []
    shell = Shell(sandur)
    try:
        for entry in wanted:
            try:
                shell.execute(entry.sql.format(table=table))
                committed.append(entry)
            except SandurError as error:
                if error.code != "CONCURRENT_MODIFICATION" or entry.is_append:
                    raise
                shell.close()
                shell = Shell(sandur)
    finally:
        shell.close()
    return committed
