"""Sessions."""

from __future__ import annotations

import datetime as dt
import logging
import operator
import os
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal
from zoneinfo import ZoneInfo

from sandur import _native
from sandur._create import Schema, create
from sandur._sql import dotted_name, location, option_text, parameter
from sandur.dataframe import DataFrame
from sandur.errors import _invalid
from sandur.files import TableFile, TableFiles
from sandur.reader import DataFrameReader
from sandur.types import StructType

_TIME_ZONE = "spark.sql.session.timeZone"
_NO_DEFAULT: Any = object()
_log = logging.getLogger("sandur")
_latest: Session | None = None


def connect(
    warehouse: str | os.PathLike[str] | None = None,
    conf: Mapping[str, object] | None = None,
    *,
    executor: Literal["local", "ray"] | None = None,
) -> Session:
    """Opens a session. The warehouse defaults to $SANDUR_WAREHOUSE, then ./sandur-warehouse.

    `executor` is the setting sandur.executor: "ray" runs the tasks of writes on a Ray cluster.
    """
    global _latest
    if executor not in (None, "local", "ray"):
        raise _invalid(f"there is no executor {executor!r}", 'Give "local" or "ray".')
    if executor == "ray":
        import_module("sandur._ray")  # Says at once if Ray is not installed.
    _latest = Session(
        warehouse, {**(conf or {}), "sandur.executor": executor} if executor else conf
    )
    return _latest


def latest_session() -> Session:
    if _latest is None:
        raise _invalid("no session is open", "Call sandur.connect() first.")
    return _latest


class Session:
    """Threads may share a session, and then take turns. Separate sessions run side by side."""

    def __init__(
        self,
        warehouse: str | os.PathLike[str] | None = None,
        conf: Mapping[str, object] | None = None,
    ) -> None:
        self.warehouse = location(warehouse or os.getenv("SANDUR_WAREHOUSE") or "sandur-warehouse")
        self.version = _native.version()
        settings = {key: option_text(value) for key, value in (conf or {}).items()}
        self._opened: _native.Engine | None = _native.Engine(self.warehouse, settings)
        self._lock = threading.RLock()

    def sql(
        self, text: str, args: Mapping[str, object] | Sequence[object] | None = None
    ) -> DataFrame:
        """One statement. A query is only checked; anything else has run when this returns.

        `args` holds a list of values for `?`, or a dict of values for `:name`.
        """
        return self._sql(text, args, {})

    def table(self, name: str) -> DataFrame:
        return self.read.table(name)

    def range(self, start: int, end: int | None = None, step: int = 1) -> DataFrame:
        bounds = (0, start, step) if end is None else (start, end, step)
        return self._query(
            "SELECT * FROM range({:d}, {:d}, {:d})".format(*map(operator.index, bounds))
        )

    def createDataFrame(self, data: Any, schema: Schema = None) -> DataFrame:
        """From Python rows, or anything with `__arrow_c_stream__`, whose buffers are shared.

        `schema` is a StructType, DDL such as "id INT, name STRING", or a list of names.
        """
        return create(self, data, schema)

    @property
    def read(self) -> DataFrameReader:
        return DataFrameReader(self)

    @property
    def conf(self) -> RuntimeConfig:
        return RuntimeConfig(self)

    def files(self, table: str) -> TableFiles:
        """Everything in the table's folder, which shows itself as a tree."""
        with self._engine() as engine:
            name, format, folder, files = engine.files(dotted_name(table))
        return TableFiles(name, format, folder, [TableFile(*file) for file in files])

    def stop(self) -> None:
        """Lets go of the session's temporary views and threads."""
        global _latest
        with self._lock:
            self._opened = None
        if _latest is self:
            _latest = None

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"Session({self.warehouse!r})"

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise AttributeError(
                f"a session has no {name}. It has sql, table, range, createDataFrame, read, conf "
                "and files; for the catalog, use SHOW, DESCRIBE and DROP in SQL."
            )

    @contextmanager
    def _engine(self) -> Iterator[_native.Engine]:
        # The engine's own threads, which Python calls dummies, would wait for their caller.
        may_wait = not threading.current_thread().name.startswith("Dummy-")
        if not self._lock.acquire(blocking=may_wait):
            message = "a stream cannot use the session that is reading it"
            raise _invalid(message, "Make its rows with another session.")
        engine = self._opened
        try:
            if engine is None:
                raise _invalid("the session has been stopped", "Call sandur.connect() again.")
            yield engine
        finally:
            self._lock.release()
            for notice in engine.take_notices() if engine else []:
                _log.warning("%s", notice)

    def _sql(
        self,
        text: str,
        args: Mapping[str, object] | Sequence[object] | None,
        variables: Mapping[str, str],
    ) -> DataFrame:
        if isinstance(args, str | bytes):
            raise TypeError("args is a list of values for ?, or a dict of values for :name")
        named = {k: parameter(v) for k, v in args.items()} if isinstance(args, Mapping) else {}
        positional = [] if args is None or named else list(map(parameter, args))
        with self._engine() as engine:
            view, summary = engine.sql(text, positional, named, variables)
        frame = self._frame(view or self._no_rows)
        frame.writeSummary = summary
        return frame

    @cached_property
    def _no_rows(self) -> _native.View:
        return self.createDataFrame([], StructType())._view

    def _query(self, text: str, inputs: Mapping[str, _native.View] | None = None) -> DataFrame:
        with self._engine() as engine:
            return self._frame(engine.query(text, inputs or {}))

    def _frame(self, view: _native.View) -> DataFrame:
        return DataFrame(self, view)

    def _zone(self) -> dt.tzinfo:
        name = self.conf.get(_TIME_ZONE)
        if name in ("Z", "UT", "UTC", "GMT", "Etc/UTC"):
            return dt.timezone.utc
        if not (offset := re.fullmatch(r"(?:UTC?|GMT)?([+-])(\d\d?):?(\d\d)?:?(\d\d)?", name)):
            return ZoneInfo(name)
        hours, minutes, seconds = (int(offset[1] + (part or "0")) for part in offset.groups()[1:])
        return dt.timezone(dt.timedelta(hours=hours, minutes=minutes, seconds=seconds))


class RuntimeConfig:
    """The session's settings, which SET and RESET also change."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def getAll(self) -> dict[str, str]:
        with self._session._engine() as engine:
            return {_TIME_ZONE: "UTC", **engine.conf()}

    def get(self, key: str, default: Any = _NO_DEFAULT) -> Any:
        if (value := self.getAll.get(key, default)) is _NO_DEFAULT:
            raise _invalid(f"{key} is not set", "Give get a default.")
        return value

    def set(self, key: str, value: str | int | bool) -> None:
        with self._session._engine() as engine:
            engine.set_conf(key, option_text(value))

    def unset(self, key: str) -> None:
        """Goes back to the value that the session started with, if any."""
        with self._session._engine() as engine:
            engine.set_conf(key, None)
