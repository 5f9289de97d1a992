"""`session.read`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from sandur._sql import dotted_name, location, names_table, quote_name, quote_string
from sandur.errors import _invalid
from sandur.writer import Options

if TYPE_CHECKING:
    from sandur.dataframe import DataFrame
    from sandur.session import Session
    from sandur.types import StructType

_Path = str | os.PathLike[str]
_VERSIONS = ("versionAsOf", "snapshot-id", "branch", "tag")
_TIMES = ("timestampAsOf", "as-of-timestamp")
_FIRST = ("startingVersion", "startingTimestamp")
_LAST = ("endingVersion", "endingTimestamp")
_TABLE_OPTIONS = (*_VERSIONS, *_TIMES, "readChangeFeed", *_FIRST, *_LAST)


class DataFrameReader(Options):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._format = ""
        self._schema: StructType | str | None = None

    def format(self, source: str) -> DataFrameReader:
        self._format = source.lower()
        return self

    def schema(self, schema: StructType | str) -> DataFrameReader:
        """Declares the columns of Parquet, CSV or JSON files."""
        self._schema = schema
        return self

    def load(
        self,
        path: _Path,
        format: str | None = None,
        schema: StructType | str | None = None,
        **options: object,
    ) -> DataFrame:
        """A table's folder, or a file, folder or glob. Without a format, the path tells."""
        self.options(**options)
        self._schema = self._schema if schema is None else schema
        format = (format or self._format).lower()
        if names_table(format, path):
            return self.table(os.fspath(path))
        where = location(path)
        format = format or _format_at(where)
        if format in ("iceberg", "delta"):
            return self._table(f"{format}.{quote_name(where)}")
        like = None if self._schema is None else self._session.createDataFrame([], self._schema)
        with self._session._engine() as engine:
            view = engine.open(format, where, self._options, like._view if like else None)
        return self._session._frame(view)

    def table(self, tableName: str) -> DataFrame:
        return self._table(dotted_name(tableName))

    def parquet(self, path: _Path, **options: object) -> DataFrame:
        return self.options(**options).load(path, "parquet")

    def csv(
        self, path: _Path, schema: StructType | str | None = None, **options: object
    ) -> DataFrame:
        return self.options(**options).load(path, "csv", schema)

    def json(
        self, path: _Path, schema: StructType | str | None = None, **options: object
    ) -> DataFrame:
        return self.options(**options).load(path, "json", schema)

    def _table(self, name: str) -> DataFrame:
        if self._schema is not None:
            raise _invalid("a table has its own schema", "Leave the schema out.")
        known = {option.lower(): option for option in _TABLE_OPTIONS}
        for key in self._options:
            if key.lower() not in known:
                hint = f"The options are {', '.join(_TABLE_OPTIONS)}."
                raise _invalid(f"a table has no read option named `{key}`", hint)
        options = {known[key.lower()]: value for key, value in self._options.items()}
        if options.pop("readChangeFeed", "false").lower() == "true":
            first, last = _take_bound(options, _FIRST), _take_bound(options, _LAST)
            if not first:
                raise _invalid("readChangeFeed needs startingVersion or startingTimestamp")
            source = f"table_changes({', '.join(filter(None, [quote_string(name), first, last]))})"
        elif version := _take_bound(options, _VERSIONS):
            source = f"{name} VERSION AS OF {version}"
        elif time := _take_bound(options, _TIMES):
            source = f"{name} TIMESTAMP AS OF {time}"
        else:
            source = name
        if options:
            given = ", ".join(self._options)
            raise _invalid(f"the option `{next(iter(options))}` has no use here, among {given}")
        return self._session._query(f"SELECT * FROM {source}")


def _take_bound(options: dict[str, str], names: tuple[str, ...]) -> str | None:
    """Removes the first of these options that is given, and returns its value as SQL."""
    for name in names:
        if name in options:
            value = quote_string(options.pop(name))
            return f"timestamp_millis(bigint({value}))" if name == "as-of-timestamp" else value
    return None


def _format_at(path: str) -> str:
    if os.path.isdir(os.path.join(path, "_delta_log")):
        return "delta"
    if os.path.isdir(os.path.join(path, "metadata")) or path.endswith(".metadata.json"):
        return "iceberg"
    return "parquet"
