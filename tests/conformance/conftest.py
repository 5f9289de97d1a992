"""One warehouse and one Spark for the whole run."""

import itertools

import pytest
from twins import Twins

from tools.harness.cli import Sandur
from tools.harness.spark import SANDUR_CONF, TINY_DATA, Spark

TABLE_NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def warehouse(tmp_path_factory):
    return tmp_path_factory.mktemp("warehouse")


@pytest.fixture(scope="session")
def sandur(warehouse):
    return Sandur(warehouse, SANDUR_CONF)


@pytest.fixture(scope="session")
def spark(warehouse):
    engine = Spark(warehouse, TINY_DATA | {"parquet.block.row.count.limit": "100"})
    yield engine
    engine.close()


@pytest.fixture
def twins(sandur, spark):
    """Makes a pair of tables in the given format."""
    return lambda table_format: Twins(sandur, spark, table_format, f"t{next(TABLE_NUMBERS)}")
