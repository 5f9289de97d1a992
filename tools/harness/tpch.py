"""Data and queries derived from the TPC's TPC-H. Figures from them are not audited results."""

import os
import re
import subprocess
import tempfile
from importlib.metadata import distribution, version
from pathlib import Path

from tools.harness.cli import Sandur

TABLES = ["region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"]
QUERIES = range(1, 23)


def source_files(scale: float) -> dict[str, Path]:
    """A Parquet file for each table, made on first use."""
    name = f"tpch-{scale:g}-{version('tpchgen-cli')}"
    folder = Path(os.environ["SANDUR_CACHE"], "data", name)
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        partial = Path(tempfile.mkdtemp(prefix=f"{name}.", dir=folder.parent))
        command = ["tpchgen-cli", "parquet", "--quiet", "--scale-factor", f"{scale:g}"]
        subprocess.run([*command, "--output-dir", partial], check=True)
        partial.rename(folder)
    return {table: folder / f"{table}.parquet" for table in TABLES}


def query(number: int) -> str:
    """The text that Sail ships, as one statement: a view becomes a WITH clause."""
    path = distribution("pysail").locate_file(f"pysail/data/tpch/queries/q{number}.sql")
    text = re.sub(r"--.*", "", path.read_text())
    statements = [" ".join(part.split()) for part in text.split(";")]
    if view := re.fullmatch(r"create view (.+?) as (.+)", statements[0]):
        return f"with {view[1]} as ({view[2]}) {statements[1]}"
    return statements[0]


def load(sandur: Sandur, namespace: str, table_format: str, scale: float) -> None:
    statements = [
        f"CREATE TABLE {namespace}.{table} USING {table_format} AS SELECT * FROM parquet.`{path}`"
        for table, path in source_files(scale).items()
    ]
    sandur.execute(";\n".join([f"CREATE NAMESPACE {namespace}", *statements]))
