"""The manual's example for PyIceberg."""

from manual import ROOT, blocks_of

from tools.harness.cli import Sandur


def test_pyiceberg_opens_the_catalog(tmp_path, capsys):
    Sandur(tmp_path).execute("CREATE TABLE events USING iceberg AS SELECT 'launch' AS name")
    (example,) = (b.text for b in blocks_of(ROOT / "docs/catalog.md") if b.language == "python")
    exec(example.replace("/data/wh", str(tmp_path)), {})
    assert 'name: [["launch"]]' in capsys.readouterr().out
