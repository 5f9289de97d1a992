"""Pruning by partition, statistics or row group never changes a result.

A condition in WHERE, which prunes, must pick the rows for which the same condition is true in the
select list, which does not. $SANDUR_PRUNING_SEEDS makes the run longer.
"""

import json
import os
import random
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tools.harness.cli import SandurError, Shell

SEEDS = int(os.environ.get("SANDUR_PRUNING_SEEDS", "6"))
STEPS = 10
CONDITIONS = 60
TOP = "\U0010ffff"
TIME_TRANSFORMS = ["years({})", "months({})", "days({})"]
NUMBER_TRANSFORMS = ["bucket(3, {})", "truncate(10, {})"]


@dataclass
class Kind:
    # Ascending, so that a slice gives a file narrow bounds.
    values: list[str]
    transforms: list[str] = field(default_factory=list)
    wider: str | None = None


def words(text):
    return text.split()


DAYS = words("0001-01-01 1582-10-10 1968-12-31 1969-12-01 1969-12-31 1970-01-01 2024-02-29")
TIMES = [
    f"{day} {time}"
    for day in [*DAYS[2:], "9999-12-30"]
    for time in ("00:00:00", "00:00:00.000001", "00:59:59.9995", "23:59:59.999999")
]
FRACTIONS = words("-Infinity -1e30 -0.1 -0.0 0.0 0.1 0.3 16777217 1e30 Infinity NaN")
# Longer than the 16 or 32 characters that statistics keep, and hard to round up.
STRINGS = sorted(
    ["", " ", "a", "ab", "abc", "b", "é", "\ud7ff" * 17, "\uffff", "😀", TOP * 16, TOP * 40]
    + [stem * size + end for stem in "aé" for size in (16, 32) for end in ("", "a", "z", TOP)]
    + ["a" * size + TOP * 3 for size in (15, 31)]
    + ["z" * 5000, "z" * 5001]
)
KINDS = {
    "BOOLEAN": Kind(["false", "true"]),
    "INT": Kind(
        words("-2147483000 -11 -10 -1 0 1 9 10 11 2147483647"), NUMBER_TRANSFORMS, "BIGINT"
    ),
    "BIGINT": Kind(
        words("-9223372036854775000 -10 -1 0 10 2147483648 9007199254740993 9223372036854775807"),
        NUMBER_TRANSFORMS,
    ),
    "FLOAT": Kind(FRACTIONS, wider="DOUBLE"),
    "DOUBLE": Kind(FRACTIONS),
    "DECIMAL(9,2)": Kind(
        words("-99999.99 -1.29 -1.28 -0.01 0 0.09 0.10 1.27 1.28 99999.99"),
        NUMBER_TRANSFORMS,
        "DECIMAL(30,2)",
    ),
    "DECIMAL(30,2)": Kind(
        words(f"-{'9' * 26}.99 -1.28 0 0.10 1.28 {'1' * 20}.01 {'1' * 20}.02"), NUMBER_TRANSFORMS
    ),
    "STRING": Kind(STRINGS, ["bucket(3, {})", "truncate(1, {})", "truncate(17, {})"]),
    "BINARY": Kind(STRINGS, ["bucket(3, {})", "truncate(1, {})"]),
    "DATE": Kind([*DAYS, "9999-12-31"], [*TIME_TRANSFORMS, "bucket(3, {})"]),
    "TIMESTAMP": Kind(TIMES, [*TIME_TRANSFORMS, "hours({})", "bucket(3, {})"]),
    "TIMESTAMP_NTZ": Kind(TIMES, [*TIME_TRANSFORMS, "hours({})"]),
}
NUMBERS = [name for name in KINDS if name.startswith(("INT", "BIGINT", "FLOAT", "DOUBLE", "DEC"))]
MOMENTS = ["DATE", "TIMESTAMP", "TIMESTAMP_NTZ"]


@dataclass
class Column:
    name: str
    type: str
    # Whether it is the field `x` of a struct.
    nested: bool = False

    @property
    def path(self):
        return f"{self.name}.x" if self.nested else self.name

    @property
    def ddl(self):
        return f"{self.name} STRUCT<x: {self.type}>" if self.nested else f"{self.name} {self.type}"


def literal(type_name, value):
    return f"CAST({'NULL' if value is None else f"'{value}'"} AS {type_name})"


