"""Blocks for a terminal: short, aligned and coloured."""

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence

import click

from lifecycle.render.document import Block, Bullets, Diff, Folded, Heading, Paragraph, Table
from lifecycle.text import CODE_SPAN, printable

_COLOURS = {"good": "green", "bad": "red", "warn": "yellow", "helpful": "green", "harmful": "red"}
_DIFF_COLOURS = {"+": "green", "-": "red"}


def to_terminal(blocks: Sequence[Block], width: int) -> str:
    parts = []
    for block in blocks:
        parts += ["\n".join(_lines(block, width)), "\n" if isinstance(block, Heading) and block.level > 1 else "\n\n"]
    return "".join(parts).rstrip("\n") + "\n"


def _lines(block: Block, width: int) -> Iterator[str]:
    match block:
        case Heading(text, _, tone):
            yield click.style(_bare(text), bold=True, fg=_COLOURS.get(tone))
        case Paragraph(text, tone):
            for line in _wrap(text, width, "! " if tone == "warn" else ""):
                yield click.style(line, fg=_COLOURS.get(tone), dim=tone == "dim") if tone else line
        case Bullets(items):
            for item in items:
                yield from _wrap(item, width, "  - ")
        case Table():
            yield from _table(block)
        case Diff(text):
            for line in printable(text).split("\n"):
                colour = None if line.startswith(("+++ ", "--- ")) else _DIFF_COLOURS.get(line[:1])
                yield "  " + click.style(line, fg=colour, dim=not colour)
        case Folded(_, blocks):
            yield to_terminal(blocks, width).rstrip("\n")


def _wrap(text: str, width: int, lead: str) -> list[str]:
    return textwrap.wrap(
        text,
        width,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _table(table: Table) -> Iterator[str]:
    rows = [list(map(_bare, row)) for row in (table.header, *table.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        cells = []
        for text, size, side in zip(row, widths, table.align.ljust(len(row)), strict=True):
            pad, colour = " " * (size - _width(text)), _COLOURS.get(text)
            shown = click.style(text, fg=colour, dim=not number) if text and (colour or not number) else text
            cells.append(pad + shown if side == "r" else shown + pad)
        yield ("  " + "  ".join(cells)).rstrip()


def _bare(text: str) -> str:
    """A code span that is a whole cell or ends a heading needs no marks."""
    return CODE_SPAN.sub(
        lambda span: span[2].strip() if span.end() == len(text) and text.count("`") == 2 else span[0], text
    )


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
