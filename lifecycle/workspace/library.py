"""The lessons that an agent would load: folders in order of precedence, submodules and links."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lifecycle.errors import LifecycleError
from lifecycle.text import count, quote
from lifecycle.workspace import git
from lifecycle.workspace.config import Config, read_toml
from lifecycle.workspace.files import TEXT_LIMIT, decode, inside, read_bytes, read_text
from lifecycle.workspace.frontmatter import split
from lifecycle.workspace.lesson import Lesson, parse_lesson
from lifecycle.workspace.native import read_natives, real_path
from lifecycle.workspace.places import BUNDLES, CONFIG, gptme_config, within
from lifecycle.workspace.problems import Problem, Severity
from lifecycle.workspace.pushed import is_in_commit

# The status of a file with this in its name. gptme skips it; gptme-contrib's hook may inject it.
TEMPLATE = "template"
BLANK_FORM = "template.md"
# The `harnesses` of a lesson that gptme would load by itself, and that we show to no other agent.
ONLY_GPTME = ("gptme",)
_USUAL_FOLDER = "lessons"
_CORE_FOLDERS = (_USUAL_FOLDER, ".gptme/lessons", "skills", ".gptme/skills")
_CURSOR_FOLDER = ".cursor"
_ENDINGS = (".md", ".mdc")
_PASSED_OVER = ("node_modules", "worktree")  # the ends of folders' names
_NOT_LESSONS = ("readme.md", "todo.md")
_MATCH_KEY = re.compile(r"""(?m)^["']?match["']?\s*:""")
_SUBMODULE_PATH = re.compile(r"(?m)^\s*path\s*=\s*(.+?)\s*$")


@dataclass
class Library:
    folders: list[str]  # the first wins
    listed: list[str]  # those that the configuration names; gptme-contrib's hook loads no others
    submodules: list[str]
    lessons: list[Lesson] = field(default_factory=list)  # the live copy of each, archived or not
    absent: list[str] = field(default_factory=list)  # submodules of lessons, not checked out
    visited: list[str] = field(default_factory=list)  # every folder and file looked at
    unpushed_edits: set[str] = field(default_factory=set)  # paths; only where we publish
    shared_state: set[str] = field(default_factory=set)  # policy files that links lead away from us
    problems: list[Problem] = field(default_factory=list)

    def submodule_of(self, path: str) -> str:
        for submodule in self.submodules:
            if within(path, submodule):
                return submodule
        return ""

    def override_folder(self, lesson: Lesson) -> str | None:
        """A folder of our own that every runtime reads before the lesson's."""
        for folder in self.folders[: self.folders.index(lesson.folder)]:
            if folder in self.listed and not self.submodule_of(folder):
                return folder
        return None


def load_library(root: str, config: Config, published: str = "") -> Library:
    """With `published`, a commit that the remote has, only the lessons that are in it."""
    library = _find_folders(root, config)
    is_wanted = is_in_commit(root, published, library.submodules) if published else None
    _note_absent_submodules(root, library)
    _note_shared_state(root, library, [config.manifest, BUNDLES])
    by_key: dict[str, Lesson] = {}
    by_file: dict[str, Lesson] = {}
    for lesson in filter(is_wanted, _read_lessons(root, library)):
        winner = by_file.get(lesson.file) or by_key.get(lesson.key)
        if winner:
            winner.shadows.append(lesson)
        else:
            by_key[lesson.key] = lesson
            by_file[lesson.file] = lesson
            library.lessons.append(lesson)
    unasked = [] if _is_gptmes(root) else _unasked_for(root, config, library)
    for lesson in unasked:
        lesson.harnesses = ONLY_GPTME
    _add_natives(library, list(filter(is_wanted, read_natives(root, library.visited))), unasked)
    return library


def _unasked_for(root: str, config: Config, library: Library) -> list[Lesson]:
    """Where gptme is not set up, those that nobody meant for us to inject.

    `skills/` may be a product, and `lessons/` a course whose pages have `keywords`.
    """
    usual = real_path(root, _USUAL_FOLDER)
    chosen = set(library.listed)
    if config.lesson_dirs == (_USUAL_FOLDER,) and not _lists_folders(root):
        chosen.clear()

    def is_asked_for(copy: Lesson) -> bool:
        return copy.folder in chosen or (copy.folder == usual and _has_a_lessons_form(copy))

    unasked = [lesson for lesson in library.lessons if not any(map(is_asked_for, lesson.copies))]
    doubtful = sum(lesson.folder == usual and lesson.has_a_trigger for lesson in unasked)
    if doubtful:
        message = (
            f"Our hook does not inject {count(doubtful, 'file')} in {quote(usual)} with neither "
            "`match` nor a Rule. To have all there injected, name that folder in `lesson_dirs` in "
            "`config.toml`."
        )
        library.problems.append(Problem(Severity.NOTE, message))
    return unasked


def _has_a_lessons_form(lesson: Lesson) -> bool:
    return bool(_MATCH_KEY.search(split(lesson.text).frontmatter)) or "rule" in lesson.sections


def _lists_folders(root: str) -> bool:
    return bool(read_toml(root, CONFIG).get("lifecycle", {}).get("lesson_dirs"))


def _add_natives(library: Library, natives: list[Lesson], unasked: list[Lesson]) -> None:
    """A file that we inject stays a lesson, and a live one is not archived."""
    native_files = {lesson.file for lesson in natives}
    for lesson in unasked:
        if lesson.file in native_files:  # as where `.claude/skills` is a link to `skills`
            library.lessons.remove(lesson)
    taken = {copy.file for lesson in library.lessons for copy in lesson.copies}
    for lesson in natives:
        if taken.isdisjoint([lesson.path, lesson.file]):
            taken |= {lesson.path, lesson.file}
            lesson.submodule = library.submodule_of(lesson.path)
            library.lessons.append(lesson)


def ignored_lessons(root: str, library: Library) -> set[str]:
    """The paths of the lessons that git ignores, which are private to this machine."""
    by_repository: dict[str, dict[str, str]] = {}
    for lesson in library.lessons:
        file = lesson.file if lesson.is_native else lesson.path  # git follows no linked folder
        submodule = library.submodule_of(file)
        own_path = posixpath.relpath(file, submodule or ".")
        by_repository.setdefault(submodule, {})[own_path] = lesson.path
    ignored = set()
    for submodule, paths in by_repository.items():
        for own_path in git.ignored(os.path.join(root, submodule), list(paths)):
            ignored.add(paths[own_path])
    return ignored


def absent_submodule(submodule: str) -> str:
    return (
        f"The submodule {quote(submodule)} is not checked out, so its lessons are missing. "
        "Run `git submodule update --init`, or set `submodules: true` on actions/checkout, "
        "with a `token` that can read it if it is private."
    )


def _find_folders(root: str, config: Config) -> Library:
    submodules = _SUBMODULE_PATH.findall(read_text(root, ".gitmodules") or "")
    listed = [real_path(root, folder) for folder in config.lesson_dirs]
    core = [real_path(root, folder) for folder in _CORE_FOLDERS]
    if _is_gptmes(root):  # no other agent of ours loads it
        core.append(real_path(root, _CURSOR_FOLDER))
    unlisted = [folder for folder in core if folder not in listed]
    library = Library([], listed, [path.strip('"') for path in submodules])
    for folder in dict.fromkeys(unlisted + listed):
        if within(folder, ".."):
            message = "A lesson folder outside the repository was not read."
            library.problems.append(Problem(Severity.NOTE, message))
        else:
            library.folders.append(folder)
    return library


def _note_absent_submodules(root: str, library: Library) -> None:
    for submodule in dict.fromkeys(map(library.submodule_of, library.folders)):
        path = os.path.join(root, submodule)
        if submodule and not (os.path.isdir(path) and os.listdir(path)):
            library.absent.append(submodule)
            library.problems.append(Problem(Severity.WARNING, absent_submodule(submodule)))


def _note_shared_state(root: str, library: Library, paths: list[str]) -> None:
    for path in paths:
        file = real_path(root, path)
        if file != path and (library.submodule_of(file) or within(file, "..")):
            library.shared_state.add(path)


def _read_lessons(root: str, library: Library) -> Iterator[Lesson]:
    for folder in library.folders:
        for path, is_link in _walk(root, folder, library.visited):
            lesson = _read(root, path, link=real_path(root, path) if is_link else "")
            lesson.folder = folder
            if not lesson.has_a_trigger and (_is_cursors(lesson) or _is_in_a_skill(root, lesson)):
                continue
            lesson.submodule = library.submodule_of(path)
            *subfolders, name = lesson.key.split("/")
            if "archive" in subfolders:
                lesson.status = "archived"
            elif lesson.active and _is_a_template(root, lesson, name.lower()):
                lesson.status = TEMPLATE
            yield lesson


def _is_a_template(root: str, lesson: Lesson, name: str) -> bool:
    """Without gptme, `email-templates.md` is a lesson like any other."""
    if TEMPLATE not in name:
        return False
    return name == BLANK_FORM or _is_gptmes(root) or _is_in_a_skill(root, lesson)


def _is_gptmes(root: str) -> bool:
    return gptme_config(root) is not None


def _is_cursors(lesson: Lesson) -> bool:
    """As its plans and commands are."""
    return lesson.folder == _CURSOR_FOLDER and not lesson.path.endswith(".mdc")


def _is_in_a_skill(root: str, lesson: Lesson) -> bool:
    folder = posixpath.dirname(lesson.key)
    while folder:
        if os.path.exists(os.path.join(root, lesson.folder, folder, "SKILL.md")):
            return True
        folder = posixpath.dirname(folder)
    return False


def _walk(root: str, folder: str, visited: list[str]) -> Iterator[tuple[str, bool]]:
    """Each lesson's path, and whether it is a link."""
    visited.append(folder)
    if not os.path.isdir(os.path.join(root, folder)):
        return
    for entry in sorted(os.scandir(os.path.join(root, folder)), key=lambda entry: entry.name):
        path = posixpath.normpath(f"{folder}/{entry.name}")
        name = entry.name.lower()
        if entry.is_dir(follow_symlinks=False):
            if not name.startswith(".") and not entry.name.endswith(_PASSED_OVER):
                yield from _walk(root, path, visited)
        elif name.endswith(_ENDINGS) and name not in _NOT_LESSONS:
            visited.append(path)
            yield path, entry.is_symlink()


def _read(root: str, path: str, link: str) -> Lesson:
    if link and not inside(root, link):
        fault = f"{quote(path)} is a link out of the repository, and was not read."
        return Lesson(path, "", link=link, fault=fault)
    try:
        lesson = parse_lesson(path, decode(read_bytes(root, path, TEXT_LIMIT), path))
    except LifecycleError as error:
        return Lesson(path, "", link=link, fault=str(error))
    lesson.link = link
    return lesson
