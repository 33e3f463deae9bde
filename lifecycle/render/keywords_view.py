"""The output of `keywords`."""

from typing import Any, NamedTuple

from lifecycle.evidence.keywords.review import MOST_LINES_SENT
from lifecycle.render.document import Block, Bullets, Heading, Paragraph, Table
from lifecycle.text import count, quote
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.matcher import normalize
from lifecycle.workspace.reviews import Review

_SENT = (
    "For each, the judge gets the lesson, a list of phrases that recur in your sessions, and then "
    f"up to {MOST_LINES_SENT} lines of them, with secrets masked."
)


class Reviewed(NamedTuple):
    lesson: Lesson
    review: Review | None = None  # None in a dry run, or after a failure
    failure: str = ""


def keywords_view(results: list[Reviewed], *, dry_run: bool) -> list[Block]:
    if not results:
        return [Paragraph("No lesson is due for a review. To have one all the same, name it.")]
    if dry_run:
        paths = [quote(result.lesson.path) for result in results]
        return [Paragraph(f"Would review {count(len(paths), 'lesson')}. {_SENT}"), Bullets(paths)]
    blocks: list[Block] = []
    for result in results:
        blocks += [Heading(quote(result.lesson.path), 3), _answers(result)]
    if all(result.failure for result in results):
        return blocks
    advice = "`lifecycle plan` now uses these answers on this machine. Nothing was edited."
    return [*blocks, Paragraph(advice, "dim")]


def _answers(result: Reviewed) -> Block:
    if result.failure:
        return Paragraph(
            f"The judge failed, and no more was asked: {quote(result.failure)}", "warn"
        )
    rows = []
    for phrase in _phrases(result):
        on_topic = f"{phrase['on_topic']} of {phrase['lines']}"
        rows.append([quote(phrase["text"]), "keyword" if phrase["is_keyword"] else "new", on_topic])
    if not rows:
        return Paragraph("No phrase came up in enough sessions.")
    return Table(["Phrase", "", "Lines on topic"], rows, "llr")


def keywords_data(results: list[Reviewed]) -> dict[str, Any]:
    lessons = []
    for result in results:
        failure = result.failure or None
        lessons.append(
            {"path": result.lesson.path, "phrases": _phrases(result), "failure": failure}
        )
    return {"lessons": lessons}


def _phrases(result: Reviewed) -> list[dict[str, Any]]:
    present = set(map(normalize, result.lesson.keywords))
    relevant = result.review.relevant if result.review else {}
    return [
        {"text": text, "is_keyword": text in present, "on_topic": on_topic, "lines": lines}
        for text, (on_topic, lines) in relevant.items()
    ]
