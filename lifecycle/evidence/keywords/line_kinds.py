"""Tells what a tool printed from what it merely showed: source code, documents and diffs."""

import re
from enum import IntEnum

# By judgement.
_LONGEST_MESSAGE = 400  # characters
_OPENING = 120  # characters of a longer line, in which it must be marked as a complaint
_MOST_WORDS = 16  # in a line of output that is no complaint


class Kind(IntEnum):
    LISTING = 0  # a line of some file
    PROSE = 1
    OUTPUT = 2
    COMPLAINT = 3  # output that is marked as an error or a warning
    COMMAND = 4


PROGRAMS = frozenset(
    """
    apt apt-get apk awk aws bash brew bun bundle bunx cargo cat cd chmod chown cmake composer conda
    cp curl cut dd deno df diff docker dotnet dpkg du echo eslint export find gcc gcloud gem gh git
    go gofmt golangci-lint gradle grep head helm jest jq just kill killall kubectl ln ls lsof make
    mise mkdir mv mvn mypy mysql node nohup npm npx perl pip pip3 pkill playwright pnpm poetry
    pre-commit prettier ps psql pytest python python3 rg rm rsync ruff rustc scp sed sh sleep sort
    sqlite3 ssh stat sudo systemctl tail tar terraform timeout touch tox tsc uv uvx vitest wc wget
    xargs yarn zsh
    """.split()
)
_LISTING = re.compile(
    r"""
    \s*\d+ (?:→|\t|\ ?\||[:-](?!\d))                # numbered, by a reader or by grep
    | [^\s:]+\.\w+ (?: -\d+- | :\d+:(?!\d|\ \S) | :(?![\d ]) )   # found by grep in a named file
    | \+ [\s\w/#*] | - (?:\t|\ \ |[\w/#*]) | @@     # a diff
    | \s* (?:[}\])]|//|/\*|\#\ |```) | \s+\*\            # a comment
    | \s* (?:return|raise|throw|except|catch|if|elif|else|for|def|func|class|const|let|var|import
            |from|export|assert|await|case)\b [ (:]
    """,
    re.VERBOSE,
)
_CODE_START = re.compile(
    r"""
    \s+ .* [,;] \s*$                                     # an item or a statement in a block
    | \s* [\w.]+ (?: (?<!Error)\(["'`f] | \ :?=\  )      # a call, or an assignment
    """,
    re.VERBOSE,
)
_CODE_ENDS = ("{", "(", "[", "),", ");", '")', "`)", '"))')
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")
_COMMAND = re.compile(r"(?:^|^\w+=\S+ |[$#>] |&& |; |\| |: ?[\"']?)([a-z][a-z0-9-]*) ")
_STATEMENT = re.compile(r"(?:\w+: )?(?:SELECT|SHOW|DROP|DELETE|ALTER|UPDATE|INSERT|TRUNCATE) ")
_COMPLAINT = re.compile(
    r"""
    (?i: \b(?:error|fatal|warning|warn|err|failed|failure|panic|hint)s?\b [\]>]? (?:\ \S+){0,2} [:!]
         | _error> )
    | (?:Error|Exception|Warning) (?:[:(]|\ \[|\s*$)
    | \b(?:ERROR|FAIL|FAILED|FATAL|WARN|WARNING|CONFLICT|ERR)\b
    | \bERR_ | \bnpm\ error | \bthrown:
    | \bline\ \d+:\  | ^\s*[✗✘✖×❌⚠] | :\d+:\d+:?\  | \(\d+,\d+\):\  | ^\s*\d+:\d+\ \  | ^E:?\s
    | ^[a-z/.][\w/.-]*:\ .*:\    # `prog: x: reason`
    """,
    re.VERBOSE,
)
_MAY_COMPLAIN = re.compile(r"[:!>✗✘✖×❌⚠]|[A-Z](?:[A-Z]{2}|rror|xception|arning)")
_ERROR_NAME = re.compile(r"[\w.]*(?:Error|Exception)\b")
_PROSE = re.compile(
    r"""
    ^\s*(?:[-*]|\#+)\  | ^\| | ` | \*\*                 # Markdown
    | \?\s*$ | \b(?:I|[Ww]e|[Ll]et\ me|should|[Ii]f|[Ww]hen)\b
    | ^[0-9a-f]{7,40}\  | ^\s*[✓✔√] | ^\s*\(pass\)      # the title of a commit, or of a test
    | ^\s\s+[a-z]                                       # the middle of a comment or of settings
    """,
    re.VERBOSE,
)


def plain(line: str) -> str:
    return _COLOUR.sub("", line) if "\x1b" in line else line


def kind_of(line: str) -> Kind:
    start = plain(line[:_LONGEST_MESSAGE])
    if start.startswith("`") and start.endswith("`") and "```" not in start:  # quoted output
        start = start[1:-1]
    is_long = len(line) > _LONGEST_MESSAGE
    if _LISTING.match(start):
        return Kind.LISTING
    if start.partition(": ")[0] in PROGRAMS:  # as Unix programs sign what they complain of
        return Kind.COMPLAINT
    complaint = _COMPLAINT.search(start) if _MAY_COMPLAIN.search(start) else None
    if _is_run(start, complaint.start() if complaint else len(start)):
        return Kind.COMMAND
    opens_with_a_complaint = complaint and _ERROR_NAME.match(start)
    is_code = start.rstrip().endswith(_CODE_ENDS) or _CODE_START.match(start)
    if is_code and not (is_long or opens_with_a_complaint):
        return Kind.LISTING
    if complaint and not (is_long and complaint.start() > _OPENING):
        return Kind.COMPLAINT
    is_wordy = is_long or sum(map(str.isalpha, start.split())) > _MOST_WORDS
    return Kind.PROSE if is_wordy or _PROSE.search(start) else Kind.OUTPUT


def _is_run(line: str, end: int) -> bool:
    """Whether a command starts before `end`."""
    programs = _COMMAND.findall(line, 0, end)
    return not PROGRAMS.isdisjoint(programs[:2]) or bool(_STATEMENT.match(line))
