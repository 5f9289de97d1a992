"""What the customer table should hold, worked out from its source file."""

from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bench.engines import CORRECTION, COUNTER, KEY, Step, duckdb_connection


def digest(relation: str) -> object:
    """The same for the same rows in any order."""
    query = f"SELECT count(*), sum(hash(*COLUMNS(*))) FROM {relation}"
    return duckdb_connection().execute(query).fetchall()


cached_digest = cache(digest)


@cache
def customer(source: Path, key: int) -> dict[str, Any]:
    return dict(pq.read_table(source, filters=[(KEY, "=", key)]).to_pylist()[0])


class Expected:
    def __init__(self, source: Path) -> None:
        self._source = source
        self._corrected: set[int] = set()
        self._deleted: set[int] = set()
        self._raised = 0

    def apply(self, step: Step, key: int) -> list[dict[str, Any]]:
        """Follows a step on customer `key`, and gives the rows that it should return."""
        match step:
            case Step.COUNT:
                return [{"n": pq.read_metadata(self._source).num_rows - len(self._deleted)}]
            case Step.LOOKUP if key not in self._deleted:
                return [customer(self._source, key)]
            case Step.UPDATE:
                self._corrected.add(key)
            case Step.DELETE | Step.DELETE_ON_READ:
                self._deleted.add(key)
            case Step.UPDATE_ALL:
                self._raised += 1
        return []

    def matches(self, rows: pa.Table) -> bool:
        def among(keys: set[int]) -> str:
            return f"{KEY} IN ({', '.join(map(str, [0, *sorted(keys)]))})"

        changes = [
            f"if({among(self._corrected)}, '{value}', {name}) AS {name}"
            for name, value in CORRECTION.items()
        ]
        expected = (
            f"(SELECT * REPLACE ({', '.join(changes)}, {COUNTER} + {self._raised} AS {COUNTER}) "
            f"FROM '{self._source}' WHERE NOT {among(self._deleted)})"
        )
        duckdb_connection().register("actual", rows)
        actual = digest("actual")
        duckdb_connection().unregister("actual")
        return actual == cached_digest(expected)
