"""Writes on a real Ray cluster of two nodes, to tables on S3, give what threads give."""

import io
import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from bucket import is_data
from deltalake import DeltaTable
from pyiceberg.table import StaticTable

from tools.harness.proxy import HangUp, Proxy, When
from tools.harness.ray_cluster import ENVIRONMENT, module_folder, ray_cluster
from tools.harness.servers import AWS_ENVIRONMENT, BUCKET, S3

os.environ.update(ENVIRONMENT)
sys.path.insert(0, str(module_folder()))
import ray
import sandur as module

FORMATS = ["iceberg", "delta"]
MERGE_ON_READ = {
    "iceberg": "'format-version' = '3', "
    + ", ".join(f"'write.{verb}.mode' = 'merge-on-read'" for verb in ("update", "delete", "merge")),
    "delta": "'delta.enableDeletionVectors' = 'true', 'delta.enableChangeDataFeed' = 'true'",
}
ROWS = "SELECT id, concat('user', id, '@example.org') AS mail, id / 8 AS score, id % 4 AS shard"
STORY = [
    "INSERT INTO {t} SELECT id + 10000, upper(mail), score, shard FROM {t} WHERE id % 3 = 0",
    "COPY INTO {t} FROM '{files}/parquet' FILEFORMAT = PARQUET",
    "COPY INTO {t} FROM '{files}/csv' FILEFORMAT = CSV",
    "UPDATE {t} SET mail = sha2(mail, 256), shard = IF(id % 50 = 0, 9, shard) WHERE id % 5 = 0",
    "DELETE FROM {t} WHERE id % 7 = 1",
    "MERGE INTO {t} t USING (" + ROWS + " FROM range(3900, 4100)) s ON t.id = s.id "
    "WHEN MATCHED AND t.id % 2 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET score = -s.score "
    "WHEN NOT MATCHED THEN INSERT *",
    "OPTIMIZE {t}",
    "ERASE FROM {t} WHERE mail IN ('user2@example.org', 'user3@example.org')",
]


@pytest.fixture(scope="module")
def cluster():
    with ray_cluster(cpus_per_node=1) as started:
        yield started
        ray.shutdown()


class Lake:
    """Two sessions on the same bucket. The one that uses Ray goes through a proxy."""

    def __init__(self, s3, proxy, cluster, folder, prefix):
        self.s3, self.proxy, self.prefix = s3, proxy, prefix
        self.root = f"s3://{BUCKET}/{prefix}"
        self.conf = S3(proxy.url).hadoop_conf | {
            "sandur.ray.address": cluster.address,
            "sandur.task.bytes": "100kb",
        }
        self.local = module.connect(folder, s3.hadoop_conf)
        self.ray = module.connect(folder, self.conf, executor="ray")

    def create(self, table_format, name, properties=""):
        table = f"{table_format}.`{self.root}/{name}`"
        self.local.sql(
            f"CREATE TABLE {table} USING {table_format} PARTITIONED BY (shard) "
            f"{properties and f'TBLPROPERTIES ({properties})'} AS {ROWS} FROM range(4000)"
        )
        return table

    def rows(self, table):
        return self.local.sql(f"SELECT * FROM {table} ORDER BY id, mail").toArrow()

    def objects(self, name):
        return self.s3.keys(f"{self.prefix}/{name}/")

    def put_sources(self):
        for part in range(3):
            rows = self.local.sql(f"{ROWS} FROM range({20000 + 500 * part}, {20500 + 500 * part})")
            parquet = io.BytesIO()
            pq.write_table(rows.toArrow(), parquet, row_group_size=100)
            csv = f"id,mail,score,shard\n{30000 + part},a,1.5,0\n{31000 + part},,,1\n"
            for name, body in {"parquet": parquet.getvalue(), "csv": csv}.items():
                key = f"{self.prefix}/files/{name}/{part}.{name}"
                self.s3.client.put_object(Bucket=BUCKET, Key=key, Body=body)

    def read_with_peer(self, table_format, name):
        if table_format == "delta":
            options = AWS_ENVIRONMENT | {"AWS_ENDPOINT_URL": self.s3.url, "allow_http": "true"}
            table = DeltaTable(f"{self.root}/{name}", storage_options=options)
            return pa.table(table.scan())
        version = int(self.s3.read(f"{self.prefix}/{name}/metadata/version-hint.text"))
        metadata = f"{self.root}/{name}/metadata/v{version}.metadata.json"
        return StaticTable.from_metadata(metadata, self.s3.properties).scan().to_arrow()


