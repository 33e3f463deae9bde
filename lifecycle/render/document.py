"""The blocks that every output is made of. Their text is plain, with users' words in code spans."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["", "good", "bad", "warn", "dim"]


@dataclass
class Heading:
    text: str
    level: int = 2
    tone: Tone = ""


@dataclass
class Paragraph:
    text: str
    tone: Tone = ""


@dataclass
class Bullets:
    items: Sequence[str]


@dataclass
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str = ""  # l or r for each column; left by default


@dataclass
class Diff:
    text: str


@dataclass
class Folded:
    summary: str
    blocks: "list[Block]"


Block = Heading | Paragraph | Bullets | Table | Diff | Folded


def section(title: str, *blocks: Block, level: int = 2) -> list[Block]:
    """Nothing at all, unless it has a table or list with something in it."""
    present = [block for block in blocks if not _is_empty(block)]
    has_content = any(not isinstance(block, Paragraph) for block in present)
    return [Heading(title, level), *present] if has_content else []


def _is_empty(block: Block) -> bool:
    return (isinstance(block, Table) and not block.rows) or (isinstance(block, Bullets) and not block.items)


def shortened(items: Sequence[str], most: int) -> Bullets:
    rest = [f"…and {len(items) - most:,} more."] if len(items) > most else []
    return Bullets([*items[:most], *rest])
