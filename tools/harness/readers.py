"""Opens tables with PyIceberg and delta-rs."""

from functools import cache
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder
from pyiceberg.catalog.sql import SqlCatalog


@cache
def iceberg_catalog(warehouse: Path, name: str) -> SqlCatalog:
    warehouse.mkdir(parents=True, exist_ok=True)
    return SqlCatalog(name, uri=f"sqlite:///{warehouse}/catalog.db", warehouse=str(warehouse))


def delta_query(location: Path, query: str = "SELECT * FROM t") -> pa.Table:
    """Only through its query engine does delta-rs apply column mapping and deletion vectors."""
    return pa.table(QueryBuilder().register("t", DeltaTable(location)).execute(query))
