"""One session, and what one text would match."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lifecycle.recorder.index import Entry
from lifecycle.recorder.matching import Match
from lifecycle.render.document import Block, Bullets, Paragraph, Table, paragraphs, section
from lifecycle.text import count, percent, quote, quotes
from lifecycle.workspace.times import date_of

if TYPE_CHECKING:  # `match` does without numpy
    from lifecycle.recorder.judge.notes import Notes
    from lifecycle.workspace.one_session import Decision, SessionStory

_REASON_CHARACTERS = 500


def session_view(story: SessionStory, capped: list[str], notes: Notes) -> list[Block]:
    labels = "".join(
        f", {name.replace('_', ' ')} {quote(value)}" for name, value in story.labels.items()
    )
    rows = [
        [quote(decision.path), _fate(decision), quotes(decision.matched_by)]
        for decision in story.decisions
    ]
    rows += [[quote(path), "left out by a cap", ""] for path in capped]
    return [
        Paragraph(f"Session {quote(story.id)}, on {date_of(story.started)}{labels}."),
        Table(["Lesson", "Was", "Matched by"], rows) if rows else Paragraph("No lesson matched."),
        Paragraph(_grade(story)),
        *paragraphs(*_judgement(story, notes), _usage(story)),
        *section("Checks", Bullets([_check(path, story, notes) for path in story.checks]), level=3),
    ]


def _fate(decision: Decision) -> str:
    if decision.kept:
        return "kept" if decision.rate else "kept, with no coin"
    return "withheld, but shown later" if decision.shown else "withheld"


def _grade(story: SessionStory) -> str:
    others = "".join(f" {quote(name)}: {value:g}." for name, value in story.dimensions.items())
    if story.grade is None:
        return f"It has no grade.{others}"
    source = f" ({quote(story.grader)})" if story.grader else ""
    return f"Grade: {story.grade:g}{source}.{others}"


def _judgement(story: SessionStory, notes: Notes) -> list[str]:
    lines = []
    if story.judge.model:
        judge = f"The judge was {quote(story.judge.model)}, on rubric {quote(story.judge.rubric)}."
        reason = f"Its reason: {quote(notes.reason, _REASON_CHARACTERS)}"
        elsewhere = "Its reasons stay on the machine that had the session."
        lines.append(f"{judge} {reason if notes.reason else elsewhere}")
    if notes.failure:
        lines.append(f"The judge failed on it: {quote(notes.failure)}.")
    return lines


def _usage(story: SessionStory) -> str:
    amounts = [count(round(amount), name.removesuffix("s")) for name, amount in story.usage.items()]
    return f"It took {' and '.join(amounts)}." if amounts else ""


def _check(path: str, story: SessionStory, notes: Notes) -> str:
    check = story.checks[path]
    answers = {True: "followed", False: "not followed", None: "relevant, but unclear if followed"}
    answer = answers[check.followed] if check.relevant else "not relevant"
    reason = notes.reasons.get(path)
    return f"{quote(path)}: {answer}." + (f" {quote(reason, _REASON_CHARACTERS)}" if reason else "")


def session_data(story: SessionStory, capped: list[str], notes: Notes) -> dict[str, object]:
    return {
        "session_id": story.id,
        "date": date_of(story.started),
        "harness": story.labels.get("harness"),
        "model": story.labels.get("model"),
        "kept": [decision.path for decision in story.decisions if decision.kept],
        "withheld": [decision.path for decision in story.decisions if not decision.kept],
        "capped": capped,
        "matches": [decision._asdict() for decision in story.decisions],
        "grade": story.grade,
        "grades": story.dimensions,
        "reason": notes.reason or None,
        "checks": {
            path: {
                "relevant": check.relevant,
                "followed": check.followed,
                "reason": notes.reasons.get(path),
            }
            for path, check in story.checks.items()
        },
        "usage": {name: round(amount) for name, amount in story.usage.items()} or None,
        "judge": story.judge._asdict() if any(story.judge) else None,
    }


def match_view(matches: list[Match]) -> list[Block]:
    if not matches:
        return [Paragraph("No lesson matches.")]
    rows = [
        [quote(found.lesson.path), _treatment(found.lesson), quotes(found.routes)]
        for found in matches
    ]
    return [Table(["Lesson", "Withheld", "Matched by"], rows)]


def _treatment(lesson: Entry) -> str:
    rate = "never: a guard rail" if lesson.is_guard_rail else percent(lesson.rate)
    gates = [*lesson.categories, *lesson.harnesses]
    return f"{rate}; only for {quotes(gates)}" if gates else rate


def match_data(matches: list[Match]) -> dict[str, object]:
    described = [
        {
            "path": lesson.path,
            "matched_by": routes,
            "rate": lesson.rate,
            "guard_rail": lesson.is_guard_rail,
            "session_categories": lesson.categories,
        }
        for lesson, routes, _ in matches
    ]
    return {"matches": described}