class RandomTable:
    """Gives the statements that build a table `t`, and conditions on it."""

    def __init__(self, seed, table_format):
        self.rng = random.Random(seed)
        self.format = table_format
        self.columns = [Column(f"c{i}", name) for i, name in enumerate(KINDS)]
        self.columns += [Column(f"s{i}", self.rng.choice(list(KINDS)), True) for i in range(2)]
        self.partition_fields = {}
        self.rows = 0

    def create(self):
        properties = {"sandur.parquet.row-group-rows": self.rng.choice([2, 3, 100])}
        if self.format == "iceberg":
            properties["format-version"] = self.rng.choice([1, 2, 3])
            properties["commit.manifest.min-count-to-merge"] = 3
            properties["write.delete.mode"] = self.rng.choice(["copy-on-write", "merge-on-read"])
        else:
            properties["delta.columnMapping.mode"] = self.rng.choice(["name", "id"])
            properties["delta.enableTypeWidening"] = "true"
            properties["delta.checkpointInterval"] = 4
            properties["delta.enableDeletionVectors"] = self.rng.choice(["true", "false"])
        fields = ", ".join(self.new_partition_field() for _ in range(self.rng.randrange(3)))
        return f"""CREATE TABLE t (id INT, {", ".join(column.ddl for column in self.columns)})
        USING {self.format} {f"PARTITIONED BY ({fields})" if fields else ""}
        TBLPROPERTIES ({", ".join(f"'{key}' = '{value}'" for key, value in properties.items())})"""

    def new_partition_field(self):
        free = [
            index
            for index, column in enumerate(self.columns)
            if index not in self.partition_fields
            and (self.format == "iceberg" or not column.nested)
        ]
        index = self.rng.choice(free)
        transforms = KINDS[self.columns[index].type].transforms * (self.format == "iceberg")
        self.partition_fields[index] = self.rng.choice(["{}", *transforms])
        return self.partition_fields[index].format(self.columns[index].path)

    def insert(self):
        count = self.rng.randrange(1, 10)
        cells = [[str(self.rows + row) for row in range(count)]]
        self.rows += count
        for column in self.columns:
            values = KINDS[column.type].values
            start = self.rng.randrange(len(values))
            pool = values[start : start + self.rng.choice([1, 2, 3])]
            pool = self.rng.choice([pool, pool, [*pool, None], [*pool, values[-1]], [None]])
            texts = [literal(column.type, value) for value in pool]
            if column.nested:
                texts = [f"named_struct('x', {text})" for text in texts] + ["NULL"] * (start % 2)
            cells.append(self.rng.choices(texts, k=count))
        rows = ", ".join(f"({', '.join(row)})" for row in zip(*cells, strict=True))
        return f"INSERT INTO t VALUES {rows}"

    def change(self):
        """Statements that leave older files under another name, type or partitioning."""
        choice = self.rng.randrange(5)
        if choice == 0:
            column = self.rng.choice([c for c in self.columns if KINDS[c.type].wider] or [None])
            if column:
                column.type = KINDS[column.type].wider
                yield f"ALTER TABLE t ALTER COLUMN {column.path} TYPE {column.type}"
        elif choice == 1:
            free = [c for i, c in enumerate(self.columns) if i not in self.partition_fields]
            a, b = self.rng.sample(free, 2)
            for old, new in [(a.name, "spare"), (b.name, a.name), ("spare", b.name)]:
                yield f"ALTER TABLE t RENAME COLUMN {old} TO {new}"
            a.name, b.name = b.name, a.name
        elif choice == 2:
            self.columns.append(Column(f"c{len(self.columns)}", self.rng.choice(list(KINDS))))
            yield f"ALTER TABLE t ADD COLUMN {self.columns[-1].ddl}"
        elif choice == 3 and self.format == "iceberg":
            yield f"ALTER TABLE t ADD PARTITION FIELD {self.new_partition_field()}"
        else:
            yield f"DELETE FROM t WHERE id % 7 = {self.rng.randrange(7)}"

    def test(self):
        partitioned = [self.columns[index] for index in self.partition_fields]
        column = self.rng.choice(self.columns + partitioned * 4)
        # Comparing with another type makes the analyzer look through a cast.
        related = next((group for group in (NUMBERS, MOMENTS) if column.type in group), [])
        other = self.rng.choice([column.type] * 10 + related)
        a, b, c = (literal(other, value) for value in self.rng.choices(KINDS[other].values, k=3))
        forms = [f"{{}} {op} {a}" for op in words("= <> < <= > >= <=>")]
        forms += [f"{a} < {{}}", f"{{}} BETWEEN {a} AND {b}", f"{{}} IN ({a}, {b}, {c})"]
        forms += [f"{{}} NOT IN ({a}, {b})", f"{{}} IN ({a}, NULL)", "{} IS NULL", "{} IS NOT NULL"]
        if column.type == "STRING":
            prefix = self.rng.choice(STRINGS)[: self.rng.choice([1, 2, 16, 17, 33])]
            forms += [f"{{}} LIKE '{prefix}%'", f"startswith({{}}, '{prefix}')"] * 3
        if column.type.startswith("TIMESTAMP"):
            forms += [f"CAST({{}} AS DATE) {op} DATE '{self.rng.choice(DAYS)}'" for op in "=<>"]
        return self.rng.choice(forms).format(column.path)

    def condition(self, depth=2):
        form = self.rng.choice(["", "", "", "NOT", "AND", "OR"]) if depth else ""
        if form == "NOT":
            return f"NOT ({self.condition(depth - 1)})"
        if form:
            return f"({self.condition(depth - 1)}) {form} ({self.condition(depth - 1)})"
        return self.test()