@pytest.fixture
def lake(s3, cluster, tmp_path, unique, caplog):
    caplog.set_level(logging.INFO, "sandur")
    with Proxy(s3.url) as proxy:
        yield Lake(s3, proxy, cluster, tmp_path, unique)


def tasks_run(caplog):
    return max(map(int, re.findall(r"(\d+) of \1 tasks", caplog.text)), default=0)


def counts(frame):
    if (summary := frame.writeSummary) is None:
        return frame.columns
    return summary.rows_inserted, summary.rows_updated, summary.rows_deleted, summary.committed


def uploads_data(request):
    return request.method == "PUT" and is_data(request)


def test_the_cluster_has_two_nodes_on_loopback(lake):
    lake.ray.sql(f"DELETE FROM {lake.create('delta', 't')} WHERE id % 2 = 0")
    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"] * 2


@pytest.mark.parametrize("merge_on_read", [False, True])
@pytest.mark.parametrize("table_format", FORMATS)
def test_every_statement_does_what_it_does_locally(lake, table_format, merge_on_read, caplog):
    properties = MERGE_ON_READ[table_format] if merge_on_read else ""
    here, there = (lake.create(table_format, name, properties) for name in ("here", "there"))
    lake.put_sources()
    for statement in STORY:
        expected = lake.local.sql(statement.format(t=here, files=f"{lake.root}/files"))
        text = statement.format(t=there, files=f"{lake.root}/files")
        assert lake.ray.sql(f"EXPLAIN {text}").collect()[-1].plan.startswith("Runs on ray")
        caplog.clear()
        assert counts(lake.ray.sql(text)) == counts(expected), text
        assert tasks_run(caplog) > 1, text
        assert lake.rows(there) == lake.rows(here), text
    theirs = lake.read_with_peer(table_format, "there")
    assert sorted(theirs.to_pylist(), key=lambda row: row["id"]) == lake.rows(here).to_pylist()
    assert not any(b"user2@example.org" in lake.s3.read(key) for key in lake.objects("there"))


@pytest.mark.parametrize("table_format", FORMATS)
def test_a_worker_that_is_killed_changes_no_result(lake, cluster, table_format):
    here, there = (lake.create(table_format, name) for name in ("here", "there"))
    update = "UPDATE {} SET score = score + 1"
    killed = []

    def kill_after_upload(request, forward):
        forward(request)
        killed.extend(cluster.busy_workers())
        for pid in killed:
            os.kill(pid, signal.SIGKILL)
        raise HangUp

    with lake.proxy.rule(When(uploads_data, kill_after_upload, skip=1)):
        assert counts(lake.ray.sql(update.format(there))) == (0, 4000, 0, True)
    lake.local.sql(update.format(here))
    assert killed
    assert lake.rows(there) == lake.rows(here)
    # The dead attempt's file is there, and is no part of the table.
    assert len(lake.objects("there")) > len(lake.objects("here"))


@pytest.mark.parametrize("table_format", FORMATS)
def test_a_failed_job_commits_nothing(lake, table_format):
    table = lake.create(table_format, "t")
    lake.local.sql(f"ALTER TABLE {table} ADD CONSTRAINT small CHECK (score < 1000)")
    rows, objects = lake.rows(table), lake.objects("t")
    with pytest.raises(module.errors.ConstraintViolationException, match="id = 3999"):
        lake.ray.sql(f"UPDATE {table} SET score = IF(id = 3999, 1000, 0)")
    assert lake.rows(table) == rows
    assert [key for key in lake.objects("t") if not key.endswith(".parquet")] == [
        key for key in objects if not key.endswith(".parquet")
    ]


def test_a_task_that_always_dies_fails_the_job(lake, cluster):
    table = lake.create("delta", "t")
    rows = lake.rows(table)

    def kill(request, forward):
        for pid in cluster.busy_workers():
            os.kill(pid, signal.SIGKILL)
        raise HangUp

    lake.ray.conf.set("sandur.ray.task.retries", 0)
    with (
        lake.proxy.rule(When(uploads_data, kill)),
        pytest.raises(module.SandurError, match="Ray could not run a task: WorkerCrashedError"),
    ):
        lake.ray.sql(f"UPDATE {table} SET score = 0")
    assert lake.rows(table) == rows


