import json
import re
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from manual import ROOT, blocks_of
from sandur import errors


@pytest.fixture
def shell(spark, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    shell = InteractiveShell.instance(enable_tip=False)
    shell.display_formatter.active_types = shell.display_formatter.format_types
    shell.run_line_magic("load_ext", "sandur")
    yield shell
    shell.history_manager.end_session()
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def run(shell, cell):
    """What the cell printed, and the HTML that it showed."""
    with capture_output() as captured:
        result = shell.run_cell(cell)
    result.raise_error()
    assert captured.stderr == ""
    shown = [output.data for output in captured.outputs]
    shown.append(shell.display_formatter.format(result.result)[0])
    return captured.stdout + "".join(data.get("text/html", "") for data in shown)


def test_the_example_notebook(shell):
    cells = json.loads((ROOT / "examples/tour.ipynb").read_text())["cells"]
    shown = [run(shell, "".join(cell["source"])) for cell in cells if cell["cell_type"] == "code"]
    assert "Inserted 3 rows." in shown[1]
    assert re.findall("<tr><td>(.*?)</td>", shown[2]) == ["4", "1", "3"]
    assert "<td>Reykjavík</td><td>20.0</td>" in shown[3]
    assert "|     東京|    41.0|" in shown[4]
    assert re.search(
        "catalog pointer.*manifest list.*manifests: 2.*data and delete files: 3", shown[5]
    )


def test_the_manuals_examples(spark, capsys):
    blocks = [block for block in blocks_of(ROOT / "docs/python.md") if block.language == "python"]
    assert len(blocks) > 4
    variables = {}
    for block in blocks:
        exec(compile(block.text, block.place, "exec"), variables)
        assert capsys.readouterr().out.strip() == (block.output or "").strip(), block.place


@pytest.mark.parametrize(
    "text", ["' OR true --", 'a"; DROP TABLE t', "\\", "` x", "${n}", "*/ 1 /*"]
)
def test_variables_stay_text(shell, text):
    shell.user_ns.update(s=text, n=-5, folder=Path("a/b"))
    cell = """%%sql out\nSELECT /* ${s} /* */ ' */ '${s}' AS `${s}`, "<${s}>", 1-${n}, r'${folder}' -- ' ${s}"""
    run(shell, cell)
    out = shell.user_ns["out"]
    assert (out.columns[0], out.first()) == (text, (text, f"<{text}>", 6, "a/b"))
    with pytest.raises(errors.IllegalArgumentException, match="not a plain name"):
        run(shell, "%sql SELECT ${s}")
    with pytest.raises(errors.IllegalArgumentException, match="backslash"):
        run(shell, r"%sql SELECT 'C:\${s}'")


def test_html_is_escaped(shell, spark):
    text = "<img src=x>&$a$"
    escaped = "&lt;img src=x&gt;&amp;<span>$</span>a<span>$</span>"
    frame = spark.createDataFrame([(text,)] * 21, [text])
    assert frame._repr_html_().count(escaped) == 21
    assert "only showing top 20 rows" in frame._repr_html_()
    frame.toDF("a").write.format("delta").save(text)
    tree = spark.files(f"delta.`{Path(text).absolute()}`")
    assert escaped in tree._repr_html_()
    assert re.sub(r" \(.*?\)|part-.*| at .*", "", str(tree)).splitlines()[1:] == [
        "└── newest log entry: _delta_log/00000000000000000000.json",
        "    ├── other log files: 1",
        "    │   └── _delta_log/00000000000000000000.crc",
        "    └── data and delete files: 1",
        "        └── ",
    ]
