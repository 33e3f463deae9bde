"""Whether a merged change worked, judged on the sessions since."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.findings import Finding
from lifecycle.evidence.stats import Estimate, share_z
from lifecycle.text import count, percent, signed
from lifecycle.workspace.history import UNCOMMITTED, Change
from lifecycle.workspace.times import DAY

Result = Literal["waiting", "worked", "missed", "harmed"]
LEAST_SESSIONS = 100
GRACE = DAY  # for the agent to pull the change
_HARM_Z = -2.75  # stricter than 95%, as it is looked at every week


@dataclass
class Outcome:
    finding: Finding
    change: Change
    sessions: int
    rate_before: float
    rate_after: float
    effect_before: Estimate | None
    effect_after: Estimate | None
    result: Result = "waiting"
    detail: str = ""


def follow_up(analysis: Analysis, finding: Finding) -> list[Outcome]:
    past = analysis.workspace.past(finding.lesson)
    times = [-np.inf, *(change.time for change in past.changes), np.inf]
    return [
        _judge(analysis, finding, change, times[at], times[at + 2])
        for at, change in enumerate(past.changes)
        if change.action != "unarchive" and past.rewritten <= change.time != UNCOMMITTED
        if change.ours or analysis.sessions_between(-np.inf, change.time)
    ]


def _judge(analysis: Analysis, finding: Finding, change: Change, start: float, end: float) -> Outcome:
    model = finding.effects.model
    rows = np.flatnonzero(model.coins.lesson == finding.index)
    time = analysis.sessions.time[model.coins.session[rows]]
    since = change.time + GRACE * (change.action == "archive")
    outcome = Outcome(
        finding,
        change,
        analysis.sessions_between(since, max(since, end)),
        analysis.match_rate(finding.rows, start, change.time),
        analysis.match_rate(finding.rows, since, max(since, end)),
        model.effect(rows[(time >= start) & (time < change.time)]),
        model.effect(rows[(time >= change.time) & (time < end)]),
    )
    judge = _after_archive if change.action == "archive" else _after_keywords
    outcome.result, outcome.detail = judge(outcome, analysis.config.min_effect)
    return outcome


def _after_archive(outcome: Outcome, _: float) -> tuple[Result, str]:
    sessions = count(outcome.sessions, "session")
    if outcome.finding.verdict == "helpful":
        return "harmed", "Grades that came in later show that the lesson helps."
    if outcome.rate_after * outcome.sessions >= 2.5:
        return "missed", f"It is still being injected, in {percent(outcome.rate_after)} of the {sessions} since."
    if outcome.sessions < LEAST_SESSIONS or 0 < outcome.rate_before * outcome.sessions < 5:
        return "waiting", f"Too early to say, with {sessions} since."
    return (
        "worked",
        f"It stopped: {percent(outcome.rate_after)} of the {sessions} since, from {percent(outcome.rate_before)}.",
    )


def _after_keywords(outcome: Outcome, min_effect: float) -> tuple[Result, str]:
    before, after, projected = outcome.effect_before, outcome.effect_after, outcome.change.projected_rate
    sessions, rate, narrowed = outcome.sessions, outcome.rate_after, outcome.change.action == "narrow"
    story = (
        f"In {count(sessions, 'session')} since, the match rate went from "
        f"{percent(outcome.rate_before)} to {percent(rate)}"
    )
    story += "." if projected is None else f" (projected: {percent(projected)})."
    if after:
        story += f" The effect is {signed(after.delta)} ({after.interval})"
        story += f", and was {signed(before.delta)}." if before else "."
    if not narrowed and after and after.z < _HARM_Z and after.delta <= -min_effect and not outcome.finding.tainted:
        return "harmed", f"{story} It now does harm."
    silenced = not rate and (projected or outcome.rate_before / 10) * sessions >= 10
    if narrowed and before and before.z > -_HARM_Z and before.delta >= min_effect and not outcome.change.gated:
        kept_value = (after.high if after else 1) * rate
        if sessions >= LEAST_SESSIONS and (silenced or (after and kept_value < before.low * outcome.rate_before)):
            return "harmed", f"{story} The lesson helped where it no longer fires."
    if sessions < LEAST_SESSIONS:
        return "waiting", f"Too early to say, with {count(sessions, 'session')} since."
    if projected and not projected / 2 <= rate <= projected * 2:
        if abs(share_z(rate * sessions, projected * sessions, sessions)) > 3:
            return "missed", f"{story} That is far from the projection."
        return "waiting", story
    if narrowed:
        return ("worked", story) if rate < outcome.rate_before else ("missed", f"{story} It fires no less.")
    if after and after.low > 0:
        return "worked", f"{story} It still helps."
    return ("missed", f"{story} The benefit did not hold.") if after and after.high < min_effect else ("waiting", story)
