"""Random sequences of ALTER, INSERT, UPDATE, DELETE and MERGE, and the table after each.

    for step in steps(seed=1, table="db.t", table_format="delta", count=30):
        run(step.sql)
        assert describe("db.t") == step.schema
        assert plain(rows("SELECT * FROM db.t ORDER BY id")) == step.rows
        for probe in step.probes:
            assert ids(probe.sql) == probe.ids

The model keeps every row as nested dicts and lists, and edits them all at each schema change.
"""

import copy
import datetime
import operator
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from model_types import Field, Path, Type, holders, literal, random_type, random_value, walk

Row = dict[str, Any]
Test = Callable[[Row], bool | None]

# Every table has these columns; they may move, but are never renamed, dropped or widened.
FIXED = (("id",), ("part",))
NAMES = ("a", "b", "c", "d", "e", "f", "g", "Amount", "userName", "x_1", "y_2", "z_3")
WIDER = {
    "int": "bigint",
    "float": "double",
    "decimal(7,2)": "decimal(12,2)",
    "decimal(12,2)": "decimal(24,2)",
}
COMPARISONS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, ">=": operator.ge}


@dataclass(frozen=True)
class Probe:
    """A filtered query, and the ids that it returns in order."""

    sql: str
    ids: list[int]


@dataclass(frozen=True)
class Step:
    sql: str
    # Each column's name and type, as DESCRIBE and Spark's simpleString() spell them.
    schema: list[tuple[str, str]]
    # Ordered by id, in the form that plain() gives.
    rows: list[Row]
    probes: list[Probe]


