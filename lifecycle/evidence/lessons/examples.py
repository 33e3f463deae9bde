"""A few sessions in which a reviewer can see for themselves what was measured."""

from typing import Literal, NamedTuple

from lifecycle.evidence.statistics.effects import Effects
from lifecycle.workspace.check_table import NO_MATCH
from lifecycle.workspace.coins import Bools, Ints
from lifecycle.workspace.load import Workspace

# The three questions about a lesson.
Question = Literal["relevance", "behaviour", "grade"]

_IN_EACH_GROUP = 2


class Example(NamedTuple):
    session: str
    had_the_lesson: bool
    what: str  # what was seen in it


def graded_examples(effects: Effects, lesson: int) -> list[Example]:
    """The latest of each arm. To pick them by their grades would overstate the effect."""
    coins = effects.model.coins
    rows = effects.rows[lesson]
    examples = []
    for kept in (True, False):
        for row in rows[coins.kept[rows] == kept][-_IN_EACH_GROUP:].tolist():
            session = effects.sessions.ids[coins.session[row]]
            examples.append(Example(session, kept, f"graded {effects.model.grade[row]:.2f}"))
    return examples


def followed_examples(workspace: Workspace, rows: Ints) -> list[Example]:
    """Of these checks, the latest of each arm and answer, so that exceptions are seen too."""
    checks = workspace.checks
    kept = _kept(workspace, rows)
    examples = []
    for arm in (False, True):
        in_arm = rows[kept == arm]
        answers = checks.followed[in_arm]
        of_each = 1 if answers.any() and not answers.all() else _IN_EACH_GROUP
        for followed, what in ((True, "did it"), (False, "did not")):
            for row in in_arm[answers == followed][-of_each:].tolist():
                examples.append(Example(workspace.sessions.ids[checks.session[row]], arm, what))
    return examples


def off_topic_examples(workspace: Workspace, rows: Ints) -> list[Example]:
    checks = workspace.checks
    rows = rows[~checks.relevant[rows]][-2 * _IN_EACH_GROUP :]
    sessions = [workspace.sessions.ids[session] for session in checks.session[rows].tolist()]
    arms = _kept(workspace, rows).tolist()
    return [Example(name, arm, "off topic") for name, arm in zip(sessions, arms, strict=True)]


def _kept(workspace: Workspace, rows: Ints) -> Bools:
    match = workspace.checks.match[rows]
    kept: Bools = (match != NO_MATCH) & workspace.matches.kept[match]
    return kept
