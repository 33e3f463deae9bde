"""The cap on what the judge spends in a day, in one clone."""

import time
from contextlib import suppress

from lifecycle.workspace.disk import replace_file
from lifecycle.workspace.places import private_path

_BYTES_IN_A_TOKEN = 3  # by judgement, on the low side: JSON and code take more than prose does


def tokens_for(prompt: str, answer_tokens: int) -> int:
    """An estimate of one call."""
    return len(prompt.encode(errors="replace")) // _BYTES_IN_A_TOKEN + answer_tokens


def spent_today(root: str) -> int:
    with suppress(OSError, ValueError), open(_file(root), encoding="ascii") as file:
        day, tokens = file.read().split()
        if day == _today():
            return int(tokens)
    return 0


def spend(root: str, tokens: int) -> None:
    """Less than 0 gives some back. The caller holds the judge's lock."""
    replace_file(_file(root), f"{_today()} {max(0, spent_today(root) + tokens)}\n".encode())


def _today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime())


def _file(root: str) -> str:
    return private_path(root, "judge-spending.txt")
