"""The cap on what the judge spends in a day, in one clone."""

import time
from contextlib import suppress

from lifecycle.workspace.disk import replace_file
from lifecycle.workspace.places import private_path

# By judgement, on the high side: JSON and code take more tokens than prose does.
_CHARACTERS_IN_A_TOKEN = 3
_ANSWER_TOKENS = 1000


def tokens_for(prompt: str) -> int:
    """An estimate, with the answer. The judge may be any command, so it cannot be asked."""
    return len(prompt.encode(errors="replace")) // _CHARACTERS_IN_A_TOKEN + _ANSWER_TOKENS


def spent_today(root: str) -> int:
    with suppress(OSError, ValueError), open(_file(root), encoding="ascii") as file:
        day, tokens = file.read().split()
        if day == _today():
            return int(tokens)
    return 0


def spend(root: str, tokens: int) -> None:
    """Call it first, so that a call that fails counts too. The caller holds the judge's lock."""
    replace_file(_file(root), f"{_today()} {spent_today(root) + tokens}\n".encode())


def _today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime())


def _file(root: str) -> str:
    return private_path(root, "judge-spending.txt")
