"""A large rewrite on Ray and on threads, with the same cores; and what a file costs the driver."""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from bench import report
from bench.engines import FORMATS, reset_peak_memory
from tools.harness.cli import Sandur, peak_memory
from tools.harness.customer import customer_file
from tools.harness.ray_cluster import ENVIRONMENT, NODES, module_folder, ray_cluster

EXECUTORS = ["local", "ray"]
MOST_OVERHEAD = 1.25
STATEMENTS = {
    "load": "CREATE TABLE {t} USING {format} AS SELECT * FROM parquet.`{source}`",
    "rewrite one column": "UPDATE {t} SET c_email_address = upper(c_email_address)",
    "rewrite every column": "DELETE FROM {t} WHERE c_birth_month = 2",
}
CHECKSUM = "SELECT count(*), sum(CAST(xxhash64(*) AS DECIMAL(38))) FROM {t}"

type Conf = dict[str, str]


def play(warehouse: Path, conf: Conf, table_format: str, rows: int) -> tuple[list[float], object]:
    """The seconds of each statement, and a checksum of the rows that they leave."""
    import sandur

    names = {"t": f"{table_format}.`{warehouse}/t`", "format": table_format}
    seconds = []
    with sandur.connect(warehouse, conf) as session:
        for statement in STATEMENTS.values():
            text = statement.format(source=customer_file(rows), **names)
            start = time.perf_counter()
            session.sql(text)
            seconds.append(time.perf_counter() - start)
        # Whole rows would take longer to hash than to rewrite.
        sample = f"(SELECT * FROM {names['t']} WHERE c_customer_sk % 101 = 0)"
        found = [
            session.sql(CHECKSUM.format(t=sample)).collect(),
            session.table(names["t"]).count(),
        ]
    shutil.rmtree(warehouse / "t")
    return seconds, found


def compare(root: Path, conf: Conf, rows: int, rounds: int) -> None:
    times: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for executor in EXECUTORS:  # A warm-up, which starts Ray's workers.
        play(root, conf | {"sandur.executor": executor}, FORMATS[0], rows // 10)
    checksums = []
    for number in range(rounds):
        for table_format in FORMATS:
            for executor in EXECUTORS[:: -1 if number % 2 else 1]:
                own = conf | {"sandur.executor": executor}
                seconds, checksum = play(root, own, table_format, rows)
                checksums.append(checksum)
                for name, taken in zip(STATEMENTS, seconds, strict=True):
                    times[name, table_format][executor].append(taken)
    if any(checksum != checksums[0] for checksum in checksums):
        sys.exit("The executors left different rows")
    report.table(
        f"Milliseconds for {rows:,} customers on a local disk: median (least-most). The driver and "
        f"Ray's {NODES} nodes share the cores.",
        ["Statement", "Format", "Threads", "Ray", f"within {MOST_OVERHEAD}x"],
        (
            [
                *key,
                *(report.milliseconds(own[executor]) for executor in EXECUTORS),
                report.at_most(median(own["ray"]) / median(own["local"]), MOST_OVERHEAD),
            ]
            for key, own in times.items()
        ),
    )


def driver_cost(root: Path, conf: Conf, table: str) -> tuple[float, int]:
    """The CPU seconds and memory that this process spends on changing every file."""
    import sandur

    with sandur.connect(root, conf | {"sandur.task.bytes": "1mb"}, executor="ray") as session:
        session.sql("UPDATE warm_up SET id = id + 1")
        reset_peak_memory(os.getpid())
        memory, start = peak_memory(os.getpid()), time.process_time()
        session.sql(f"UPDATE {table} SET c_birth_year = c_birth_year + 1")
        return time.process_time() - start, peak_memory(os.getpid()) - memory


def per_file(root: Path, conf: Conf, files: int) -> None:
    sandur = Sandur(root)
    sandur.execute("CREATE TABLE warm_up AS SELECT * FROM range(9)")
    lines = []
    for name in FORMATS:
        sandur.execute(
            f"CREATE TABLE {name}_files USING {name} PARTITIONED BY (part) AS SELECT *, "
            f"c_customer_sk % {files} AS part FROM parquet.`{customer_file(10 * files)}`"
        )
        with ProcessPoolExecutor(1, get_context("spawn")) as driver:
            seconds, memory = driver.submit(driver_cost, root, conf, f"{name}_files").result()
        lines.append([name, f"{1000 * seconds / files:.2f}", f"{memory / 1024 / files:.1f}"])
    report.table(
        f"The driver's share of an UPDATE that replaces {files:,} files of 19 columns, 16 to a "
        "task: planning, Ray's client, results and the commit.",
        ["Format", "CPU ms per file", "KiB per file"],
        lines,
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench ray", description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--files", type=int, default=4_000)
    options = parser.parse_args()
    os.environ.update(ENVIRONMENT)
    sys.path.insert(0, str(module_folder()))
    cpus = max(report.CORES // NODES, 1)
    with tempfile.TemporaryDirectory(prefix="sandur-bench-") as root, ray_cluster(cpus) as cluster:
        conf = {"sandur.ray.address": cluster.address, "sandur.threads": str(cpus * NODES)}
        report.heading("Ray", ["ray"])
        compare(Path(root), conf, options.rows, options.rounds)
        per_file(Path(root), conf, options.files)
        sys.modules["ray"].shutdown()


if __name__ == "__main__":
    main()
