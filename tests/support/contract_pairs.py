"""Two random definitions of one table, and the rows that it must have under each."""

import random
from dataclasses import dataclass, field
from typing import Any

from evolution_model import NAMES, WIDER
from model_types import Field, Type, literal, random_type, random_value

Row = dict[str, Any]


@dataclass
class Clauses:
    """What a declaration says of a field, besides its name, type and nullability."""

    # The same field in the earlier definition.
    origin: Field | None = None
    comment: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    default: Any = None


class Pair:
    """`before` and `after` are structs of columns. Both have `id`, which orders the rows."""

    def __init__(self, seed: int, table_format: str) -> None:
        self.rng = random.Random(seed)
        self.format = table_format
        self.clauses: dict[Field, Clauses] = {}

        columns = [self._new_field(name, depth=2) for name in self.rng.sample(NAMES, 5)]
        self.before = Type("struct", [Field("id", Type("int")), *columns])
        self.rows_before: list[Row] = [
            random_value(self.rng, self.before, nullable=False) | {"id": i} for i in range(3)
        ]
        self._annotate(self.before, self.rows_before)

        self.after = self._evolve(self.before, depth=2)
        self.rows_after: list[Row] = [self._carry(row, self.after) for row in self.rows_before]
        self._annotate(self.after, self.rows_after)
        self._fill_new_columns()
        self._layouts = {root: self._layout(root) for root in (self.before, self.after)}

    def of(self, member: Field) -> Clauses:
        return self.clauses.setdefault(member, Clauses())

    def contract(self, table: str, root: Type) -> str:
        items = [self._declare(column) for column in root.fields]
        checks, partitioning = self._layouts[root]
        return f"CREATE TABLE {table} ({', '.join(items + checks)}) USING {self.format}{partitioning};\n"

    def insert(self, table: str) -> str:
        rows = (
            ", ".join(literal(row[column.name], column.type) for column in self.before.fields)
            for row in self.rows_before
        )
        return f"INSERT INTO {table} VALUES ({'), ('.join(rows)});\n"

    def _new_field(self, name: str, depth: int) -> Field:
        return Field(name, random_type(self.rng, NAMES, max(depth, 0)))

    def _evolve(self, old: Type, depth: int) -> Type:
        if not old.fields:
            return Type(WIDER.get(old.kind, old.kind) if self.rng.random() < 0.5 else old.kind)
        if old.kind != "struct":
            item = old.fields[0]
            return Type(old.kind, [Field(item.name, self._evolve(item.type, depth - 1))])

        # A name that a rename has freed may be taken by a later rename, or by a new field.
        free = [name for name in NAMES if all(name != member.name for member in old.fields)]
        members = []
        for member in old.fields:
            name = member.name
            if name != "id" and self.rng.random() < 0.2:
                continue
            if name != "id" and self.rng.random() < 0.3:
                name = free.pop(self.rng.choice([-1, self.rng.randrange(len(free))]))
                free.append(member.name)
            members.append(Field(name, self._evolve(member.type, depth - 1)))
            self.of(members[-1]).origin = member
        if self.rng.random() < 0.5:
            self.rng.shuffle(members)
        for name in self.rng.sample(free, self.rng.randint(0 if members else 1, 2)):
            members.insert(self.rng.randint(0, len(members)), self._new_field(name, depth - 1))
        return Type("struct", members)

    def _carry(self, value: Any, to: Type) -> Any:
        if value is None or not to.fields:
            return value
        if to.kind == "array":
            return [self._carry(item, to.child("element")) for item in value]
        if to.kind == "map":
            return {key: self._carry(item, to.child("value")) for key, item in value.items()}
        origins = {member: self.of(member).origin for member in to.fields}
        return {
            member.name: self._carry(value[origin.name], member.type) if origin else None
            for member, origin in origins.items()
        }

    def _annotate(self, struct: Type, values: list[Any], top: bool = True) -> None:
        """NOT NULL goes only where the rows allow it."""
        for member in struct.fields:
            own = [None if value is None else value[member.name] for value in values]
            clauses = self.of(member)
            member.nullable = None in own or self.rng.random() < 0.5
            clauses.comment = self.rng.choice([None, None, "one", "其他 \\\\ text"])
            # Metadata that a contract leaves out stays, so the second keeps the first one's keys.
            clauses.metadata = dict(self.of(clauses.origin).metadata) if clauses.origin else {}
            if self.rng.random() < 0.3:
                clauses.metadata[self.rng.choice(["source", "owner"])] = self.rng.choice("xyz")
            if top and not member.type.fields and self.rng.random() < 0.3:
                clauses.default = random_value(self.rng, member.type, nullable=False)
            if member.type.kind == "struct":
                self._annotate(member.type, own, top=False)

    def _fill_new_columns(self) -> None:
        """On Iceberg the default of a new column is also its value in the old rows."""
        for column in self.after.fields:
            if self.format == "iceberg" and not self.of(column).origin:
                for row in self.rows_after:
                    row[column.name] = self.of(column).default

    def _layout(self, root: Type) -> tuple[list[str], str]:
        plain = [column for column in root.fields if not column.type.fields]
        checks = [
            f"CONSTRAINT on_{column.name} CHECK ({column.name} <=> {column.name})"
            for column in plain
            if self.rng.random() < 0.4
        ]
        # Iceberg lets no column take the name of another's partition field, even a former one.
        reused = {
            column.name
            for column in self.after.fields
            if not (origin := self.of(column).origin) or origin.name != column.name
        }
        keys = [
            column.name
            for column in plain
            if column.type.kind in ("int", "bigint", "string")
            and (root is self.after or column.name not in reused)
        ]
        if self.format == "delta" or self.rng.random() < 0.5:
            return checks, ""
        term = self.rng.choice(["{}", "bucket(2, {})"]).format(self.rng.choice(keys))
        return checks, f" PARTITIONED BY ({term})"

    def _declare(self, member: Field) -> str:
        clauses = self.of(member)
        words = [member.name, self._type_sql(member.type)]
        if not member.nullable:
            words.append("NOT NULL")
        if clauses.default is not None:
            words.append(f"DEFAULT {literal(clauses.default, member.type)}")
        if clauses.comment:
            words.append(f"COMMENT '{clauses.comment}'")
        if clauses.metadata:
            pairs = ", ".join(f"'{key}' = '{value}'" for key, value in clauses.metadata.items())
            words.append(f"METADATA ({pairs})")
        if clauses.origin and clauses.origin.name != member.name:
            words.append(f"RENAMED FROM {clauses.origin.name}")
        return " ".join(words)

    def _type_sql(self, of: Type) -> str:
        if of.kind == "struct":
            return f"STRUCT<{', '.join(map(self._declare, of.fields))}>"
        if of.kind == "array":
            return f"ARRAY<{self._type_sql(of.child('element'))}>"
        if of.kind == "map":
            return f"MAP<STRING, {self._type_sql(of.child('value'))}>"
        return of.kind
