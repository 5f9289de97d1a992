"""Counts the requests and bytes of each statement on a table in S3, at a proxy before MinIO."""

import argparse
import json
import secrets
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bench import report
from tools.harness.cli import Sandur, Shell
from tools.harness.customer import business_key, column_definitions, customer_file
from tools.harness.proxy import Exchange, Proxy
from tools.harness.servers import BUCKET, S3, Servers

FORMATS = ["iceberg", "delta"]
KINDS = ["GET", "LIST", "HEAD", "PUT", "other"]
LOOKUPS = ["look up by sorted key", "look up by scattered key"]
LOOKUP_TARGET = 0.10
UPDATE_TARGET = 0.20
MIB = 2**20


@dataclass(frozen=True)
class Traffic:
    requests: Counter[str]
    downloaded: int
    uploaded: int


def kind_of(exchange: Exchange) -> str:
    if "list-type" in exchange.request.query:
        return "LIST"
    return exchange.request.method if exchange.request.method in KINDS else "other"


def statements(table: str, table_format: str, rows: int) -> dict[str, tuple[str, str]]:
    """By name: each statement, and a text that its rows or its summary must hold."""
    key = rows * 5 // 8 + 1
    by_id = f"c_customer_id = '{business_key(key)}'"
    source = f"parquet.`{customer_file(rows)}`"
    return {
        "load": (f"CREATE TABLE {table} USING {table_format} AS SELECT * FROM {source}", ""),
        "count": (f"SELECT count(*) FROM {table}", str(rows)),
        LOOKUPS[0]: (f"SELECT * FROM {table} WHERE c_customer_sk = {key}", business_key(key)),
        LOOKUPS[1]: (f"SELECT * FROM {table} WHERE {by_id}", business_key(key)),
        "update one row": (f"UPDATE {table} SET c_login = 'x' WHERE {by_id}", "Updated 1 row"),
        "delete one row": (f"DELETE FROM {table} WHERE {by_id}", "Deleted 1 row"),
        "insert one row": (f"INSERT INTO {table} (c_customer_sk) VALUES (0)", "Inserted 1 row"),
        "add a column": (f"ALTER TABLE {table} ADD COLUMN extra INT", ""),
    }


@contextmanager
def counting(s3: S3, conf: dict[str, str]) -> Iterator[Callable[[str, str], Traffic]]:
    """Gives a function that runs a statement and checks its answer."""
    with (
        tempfile.TemporaryDirectory(prefix="sandur-bench-") as warehouse,
        Proxy(s3.url) as proxy,
        Shell(Sandur(Path(warehouse), S3(proxy.url).hadoop_conf | conf), "csv") as shell,
    ):

        def run(statement: str, expected: str) -> Traffic:
            proxy.log.clear()
            outcome = shell.execute(statement)
            if expected not in outcome.output + outcome.messages[-1]:
                sys.exit(f"Wrong result from: {statement}")
            return Traffic(
                Counter(map(kind_of, proxy.log)),
                sum(exchange.bytes_returned for exchange in proxy.log),
                sum(len(exchange.request.body) for exchange in proxy.log),
            )

        yield run


def measure(s3: S3, table_format: str, rows: int) -> dict[str, Traffic]:
    table = f"{table_format}.`s3://{BUCKET}/bench-{secrets.token_hex(4)}`"
    with counting(s3, {}) as run:
        return {name: run(*step) for name, step in statements(table, table_format, rows).items()}


def add_single_row_group(s3: S3, folder: str, rows: int) -> None:
    """Commits a file laid out as Spark's are: one row group, pages of 20,000 rows, Snappy."""
    file = pa.BufferOutputStream()
    pq.write_table(
        pq.read_table(customer_file(rows)),
        file,
        row_group_size=rows,
        max_rows_per_page=20_000,
        write_page_index=True,
    )
    body = file.getvalue().to_pybytes()
    add = {"path": "one.parquet", "size": len(body), "partitionValues": {}}
    commit = json.dumps({"add": add | {"modificationTime": 0, "dataChange": True}})
    s3.client.put_object(Bucket=BUCKET, Key=f"{folder}/one.parquet", Body=body)
    s3.client.put_object(Bucket=BUCKET, Key=f"{folder}/_delta_log/{1:020}.json", Body=commit)


