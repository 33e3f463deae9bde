"""The judge, as `doctor` checks it."""

import os
import shlex
import shutil
import time
from collections import Counter
from collections.abc import Iterator

from lifecycle.harnesses.interface import Check
from lifecycle.harnesses.local import LocalTranscripts
from lifecycle.recorder.judge import budget
from lifecycle.recorder.judge.backlog import Finished, finished_sessions, without_the_unjudged
from lifecycle.text import count, printable, quote
from lifecycle.workspace.config import AUTO, Config
from lifecycle.workspace.times import DAY, date_of

_FAILURE_DAYS = 7


def check_judge(root: str, config: Config) -> Iterator[Check]:
    command = config.recorder.judge_command
    if not command:
        return
    program = shlex.split(command)[0]
    on_disk = os.path.join(root, program) if "/" in program else program
    if command != AUTO and not shutil.which(on_disk):
        remedy = "Install it, or set another judge."
        yield Check("judge", "fail", f"{quote(program)} is not on PATH. {remedy}")
    transcripts = LocalTranscripts(root).by_session
    sessions = finished_sessions(root, transcripts, presume_over=True)
    sessions = without_the_unjudged(root, sessions)
    yield _record(sessions, root, config)
    reasons = Counter(session.notes.waits for session in sessions if session.notes.waits)
    for why, number in reasons.items():
        yield Check("judge", "warn", f"{count(number, 'session')} had to wait: {printable(why)}.")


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
