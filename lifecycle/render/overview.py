"""What outputs open with: how much data there is, what is wrong with it, and what to do next."""

from collections import Counter

from lifecycle.actions.plan import Plan
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.lessons.finding import VERDICTS
from lifecycle.render.behaviour_parts import verdict_line
from lifecycle.render.document import Block, Paragraph, Table, section, shortened
from lifecycle.render.lesson_parts import effect_or_too_few
from lifecycle.text import chance, count, percent, quote, quotes
from lifecycle.workspace.problems import Severity
from lifecycle.workspace.times import Window, date_of

# How many of each are shown.
_WARNINGS = 5
_HELD_BACK = 30
_CLOSE = 8
_NEAREST = 3  # where none is close
_PROBLEMS = 100
_NOTABLE_LEAK = 0.1


def data_line(situation: Situation) -> str:
    logs = situation.logs
    lessons = count(len(situation.active), "lesson")
    if not logs.sessions:
        return f"{lessons}, and no sessions."
    sessions = f"{count(logs.sessions, 'session')} ({logs.graded:,} graded)"
    return f"{lessons}, {sessions}, {date_of(logs.oldest)} to {date_of(logs.newest)}."


def _verdict_line(situation: Situation) -> str:
    counts = Counter(case.finding.verdict for case in situation.active)
    parts = [f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS if counts[verdict]]
    return f"Verdicts: {', '.join(parts)}."


def next_step(situation: Situation) -> str:
    """The first missing link between a lesson and a verdict."""
    logs = situation.logs
    step = ""
    if not situation.cases:
        step = (
            f"No lessons were found in {quotes(situation.library.listed)}, and no rules or skills. "
            "Write one there, or set `lesson_dirs` in `config.toml`. `lifecycle split` makes rules "
            "of a `CLAUDE.md`, and `lifecycle audit` shows what that costs."
        )
    elif not logs.logged and logs.window != Window():
        step = "No logged session falls in this period. Try a wider `--since` or `--until`."
    elif not logs.logged:
        step = (
            "There are no logs yet. Run `lifecycle init` to install the recorder, and use the "
            "agent. `lifecycle sync` fetches your team's logs, and `lifecycle audit` needs none."
        )
    elif not logs.matches and any(case.lesson.is_native for case in situation.active):
        step = "Rules and skills get coins only under `lifecycle run -- claude`."
    elif not logs.graded and situation.config.recorder.judge_command:
        step = (
            "No session has a grade, and commits do not count as one. After `lifecycle on`, "
            "`lifecycle judge` grades those on this machine."
        )
    elif not logs.graded:
        step = (
            "No session has a grade, and commits do not count as one. `lifecycle init` sets up a "
            "judge, for `lifecycle judge`. Or set `recorder.grader`, or use `lifecycle grade`."
        )
    elif logs.matches and not logs.coins:
        step = (
            "No lesson was withheld at random, so no effect can be measured. `lifecycle init` "
            "turns dropout on."
        )
    elif logs.leaked_share > _NOTABLE_LEAK:
        step = (
            f"{percent(logs.leaked_share)} of withheld lessons leaked in later. "
            "`lifecycle init --replace` stops that."
        )
    return step


def _warnings(situation: Situation) -> list[str]:
    messages = situation.messages(Severity.WARNING)
    for case in situation.cases:
        if case.is_still_injected:
            messages.append(
                f"{quote(case.lesson.path)} is archived, but is still being injected. Has the "
                "agent pulled, or is there a copy?"
            )
    return messages


def problems(situation: Situation) -> list[str]:
    notes = [problem for problem in situation.problems if problem.severity == Severity.NOTE]
    return _warnings(situation) + [note.message for note in notes]


def first_warnings(situation: Situation) -> list[Block]:
    warnings = _warnings(situation)
    if len(warnings) > _WARNINGS:
        more = len(warnings) - _WARNINGS
        warnings[_WARNINGS:] = [f"…and {more} more warnings, which `lifecycle report` lists."]
    return [Paragraph(message, "warn") for message in warnings]


def opening(situation: Situation) -> list[Block]:
    summary = data_line(situation)
    if situation.active and situation.logs.sessions:
        summary += f" {_verdict_line(situation)} {verdict_line(situation)}".rstrip()
    return [*first_warnings(situation), Paragraph(summary)]


def held_back(plan: Plan) -> list[Block]:
    lines = [f"{held.action} {quote(held.path)}: {held.why}." for held in plan.held]
    return section("Held back", shortened(lines, _HELD_BACK))


def cannot_know(plan: Plan) -> list[str]:
    """Where `propose`, which reads the pull requests, may decide otherwise."""
    return [
        f"The change to {quote(outcome.case.lesson.path)} of {date_of(outcome.change.time)} did "
        "harm, and its commit does not say who made it. If a pull request of the bot's did, "
        "`propose` will restore the lesson. `plan` cannot know that; `propose --dry-run` can."
        for outcome in plan.harms_of_unknown_author
    ]


def close_to_a_verdict(plan: Plan) -> list[Block]:
    cases = plan.close[:_CLOSE]
    if not cases and not plan.proposals:
        undecided = [case for case in plan.situation.active if case.finding.verdict == "undecided"]
        cases = sorted(undecided, key=lambda case: -case.finding.chance)[:_NEAREST]
    header = ["Lesson", "Effect (95% interval)", "Chance", "Needs"]
    return section("Closest to a verdict", Table(header, list(map(_close_row, cases)), "lrrr"))


def _close_row(case: Case) -> list[str]:
    finding = case.finding
    forecast = case.forecast()
    return [
        quote(case.lesson.path),
        effect_or_too_few(finding.causal),
        f"{chance(finding.chance)} {finding.leaning}",
        count(forecast.weeks, "week") if forecast else "",
    ]


def data_quality(situation: Situation) -> list[Block]:
    ledger = situation.ledger
    rows = f"{ledger.read:,} rows read, {ledger.used:,} used, {ledger.dropped.total():,} dropped."
    return section("Data quality", shortened([rows, *problems(situation)], _PROBLEMS))
