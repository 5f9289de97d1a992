import os
import subprocess
import sys
from pathlib import Path

import pytest

# Where the build leaves the package.
sys.path.insert(0, str(Path(os.environ["SANDUR_BUILD"]) / "python"))


@pytest.fixture
def spark(tmp_path, monkeypatch):
    import sandur

    monkeypatch.chdir(tmp_path)
    with sandur.connect("lake") as session:
        yield session


@pytest.fixture(params=["iceberg", "delta"])
def table_format(request):
    return request.param


@pytest.fixture
def run_python(tmp_path):
    """Runs a script in a process of its own, and returns what it printed."""

    def run(script):
        environment = {**os.environ, "PYTHONPATH": f"{os.environ['SANDUR_BUILD']}/python"}
        command = [sys.executable, "-c", script]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
