"""Spark's types and values, as far as evolution_model needs them."""

import dataclasses
import datetime
import random
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

Path = tuple[str, ...]

PRIMITIVES = (
    "int",
    "int",
    "bigint",
    "float",
    "double",
    "decimal(7,2)",
    "string",
    "boolean",
    "date",
)
WORDS = (
    "",
    "apple",
    "Apple",
    "pear",
    "größe",
    "雪",
    "a string longer than bounds are kept, by far",
)
# Each wider type also gets values that its narrower form cannot hold.
MAGNITUDES = {
    "int": 2**31 - 1,
    "bigint": 2**62,
    "decimal(7,2)": 10**7 - 1,
    "decimal(12,2)": 10**12 - 1,
    "decimal(24,2)": 10**24 - 1,
}


@dataclasses.dataclass(eq=False)
class Type:
    # "struct", "array", "map" (whose keys are strings), or a primitive type's name.
    kind: str
    # A struct's fields, an array's `element` or a map's `value`.
    fields: list["Field"] = dataclasses.field(default_factory=list)

    def child(self, name: str) -> "Type":
        return next(field.type for field in self.fields if field.name == name)

    def __str__(self) -> str:
        if self.kind == "struct":
            return f"struct<{','.join(f'{field.name}:{field.type}' for field in self.fields)}>"
        if self.kind == "array":
            return f"array<{self.child('element')}>"
        if self.kind == "map":
            return f"map<string,{self.child('value')}>"
        return self.kind


@dataclasses.dataclass(eq=False)
class Field:
    name: str
    type: Type
    nullable: bool = True


def walk(parent: Type, prefix: Path = ()) -> Iterator[tuple[Path, Field, Type]]:
    """Every field at any depth, with its path and its parent."""
    for field in parent.fields:
        path = (*prefix, field.name)
        yield path, field, parent
        yield from walk(field.type, path)


def holders(rows: list[Any], root: Type, path: Path) -> list[Any]:
    """Every value at `path` that is not NULL."""
    values, parent = rows, root
    for name in path:
        if parent.kind == "struct":
            values = [value[name] for value in values]
        elif parent.kind == "array":
            values = [item for value in values for item in value]
        else:
            values = [item for value in values for item in value.values()]
        values = [value for value in values if value is not None]
        parent = parent.child(name)
    return values


def random_type(rng: random.Random, names: Sequence[str], depth: int) -> Type:
    kind = rng.choice(["primitive", "primitive", "struct", "struct", "array", "map"])
    if depth == 0 or kind == "primitive":
        return Type(rng.choice(PRIMITIVES))
    if kind != "struct":
        name = "element" if kind == "array" else "value"
        return Type(kind, [Field(name, random_type(rng, names, depth - 1))])
    chosen = rng.sample(names, rng.randint(1, 3))
    fields = [Field(name, random_type(rng, names, depth - 1)) for name in chosen]
    return Type(kind, fields)


def random_value(rng: random.Random, of: Type, nullable: bool = True) -> Any:
    if nullable and rng.random() < 0.2:
        return None
    if of.kind == "struct":
        return {field.name: random_value(rng, field.type) for field in of.fields}
    if of.kind == "array":
        return [random_value(rng, of.child("element")) for _ in range(rng.randint(0, 3))]
    if of.kind == "map":
        keys = rng.sample(["k1", "k2", "k3"], rng.randint(0, 2))
        return {key: random_value(rng, of.child("value")) for key in keys}
    if of.kind in MAGNITUDES:
        most = rng.choice([9, 9, MAGNITUDES[of.kind]])
        number = rng.randint(-most, most)
        return Decimal(number).scaleb(-2) if of.kind.startswith("decimal") else number
    if of.kind in ("float", "double"):
        # A quarter prints the same as a float and as a double; a tenth does not fit a float.
        return rng.randint(-40, 40) / (4 if of.kind == "float" else 10)
    if of.kind == "date":
        return datetime.date(1970, 1, 1) + datetime.timedelta(rng.randint(-400, 400))
    return rng.choice(WORDS if of.kind == "string" else (False, True))


def literal(value: Any, of: Type) -> str:
    """SQL for the value, of exactly that type."""
    if value is None:
        return f"CAST(NULL AS {of})"
    if of.kind == "struct":
        parts = [f"'{field.name}', {literal(value[field.name], field.type)}" for field in of.fields]
        return f"named_struct({', '.join(parts)})"
    if of.fields and not value:
        return f"CAST({of.kind}() AS {of})"
    if of.kind == "array":
        return f"array({', '.join(literal(item, of.child('element')) for item in value)})"
    if of.kind == "map":
        parts = [f"'{key}', {literal(item, of.child('value'))}" for key, item in value.items()]
        return f"map({', '.join(parts)})"
    if of.kind.startswith("decimal"):
        return f"CAST({value} AS {of})"
    forms = {
        "bigint": "{}L",
        "float": "{}F",
        "double": "{}D",
        "string": "'{}'",
        "date": "DATE '{}'",
    }
    return forms.get(of.kind, "{}").format(value)
