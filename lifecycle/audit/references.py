"""The files and commands that a piece of guidance names."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from lifecycle.audit.guidance import Piece
from lifecycle.workspace import markdown

_PATH = re.compile(
    r"""
    (?<![\w/.$~*{<>:@\\-])
    (?: (?:[\w.-]+/)+ [\w.-]*[\w/] | [\w-]+(?:\.[\w-]+)*\.[a-z]{1,5} | [\w.-]+/ )
    (?![\w/*{<$(-]|\.\w)
    """,
    re.VERBOSE,
)
_TASK = re.compile(
    r"(?:^|(?<=[;&|$] ))(?P<runner>make|just|mise run|(?:npm|pnpm|yarn|bun) run)"
    r" (?P<task>\w[\w:.-]*\w)(?=\s|$)"
)
_NO_FILE = re.compile(r"^(?:[a-z][a-z0-9+.-]*:|[#/~])|[<>{}*$]|\.\.\.")


class Reference(NamedTuple):
    # A link or an import must lead somewhere. A mention may be an example, or a file to be made.
    kind: Literal["link", "mention", "task"]
    target: str
    line: int  # in the file
    runner: str = ""


def references(piece: Piece) -> Iterator[Reference]:
    above = piece.line - 1
    if piece.readers and not piece.is_called:
        for span in markdown.imports(piece.text):
            if span.text.endswith(".md") and not _NO_FILE.search(span.text):
                yield Reference("link", span.text, above + span.line)
    for kind, text, line in markdown.spans(piece.text):
        if kind == "link":
            target = unquote(text).partition("#")[0]
            if re.search(r"\.\w|/", target) and not _NO_FILE.search(target):
                yield Reference("link", target, above + line)
            continue
        for path in _PATH.findall(text):
            is_plainly_a_file = "/" in path and "." in path.rpartition("/")[2]
            if kind == "code" or is_plainly_a_file:
                yield Reference("mention", path, above + line)
        for task in _TASK.finditer(text.strip()) if kind != "text" else ():
            yield Reference("task", task["task"], above + line, task["runner"])
