"""Python names and values as SQL that can only mean those names and values."""

from __future__ import annotations

import datetime as dt
import math
import numbers
import os
import re
from decimal import Decimal

from sandur import _native
from sandur.errors import _from_engine, _invalid

_NAME_PART = r"`(?:[^`]|``)*`|[^.`]+"


def quote_name(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def quote_if_needed(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) else quote_name(name)


def escape_string(text: str) -> str:
    return re.sub(r"""[\\'"]""", r"\\\g<0>", text)


def quote_string(text: str) -> str:
    return f"'{escape_string(text)}'"


def split_name(name: str) -> list[str]:
    """The parts of `a.b`, where back-quotes protect dots and everything else is literal."""
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART}))*", name):
        hint = "Put a part that holds a dot in back-quotes, and double any back-quote inside."
        raise _from_engine("INVALID_NAME", f"{name!r} is not a name", hint)
    parts: list[str] = re.findall(_NAME_PART, name)
    return [part[1:-1].replace("``", "`") if part[0] == "`" else part for part in parts]


def dotted_name(name: str) -> str:
    return ".".join(map(quote_name, split_name(name)))


def literal(value: object) -> str:
    """Typed as PySpark's lit() types it. A naive datetime is in the session's time zone."""
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, float):
        return f"{float(value)!r}D" if math.isfinite(value) else f"double('{float(value)}')"
    if isinstance(value, Decimal) and value.is_finite():
        return f"{value:f}BD"
    if isinstance(value, str):
        return quote_string(value)
    if isinstance(value, bytes | bytearray):
        return f"X'{value.hex()}'"
    if isinstance(value, dt.datetime):
        if value.utcoffset() is not None:
            value = value.astimezone(dt.timezone.utc)
        return f"TIMESTAMP '{value.isoformat(' ')}'"
    if isinstance(value, dt.date):
        return f"DATE '{value.isoformat()}'"
    if isinstance(value, dt.timedelta):
        size, sign = abs(value), "-" if value.days < 0 else ""
        clock = (dt.datetime.min + (size - dt.timedelta(size.days))).time()
        return f"INTERVAL '{sign}{size.days} {clock.isoformat()}' DAY TO SECOND"
    raise _invalid(
        f"a {type(value).__name__} cannot be a value in SQL",
        "Use None, or a bool, int, float, Decimal, str, bytes, date, datetime or timedelta.",
    )


def parameter(value: object) -> bool | float | str | _native.SqlLiteral | None:
    if isinstance(value, float):
        return float(value)
    return value if isinstance(value, str) else _native.SqlLiteral(literal(value))


def option_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def location(path: str | os.PathLike[str]) -> str:
    """Absolute, so that it keeps its meaning when the working folder changes."""
    if not (text := os.fspath(path)):
        raise _invalid("the path is empty")
    return text if re.match(r"[A-Za-z][\w+.-]*:/", text) else os.path.abspath(text)


def names_table(format: str, path: str | os.PathLike[str]) -> bool:
    """As in Spark, Iceberg takes a string without a slash for the name of a table."""
    return format == "iceberg" and isinstance(path, str) and "/" not in path
