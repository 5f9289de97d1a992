"""The wheel, the tarball and pip's builds work outside the checkout, without the toolchain."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from subprocess import PIPE

import pytest
from terminal import Terminal

ROOT = Path(__file__).parents[2]
CACHE = os.environ["SANDUR_CACHE"]
NEIGHBOURS = ["pyarrow==27.0.0", "duckdb==1.5.*"]
# A user's shell: nothing that `./dev` sets, apart from where it keeps its toolchain.
USER = {
    key: value
    for key, value in os.environ.items()
    if not key.startswith(("SANDUR_", "CCACHE_", "PYTHON", "LD_"))
} | {
    "PATH": os.pathsep.join(part for part in os.get_exec_path() if not part.startswith(CACHE)),
    "SANDUR_CACHE": CACHE,
}
BARE = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}


def run(*command, cwd, env=BARE):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def virtualenv(folder, *requirements):
    """Made from the machine's own Python. Returns its bin/."""
    run("python3", "-m", "venv", folder, cwd=ROOT, env=USER)
    run(
        folder / "bin/python",
        "-m",
        "pip",
        "install",
        "--no-compile",
        *requirements,
        cwd=ROOT,
        env=USER,
    )
    return folder / "bin"


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def dist(outside):
    run("./dev", "package", "--output", outside / "dist", cwd=ROOT, env=USER)
    return outside / "dist"


@pytest.fixture(scope="module")
def wheel(outside, dist):
    (file,) = dist.glob("*.whl")
    return virtualenv(outside / "a venv", file, *NEIGHBOURS)


@pytest.fixture(scope="module")
def tarball(outside, dist):
    (file,) = dist.glob("*.tar.gz")
    run("tar", "xf", file, cwd=outside)
    return (outside / file.name.removesuffix(".tar.gz")).rename(outside / "moved here")


@pytest.fixture(params=["wheel", "tarball"])
def program(request):
    folder = request.getfixturevalue(request.param)
    return folder / ("sandur" if request.param == "wheel" else "bin/sandur")


def test_demo(program, wheel, tmp_path):
    shutil.copytree(ROOT / "tools", tmp_path / "tools")
    env = BARE | {"SANDUR_BIN": str(program), "SANDUR_CACHE": str(tmp_path)}
    story = run(wheel / "python", "-m", "tools.demo", "--rows", "2000", cwd=tmp_path, env=env)
    for once_per_format in ("1999", "[NOT_NULL_CONSTRAINT_VIOLATION]", "|doe@example.com"):
        assert story.count(once_per_format) >= 2


def test_only_the_c_runtime_comes_from_the_machine(program, outside, tmp_path):
    command = [program, "--format", "csv"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=BARE, text=True, stdin=PIPE, stdout=PIPE
    ) as process:
        print("SELECT sum(id) AS total FROM range(9);", file=process.stdin, flush=True)
        assert process.stdout.readline() == "total\n"
        maps = Path(f"/proc/{process.pid}/maps").read_text()
    libraries = set(re.findall(r" (/.*\.so[.\d]*)$", maps, re.MULTILINE))
    assert any("duckdb" in path for path in libraries)
    foreign = {Path(path).name for path in libraries if not path.startswith(str(outside))}
    assert [
        name
        for name in foreign
        if not re.match(r"(ld|lib(c|dl|gcc_s|m|pthread|resolv|rt))\b", name)
    ] == []
    assert CACHE not in maps


def test_time_zones(program, tmp_path):
    script = """
        SET spark.sql.session.timeZone = Australia/Lord_Howe;
        SELECT timestamp_seconds(id) AS local, hour(timestamp_seconds(id)) AS hour
        FROM VALUES (1700000000), (1720000000) AS t(id)"""
    output = run(program, "--format", "csv", "-e", script, cwd=tmp_path)
    assert output.endswith("2023-11-15 09:13:20,9\n2024-07-03 20:16:40,20\n")


def test_the_shell_knows_the_machines_terminals(program, tmp_path):
    env = BARE | {"TERM": "xterm", "HOME": str(tmp_path)}
    terminal = Terminal([program, "--warehouse", tmp_path], env)
    try:
        terminal.wait_for("sandur>")
        assert "42" in terminal.run("SELECT 6 * 7;\r")
        assert "dumb terminal" not in terminal.received
    finally:
        terminal.close()


