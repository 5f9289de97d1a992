"""The demo's story through an installed wheel, beside the modules imported before and after it.

usage: package_story.py local|global MODULE...
"""

import importlib
import os
import sys
from pathlib import Path

scope, *modules = sys.argv[1:]
if scope == "global":  # As some libraries do, which offers their symbols to all that follow.
    sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
loaded = {name: importlib.import_module(name) for name in modules}
sandur, pyarrow, duckdb = loaded["sandur"], loaded["pyarrow"], loaded["duckdb"]
session = sandur.connect("lake")


def values(query):
    return [tuple(row) for row in session.sql(query).collect()]


customers = duckdb.sql("SELECT range AS id, 'c' || range AS mail FROM range(5000)")
session.createDataFrame(pyarrow.table(customers)).createOrReplaceTempView("customers")
for table, using in {
    "i": "iceberg",
    "d": "delta TBLPROPERTIES ('delta.columnMapping.mode' = 'name')",
}.items():
    session.sql(f"CREATE TABLE {table} (id BIGINT NOT NULL, mail STRING) USING {using}")
    session.sql(f"INSERT INTO {table} SELECT * FROM customers")
    session.sql(f"UPDATE {table} SET mail = 'doe' WHERE id = 7")
    assert values(f"SELECT mail FROM {table} WHERE id = 7") == [("doe",)]
    session.sql(f"DELETE FROM {table} WHERE id = 7")
    session.sql(f"ALTER TABLE {table} ADD COLUMN tier STRING")
    session.sql(f"ALTER TABLE {table} RENAME COLUMN mail TO email")
    try:
        session.sql(f"INSERT INTO {table} (id) VALUES (NULL)")
    except Exception as error:
        print(error)
    rows = session.table(table).toArrow()
    rows.validate(full=True)
    assert duckdb.sql("SELECT count(email), count(tier) FROM rows").fetchall() == [(4999, 0)]
    assert values(f"SELECT count(email), count(tier) FROM {table}") == [(4999, 0)]

parquet = importlib.import_module("pyarrow.parquet")
parquet.write_table(rows, "rows.parquet")
assert values(f"SELECT sum(id) FROM parquet.`{Path('rows.parquet').resolve()}`") == [(12497493,)]
print(Path("/proc/self/maps").read_text())