def edit_one_file(s3: S3, rows: int, ours: bool) -> Iterator[list[str]]:
    """Changes a row of a Delta table that is one file, in several ways."""
    folder = f"bench-{secrets.token_hex(4)}"
    table = f"delta.`s3://{BUCKET}/{folder}`"
    key = rows * 5 // 8 + 1
    where = f"WHERE c_customer_id = '{business_key(key)}'"
    edits = {
        "update one column": f"UPDATE {table} SET c_email_address = 'x' {where}",
        "update two": f"UPDATE {table} SET c_last_name = 'y', c_email_address = 'y' {where}",
        "delete": f"DELETE FROM {table} {where}",
    }
    # Each thread would load a file of its own.
    with counting(s3, {"sandur.threads": "1"}) as run:
        columns = ", ".join(column_definitions(customer_file(rows)))
        properties = f"TBLPROPERTIES ('delta.targetFileSize' = '{1024 * MIB}')"
        run(f"CREATE TABLE {table} ({columns}) USING delta {properties}", "")
        if ours:
            run(f"INSERT INTO {table} SELECT * FROM parquet.`{customer_file(rows)}`", "")
        else:
            add_single_row_group(s3, folder, rows)
        listed = s3.client.list_objects_v2(Bucket=BUCKET, Prefix=f"{folder}/")["Contents"]
        size = max(entry["Size"] for entry in listed)
        for name, statement in edits.items():
            traffic = run(statement, " 1 row")
            share = (traffic.downloaded + traffic.uploaded) / size
            yield [
                "Sandur's" if ours else "One row group",
                f"{size / MIB:.0f}",
                name,
                str(traffic.requests.total()),
                f"{traffic.downloaded / MIB:.1f}",
                f"{traffic.uploaded / MIB:.1f}",
                f"{share:.1%}"
                + (f", {report.verdict(share < UPDATE_TARGET)}" if name != "delete" else ""),
            ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench s3", description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    options = parser.parse_args()
    with Servers() as servers:
        results = {name: measure(servers.s3, name, options.rows) for name in FORMATS}
        edits = [
            line for ours in (True, False) for line in edit_one_file(servers.s3, options.rows, ours)
        ]

    report.heading("S3", [])
    report.table(
        f"Requests and MiB for each statement, on {options.rows:,} customers, by path.",
        ["Format", "Statement", "Requests", *KINDS, "Down", "Up"],
        (
            [
                table_format,
                name,
                str(traffic.requests.total()),
                *(str(traffic.requests[kind]) for kind in KINDS),
                f"{traffic.downloaded / MIB:.2f}",
                f"{traffic.uploaded / MIB:.2f}",
            ]
            for table_format, steps in results.items()
            for name, traffic in steps.items()
        ),
    )
    shares = {
        table_format: [steps[name].downloaded / steps["load"].uploaded for name in LOOKUPS]
        for table_format, steps in results.items()
    }
    report.table(
        f"Target: a one-row lookup downloads under {LOOKUP_TARGET:.0%} of the table.",
        ["Format", *LOOKUPS],
        (
            [name, *(f"{share:.1%}, {report.verdict(share < LOOKUP_TARGET)}" for share in own)]
            for name, own in shares.items()
        ),
    )
    report.table(
        f"Target: a one-row UPDATE moves under {UPDATE_TARGET:.0%} of a large file, down and up "
        "together.\nThat includes finding the row by its scattered key.",
        ["File", "MiB", "Statement", "Requests", "Down", "Up", "Share"],
        edits,
    )


if __name__ == "__main__":
    main()