def test_no_library_looks_for_files_in_the_toolchain(tarball):
    libraries = list(tarball.glob("lib/sandur/lib/*"))
    assert libraries
    assert [file.name for file in libraries if CACHE.encode() in file.read_bytes()] == []


def test_the_command_ends_as_the_program_does(wheel, tmp_path):
    failed = subprocess.run(
        [wheel / "sandur", "-e", "SELECT * FROM absent"],
        cwd=tmp_path,
        env=BARE,
        capture_output=True,
    )
    assert failed.returncode == 1
    assert b"[TABLE_OR_VIEW_NOT_FOUND]" in failed.stderr


@pytest.mark.parametrize("scope", ["local", "global"])
@pytest.mark.parametrize("order", ["sandur pyarrow duckdb", "duckdb pyarrow sandur"])
def test_wheel_beside_pyarrow_and_duckdb(wheel, scope, order, tmp_path):
    script = shutil.copy(Path(__file__).with_name("package_story.py"), tmp_path)
    output = run(wheel / "python", script, scope, *order.split(), cwd=tmp_path)
    assert output.count("[NOT_NULL_CONSTRAINT_VIOLATION]") == 2
    assert "libduckdb-sandur.so" in output
    assert CACHE not in output


def test_cpp_example_builds_with_the_machines_compiler(tarball, wheel, tmp_path):
    examples = tarball / "share/doc/sandur/examples"
    run(
        "cmake", "-S", examples, "-B", ".", f"-DCMAKE_PREFIX_PATH={tarball}", cwd=tmp_path, env=USER
    )
    run("cmake", "--build", ".", cwd=tmp_path, env=USER)
    expected = (examples / "embed.out").read_text()
    assert run("./example_embed", "lake", cwd=tmp_path) == expected

    # As if the program linked another release of Arrow.
    (tmp_path / "arrow").symlink_to(next(wheel.parent.glob("lib/*/site-packages/pyarrow")))
    (arrow,) = tmp_path.glob("arrow/libarrow.so.*")
    env = BARE | {"LD_PRELOAD": str(arrow)}
    assert run("./example_embed", "other-lake", cwd=tmp_path, env=env) == expected


@pytest.mark.parametrize("source", ["folder", "git"])
def test_pip_builds_from_source(source, tmp_path):
    requirement = "."
    if source == "git":  # A repository of the files as they are now, committed or not.
        clone = tmp_path / "repository"
        shutil.copytree(
            ROOT,
            clone,
            ignore=lambda folder, names: [
                n for n in names if Path(folder) == ROOT and re.match(r"\.git$|build|dist", n)
            ],
        )
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for step in ("init", "add .", "commit --no-gpg-sign --message=Test"):
            run(*git, *step.split(), cwd=clone, env=USER)
        requirement = f"git+{clone.as_uri()}"
    installed = virtualenv(tmp_path / "venv", requirement)

    # With no other package in the virtualenv.
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert "ada@example.com" in run(installed / "python", "-c", example, cwd=tmp_path)
    query = ["--warehouse", "lake", "--format", "csv", "-e", "SELECT count(*) AS n FROM people"]
    assert run(installed / "sandur", *query, cwd=tmp_path) == "n\n1\n"
    shutil.rmtree(tmp_path)


def test_ray_is_an_extra_that_the_command_asks_for(wheel, tmp_path):
    script = "from importlib.metadata import requires; print(requires('sandur'))"
    assert (
        run(wheel / "python", "-c", script, cwd=tmp_path) == """['ray>=2.61; extra == "ray"']\n"""
    )
    statements = "CREATE TABLE t AS SELECT * FROM range(5); DELETE FROM t WHERE id % 2 = 0"
    command = [wheel / "sandur", "--conf", "sandur.executor=ray", "-e", statements]
    done = subprocess.run(command, cwd=tmp_path, env=BARE, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Inserted 5 rows" in done.stderr
    assert "[UNSUPPORTED_FEATURE] the executor `ray` needs the package ray" in done.stderr


def test_a_worker_from_the_wheel_knows_its_build(wheel, tmp_path):
    script = "from sandur import _native; print(_native.run_task(b'other', b'', 1).decode())"
    answer = run(wheel / "python", "-c", script, cwd=tmp_path)
    assert re.fullmatch(r"Sandur [\d.]+, build [0-9a-f]{16,}", answer.strip())