def plain(value: Any) -> Any:
    """One form for values from any engine: fractions as Decimal, dates as text, structs as dicts.

    Takes Spark's Row, or JSON that was parsed with parse_float=Decimal.
    """
    if hasattr(value, "asDict"):
        value = value.asDict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return Decimal(repr(value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    return value


def steps(
    seed: int, table: str, table_format: str, count: int, spark_compatible: bool = False
) -> Iterator[Step]:
    """CREATE TABLE, then about `count` statements, all of which must succeed.

    With `spark_compatible`, only statements that Spark runs too.
    """
    model = _Model(random.Random(seed), table, table_format, spark_compatible)
    yield model.step(model.create())
    yield model.step(next(model.insert()))
    while count > 0:
        for sql in model.random_change():
            count -= 1
            yield model.step(sql)


def _value_at(row: Row, path: Path) -> Any:
    value: Any = row
    for name in path:
        value = None if value is None else value[name]
    return value


def _combine(word: str, left: Test, right: Test) -> Test:
    decisive = word == "OR"

    def test(row: Row) -> bool | None:
        results = (left(row), right(row))
        if decisive in results:
            return decisive
        return None if None in results else not decisive

    return test


class _Model:
    """Each change edits the model, then yields its SQL. One that cannot apply yields nothing."""

    def __init__(
        self, rng: random.Random, table: str, table_format: str, spark_compatible: bool
    ) -> None:
        self.rng = rng
        self.table = table
        self.format = table_format
        self.spark_compatible = spark_compatible
        self.root = Type("struct", [Field("id", Type("int")), Field("part", Type("string"))])
        self.rows: list[Row] = []
        self.next_id = 0
        self.mapping = "none"
        self.bucketed = False
        self.last_altered: Field | None = None

    def step(self, sql: str) -> Step:
        schema = [(field.name, str(field.type)) for field in self.root.fields]
        return Step(sql, schema, plain(self.rows), [self.probe() for _ in range(2)])

    def random_change(self) -> Iterator[str]:
        changes = {
            self.insert: 4,
            self.update: 4,
            self.delete: 2,
            self.merge: 2,
            self.add: 4,
            self.drop: 2,
            self.rename: 3,
            self.move: 2,
            self.widen: 3,
            self.annotate: 1,
            self.change_layout: 1,
        }
        return self.rng.choices(list(changes), list(changes.values()))[0]()

    def create(self) -> str:
        for name in self.rng.sample(NAMES, 4):
            self.root.fields.append(Field(name, random_type(self.rng, NAMES, depth=2)))
        if self.format == "delta":
            self.mapping = self.rng.choice(["none", "name", "id"])
            properties = {
                "delta.columnMapping.mode": self.mapping,
                "delta.enableTypeWidening": "true",
                "delta.checkpointInterval": self.rng.choice(["3", "10"]),
                "delta.enableDeletionVectors": self.rng.choice(["true", "false", "false"]),
            }
        else:
            properties = {"format-version": self.rng.choice(["2", "3"])}
            for kind in ("update", "delete", "merge"):
                modes = ["merge-on-read", "copy-on-write", "copy-on-write"]
                properties[f"write.{kind}.mode"] = self.rng.choice(modes)
        properties["sandur.parquet.row-group-rows"] = self.rng.choice(["2", "1000"])
        columns = ", ".join(f"{field.name} {field.type}" for field in self.root.fields)
        partitioning = self.rng.choice(["", " PARTITIONED BY (part)"])
        listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
        return (
            f"CREATE TABLE {self.table} ({columns}) USING {self.format}{partitioning}"
            f" TBLPROPERTIES ({listed})"
        )

    # Rows.

    def insert(self) -> Iterator[str]:
        rows = [self.new_row() for _ in range(self.rng.randint(2, 6))]
        self.rows += rows
        yield f"INSERT INTO {self.table} {self.values(rows)}"

    def merge(self) -> Iterator[str]:
        """Replaces up to two rows whole, deletes one, and adds one."""
        matched = self.pick(self.rows, 3)
        source = [self.new_row() | {"id": row["id"]} for row in matched] + [self.new_row()]
        deleted = matched[0]["id"] if matched else -1
        by_id = {row["id"]: row for row in self.rows + source}
        self.rows = [row for key, row in by_id.items() if key != deleted]
        names = ", ".join(field.name for field in self.root.fields)
        yield (
            f"MERGE INTO {self.table} AS old USING (SELECT * FROM {self.values(source)} AS v({names}))"
            f" AS new ON old.id = new.id WHEN MATCHED AND new.id = {deleted} THEN DELETE"
            " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
        )

    def new_row(self) -> Row:
        row = {field.name: self.value_for(field) for field in self.root.fields}
        row.update(id=self.next_id, part=self.rng.choice(["north", "south", None]))
        self.next_id += 1
        return row

    def values(self, rows: list[Row]) -> str:
        tuples = (
            ", ".join(literal(row[field.name], field.type) for field in self.root.fields)
            for row in rows
        )
        return f"VALUES ({'), ('.join(tuples)})"

    def update(self) -> Iterator[str]:
        condition, test = self.condition()
        # Targets in different columns cannot overlap.
        targets = {path[0]: (path, field) for path, field in self.pick(self.addressable(), 2)}
        targets.pop("id", None)
        if not targets:
            return
        matches = [row for row in self.rows if test(row)]
        assignments = []
        for path, field in targets.values():
            value = "west" if path == ("part",) else self.value_for(field)
            assignments.append(f"{'.'.join(path)} = {literal(value, field.type)}")
            for row in matches:
                self.assign(row, path, value)
        yield f"UPDATE {self.table} SET {', '.join(assignments)} WHERE {condition}"

    def assign(self, row: Row, path: Path, value: Any) -> None:
        holder, struct = row, self.root
        for name in path[:-1]:
            struct = struct.child(name)
            # As in Spark, setting a field of a NULL struct makes a struct.
            if holder[name] is None:
                holder[name] = {field.name: None for field in struct.fields}
            holder = holder[name]
        holder[path[-1]] = copy.deepcopy(value)

    def delete(self) -> Iterator[str]:
        condition, test = self.condition()
        self.rows = [row for row in self.rows if not test(row)]
        yield f"DELETE FROM {self.table} WHERE {condition}"

    def value_for(self, field: Field) -> Any:
        return random_value(self.rng, field.type, field.nullable)

    # Filters.

    def probe(self) -> Probe:
        condition, test = self.condition()
        sql = f"SELECT id FROM {self.table} WHERE {condition} ORDER BY id"
        return Probe(sql, [row["id"] for row in self.rows if test(row)])

    def condition(self) -> tuple[str, Test]:
        sql, test = self.comparison()
        shape = self.rng.choice(["plain", "plain", "plain", "NOT", "AND", "OR"])
        if shape == "plain":
            return sql, test
        if shape == "NOT":
            return f"NOT ({sql})", lambda row: None if test(row) is None else not test(row)
        other_sql, other = self.comparison()
        return f"{sql} {shape} {other_sql}", _combine(shape, test, other)

    def comparison(self) -> tuple[str, Test]:
        leaves = [(path, field) for path, field in self.addressable() if not field.type.fields]
        altered = [leaf for leaf in leaves if leaf[1] is self.last_altered]
        path, field = self.rng.choice(altered if altered and self.rng.random() < 0.6 else leaves)
        name = ".".join(path)
        word = self.rng.choice([*COMPARISONS, "=", "IS NULL", "IS NOT NULL"])
        if word not in COMPARISONS:
            return (
                f"{name} {word}",
                lambda row: (_value_at(row, path) is None) == (word == "IS NULL"),
            )
        stored = [value for row in self.rows if (value := _value_at(row, path)) is not None]
        bound = self.rng.choice([*stored, random_value(self.rng, field.type, nullable=False)])

        def test(row: Row) -> bool | None:
            value = _value_at(row, path)
            return None if value is None else bool(COMPARISONS[word](value, bound))

        return f"{name} {word} {literal(bound, field.type)}", test

    # Schema changes.

    def add(self) -> Iterator[str]:
        structs = [(path, field.type) for path, field, _ in walk(self.root)]
        structs = [(path, struct) for path, struct in structs if struct.kind == "struct"]
        path, parent = self.rng.choice([((), self.root), *structs])
        for name in self.pick(self.free_names(parent), 1):
            field = Field(name, random_type(self.rng, NAMES, depth=max(0, 2 - len(path))))
            position = self.place(field, parent, self.rng.choice(["", "FIRST", "AFTER"]))
            for holder in holders(self.rows, self.root, path):
                holder[name] = None
            yield self.alter(field, f"ADD COLUMN {'.'.join((*path, name))} {field.type}{position}")

    def drop(self) -> Iterator[str]:
        candidates = [item for item in self.changeable() if len(item[2].fields) > 1]
        for path, field, parent in self.pick(candidates, 1):
            yield from self.require_mapping()
            parent.fields.remove(field)
            for holder in holders(self.rows, self.root, path[:-1]):
                del holder[field.name]
            yield self.alter(field, f"DROP COLUMN {'.'.join(path)}")

    def rename(self) -> Iterator[str]:
        for path, field, parent in self.pick(self.changeable(), 1):
            for name in self.pick(self.free_names(parent), 1):
                yield from self.require_mapping()
                for holder in holders(self.rows, self.root, path[:-1]):
                    holder[name] = holder.pop(field.name)
                field.name = name
                yield self.alter(field, f"RENAME COLUMN {'.'.join(path)} TO {name}")

    def move(self) -> Iterator[str]:
        movable = [item for item in self.named() if len(item[2].fields) > 1]
        for path, field, parent in self.pick(movable, 1):
            parent.fields.remove(field)
            position = self.place(field, parent, self.rng.choice(["FIRST", "AFTER"]))
            yield self.alter(field, f"ALTER COLUMN {'.'.join(path)}{position}")

    def widen(self) -> Iterator[str]:
        narrow = [
            (path, field)
            for path, field, _ in walk(self.root)
            if field.type.kind in WIDER and path not in FIXED
        ]
        for path, field in self.pick(narrow, 1):
            field.type = Type(WIDER[field.type.kind])
            yield self.alter(field, f"ALTER COLUMN {'.'.join(path)} TYPE {field.type}")

    def annotate(self) -> Iterator[str]:
        field = self.rng.choice(self.root.fields)
        can_require = not self.spark_compatible and not field.type.fields and field.name != "part"
        if not field.nullable:
            field.nullable = True
            action = "DROP NOT NULL"
        elif can_require and all(row[field.name] is not None for row in self.rows):
            field.nullable = False
            action = "SET NOT NULL"
        else:
            action = f"COMMENT 'note {self.next_id}'"
        yield self.alter(field, f"ALTER COLUMN {field.name} {action}")

    def change_layout(self) -> Iterator[str]:
        if self.format == "iceberg":
            self.bucketed = not self.bucketed
            verb = "ADD" if self.bucketed else "DROP"
            yield f"ALTER TABLE {self.table} {verb} PARTITION FIELD bucket(2, id)"
        elif self.mapping == "name":
            yield self.set_mapping("none")

    def require_mapping(self) -> Iterator[str]:
        if self.format == "delta" and self.mapping == "none":
            yield self.set_mapping("name")

    def set_mapping(self, mode: str) -> str:
        self.mapping = mode
        return f"ALTER TABLE {self.table} SET TBLPROPERTIES ('delta.columnMapping.mode' = '{mode}')"

    def alter(self, field: Field, action: str) -> str:
        self.last_altered = field
        return f"ALTER TABLE {self.table} {action}"

    def place(self, field: Field, parent: Type, position: str) -> str:
        """Adds the field to its parent, and returns the clause that says where."""
        if position == "AFTER":
            index = self.rng.randrange(len(parent.fields))
            parent.fields.insert(index + 1, field)
            return f" AFTER {parent.fields[index].name}"
        parent.fields.insert(0 if position else len(parent.fields), field)
        return " FIRST" if position else ""

    # Choosing fields.

    def pick[T](self, items: list[T], most: int) -> list[T]:
        return self.rng.sample(items, min(most, len(items)))

    def named(self) -> list[tuple[Path, Field, Type]]:
        return [item for item in walk(self.root) if item[2].kind == "struct"]

    def changeable(self) -> list[tuple[Path, Field, Type]]:
        return [item for item in self.named() if item[0] not in FIXED]

    def addressable(self) -> list[tuple[Path, Field]]:
        """The fields that are in no array or map."""
        return [
            (path, field)
            for path, field, _ in walk(self.root)
            if not {"element", "value"} & set(path)
        ]

    def free_names(self, parent: Type) -> list[str]:
        # So few that dropped and former names soon come back.
        return [name for name in NAMES if all(name != field.name for field in parent.fields)]
