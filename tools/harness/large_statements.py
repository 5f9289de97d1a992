"""Statements of any size, with the rows that they must give."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

USING = {
    "iceberg": "USING iceberg",
    "delta": "USING delta TBLPROPERTIES ('delta.columnMapping.mode' = 'name')",
}


@dataclass(frozen=True)
class Step:
    # Empty for a step that only prepares or checks another.
    name: str
    sql: str
    # The last lines of its output as CSV.
    ends_with: str = ""


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def line(*cells: object) -> str:
    return ",".join(map(str, cells)) + "\n"


def values_list(rows: int, using: str) -> Iterator[Step]:
    start = date(2000, 1, 1)
    plain = listed(f"({i}, 'n{i}', {i}.25)" for i in range(rows))
    typed = listed(
        f"(-{i}, CAST('{i}' AS BIGINT), DATE '{start + timedelta(i % 9000)}', "
        f"named_struct('a', array({i}, NULL)))"
        for i in range(rows)
    )
    total = sum(range(rows))
    plain_sums = "SELECT count(DISTINCT s), sum(i), sum(m) FROM"
    plain_total = line(rows, total, f"{total + rows // 4}.00")
    typed_sums = "SELECT sum(i), sum(l), min(d), sum(r.a[0]), count(r.a[1]) FROM"
    typed_total = line(-total, total, start, total, 0)
    yield Step("SELECT", f"{plain_sums} VALUES {plain} t(i, s, m)", plain_total)
    yield Step("", f"CREATE TABLE plain (i BIGINT, s STRING, m DECIMAL(12,2)) {using}")
    yield Step("INSERT", f"INSERT INTO plain VALUES {plain}")
    yield Step("", f"{plain_sums} plain", plain_total)
    yield Step("SELECT, typed", f"{typed_sums} VALUES {typed} t(i, l, d, r)", typed_total)
    yield Step("", f"CREATE TABLE typed (i INT, l BIGINT, d DATE, r STRUCT<a: ARRAY<INT>>) {using}")
    yield Step("INSERT, typed", f"INSERT INTO typed VALUES {typed}")
    yield Step("", f"{typed_sums} typed", typed_total)


def in_list(items: int, using: str) -> Iterator[Step]:
    """The table grows with the list, whose items are in half of its files."""
    rows, per_file = 4 * items, 1000
    yield Step(
        "",
        f"CREATE TABLE t {using} PARTITIONED BY (p) AS SELECT id, format_string('%07d', id) AS s, "
        f"0 AS v, id DIV {per_file} AS p FROM range({rows})",
    )
    for odd, column, spell in ((0, "id", "{}"), (1, "s", "'{:07}'")):
        kind = "strings" if odd else "numbers"
        keys = range(odd, 2 * items, 2)
        among = f"{column} IN ({listed(map(spell.format, keys))})"
        found = line(items, sum(keys))
        yield Step(f"SELECT, {kind}", f"SELECT count(*), sum(id) FROM t WHERE {among}", found)
        yield Step(f"UPDATE, {kind}", f"UPDATE t SET v = 1 WHERE {among}")
        yield Step("", "SELECT count(*), sum(id) FROM t WHERE v = 1", found)
        yield Step(f"DELETE, {kind}", f"DELETE FROM t WHERE {among}")
        yield Step("", "SELECT count(*), sum(v) FROM t", line(rows - (odd + 1) * items, 0))


def wide_table(width: int, using: str) -> Iterator[Step]:
    """In the row whose `c0` is k, each other column `cN` holds N + k, until it is changed."""
    names = [f"c{i}" for i in range(width)]
    last, extra = names[-1], [f"x{i}" for i in range(100)]

    def row(key: int, added: int = 0) -> list[int]:
        return [key, *(i + key + added for i in range(1, width))]

    def values(*rows: list[int]) -> str:
        return "VALUES " + listed(f"({listed(cells)})" for cells in rows)

    yield Step("CREATE", f"CREATE TABLE t ({listed(f'{name} INT' for name in names)}) {using}")
    yield Step("INSERT", f"INSERT INTO t {values(row(1), row(2))}")
    yield Step(
        "INSERT, naming each", f"INSERT INTO t ({listed(names[::-1])}) {values(row(3)[::-1])}"
    )
    yield Step("SELECT *", "SELECT * FROM t WHERE c0 = 3", line(*row(3)))
    yield Step(
        "SELECT each, sorted",
        f"SELECT {listed(names[::-1])} FROM t ORDER BY {last}",
        "".join(line(*row(key)[::-1]) for key in (1, 2, 3)),
    )
    yield Step("SELECT DISTINCT", "SELECT DISTINCT * FROM t WHERE c0 = 2", line(*row(2)))
    yield Step(
        "max of each", f"SELECT {listed(f'max({name})' for name in names)} FROM t", line(*row(3))
    )
    yield Step("UPDATE one", f"UPDATE t SET {last} = 0 WHERE c0 = 1")
    yield Step(
        "UPDATE each", f"UPDATE t SET {listed(f'{c} = {c} + 7' for c in names[1:])} WHERE c0 = 2"
    )
    yield Step("DELETE", f"DELETE FROM t WHERE {last} = 0")
    yield Step(
        "MERGE",
        f"MERGE INTO t USING ({values(row(3, 5), row(4))}) s({listed(names)}) ON t.c0 = s.c0 "
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
    )
    yield Step("ALTER one", "ALTER TABLE t RENAME COLUMN c1 TO renamed")
    yield Step(
        "ALTER, adding 100", f"ALTER TABLE t ADD COLUMNS ({listed(f'{c} INT' for c in extra)})"
    )
    yield Step("ALTER, dropping 100", f"ALTER TABLE t DROP COLUMNS ({listed(extra)})")
    yield Step("DESCRIBE", "DESCRIBE t", line(last, "int", ""))
    yield Step(
        "", "SELECT * FROM t ORDER BY c0", line(*row(2, 7)) + line(*row(3, 5)) + line(*row(4))
    )


# With the size that must work.
WORKLOADS: dict[str, tuple[Callable[[int, str], Iterator[Step]], int]] = {
    "values": (values_list, 100_000),
    "in": (in_list, 10_000),
    "columns": (wide_table, 2_000),
}
