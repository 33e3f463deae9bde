"""The steps of a hook's shell command, and which programs they run."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

_SUBSTITUTION = r"\$\([^()]*\) | `[^`]*`"
_COMMENT_OR_STEP = re.compile(
    rf"""
    [ \t]* \#[^\n]*
    | (?P<step> (?:
        \\. | '[^']*' | "(?:\\.|[^"\\])*" | {_SUBSTITUTION}
        | [<>]& | &>                    # redirections, which join nothing
        | [^;&|()\n\s] | [ \t]+(?![ \t\#])
    )+ )
    """,
    re.VERBOSE | re.DOTALL,
)
_SHELLS = ("sh", "bash", "zsh", "dash")
# Words after which the program or script is still to come.
_LEADING = re.compile(
    r"""
    \w+=.* | -.* | [\d.]+[smh]?         # a variable, an option, a time limit
    | (.*/)? (python[\d.]* | uv | poetry | pipenv | pdm | pipx | env | timeout | nice | nohup)
    | run | exec | time | if | then | else | [!{] | \$\{?\w*PYTHON.*
    """,
    re.VERBOSE | re.DOTALL,
)
# Those of python and of `uv run` that take a value.
_OPTIONS_WITH_A_VALUE = re.compile(
    r"-[WXp]|--(with(-\w+)?|python|project|directory|package|group|extra|env-file)"
)


class Step(NamedTuple):
    text: str
    start: int
    end: int


def steps(command: str) -> list[Step]:
    """What `;`, `&`, `|`, brackets and line ends divide, outside quotes."""
    found = _COMMENT_OR_STEP.finditer(command)
    return [Step(item[0].strip(), *item.span()) for item in found if (item["step"] or "").strip()]


def programs(command: str) -> Iterator[str]:
    """The file name of each program or script that runs, and of none that is only an argument."""
    for step in steps(command):
        for substitution in re.findall(_SUBSTITUTION, step.text, re.VERBOSE):
            yield from programs(substitution[1:-1].removeprefix("("))
        try:
            words = shlex.split(re.sub(_SUBSTITUTION, "$_", step.text, flags=re.VERBOSE))
        except ValueError:  # a quote is left open, so the shell runs nothing
            continue
        yield from _programs_among(iter(words))


def _programs_among(words: Iterator[str]) -> Iterator[str]:
    for word in words:
        if _OPTIONS_WITH_A_VALUE.fullmatch(word):
            next(words, "")
        elif re.fullmatch(r"-\w*c", word):  # a shell's command
            yield from programs(next(words, ""))
            return
        elif not _LEADING.fullmatch(word) and posixpath.basename(word) not in _SHELLS:
            yield posixpath.basename(word)
            return
