"""The `%%sql` and `%sql` magics."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from sandur import _native
from sandur._variables import bind
from sandur.errors import SandurError, _invalid
from sandur.session import latest_session


def register(shell: Any) -> None:
    display = import_module("IPython.display").display

    def run(script: str, target: str) -> None:
        if target and not target.isidentifier():
            hint = "Only a variable for the result may follow %%sql. Start the SQL on a new line."
            raise _invalid(f"{target!r} is not the name of a variable", hint)
        session = latest_session()
        for statement in _native.split_script(script):
            text, variables = bind(statement, shell.user_ns)
            frame = session._sql(text, None, variables)
            if frame.columns:
                display(frame._preview())
            elif frame.writeSummary:
                print(_describe(frame.writeSummary))
            if target:
                shell.user_ns[target] = frame

    def sql(line: str, cell: str | None = None) -> None:
        """Runs SQL on the most recently connected session, with ${NAME} from the notebook.

        `%%sql name` also leaves the last statement's data frame in the variable `name`.
        """
        try:
            run(*((line, "") if cell is None else (cell, line.strip())))
        except SandurError as error:
            # The cell's SQL is at fault, and a Python traceback would only hide that.
            lines = str(error).splitlines()
            vars(error)["_render_traceback_"] = lambda: lines
            raise

    plain = import_module("IPython.core.magic").no_var_expand(sql)
    shell.register_magic_function(plain, "line_cell", "sql")


def _describe(summary: _native.WriteSummary) -> str:
    counts = {
        "Inserted": summary.rows_inserted,
        "Updated": summary.rows_updated,
        "Deleted": summary.rows_deleted,
    }
    parts = [f"{verb} {n:,} row{'s' * (n != 1)}." for verb, n in counts.items() if n]
    return " ".join(parts) or ("Done." if summary.committed else "Nothing changed.")
