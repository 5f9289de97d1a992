"""The `sandur contract` commands.

Each uses the warehouse and settings of `session`, which defaults to the most recently connected
one. As on the command line, a table without a namespace is in `default`.
"""

from __future__ import annotations

import os
from collections.abc import Mapping

from sandur import _native
from sandur._native import Change, DataReport, Impact, Revision, TablePlan, Violation
from sandur._sql import dotted_name, option_text
from sandur.errors import _from_engine, _invalid
from sandur.session import Session, latest_session

__all__ = [
    "Change", "DataReport", "Impact", "Revision", "TablePlan", "Violation", "apply", "check",
    "diff", "export", "history", "plan",
]  # fmt: skip

_Path = str | os.PathLike[str]


def export(table: str, *, session: Session | None = None) -> str:
    """A contract that the table meets."""
    return _open(session).export(dotted_name(table))


def plan(path: _Path, *, session: Session | None = None) -> list[TablePlan]:
    """For each table of a contract file or folder, what would bring it to its contract."""
    return _open(session).plan(_read(path))


def apply(
    path: _Path,
    *,
    allow_breaking: bool = False,
    allow_destructive: bool = False,
    session: Session | None = None,
) -> list[TablePlan]:
    """Runs the plans, a commit for each table. Changes nothing unless all are allowed."""
    contracts = _open(session)
    plans = contracts.plan(_read(path))
    for table, change in ((p.table, change) for p in plans for change in p.changes):
        if not change.is_allowed(allow_breaking, allow_destructive):
            flag = (
                "allow_breaking"
                if change.is_allowed(True, allow_destructive)
                else "allow_destructive"
            )
            hint = change.obstacle or f"To apply it, pass {flag}=True."
            message = f"nothing was applied, because of {table}: {change.message}"
            raise _from_engine("INVALID_CONTRACT", message, hint)
    for table_plan in plans:
        contracts.apply(table_plan, allow_breaking, allow_destructive)
    return plans


def diff(before: _Path, after: _Path, *, session: Session | None = None) -> list[TablePlan]:
    """The plans from one version of the contracts to another. It needs no table or session."""
    contracts = _open(session) if session else _native.Contracts("", {})
    old, new = (_native.read_contracts(os.fspath(path)) for path in (before, after))
    return contracts.diff(old, new if old else _read(after))


def history(table: str, *, session: Session | None = None) -> list[Revision]:
    """The table's schema changes, oldest first."""
    return _open(session).history(dotted_name(table))


def check(
    path: _Path,
    data: _Path,
    *,
    format: str = "",
    options: Mapping[str, object] | None = None,
    session: Session | None = None,
) -> DataReport:
    """Every rule of the contract that loading `data`, a table or files, would break."""
    file, *others = _read(path)
    if others:
        raise _invalid(f"check takes one contract, and {os.fspath(path)} holds several")
    texts = {key: option_text(value) for key, value in (options or {}).items()}
    return _open(session).check(file, os.fspath(data), format.lower(), texts)


def _open(session: Session | None) -> _native.Contracts:
    session = session or latest_session()
    return _native.Contracts(session.warehouse, session.conf.getAll)


def _read(path: _Path) -> list[_native.ContractFile]:
    if files := _native.read_contracts(os.fspath(path)):
        return files
    raise _from_engine("INVALID_CONTRACT", f"{os.fspath(path)} holds no .sql file")
