"""Guidance that names a file or a command which is gone."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from lifecycle.audit.guidance import Piece
from lifecycle.audit.interface import Finding, Subject
from lifecycle.audit.references import Reference, references
from lifecycle.errors import LifecycleError
from lifecycle.text import quotes
from lifecycle.workspace import git
from lifecycle.workspace.files import read_text
from lifecycle.workspace.matcher import is_triggered
from lifecycle.workspace.native import real_path
from lifecycle.workspace.places import suffixes

_NAMED = 3  # in one finding
_SKILL_FOLDERS = ("references/", "assets/")  # no project has these, as it may have `scripts/`
_OWN_FOLDERS = ("scripts/", "tools/", "bin/", "docs/")  # which are seldom made up for an example
# The files in which each runner finds its tasks.
_TASK_FILES = {
    "make": r"(?:GNU)?[mM]akefile|.*\.mk",
    "just": r"\.?[jJ]ustfile|.*\.just",
    "mise run": r"\.?mise.*\.toml",
}
_PACKAGE_FILE = r"package\.json"


def find(subject: Subject) -> Iterator[Finding]:
    repository = _Repository(subject)
    pieces = list(subject.own_pieces)
    missing = {piece: list(repository.missing_in(piece)) for piece in pieces}
    places = {path for piece in pieces for item in missing[piece] for path in _places(item, piece)}
    ignored = repository.ignored(places)
    for piece in pieces:
        gone: dict[str, int] = {}
        for reference in missing[piece]:
            is_ignored = not ignored.isdisjoint(_places(reference, piece))
            if not is_ignored and repository.is_gone(reference, piece):
                gone.setdefault(f"{reference.runner} {reference.target}".strip(), reference.line)
        if gone:
            verb = "is" if len(gone) == 1 else "are"
            detail = f"It names {quotes(gone, _NAMED)}, which {verb} not in the repository."
            advice = "Correct that, or delete the passage."
            yield Finding("stale", piece, detail, advice, subject.cost(piece), min(gone.values()))
        elif piece.kind == "rule" and piece.lesson and repository.matches_nothing(piece):
            detail = f"Its `paths`, {quotes(piece.lesson.paths)}, match no file, so it never loads."
            yield Finding("stale", piece, detail, "Correct them, or delete it.", 0)


def _places(reference: Reference, piece: Piece) -> list[str]:
    """From the piece's own folder, and from the root."""
    folders = (posixpath.dirname(piece.file), "")
    paths = [posixpath.normpath(posixpath.join(folder, reference.target)) for folder in folders]
    slash = "/" if reference.target.endswith("/") else ""  # by which git knows a folder
    return [path + slash for path in paths if not path.startswith("..")]


def _is_about_this_repository(piece: Piece) -> bool:
    """A skill or a lesson is often written for any repository, and its paths are then examples."""
    return piece.kind in ("section", "rule", "import")


class _Repository:
    def __init__(self, subject: Subject) -> None:
        self._root = subject.root
        self._tracked = subject.tracked
        self._task_texts: dict[str, dict[str, str]] = {}

    def missing_in(self, piece: Piece) -> Iterator[Reference]:
        for reference in references(piece):
            if reference.kind == "task":
                is_there = self._has_task(reference)
            else:
                places = _places(reference, piece)
                is_there = not places or any(map(self._exists, places))
                is_there |= (
                    reference.kind == "mention"
                    and posixpath.normpath(reference.target) in self._endings
                )
            if not is_there:
                yield reference

    def ignored(self, paths: set[str]) -> set[str]:
        """git refuses to be asked about a path beyond a link."""
        plain = [path for path in paths if real_path(self._root, path) == posixpath.normpath(path)]
        return git.ignored(self._root, plain)

    def is_gone(self, reference: Reference, piece: Piece) -> bool:
        """For one that is missing: whether it was meant to be there."""
        target = posixpath.normpath(reference.target)
        if reference.kind == "task":
            return _is_about_this_repository(piece) or self._had_task(reference)
        folder, name = posixpath.split(target)
        is_a_file = "." in name
        is_ours = _is_about_this_repository(piece)
        was_deleted = not self._deleted.isdisjoint(
            map(posixpath.normpath, _places(reference, piece))
        )
        if was_deleted and folder and (is_a_file or is_ours):
            return True
        if reference.kind == "link":
            return is_a_file or is_ours
        if piece.kind == "skill" and is_a_file:
            has_the_folder = self._exists(posixpath.join(posixpath.dirname(piece.file), folder))
            return target.startswith(_SKILL_FOLDERS) or (bool(folder) and has_the_folder)
        has_a_place = bool(folder) and (self._exists(folder) or target.startswith(_OWN_FOLDERS))
        return is_ours and ((is_a_file and has_a_place) or target in self._deleted_endings)

    def matches_nothing(self, rule: Piece) -> bool:
        can_tell = bool(rule.triggers and self._tracked)
        return can_tell and not is_triggered(rule.triggers, self._tracked)

    def _exists(self, path: str) -> bool:
        """What is in a submodule that is not checked out may well exist."""
        if os.path.lexists(os.path.join(self._root, path)):
            return True
        parts = path.split("/")
        return any("/".join(parts[:end]) in self._tracked for end in range(1, len(parts)))

    @cached_property
    def _endings(self) -> set[str]:
        return _endings_of(self._tracked)

    @cached_property
    def _deleted(self) -> set[str]:
        options = (
            "--diff-filter=D",
            "--no-renames",
            "--relative",
            "--name-only",
            "--format=",
            "-z",
        )
        files = {path.strip("\n") for path in git.ask_list(self._root, "log", *options)}
        return files | _folders_of(files)

    @cached_property
    def _deleted_endings(self) -> set[str]:
        return _endings_of(self._deleted)

    def _files_of(self, runner: str) -> dict[str, str]:
        if runner not in self._task_texts:
            name = re.compile(_TASK_FILES.get(runner, _PACKAGE_FILE))
            texts = {}
            for path in self._tracked:
                if name.fullmatch(posixpath.basename(path)):
                    with suppress(LifecycleError):
                        texts[path] = read_text(self._root, path) or ""
            self._task_texts[runner] = texts
        return self._task_texts[runner]

    def _has_task(self, reference: Reference) -> bool:
        """Any mention in the runner's files will do. With no such file, it is another project's."""
        texts = self._files_of(reference.runner).values()
        word = re.compile(rf"(?<![\w:-]){re.escape(reference.target)}(?![\w-])")
        has_patterns = reference.runner == "make" and any(
            re.search(r"(?m)^[\w-]*%:", text) for text in texts
        )
        is_a_file = reference.target.replace(":", "/") in self._endings
        return not texts or has_patterns or is_a_file or any(map(word.search, texts))

    def _had_task(self, reference: Reference) -> bool:
        files = [f":(literal){path}" for path in self._files_of(reference.runner)]
        search = ["log", "-1", "--format=%h", f"-S{reference.target}"]
        return bool(git.ask_text(self._root, *search, "--", *files))


def _folders_of(files: set[str]) -> set[str]:
    folders = set()
    for path in files:
        folder = posixpath.dirname(path)
        while folder and folder not in folders:
            folders.add(folder)
            folder = posixpath.dirname(folder)
    return folders


def _endings_of(files: set[str]) -> set[str]:
    """Guidance often names a file or folder from some folder below the root."""
    return {ending for path in files | _folders_of(files) for ending in suffixes(path)}
