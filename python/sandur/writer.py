"""`df.write` and `df.writeTo`. Each write is one commit, and returns what it did."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

from sandur._native import WriteMode, WriteSummary
from sandur._sql import dotted_name, location, names_table, option_text
from sandur.column import Column, to_column
from sandur.errors import _invalid, _unsupported
from sandur.functions import expr

if TYPE_CHECKING:
    from sandur.dataframe import DataFrame

_MODES = {
    "append": WriteMode.APPEND,
    "overwrite": WriteMode.OVERWRITE,
    "ignore": WriteMode.IGNORE,
    "error": WriteMode.ERROR_IF_EXISTS,
    "errorifexists": WriteMode.ERROR_IF_EXISTS,
    "default": WriteMode.ERROR_IF_EXISTS,
}
_Self = TypeVar("_Self", bound="Options")


class Options:
    """Options whose names ignore case. None leaves an option out."""

    def __init__(self) -> None:
        self._options: dict[str, str] = {}

    def option(self: _Self, key: str, value: object) -> _Self:
        self._options = {k: v for k, v in self._options.items() if k.lower() != key.lower()}
        if value is not None:
            self._options[key] = option_text(value)
        return self

    def options(self: _Self, **options: object) -> _Self:
        for key, value in options.items():
            self.option(key, value)
        return self


class _Writer(Options):
    def __init__(self, frame: DataFrame) -> None:
        super().__init__()
        self._frame = frame
        self._format = ""
        self._partitioning: list[str] = []
        self._properties: dict[str, str] = {}

    def _use(self, format: str) -> None:
        self._format = format.lower()
        if self._format not in ("iceberg", "delta"):
            hint = "Write iceberg or delta. For loose files, hand toArrow() to PyArrow."
            raise _unsupported(f"writing {format}", hint)

    def _write(
        self,
        mode: WriteMode,
        table: str = "",
        path: str = "",
        must_exist: bool = False,
        by_position: bool = False,
        **options: str,
    ) -> WriteSummary:
        with self._frame.sparkSession._engine() as engine:
            return engine.write(
                self._frame._view,
                table=table and dotted_name(table),
                path=path,
                mode=mode,
                format=self._format,
                partition_by=self._partitioning,
                properties=self._properties,
                options=Options().options(**self._options).options(**options)._options,
                must_exist=must_exist,
                by_position=by_position,
            )


class DataFrameWriter(_Writer):
    _mode = WriteMode.ERROR_IF_EXISTS

    def format(self, source: str) -> DataFrameWriter:
        self._use(source)
        return self

    def mode(self, saveMode: str | None) -> DataFrameWriter:
        if saveMode is not None:
            if saveMode.lower() not in _MODES:
                hint = "The modes are append, overwrite, ignore and errorifexists."
                raise _invalid(f"no mode named {saveMode!r}", hint)
            self._mode = _MODES[saveMode.lower()]
        return self

    def partitionBy(self, *cols: str | Sequence[str]) -> DataFrameWriter:
        names = [name for col in cols for name in ([col] if isinstance(col, str) else col)]
        self._partitioning = list(map(dotted_name, names))
        return self

    def save(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        mode: str | None = None,
        partitionBy: str | Sequence[str] | None = None,
        **options: object,
    ) -> WriteSummary:
        """Writes to the table in a folder, matching columns by name."""
        self._configure(format, mode, partitionBy, options)
        if names_table(self._format, path):
            return self._write(self._mode, table=os.fspath(path))
        return self._write(self._mode, path=location(path))

    def saveAsTable(
        self,
        name: str,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: str | Sequence[str] | None = None,
        **options: object,
    ) -> WriteSummary:
        """Writes to a table of the catalog, matching columns by name."""
        self._configure(format, mode, partitionBy, options)
        return self._write(self._mode, table=name)

    def insertInto(self, tableName: str, overwrite: bool | None = None) -> WriteSummary:
        """Writes to an existing table, matching columns by position."""
        if self._partitioning:
            raise _invalid("insertInto uses the table's partitioning", "Leave out partitionBy.")
        if overwrite is None:
            overwrite = self._mode == WriteMode.OVERWRITE
        mode = WriteMode.OVERWRITE if overwrite else WriteMode.APPEND
        return self._write(mode, table=tableName, must_exist=True, by_position=True)

    def _configure(
        self,
        format: str | None,
        mode: str | None,
        partitioning: str | Sequence[str] | None,
        options: dict[str, object],
    ) -> None:
        self.mode(mode).options(**options)
        if format is not None:
            self.format(format)
        if partitioning is not None:
            self.partitionBy(partitioning)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise AttributeError(
                f"the writer has no {name}. It writes Iceberg and Delta tables, with save, "
                "saveAsTable and insertInto."
            )


class DataFrameWriterV2(_Writer):
    """Matches columns by name."""

    def __init__(self, frame: DataFrame, table: str) -> None:
        super().__init__(frame)
        self._table = table

    def using(self, provider: str) -> DataFrameWriterV2:
        self._use(provider)
        return self

    def tableProperty(self, property: str, value: object) -> DataFrameWriterV2:
        self._properties[property] = option_text(value)
        return self

    def partitionedBy(self, *cols: Column | str) -> DataFrameWriterV2:
        """Columns, or years, months, days, hours and bucket of sandur.functions."""
        self._partitioning = [to_column(col)._sql for col in cols]
        return self

    def create(self) -> WriteSummary:
        return self._write(WriteMode.ERROR_IF_EXISTS, self._table)

    def replace(self) -> WriteSummary:
        return self._write(WriteMode.REPLACE, self._table, must_exist=True)

    def createOrReplace(self) -> WriteSummary:
        return self._write(WriteMode.REPLACE, self._table)

    def append(self) -> WriteSummary:
        return self._write(WriteMode.APPEND, self._table, must_exist=True)

    def overwrite(self, condition: Column | str) -> WriteSummary:
        """Replaces the rows that match, as every new row must."""
        column = expr(condition) if isinstance(condition, str) else condition
        return self._overwrite(replaceWhere=column._operand())

    def overwritePartitions(self) -> WriteSummary:
        return self._overwrite(partitionOverwriteMode="dynamic")

    def _overwrite(self, **options: str) -> WriteSummary:
        return self._write(WriteMode.OVERWRITE, self._table, "", True, False, **options)
