"""What is on disk, for tests that check that nothing changed."""

from pathlib import Path


def contents(folder: Path) -> dict[Path, bytes]:
    """Every file below `folder`, except SQLite's, which may change while its rows do not."""
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and not path.name.startswith("catalog.db")
    }
