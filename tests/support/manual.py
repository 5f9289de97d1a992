"""The fenced blocks of the README and the manual."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```\n", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    # A `text` block that follows with no prose between shows what this one prints.
    output: str | None


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text()
    blocks = []
    for found in FENCE.finditer(text):
        following = FENCE.match(text, found.end() + 1)
        output = following[3] if following and following[2] == "text" else None
        line = text.count("\n", 0, found.start()) + 1
        blocks.append(Block(f"{page.name}:{line}", found[2], found[3], output))
    return blocks
