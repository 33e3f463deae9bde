"""Which lessons the judge checks in a session. No coin has a say in that."""

import os
from dataclasses import replace
from functools import cached_property

from lifecycle.recorder.conduct import Step
from lifecycle.recorder.experiment import draw
from lifecycle.recorder.matching import TEXT_CHARACTERS
from lifecycle.recorder.session import Memory
from lifecycle.workspace.changes import is_archived_as_redundant
from lifecycle.workspace.config import Config
from lifecycle.workspace.events import Dropout, Injection, read_lines
from lifecycle.workspace.files import LogFile, log_files, read_files
from lifecycle.workspace.history import History
from lifecycle.workspace.identity import UNKNOWN, identify
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.library import ignored_lessons, load_library
from lifecycle.workspace.matcher import keyword_matches, name_matches, pattern_matches
from lifecycle.workspace.problems import Ledger
from lifecycle.workspace.transcripts import both_ends


class Rules:
    def __init__(self, root: str, config: Config) -> None:
        self._root = root
        self._config = config
        self._library = load_library(root, config)
        self._identities = identify(self._library, History())
        self._private = ignored_lessons(root, self._library)

    def named(self, path: str) -> Lesson | None:
        """None for a lesson that is unknown, or whose very name is private."""
        position = self._identities[path]
        if position == UNKNOWN or self._library.lessons[position].path in self._private:
            return None
        return self._library.lessons[position]

    def matched_in(self, memory: Memory) -> list[Lesson]:
        """Kept and withheld alike."""
        paths = [*memory.kept, *memory.bundled]
        if memory.has_other_injector:
            paths += self._logged_by_others(memory.name)
        lessons = {lesson.path: lesson for lesson in map(self.named, paths) if lesson}
        return [_as_written(lessons[path]) for path in sorted(lessons)]

    def to_check(self, memory: Memory, steps: list[Step]) -> list[Lesson]:
        """Those that matched, or would have: by a trial keyword, or if not archived."""
        on_trial = filter(None, map(self.named, memory.trials))
        lessons = {lesson.path: lesson for lesson in [*on_trial, *self.matched_in(memory)]}
        texts = [f"{step.text}\n{step.result}" for step in steps] if self._watched else []
        lowered = [both_ends(text, TEXT_CHARACTERS).lower() for text in texts]
        tools = {step.tool.lower() for step in steps}
        if memory.run:  # they have no keywords, so they take turns
            natives = [lesson for lesson in self._watched if lesson.is_native]
            natives.sort(key=lambda lesson: draw(memory.name, lesson.path))
            for lesson in natives[: self._config.recorder.max_withheld_rules]:
                lessons[lesson.path] = lesson
        for lesson in self._watched:
            by_tool = tools.intersection(map(str.lower, lesson.tools))
            if by_tool or any(_matches(lesson, text) for text in lowered):
                lessons[lesson.path] = lesson
        return [lessons[path] for path in sorted(lessons)]

    @cached_property
    def _watched(self) -> list[Lesson]:
        archived = filter(is_archived_as_redundant, self._library.lessons)
        return [_as_written(lesson) for lesson in archived if lesson.path not in self._private]

    def _logged_by_others(self, session: str) -> list[str]:
        """gptme-contrib's hook has a dropout log for each session, and a trajectory log a day."""
        dropouts = log_files(self._root, self._config.dropout_dir)
        own = [path for path in dropouts if os.path.basename(path) == f"{session}.jsonl"]
        paths = []
        for dropout in read_lines(read_files(self._root, own), Dropout, Ledger()):
            paths += [entry.path for entry in dropout.withheld]
        for file in read_files(self._root, log_files(self._root, self._config.trajectory_dir)):
            if session.encode() in file.data:
                lines = [line for line in file.data.splitlines() if session.encode() in line]
                part = LogFile(file.name, b"\n".join(lines))
                for injection in read_lines([part], Injection, Ledger()):
                    paths += [entry.path for entry in injection.lessons]
        return paths


def _as_written(lesson: Lesson) -> Lesson:
    """The file that archives a shared lesson is a stub, with the lesson itself behind it."""
    if lesson.active or not lesson.shadows:
        return lesson
    return replace(lesson.shadows[0], path=lesson.path, folder=lesson.folder)


def _matches(lesson: Lesson, lowered: str) -> bool:
    by_keyword = any(keyword_matches(keyword, lowered) for keyword in lesson.keywords)
    by_pattern = any(pattern_matches(pattern, lowered) for pattern in lesson.patterns)
    by_name = not lesson.is_native and name_matches(lesson.name, lowered)
    return by_keyword or by_pattern or by_name
