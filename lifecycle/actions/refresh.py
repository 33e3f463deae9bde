"""Keep a local override in step with the shared lesson that it stands for."""

import hashlib

from lifecycle.actions import guards, withdrawal, wording
from lifecycle.actions.editing import lesson_edits, overrides
from lifecycle.actions.editing.merging import merged, spaced_like
from lifecycle.actions.interface import Claim, Description, HeldBack, Proposal
from lifecycle.evidence.case import Case, Situation
from lifecycle.text import newline_of, quote
from lifecycle.workspace.changes import REFRESH, UNCOMMITTED
from lifecycle.workspace.edits import FileEdit
from lifecycle.workspace.lesson import Lesson, parse_lesson
from lifecycle.workspace.upstream import NAMED_IN_A_STUB, STUB_CONTEXT, Upstream, is_stub

NAME = REFRESH

_VALUE = 0.001  # by judgement: that of a small proposal; it only orders proposals
_OCCASION_DIGITS = 12


def propose(case: Case, situation: Situation) -> Proposal | None:
    lesson = case.lesson
    upstream = situation.history.upstreams.get(lesson.path)
    if upstream is None:
        return None
    shared = upstream.current
    path = _place(lesson, shared)
    text = _text(lesson, upstream, path)
    if (path, text) == (lesson.path, lesson.text):
        return None
    if text is not None and lesson.active and not parse_lesson(path, text).active:
        guards.require_unprotected(case, situation)

    edits = [FileEdit(path, lesson.text, text)]
    if path != lesson.path:
        edits = [FileEdit(lesson.path, lesson.text, None)]
        if text is not None:
            _require_free(path, situation)
            edits.append(FileEdit(path, None, text))
    occasion = hashlib.sha256(f"{shared.path}\n{shared.text}".encode()).hexdigest()
    return Proposal(
        action=NAME,
        path=lesson.path,
        edits=edits,
        reason=_reason(lesson, shared, path, text),
        value=_VALUE,
        basis="upstream",
        case=case,
        occasion=occasion[:_OCCASION_DIGITS],
    )


def _place(override: Lesson, shared: Lesson) -> str:
    """It hides the shared lesson only under the same name. One that no folder lists needs none."""
    return f"{override.folder}/{shared.key}" if shared.folder else override.path


def _require_free(path: str, situation: Situation) -> None:
    if any(lesson.path == path for lesson in situation.library.lessons):
        raise HeldBack(f"its shared lesson has moved, and {quote(path)} stands for that already")


def _text(override: Lesson, upstream: Upstream, path: str) -> str | None:
    """What the override should say at `path`. None if it should go."""
    shared = upstream.current
    is_loaded_without_it = bool(shared.folder)
    ours = overrides.copy(override, path)
    if is_stub(override):
        if override.active:
            return None if is_loaded_without_it else overrides.copy(shared, path)
        context = STUB_CONTEXT.format(path=quote(shared.file))
        return ours if path == override.path else NAMED_IN_A_STUB.sub(lambda _: context, ours)
    if not override.active or _plain(upstream.original, path) == _plain(shared, path):
        return ours
    text = _brought_in_line(override, upstream, path)
    is_a_mere_copy = text == _in_the_manner_of(text, overrides.copy(shared, path))
    return None if is_a_mere_copy and is_loaded_without_it else text


def _brought_in_line(override: Lesson, upstream: Upstream, path: str) -> str:
    """Our keywords are put into both shared versions first, so that no two lists conflict."""
    basis = upstream.basis
    add = [keyword for keyword in override.keywords if keyword not in basis.keywords]
    remove = [keyword for keyword in basis.keywords if keyword not in override.keywords]
    ours = overrides.copy(override, path)
    versions = []
    for version in (basis, upstream.current):
        text = lesson_edits.with_keywords(version, overrides.copy(version, path), add, remove)
        versions.append(_in_the_manner_of(ours, text))
    result = merged(versions[0], ours, versions[1])
    if result is None:
        raise HeldBack(
            f"{quote(upstream.current.path)} has changed in lines that this override changed too, "
            "so merge the two by hand"
        )
    return result


def _plain(version: Lesson, path: str) -> list[str]:
    return overrides.copy(version, path).splitlines()


def _in_the_manner_of(model: str, text: str) -> str:
    """With its line endings and its kinds of space, which are no edits."""
    return spaced_like(model, text.replace("\r\n", "\n").replace("\n", newline_of(model)))


def _reason(override: Lesson, shared: Lesson, path: str, text: str | None) -> str:
    if is_stub(override) and override.active:
        return "its stub was made active, so the stub is injected in place of the lesson"
    if text is None:
        return f"{quote(shared.path)} now says all that this override does"
    if path != override.path:
        return f"upstream has moved it to {quote(shared.path)}, which this file no longer hides"
    return f"{quote(shared.path)} has changed upstream, and this override hides the change"


def describe(proposal: Proposal, situation: Situation) -> Description:
    case = proposal.case
    assert case
    edit = proposal.edits[-1]
    name = wording.name_of(case)
    if edit.after is None:
        lead = f"Deleting the local file for {name} lets the shared lesson load."
        merging = "deletes the file, after which upstream's changes arrive by themselves"
    elif not case.lesson.active:
        lead = f"Moving the file that archives {name} stops the lesson from firing again."
        merging = f"moves it to {quote(edit.path)}"
    else:
        lead = f"Refreshing {name} brings it in line with upstream, and keeps what you changed."
        merging = f"updates {quote(edit.path)}"
    return Description(wording.title(NAME, case), lead, merging)


def withdraw(claim: Claim, situation: Situation) -> str:
    case = situation.case_named(claim.path)
    if case and UNCOMMITTED in (case.past.changed, case.past.rewritten):
        return withdrawal.STAYS_OPEN
    return "The override no longer needs this change."
