"""Which lessons the remote has. A pull request may name no other."""

import os
from collections.abc import Callable

from lifecycle.text import folded
from lifecycle.workspace import git
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.native import archive_path


def is_in_commit(root: str, commit: str, submodules: list[str]) -> Callable[[Lesson], bool]:
    """A test of whether the commit, or one of its submodules, has a file of the lesson's name."""
    paths = set(git.ask_list(root, "ls-tree", "-r", "--name-only", "-z", commit))
    for submodule in paths.intersection(submodules):
        folder = os.path.join(root, submodule)
        if os.path.isdir(folder):
            files = git.ask_list(folder, "ls-files", "--recurse-submodules", "-z")
            paths.update(f"{submodule}/{file}" for file in files)
    known = set(map(folded, paths))  # a disk may spell a name otherwise than git

    def has(lesson: Lesson) -> bool:
        if lesson.is_native:  # it may lie behind a linked folder, or in the archive
            places = [lesson.file, archive_path(lesson.kind, lesson.path)]
            return not known.isdisjoint(map(folded, places))
        places = [lesson.path] if lesson.fault else [lesson.path, lesson.file]
        return known.issuperset(map(folded, places))

    return has
