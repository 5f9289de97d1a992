import os
import subprocess

import pytest

from tools.harness.cli import Sandur


@pytest.fixture(params=["iceberg", "delta"])
def table_format(request):
    return request.param


@pytest.fixture
def sandur(tmp_path):
    return Sandur(tmp_path / "warehouse")


@pytest.fixture
def cli(tmp_path):
    """Runs the program in an empty folder, checks its exit status, and gives its output."""

    def run(*arguments, status=0, stdin="", env=None):
        inherited = {key: value for key, value in os.environ.items() if key != "SANDUR_WAREHOUSE"}
        done = subprocess.run(
            [os.environ["SANDUR_BIN"], *arguments],
            input=stdin.encode(),
            capture_output=True,
            cwd=tmp_path,
            env=inherited | (env or {}),
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    return run
