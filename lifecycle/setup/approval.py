"""`lifecycle on`: says what will run and what goes where, and records that it is approved."""

import os
import sys
from collections.abc import Iterator

from lifecycle.harnesses import claude_settings
from lifecycle.harnesses.local import changed_since
from lifecycle.recorder import consent, opt_outs
from lifecycle.recorder.consent import Terms
from lifecycle.recorder.judge import budget, digest
from lifecycle.recorder.judge.backlog import finished_sessions, without_the_unjudged
from lifecycle.recorder.judge.command import USUAL_ANSWER_TOKENS
from lifecycle.setup.changes import Setup
from lifecycle.sharing.sync import note_what_was_pushed
from lifecycle.text import count, quote, quotes
from lifecycle.workspace import log_branch
from lifecycle.workspace.config import AUTO

_PROMPTS_IN_A_SESSION = 2
_DOLLARS_FOR_A_MILLION_TOKENS = 1  # an example, and said to be one
_IN_FULL = sys.maxsize  # so that nothing hides at the end of a long command


def plan_approval(root: str, terms: Terms) -> Setup:
    """It changes no tracked file."""
    setup = Setup(notes=described(root, terms))
    setup.include(claude_settings.install_locally(root))
    return setup


def approve(root: str, terms: Terms) -> None:
    """The logs that are pushed by now are noted, so that no purge or move counts them as new."""
    note_what_was_pushed(root)
    consent.approve(root, terms)


def turn_on(root: str) -> None:
    """The sessions of the time that it was off stay private, even those that no hook saw."""
    since = opt_outs.off_since(root)
    if since is None:
        return
    for session in changed_since(root, since):
        opt_outs.mark(root, session, "private")
    opt_outs.turn_on(root)


def described(root: str, terms: Terms) -> list[str]:
    return [_syncing(terms), *_grading(root, terms)]


def _syncing(terms: Terms) -> str:
    if not terms.sync:
        return "`recorder.sync` is off, so run `lifecycle sync` now and then to share the logs."
    if not terms.remote:
        return (
            f"Once there is a remote named `origin`, run `lifecycle on`. Each session's coins and "
            f"grade are then pushed to the branch `{log_branch.NAME}` there."
        )
    remote = " and ".join(quote(url, _IN_FULL) for url in terms.remote)
    return (
        f"Each session's coins and grade are pushed to the branch `{log_branch.NAME}` of {remote}, "
        "with any that wait in this clone. They hold no session text. With "
        "`recorder.sync = false` you run `lifecycle sync` yourself."
    )


def _grading(root: str, terms: Terms) -> Iterator[str]:
    if terms.judge:
        yield _judging(terms) + _backlog(root)
    if terms.judge and "CLAUDE_CODE_OAUTH_TOKEN" in os.environ:
        yield (
            "Claude Code keeps `CLAUDE_CODE_OAUTH_TOKEN` from its hooks. If that is your only "
            "sign-in, its sessions wait until you run `lifecycle judge`."
        )
    if terms.grader:
        yield f"After each session this clone runs the grader, {quote(terms.grader, _IN_FULL)}."
    if terms.scripts:
        yield f"That holds for {quotes(terms.scripts, _IN_FULL)} as they are now."
    if not (terms.judge or terms.grader):
        yield (
            "Nothing grades sessions yet. Set `recorder.judge` or `recorder.grader`, or give "
            "grades with `lifecycle grade`."
        )


def _judging(terms: Terms) -> str:
    """What is sent, and what it costs."""
    judge = quote(terms.judge, _IN_FULL)
    if terms.judge == AUTO:
        judge = "which is the session's own agent at the provider that the session came from"
    most = _PROMPTS_IN_A_SESSION * budget.tokens_for(" " * digest.CHARACTERS, USUAL_ANSWER_TOKENS)
    dollars = terms.tokens_per_day * _DOLLARS_FOR_A_MILLION_TOKENS / 1e6
    return (
        f"After each session this clone runs the judge, {judge}, on your own account. It is sent "
        f"up to {digest.CHARACTERS:,} characters of the session's prompts, replies, calls and "
        "results, with secrets masked, and the Rules of the lessons that matched. A long session "
        f"takes about {round(most, -3):,} tokens, and it stops for the day at "
        f"{terms.tokens_per_day:,}: ${dollars:.2f}, if a million cost "
        f"${_DOLLARS_FOR_A_MILLION_TOKENS}. Only its numbers are shared. "
        '`recorder.judge = "none"` turns it off.'
    )


def _backlog(root: str) -> str:
    sessions = without_the_unjudged(root, finished_sessions(root, {}, presume_over=True))
    waiting = sum(session.needs_judging for session in sessions)
    return f" It also gets the {count(waiting, 'session')} waiting here." if waiting else ""
