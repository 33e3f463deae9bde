"""Blocks as GitHub's Markdown."""

from collections.abc import Sequence

from lifecycle.render.document import Block, Bullets, Diff, Folded, Heading, Paragraph, Table
from lifecycle.text import fence, printable


def to_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def fitted(blocks: Sequence[Block], limit: int) -> str:
    """Within `limit` bytes. The longest blocks go first, each as a whole, so that no code span is left open."""
    parts = list(map(_block, blocks))
    while sum(len(part.encode()) + 2 for part in parts) > limit:
        longest = max(range(len(parts)), key=lambda at: len(parts[at]))
        if len(parts[longest]) > 100:
            parts[longest] = "*A part was left out for length.*"
        else:
            parts.pop()
    return "\n\n".join(parts) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {text}"
        case Paragraph(text, tone):
            return f"> [!WARNING]\n> {text}" if tone == "warn" else text
        case Bullets(items):
            return "\n".join(f"- {item}" for item in items)
        case Table(header, rows, align):
            rule = ["--:" if side == "r" else "---" for side in align.ljust(len(header))]
            return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in (header, rule, *rows))
        case Diff(text):
            return f"{fence(text, 3)}diff\n{printable(text)}\n{fence(text, 3)}"
        case Folded(summary, blocks):
            return f"<details><summary>{summary}</summary>\n\n{to_markdown(blocks)}\n</details>"


def _cell(text: str) -> str:
    return text.replace("|", "\\|")
