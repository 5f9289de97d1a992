"""One warehouse, one Spark and one of each server for the whole run, started when first needed."""

import itertools
import secrets
from contextlib import ExitStack

import pytest
from lakes import Lake
from twins import Twins

from tools.harness.cli import Sandur
from tools.harness.servers import AWS_ENVIRONMENT, Servers
from tools.harness.spark import SANDUR_CONF, TINY_DATA, Spark

TABLE_NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def warehouse(tmp_path_factory):
    return tmp_path_factory.mktemp("warehouse")


@pytest.fixture(scope="session")
def sandur(warehouse):
    return Sandur(warehouse, SANDUR_CONF)


@pytest.fixture(scope="session")
def started_spark(warehouse):
    engine = Spark(warehouse, TINY_DATA | {"parquet.block.row.count.limit": "100"})
    yield engine
    engine.close()


@pytest.fixture(scope="module")
def spark(started_spark, request):
    """Interprets expressions, which saves a third of its time, unless they are the subject."""
    mode = "FALLBACK" if request.path.name.startswith("test_queries") else "NO_CODEGEN"
    started_spark.session.conf.set("spark.sql.codegen.factoryMode", mode)
    return started_spark


@pytest.fixture
def twins(sandur, spark):
    """Makes a pair of tables in the given format."""
    return lambda table_format: Twins(sandur, spark, table_format, f"t{next(TABLE_NUMBERS)}")


@pytest.fixture(scope="session")
def servers():
    with Servers() as started:
        yield started


@pytest.fixture(scope="session")
def s3(servers):
    return servers.s3


@pytest.fixture(scope="session")
def glue(servers):
    return servers.glue


@pytest.fixture(scope="session")
def hive(servers):
    return servers.hive


@pytest.fixture(scope="session")
def rest(servers):
    return servers.rest


@pytest.fixture
def unique():
    """A name for a namespace or a prefix on a server that other tests share."""
    return f"n{secrets.token_hex(5)}"


@pytest.fixture
def open_lake(servers, tmp_path, unique, monkeypatch):
    """Opens a catalog of the given kind, and creates the test's namespace in it."""
    for name, value in AWS_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    with ExitStack() as stack:

        def open_one(kind, table_format="iceberg"):
            lake = stack.enter_context(Lake(kind, table_format, servers, tmp_path, unique))
            lake.execute("CREATE NAMESPACE $db")
            return lake

        yield open_one