def test_ctrl_c_stops_the_job(lake, cluster):
    table = lake.create("iceberg", "t")
    rows, objects = lake.rows(table), lake.objects("t")
    stopped = threading.Event()

    def interrupt(request, forward):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        stopped.wait(1)
        raise HangUp

    def hang_up(request, forward):
        raise HangUp

    with (
        lake.proxy.rule(When(uploads_data, hang_up, times=None)),
        lake.proxy.rule(When(uploads_data, interrupt)),
    ):
        with pytest.raises(KeyboardInterrupt):
            lake.ray.sql(f"UPDATE {table} SET score = 0")
        stopped.set()
        while cluster.busy_workers():
            time.sleep(0.05)
    assert (lake.rows(table), lake.objects("t")) == (rows, objects)


def test_contract_check(lake, tmp_path, caplog):
    table = lake.create("iceberg", "t")
    contract = tmp_path / "t.sql"
    contract.write_text(
        "CREATE TABLE t (id BIGINT, mail VARCHAR(19), score DOUBLE, shard TINYINT,"
        "CONSTRAINT low CHECK (score < 400)) USING delta"
    )
    expected = module.contract.check(contract, table, session=lake.local)
    assert [(found.rule, found.rows) for found in expected.violations] == [
        ("too-long", 3000),
        ("failed-constraint", 800),
    ]
    assert repr(module.contract.check(contract, table, session=lake.ray)) == repr(expected)
    assert tasks_run(caplog) > 1


def test_workers_use_a_catalogs_own_storage_settings(open_lake, cluster, tmp_path, caplog):
    caplog.set_level(logging.INFO, "sandur")
    catalog = open_lake("rest")
    catalog.execute(f"CREATE TABLE $db.t PARTITIONED BY (shard) AS {ROWS} FROM range(40)")
    conf = catalog.conf | {"sandur.ray.address": cluster.address, "sandur.task.bytes": "1kb"}
    session = module.connect(tmp_path / "w", conf, executor="ray")
    session.sql(catalog.sql("UPDATE $db.t SET score = 1"))
    assert tasks_run(caplog) == 4
    assert session.sql(catalog.sql("SELECT sum(score) FROM $db.t")).collect()[0][0] == 40


def run_command(lake, package, *arguments):
    """As the wheel's `sandur` command would."""
    settings = [f"--conf={key}={value}" for key, value in lake.conf.items()]
    command = [sys.executable, "-c", "from tools.package.command import main; main()"]
    return subprocess.run(
        [*command, f"--warehouse={lake.local.warehouse}", *settings, *arguments],
        env=os.environ | {"PYTHONPATH": str(package)},
        capture_output=True,
        text=True,
    )


def test_the_command(lake, tmp_path):
    table = lake.create("delta", "t")
    (tmp_path / "ray.conf").write_text("sandur.executor ray\n")
    delete = f"DELETE FROM {table} WHERE id % 2 = 0"
    options = ["--properties-file", str(tmp_path / "ray.conf"), "--format=csv"]
    done = run_command(lake, module_folder(), *options, "-e", f"EXPLAIN {delete}; {delete}")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "Runs on ray")
    assert [line.partition(",")[0] for line in done.stderr.splitlines()][1:] == [
        "Deleted 2000 rows"
    ]
    assert len(lake.rows(table)) == 2000


def test_a_worker_with_another_version_is_refused(lake, tmp_path):
    table = lake.create("iceberg", "t")
    objects = lake.objects("t")
    package = shutil.copytree(module_folder() / "sandur", tmp_path / "other" / "sandur")
    (library,) = package.glob("*.so")
    notes = subprocess.run(["readelf", "-n", library], capture_output=True, text=True).stdout
    build = re.search(r"Build ID: (\w+)", notes)[1]
    library.write_bytes(library.read_bytes().replace(bytes.fromhex(build), bytes(len(build) // 2)))
    delete = f"DELETE FROM {table} WHERE id % 2 = 0"
    done = run_command(lake, package.parent, "--conf=sandur.executor=ray", "-e", delete)
    assert done.returncode == 1
    assert f"a worker has Sandur {module.__version__}, build {build}, but" in done.stderr
    assert lake.objects("t") == objects
