"""Ways to make a Column. Every SQL function is reached through `expr`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sandur import _native
from sandur.column import Column, build, to_column
from sandur.errors import ParseException

__all__ = [
    "asc", "bucket", "col", "column", "days", "desc", "expr", "hours", "lit", "months", "years",
]  # fmt: skip


def col(name: str) -> Column:
    return to_column(name)


column = col


def lit(value: object) -> Column:
    return value if isinstance(value, Column) else build("{}", value)


def expr(text: str) -> Column:
    """One SQL expression, perhaps with an alias. Anything more is a ParseException."""
    closed = f"{text}\n" if "--" in text else text
    try:
        _native.check_expression(text)
        is_operand = not text.rstrip().endswith("*")
    except ParseException:
        _native.check_select_item(text)
        is_operand = False
    name = text.strip() if text.strip().isidentifier() or text.strip() == "*" else None
    return Column(f"({closed})" if is_operand else closed, _name=name)


def asc(name: Column | str) -> Column:
    return to_column(name).asc()


def desc(name: Column | str) -> Column:
    return to_column(name).desc()


# For writeTo(...).partitionedBy.
def years(name: Column | str) -> Column:
    return build("years({})", to_column(name))


def months(name: Column | str) -> Column:
    return build("months({})", to_column(name))


def days(name: Column | str) -> Column:
    return build("days({})", to_column(name))


def hours(name: Column | str) -> Column:
    return build("hours({})", to_column(name))


def bucket(numBuckets: int, name: Column | str) -> Column:
    return build("bucket({}, {})", numBuckets, to_column(name))


if not TYPE_CHECKING:

    def __getattr__(name):
        raise AttributeError(f'sandur.functions has no {name}: write expr("{name}(...)")')
