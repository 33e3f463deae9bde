"""Takes out of a session what could tell the judge which lessons the agent had.

It also takes out what differs between two sessions that did the same, and what looks like a key.
"""

import os
import re
from collections.abc import Sequence

from lifecycle.recorder.conduct import Step
from lifecycle.recorder.matching import TEXT_CHARACTERS
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.transcripts import both_ends

_SHORT_HASH = 7  # characters, by which git names a commit
_TELLING_TITLE_WORDS = 3  # a shorter title may be said in passing

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")
_SECRET = re.compile(
    r"""
    -----BEGIN\ [A-Z ]*PRIVATE\ KEY-----[\w\s+/=\\]*
    | \b(?:sk-|sk_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza|hf_|npm_)[\w-]{16,}
    | (?<=Bearer\ )[\w.~+/-]{20,}
    """,
    re.VERBOSE,
)
# These two first look at one character, which spares most places all the rest.
_ID = re.compile(
    r"""
    \b (?=[0-9a-ft]) (?:
        [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
        | (?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{7,64}\b
        | (?<=\ )[0-9a-f]{7}(?=\]\ )    # a new commit, whose name may have no letter or no digit
        | toolu_\w+
    )
    """,
    re.VERBOSE,
)
_CLOCK = re.compile(
    r"""
    \d (?:
        (?<!\w\d) \d{3}-\d\d-\d\d[T\ ]\d\d:\d\d:\d\d(?:[.,]\d+)?Z?
        | (?<=\bin\ \d) \d*(?:\.\d+)?\ ?(?:ms|s|seconds)\b
    )
    """,
    re.VERBOSE,
)
_CITATION = re.compile(
    r"(?i)\b(?:matched|injected|relevant) lessons?\b|\blessons? (?:says?|tells?|reminds?)\b"
    r"|\b(?:per|following|according to) (?:the|this|that|a|my) lessons?\b"
)
_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=\S))+[.!?]* *")


def blinded(steps: list[Step], lessons: Sequence[Lesson], root: str) -> list[Step]:
    """`lessons` are all that matched, in both arms."""
    scrubber = _Scrubber(root)
    names = _names(lessons)
    result = []
    for step in steps:
        if step.kind == "call" and any(_reads(step, lesson) for lesson in lessons):
            continue
        text = scrubber.scrub(step.text)
        if step.kind == "agent":
            text = _without_citations(text, names)
        if text or step.kind == "call":
            result.append(step._replace(text=text, result=scrubber.scrub(step.result)))
    return result


def without_secrets(text: str) -> str:
    return _SECRET.sub("[a secret]", text)


def _reads(call: Step, lesson: Lesson) -> bool:
    """A skill is loaded by a call. So is a long lesson, which arrives with its path."""
    if lesson.kind == "skill" and call.tool == "Skill":
        return f"skill: {lesson.name}" in call.text.splitlines()
    return lesson.key in call.text and lesson.rule.partition("\n")[0] in call.result


def _names(lessons: Sequence[Lesson]) -> list[str]:
    names = [lesson.path for lesson in lessons]
    for lesson in lessons:
        names += [f"{lesson.title} lesson", f'"{lesson.title}"']
        if lesson.kind == "skill":
            names += [f"{lesson.name} skill", f"`{lesson.name}` skill"]
        if len(lesson.title.split()) >= _TELLING_TITLE_WORDS:
            names.append(lesson.title)
    return names


def _without_citations(text: str, names: list[str]) -> str:
    """Only an agent that has a lesson can cite it."""

    def unless_it_cites(sentence: re.Match[str]) -> str:
        cites = _CITATION.search(sentence[0]) or any(name in sentence[0] for name in names)
        return "" if cites else sentence[0]

    return _SENTENCE.sub(unless_it_cites, text).strip()


class _Scrubber:
    """Ids are numbered as they come up, so that the judge can still tell which are the same."""

    def __init__(self, root: str) -> None:
        self._folders = {f"{root}/": "", root: ".", f"{os.path.expanduser('~')}/": "~/"}
        self._ids: dict[str, int] = {}

    def scrub(self, text: str) -> str:
        text = _COLOUR.sub("", both_ends(text, TEXT_CHARACTERS))
        for folder, short in self._folders.items():
            text = text.replace(folder, short)
        text = without_secrets(text)
        text = _ID.sub(self._number, text)
        text = _CLOCK.sub("[time]", text)
        return "\n".join(line.rstrip() for line in text.splitlines()).strip()

    def _number(self, found: re.Match[str]) -> str:
        is_a_hash = found[0].isalnum()
        name = found[0][:_SHORT_HASH] if is_a_hash else found[0]
        return f"[id {self._ids.setdefault(name, len(self._ids) + 1)}]"
