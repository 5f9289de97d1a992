"""Compares Arrow tables from different engines exactly, whatever layouts they chose."""

from collections import Counter

import pyarrow as pa
from pyarrow import types

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def is_list(kind: pa.DataType) -> bool:
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_list_view(kind))


def type_name(kind: pa.DataType) -> str:
    """Spark's name for the type."""
    if isinstance(kind, pa.BaseExtensionType):
        return type_name(kind.storage_type)
    if types.is_dictionary(kind):
        return type_name(kind.value_type)
    if types.is_struct(kind):
        return f"struct<{','.join(f'{field.name}:{type_name(field.type)}' for field in kind)}>"
    if types.is_map(kind):
        return f"map<{type_name(kind.key_type)},{type_name(kind.item_type)}>"
    if is_list(kind):
        return f"array<{type_name(kind.value_type)}>"
    if types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    if types.is_timestamp(kind):
        return "timestamp" if kind.tz else "timestamp_ntz"
    name = str(kind).split("[")[0].removeprefix("large_").removesuffix("_view")
    return {
        "bool": "boolean",
        "int8": "tinyint",
        "int16": "smallint",
        "int32": "int",
        "int64": "bigint",
        "date32": "date",
        "fixed_size_binary": "binary",
        "null": "void",
    }.get(name, name)


def columns(table: pa.Table) -> list[tuple[str, str]]:
    return [(field.name, type_name(field.type)) for field in table.schema]


def text(value: pa.Scalar) -> str:
    """Equal only for equal values. NaN equals itself, and a map's order does not count."""
    kind = value.type
    if not value.is_valid:
        return "NULL"
    if isinstance(kind, pa.BaseExtensionType) or types.is_dictionary(kind):
        return text(value.value)
    if types.is_struct(kind):
        return f"({', '.join(text(value[i]) for i in range(kind.num_fields))})"
    if types.is_map(kind):
        return f"{{{', '.join(sorted(map(text, value.values)))}}}"
    if is_list(kind):
        return f"[{', '.join(map(text, value.values))}]"
    if types.is_date32(kind):  # Python's own dates stop at the years 1 and 9999.
        return f"day {value.value}"
    if types.is_temporal(kind) and not types.is_interval(kind):
        return f"{value.value * NANOSECONDS[kind.unit]} ns"
    return f"{value.as_py():f}" if types.is_decimal(kind) else repr(value.as_py())


def rows(table: pa.Table) -> list[str]:
    return [", ".join(map(text, row)) for row in zip(*table.columns, strict=True)]


def assert_same_rows(actual: pa.Table, expected: pa.Table, ordered: bool = False) -> None:
    got, wanted = rows(actual), rows(expected)
    extra, missing = Counter(got) - Counter(wanted), Counter(wanted) - Counter(got)
    if extra or missing:
        raise AssertionError(
            f"{len(got)} rows for {len(wanted)} expected, of {expected.column_names}\n"
            f"unexpected: {list(extra.elements())[:5]}\nmissing:    {list(missing.elements())[:5]}"
        )
    if ordered and got != wanted:
        raise AssertionError(f"the order differs:\n{got[:20]}\n{wanted[:20]}")


def assert_same_table(actual: pa.Table, expected: pa.Table, ordered: bool = False) -> None:
    """The same names, types and rows."""
    if columns(actual) != columns(expected):
        raise AssertionError(f"the columns differ:\n{columns(actual)}\n{columns(expected)}")
    assert_same_rows(actual, expected, ordered)
