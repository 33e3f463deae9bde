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

# Words by which a sentence's file need not exist: it is forbidden, new, an example, or history.
_BEFORE = re.compile(
    r"(?i)\b(?:not|don['’]t|no|never|avoid|bad|instead of|rather than|creates?|generates?"
    r"|writes? to|e\.g|example|such as|like|formerly|removed|deleted|replaces?|replaced)\b"
)
_AFTER = re.compile(r"(?i)\W*(?:was|were|used to|has been|is gone|is no longer|no longer)\b")
_SENTENCE_END = re.compile(r"(?<!e\.g)[.!?] ")
_EXAMPLE = re.compile(
    r"""
    (?i: (?:\b|_) (?:foo|bar|baz|examples?|sample|my|your|some|new|xxx|path/to) (?:\b|_) )
    | (?i: name(?:\b|_) | /(?:file|tool|script|module)\. )
    | [A-Z]{4,}[-/]    # as in YYYY-MM-DD
    """,
    re.VERBOSE,
)


class Reference(NamedTuple):
    # A link or an import must lead somewhere. A mention may be an example, or a file to be made.
    kind: Literal["link", "mention", "task"]
    target: str
    line: int  # in the file
    runner: str = ""


def references(piece: Piece) -> Iterator[Reference]:
    above = piece.line - 1
    lines = markdown.lines_of(piece.text)
    if piece.readers and not piece.is_called:
        for span in markdown.imports(piece.text):
            if span.text.endswith(".md") and not _NO_FILE.search(span.text):
                yield Reference("link", span.text, above + span.line)
    for kind, text, line in markdown.spans(piece.text):
        if kind == "link":
            target = unquote(text).partition("#")[0]
            is_a_path = re.search(r"\.\w|/", target) and not _NO_FILE.search(target)
            if is_a_path and not _EXAMPLE.search(target):
                yield Reference("link", target, above + line)
            continue
        whole_line = lines[min(line, len(lines)) - 1]
        for path in _PATH.findall(text):
            is_plainly_a_file = "/" in path and "." in path.rpartition("/")[2]
            if (kind == "code" or is_plainly_a_file) and _is_meant(path, whole_line):
                yield Reference("mention", path, above + line)
        for task in _TASK.finditer(text.strip()) if kind != "text" else ():
            yield Reference("task", task["task"], above + line, task["runner"])


def _is_meant(path: str, line: str) -> bool:
    """Whether a line speaks of a file as one that is there."""
    before, _, after = line.partition(path)
    sentence = _SENTENCE_END.split(before)[-1]
    is_hedged = _BEFORE.search(sentence) or _AFTER.match(after)
    return not (is_hedged or path.startswith("..") or _EXAMPLE.search(path))
