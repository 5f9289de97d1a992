"""Spark SQL on Apache Iceberg and Delta Lake tables, in this process and with no JVM."""

from typing import Any

from sandur import _native, contract, errors, functions, types
from sandur._native import WriteSummary
from sandur.column import Column
from sandur.dataframe import DataFrame
from sandur.errors import SandurError
from sandur.session import Session, connect
from sandur.types import Row

_native.register_executor("ray", "sandur._ray")

__version__ = _native.version()
__all__ = [
    "Column",
    "DataFrame",
    "Row",
    "SandurError",
    "Session",
    "WriteSummary",
    "connect",
    "contract",
    "errors",
    "functions",
    "load_ipython_extension",
    "types",
]


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext sandur` calls."""
    from sandur._magic import register

    register(shell)
