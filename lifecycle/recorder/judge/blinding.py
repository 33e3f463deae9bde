"""Takes out of a session what could tell the judge which lessons the agent had.

It also takes out what differs between two sessions that did the same, and the secrets.
"""

import os
import re
from collections.abc import Sequence

from lifecycle.recorder.conduct import Step
from lifecycle.recorder.matching import TEXT_CHARACTERS
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.masking import Secrets
from lifecycle.workspace.transcripts import both_ends

_SHORT_HASH = 7  # characters, by which git names a commit
_TELLING_TITLE_WORDS = 3  # a shorter title may be said in passing

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")
# These two first look at one character, which spares most places all the rest.
_ID = re.compile(
    r"""
    \b (?=[0-9a-ft]) (?:
        [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
        | (?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{7,64}\b
        | (?<=\ )[0-9a-f]{7}(?=\]\ )    # a new commit, whose name may have no letter or no digit
        | toolu_\w+ | call_[0-9A-Za-z]{24}\b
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
    """`lessons` are all that matched, in both arms.

    Secrets are looked for only in what stays, so that what goes leaves no trace in the masks.
    """
    names = _names(lessons)
    staying = []
    for step in steps:
        if step.kind == "call" and any(_reads(step, lesson) for lesson in lessons):
            continue
        text = _plain(step.text, root)
        if step.kind == "agent":
            text = _without_citations(text, names)
        staying.append(step._replace(text=text, result=_plain(step.result, root)))

    texts = [text for step in staying for text in (step.text, step.result)]
    scrub = _Scrubber([*texts, *(lesson.text for lesson in lessons)]).scrub
    scrubbed = [step._replace(text=scrub(step.text), result=scrub(step.result)) for step in staying]
    return [step for step in scrubbed if step.text or step.kind == "call"]


def _plain(text: str, root: str) -> str:
    """Without colours, and without this machine's folders."""
    text = _COLOUR.sub("", text).replace(f"{root}/", "").replace(root, ".")
    return text.replace(f"{os.path.expanduser('~')}/", "~/")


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

    def __init__(self, texts: list[str]) -> None:
        self._secrets = Secrets(texts)
        self._ids: dict[str, int] = {}

    def scrub(self, text: str) -> str:
        text = both_ends(self._secrets.mask(text), TEXT_CHARACTERS)
        text = _ID.sub(self._number, text)
        text = _CLOCK.sub("[time]", text)
        return "\n".join(line.rstrip() for line in text.splitlines()).strip()

    def _number(self, found: re.Match[str]) -> str:
        is_a_hash = found[0].isalnum()
        name = found[0][:_SHORT_HASH] if is_a_hash else found[0]
        return f"[id {self._ids.setdefault(name, len(self._ids) + 1)}]"
