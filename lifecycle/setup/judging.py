"""The judge, as `init` chooses it and `doctor` checks it."""

import os
import shlex
import shutil
import time
from collections.abc import Iterator

from lifecycle.harnesses.interface import Check
from lifecycle.harnesses.local import LocalTranscripts
from lifecycle.harnesses.registry import HARNESSES
from lifecycle.recorder.judge import budget, digest
from lifecycle.recorder.judge.backlog import Finished, finished_sessions
from lifecycle.recorder.trust import is_trusted
from lifecycle.text import count, quote
from lifecycle.workspace.config import Config, read_toml
from lifecycle.workspace.places import CONFIG
from lifecycle.workspace.times import DAY, date_of

_FAILURE_DAYS = 7
_PROMPTS_IN_A_SESSION = 2
_DOLLARS_FOR_A_MILLION_TOKENS = 1  # an example, and said to be one


def choose_judge(root: str) -> str:
    """The CLI of the agent that is most in use here. Empty if none is installed."""
    by_use = sorted(
        HARNESSES,
        key=lambda harness: (len(harness.transcripts(root)), harness.is_set_up(root)),
        reverse=True,
    )
    commands = [harness.judge_command(root) for harness in by_use]
    return next((command for command in commands if _can_be_found(command, root)), "")


def _can_be_found(command: str, root: str) -> bool:
    program = shlex.split(command)[0]
    return bool(shutil.which(os.path.join(root, program) if "/" in program else program))


def terms_of(config: Config) -> str:
    """What is sent, and what it costs."""
    most = _PROMPTS_IN_A_SESSION * budget.tokens_for(" " * digest.CHARACTERS)
    cap = config.recorder.judge_tokens_per_day
    return (
        f"After each session this clone runs the judge, {quote(config.recorder.judge_command)}, "
        f"on your own account. It is sent up to {digest.CHARACTERS:,} characters of the session's "
        "prompts, replies, calls and results, with what looks like a key masked, and the Rules of "
        f"the lessons that matched. A long session takes about {round(most, -3):,} tokens, and it "
        f"stops for the day at {cap:,}: ${cap * _DOLLARS_FOR_A_MILLION_TOKENS / 1e6:.2f}, if a "
        f"million cost ${_DOLLARS_FOR_A_MILLION_TOKENS}. Only its numbers are shared. "
        '`recorder.judge = "none"` turns it off.'
    )


def check_judge(root: str, config: Config) -> Iterator[Check]:
    command = config.recorder.judge_command
    if not command:
        if "judge" not in _written_settings(root):
            cause = "There is none, so nothing says whether a lesson changes what the agent does."
            yield Check("judge", "warn", f"{cause} Run `lifecycle init`.")
        return
    if not _can_be_found(command, root):
        program = quote(shlex.split(command)[0])
        yield Check("judge", "fail", f"{program} is not on PATH. Install it, or set another judge.")
    elif not is_trusted(root):
        yield Check("judge", "warn", "This clone is not trusted to run it. Run `lifecycle init`.")
    transcripts = LocalTranscripts(root).by_session
    yield _record(finished_sessions(root, transcripts, presume_over=True), root, config)


def _written_settings(root: str) -> dict[str, object]:
    return dict(read_toml(root, CONFIG).get("lifecycle", {}).get("recorder", {}))


def _record(sessions: list[Finished], root: str, config: Config) -> Check:
    judged = sum(bool(session.notes.judged_conduct) for session in sessions)
    waiting = sum(session.needs_judging for session in sessions)
    summary = (
        f"It has judged {count(judged, 'session')} here, and {waiting:,} wait. Today it has used "
        f"about {budget.spent_today(root):,} of {config.recorder.judge_tokens_per_day:,} tokens."
    )
    notes = [session.notes for session in sessions if session.notes.failures]
    failed = [item for item in notes if item.failed_at > time.time() - _FAILURE_DAYS * DAY]
    if not failed:
        return Check("judge", "ok", summary)
    last = max(failed, key=lambda item: item.failed_at)
    return Check(
        "judge",
        "fail" if len(failed) > judged else "warn",
        f"It failed {count(sum(item.failures for item in failed), 'time')}, on "
        f"{count(len(failed), 'session')}, lately {quote(last.failure)} on "
        f"{date_of(last.failed_at)}. {summary} `lifecycle judge` tries again.",
    )
