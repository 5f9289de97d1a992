import enum
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from sandur._to_arrow import Layout

class View:
    def schema_json(self) -> str: ...

class SqlLiteral:
    def __init__(self, text: str, /) -> None: ...

_Parameter: TypeAlias = bool | float | str | SqlLiteral | None
_Texts: TypeAlias = Mapping[str, str]

class WriteMode(enum.Enum):
    ERROR_IF_EXISTS = 0
    APPEND = 1
    OVERWRITE = 2
    IGNORE = 3
    REPLACE = 4

class WriteSummary:
    rows_inserted: int
    rows_updated: int
    rows_deleted: int
    files_added: int
    files_removed: int
    committed: bool
    version: int | None

class Engine:
    def __init__(self, warehouse: str, conf: _Texts, /) -> None: ...
    def take_notices(self) -> list[str]: ...
    def conf(self) -> dict[str, str]: ...
    def set_conf(self, key: str, value: str | None) -> None: ...
    def files(
        self, table: str, /
    ) -> tuple[str, str, str, list[tuple[str, int, int, bool, bool]]]: ...
    def sql(
        self,
        text: str,
        positional: Sequence[_Parameter],
        named: Mapping[str, _Parameter],
        variables: _Texts,
        /,
    ) -> tuple[View | None, WriteSummary | None]: ...
    def query(self, text: str, inputs: Mapping[str, View], /) -> View: ...
    def receive(self, capsule: object, once: bool, /) -> View: ...
    def open(self, format: str, path: str, options: _Texts, like: View | None) -> View: ...
    def convert(self, view: View, like: View, /) -> View: ...
    def name(self, view: View, name: str, replace: bool, /) -> None: ...
    def export(self, view: View, at_once: bool, /) -> object: ...
    def texts(self, view: View, /) -> list[list[str]]: ...
    def write(
        self,
        view: View,
        table: str,
        path: str,
        mode: WriteMode,
        format: str,
        partition_by: Sequence[str],
        properties: _Texts,
        options: _Texts,
        must_exist: bool,
        by_position: bool,
    ) -> WriteSummary: ...

class Array:
    length: int
    offset: int
    def child(self, index: int, /) -> Array: ...
    def buffer(self, index: int, begin: int, end: int, /) -> bytes: ...

class Impact(enum.Enum):
    SAFE = 0
    DEPENDS_ON_DATA = 1
    BREAKS_WRITERS = 2
    BREAKS_READERS = 3
    DESTRUCTIVE = 4

class Change:
    rule: str
    impact: Impact
    column: str
    message: str
    statements: list[str]
    obstacle: str | None
    line: int
    def is_allowed(self, breaking: bool, destructive: bool, /) -> bool: ...

class TablePlan:
    table: str
    file: str
    changes: list[Change]
    migration: list[str]

class Revision:
    version: int
    time: str | None
    changes: list[Change]

class Violation:
    rule: str
    column: str
    message: str
    rows: int
    samples: list[str]
    hint: str
    line: int

class DataReport:
    rows: int
    violations: list[Violation]

class ContractFile: ...

class Contracts:
    def __init__(self, warehouse: str, conf: _Texts, /) -> None: ...
    def export(self, table: str, /) -> str: ...
    def plan(self, files: Sequence[ContractFile], /) -> list[TablePlan]: ...
    def apply(self, plan: TablePlan, breaking: bool, destructive: bool, /) -> WriteSummary: ...
    def diff(
        self, before: Sequence[ContractFile], after: Sequence[ContractFile], /
    ) -> list[TablePlan]: ...
    def history(self, table: str, /) -> list[Revision]: ...
    def check(
        self, file: ContractFile, data: str, format: str, options: _Texts, /
    ) -> DataReport: ...

def version() -> str: ...
def type_json(type: str, /) -> str: ...
def check_expression(text: str, /) -> None: ...
def check_select_item(text: str, /) -> None: ...
def split_script(script: str, /) -> list[str]: ...
def next_batch(capsule: object, /) -> Array | None: ...
def stream_of(batches: list[Layout], /) -> object: ...
def read_contracts(path: str, /) -> list[ContractFile]: ...

class Job:
    name: str
    plan: bytes
    stopped: bool
    def __len__(self) -> int: ...
    def task(self, index: int, /) -> bytes: ...
    def finish(self, index: int, result: bytes, /) -> None: ...

def register_executor(name: str, module: str, /) -> None: ...
def run_task(plan: bytes, task: bytes, threads: int, /) -> bytes: ...
def run_command(arguments: Sequence[bytes], /) -> int: ...
