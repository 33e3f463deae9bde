"""What the judge has said of lessons' keywords. It has read session text, so this stays here."""

import msgspec

from lifecycle.workspace.disk import replace_file
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.places import private_path
from lifecycle.workspace.private_files import read_private
from lifecycle.workspace.session_ids import digest


class Review(msgspec.Struct):
    wording: str = ""  # a digest of the lesson's body. It does not hold for another.
    sessions: int = 0  # that had text at the time
    suggested: list[str] = []
    # By normalised phrase: in how many of how many sampled lines it was on the lesson's topic.
    relevant: dict[str, tuple[int, int]] = {}


def wording_of(lesson: Lesson) -> str:
    return digest(lesson.body).hex()


def read_reviews(root: str, lessons: list[Lesson]) -> dict[str, Review]:
    """By the lesson's path."""
    stored = _read(root)
    return {
        lesson.path: stored[lesson.path]
        for lesson in lessons
        if lesson.path in stored and stored[lesson.path].wording == wording_of(lesson)
    }


def store_review(root: str, path: str, review: Review) -> None:
    """The caller holds the judge's lock."""
    replace_file(_file(root), msgspec.json.encode(_read(root) | {path: review}))


def _read(root: str) -> dict[str, Review]:
    return read_private(_file(root), dict[str, Review])


def _file(root: str) -> str:
    return private_path(root, "keyword-reviews.json")