def records(shell, query):
    return [json.loads(line) for line in shell.execute(query).output.split("\n") if line]


def check(shell, conditions):
    """Gives the rows that each condition picks."""
    tests = ", ".join(f"({condition}) AS m{i}" for i, condition in enumerate(conditions))
    unpruned = records(shell, f"SELECT id, {tests} FROM t")
    # A count can come from metadata alone, which needs the proof that every row matches.
    # The hidden columns make the scan wide enough to look for a key before it reads the rest.
    query = " UNION ALL ".join(
        f"""SELECT {i} AS n, id FROM t WHERE ({condition}) AND length(_file) + _pos > 0 UNION ALL
        SELECT {~i}, (SELECT count(*) FROM t WHERE {condition})"""
        for i, condition in enumerate(conditions)
    )
    found = records(shell, query)
    picked = []
    for i, condition in enumerate(conditions):
        picked.append(sorted(row["id"] for row in unpruned if row[f"m{i}"]))
        assert sorted(row["id"] for row in found if row["n"] == i) == picked[-1], condition
        assert [row["id"] for row in found if row["n"] == ~i] == [len(picked[-1])], condition
    return picked


@pytest.mark.parametrize("seed", range(SEEDS))
def test_pruning_changes_no_result(sandur, table_format, seed):
    table = RandomTable(seed, table_format)
    with Shell(sandur, "jsonl") as shell:
        shell.execute(table.create())
        for _ in range(STEPS):
            shell.execute(table.insert())
            for statement in table.change():
                shell.execute(statement)
        zone = table.rng.choice(["UTC", "America/St_Johns", "Pacific/Kiritimati"])
        shell.execute(f"SET TIME ZONE '{zone}'")
        conditions = [table.condition() for _ in range(CONDITIONS)]
        picked = check(shell, conditions)
        left = {row["id"] for row in records(shell, "SELECT id FROM t")}
        assert sum(0 < len(ids) < len(left) for ids in picked) > CONDITIONS / 3

        # DELETE drops a file unread when its statistics prove that every row matches.
        for condition, ids in zip(conditions, picked, strict=True):
            if len(left - set(ids)) > len(left) * 0.7 and left & set(ids):
                shell.execute(f"DELETE FROM t WHERE {condition}")
                left -= set(ids)
                assert {row["id"] for row in records(shell, "SELECT id FROM t")} == left, condition


def test_what_is_pruned_is_not_read(sandur, table_format):
    sandur.execute(
        f"""CREATE TABLE t USING {table_format} PARTITIONED BY (p)
        TBLPROPERTIES ('sandur.parquet.row-group-rows' = '10')
        AS SELECT id, 0 AS p FROM range(20);
        INSERT INTO t VALUES (0, 1), (30, 0)"""
    )

    def file_of(condition):
        return Path(sandur.records(f"SELECT _file FROM t WHERE {condition}")[0]["_file"])

    first, other_partition, other_range = map(file_of, ["id = 1", "p = 1", "id = 30"])
    other_partition.unlink()
    other_range.unlink()
    chunk = pq.read_metadata(first).row_group(1).column(0)
    with first.open("r+b") as file:
        file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
        file.write(b"\xff" * chunk.total_compressed_size)

    assert sandur.records("SELECT sum(id) AS n FROM t WHERE p = 0 AND id < 10") == [{"n": 45}]
    for condition in ("id < 10", "p = 0 AND id < 11", "p = 0 AND id > 20"):
        with pytest.raises(SandurError):
            sandur.execute(f"SELECT sum(id) FROM t WHERE {condition}")


@pytest.mark.parametrize("keys", [3, 600], ids=["listed keys", "a range of keys"])
def test_merge_reads_no_file_that_its_keys_rule_out(sandur, table_format, keys):
    sandur.execute(
        f"""CREATE TABLE t USING {table_format} AS SELECT id, 0 AS n FROM range(1000);
        INSERT INTO t SELECT id, 0 FROM range(5000, 6000)"""
    )
    Path(sandur.records("SELECT _file FROM t WHERE id = 5000")[0]["_file"]).unlink()
    sandur.execute(
        f"""MERGE INTO t USING range(999, {999 + keys}) s ON t.id = s.id
        WHEN MATCHED THEN UPDATE SET n = 1 WHEN NOT MATCHED THEN INSERT (id, n) VALUES (id, 1)"""
    )
    assert sandur.records("SELECT sum(n) AS n FROM t WHERE id < 5000") == [{"n": keys}]
    with pytest.raises(SandurError, match="PATH_NOT_FOUND"):
        sandur.execute(
            "MERGE INTO t USING range(5000, 5001) s ON t.id = s.id WHEN MATCHED THEN DELETE"
        )
