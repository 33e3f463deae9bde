"""What `lifecycle lint` checks."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from lifecycle.harnesses import claude_code
from lifecycle.harnesses.interface import Harness
from lifecycle.harnesses.registry import HARNESSES
from lifecycle.recorder import delivery
from lifecycle.text import quote
from lifecycle.workspace.config import load_config
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.library import load_library
from lifecycle.workspace.lint import lint
from lifecycle.workspace.places import within
from lifecycle.workspace.policy import guard_rail_note, load_manifest


class Linted(NamedTuple):
    checked: int
    mistakes: list[str]
    remarks: list[str]  # on what an agent will do with a lesson, and on mistakes of upstream's


def lint_files(root: str, files: Sequence[str]) -> Linted:
    lessons = _chosen(root, files)
    config = load_config(root)
    manifest = load_manifest(root, config.manifest)
    # `init` sets up Claude Code for everybody.
    agents = [agent for agent in HARNESSES if agent is claude_code or agent.is_set_up(root)]
    mistakes = []
    remarks = []
    for lesson in lessons:
        if lesson.submodule and not files:
            remarks += [f"Upstream: {mistake}" for mistake in lint(lesson)]
        else:
            mistakes += lint(lesson)
        if lesson.active:
            remarks += _too_long(lesson, agents)
        if files:
            remarks += filter(None, [guard_rail_note(lesson, config, manifest)])
    return Linted(len(lessons), mistakes, remarks)


def _too_long(lesson: Lesson, agents: list[Harness]) -> list[str]:
    text = delivery.joined([delivery.whole(lesson.title, lesson.path, lesson.body)])
    remarks = []
    for agent in agents:
        room = agent.ROOM
        if room and not room.holds(text):
            remarks.append(
                f"{quote(lesson.path)} is too long for {agent.TITLE}, at {room.length(text):,} of "
                f"{room.size:,} {room.unit}. There it arrives with only its Rule and its path."
            )
    return remarks


def _chosen(root: str, files: Sequence[str]) -> list[Lesson]:
    library = load_library(root, load_config(root))
    lessons = [lesson for lesson in library.lessons if not lesson.is_native]
    copies = [copy for lesson in lessons for copy in lesson.copies]
    if not files:
        live = {lesson.path for lesson in lessons if lesson.active or lesson.fault}
        return [copy for copy in copies if copy.path in live or not copy.submodule]
    wanted = set(map(os.path.realpath, files))
    folders = list(filter(os.path.isdir, wanted))

    def is_wanted(lesson: Lesson) -> bool:
        path = os.path.join(root, lesson.path)
        return os.path.realpath(path) in wanted or any(within(path, folder) for folder in folders)

    return list(filter(is_wanted, copies))
