"""What `lifecycle lint` checks."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from lifecycle.harnesses.registry import HARNESSES
from lifecycle.text import quote
from lifecycle.workspace.config import load_config
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.library import load_library
from lifecycle.workspace.lint import lint


class Linted(NamedTuple):
    checked: int
    mistakes: list[str]
    remarks: list[str]  # on what an agent will do with a lesson


def lint_files(root: str, files: Sequence[str]) -> Linted:
    lessons = _chosen(root, files)
    mistakes = []
    remarks = []
    for lesson in lessons:
        mistakes += lint(lesson)
        if lesson.active:
            for harness in HARNESSES:
                remarks += [f"{quote(lesson.path)} {remark}" for remark in harness.remarks(lesson)]
    return Linted(len(lessons), mistakes, remarks)


def _chosen(root: str, files: Sequence[str]) -> list[Lesson]:
    copies = []
    for lesson in load_library(root, load_config(root)).lessons:
        if not lesson.is_native:
            copies += lesson.copies
    if not files:
        return [copy for copy in copies if not copy.submodule]
    wanted = set(map(os.path.realpath, files))
    return [copy for copy in copies if os.path.realpath(os.path.join(root, copy.path)) in wanted]
