"""The output of `judge`."""

from collections import Counter
from typing import NamedTuple

from lifecycle.recorder.judge.run import Result
from lifecycle.render.document import Block, Paragraph, paragraphs, shortened
from lifecycle.text import count, printable, quote
from lifecycle.workspace.config import AUTO, Recorder

_SESSIONS_SHOWN = 50


class Account(NamedTuple):
    results: list[Result]
    dry_run: bool
    spent_today: int
    settings: Recorder


def progress_line(result: Result, number: int, total: int) -> str:
    return f"[{number}/{total}] {_line(result)}"


def _line(result: Result) -> str:
    outcome = f"about {result.tokens:,} tokens"
    if result.status == "failed":
        outcome = f"failed: {quote(result.failure)}"
    elif result.status == "waits":
        outcome = f"waits, as {printable(result.failure)}"
    elif result.status == "judged":
        outcome = "no grade" if result.grade is None else f"{result.grade:g}"
    return f"{quote(result.session)}: {outcome}"


def judge_view(account: Account) -> list[Block]:
    statuses = Counter(result.status for result in account.results)
    spending = (
        f"Today it has used about {account.spent_today:,} of its "
        f"{account.settings.judge_tokens_per_day:,} tokens."
    )
    if statuses.total() == statuses["unchanged"]:
        return [Paragraph("No session is waiting for the judge. `--regrade` judges past ones.")]
    if account.dry_run:
        lines = [_line(result) for result in account.results if result.status != "unchanged"]
        return [shortened(lines, _SESSIONS_SHOWN), Paragraph(f"{_would(account)} {spending}")]

    notes = []
    if statuses["failed"]:
        notes.append(f"{statuses['failed']:,} failed, and nothing was stored for them.")
    if statuses["not tried"]:
        notes.append(f"After those, {statuses['not tried']:,} more were not tried.")
    waiting = Counter(result.failure for result in account.results if result.status == "waits")
    for why, sessions in waiting.items():
        notes.append(f"{count(sessions, 'session')} had to wait: {printable(why)}.")
    if statuses["over the cap"]:
        notes.append(
            f"{statuses['over the cap']:,} were left, as they would pass the day's cap. Run this "
            "tomorrow, or raise `recorder.judge_tokens_per_day`."
        )
    return paragraphs(f"Judged {count(statuses['judged'], 'session')}. {spending}", " ".join(notes))


def _would(account: Account) -> str:
    due = [result for result in account.results if result.status == "would be judged"]
    prompts = count(sum(len(result.prompts) for result in due), "prompt")
    tokens = sum(result.tokens for result in due)
    command = account.settings.judge_command
    if not command:
        return 'Would judge no session, as `recorder.judge` is "none".'
    judge = "each session's own agent" if command == AUTO else quote(command)
    return (
        f"Would judge {count(len(due), 'session')}: {prompts}, about {tokens:,} tokens, to {judge}."
    )


def judge_data(account: Account) -> dict[str, object]:
    sessions = []
    for result in account.results:
        fields = result._asdict() | {"failure": result.failure or None}
        sessions.append({"session_id": fields.pop("session"), **fields})
    return {"sessions": sessions, "tokens_today": account.spent_today}
