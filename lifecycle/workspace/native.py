"""Native lessons: the rules, imports and skills that Claude Code loads by itself.

One is archived by moving it to where the agent does not look. It keeps its former path as its name.
"""

import glob
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from lifecycle.errors import LifecycleError
from lifecycle.workspace import markdown
from lifecycle.workspace.files import inside, read_if_present, read_text
from lifecycle.workspace.frontmatter import read_leniently
from lifecycle.workspace.lesson import Importer, Kind, Lesson, lowered_list
from lifecycle.workspace.yaml_nodes import scalar, strings

RULES = ".claude/rules"
SKILLS = ".claude/skills"
_FOLDERS: dict[Kind, str] = {"rule": RULES, "skill": SKILLS}
ARCHIVE = ".claude/archive"
_IMPORT_NOTES = f"{ARCHIVE}/imports"  # an import stays where it is, as people may read it too
MEMORY_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
FALLBACK_MEMORY = "AGENTS.md"  # loaded where there is no other
_NOT_LESSONS = ("readme.md", "claude.md", "agents.md")  # among imports

# The last line of an archived file.
REASON_LINE = re.compile(r"(?:\r?\n)?<!-- Archived by (?P<reason>[^\r\n]*) -->\s*\Z")
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{]*\})")


def archive_path(kind: Kind, path: str) -> str:
    if kind == "import":
        return f"{_IMPORT_NOTES}/{path}"
    return f"{ARCHIVE}/{path.removeprefix('.claude/')}"


def reason_line(reason: str, newline: str) -> str:
    return f"{newline}<!-- Archived by {reason} -->{newline}"


def parse_native(kind: Kind, path: str, text: str) -> Lesson:
    """Claude Code loads a file whatever its frontmatter says, and so there is no `status`."""
    archived = REASON_LINE.search(text)
    top, body = read_leniently(REASON_LINE.sub("", text))
    descriptions = [scalar(top.get(name)).strip() for name in ("description", "when_to_use")]
    paths = () if kind == "import" else strings(top.get("paths"))
    globs = _COMMA_OUTSIDE_BRACES.split(",".join(paths))
    return Lesson(
        path=path,
        text=text,
        body=body.replace("\r\n", "\n").replace("\r", "\n").strip(),
        kind=kind,
        name=posixpath.basename(posixpath.dirname(path)) if kind == "skill" else "",
        description=" - ".join(filter(None, descriptions)),
        paths=tuple(filter(None, map(str.strip, globs))),
        is_for_users_only=scalar(top.get("disable-model-invocation")).lower() == "true",
        targets=lowered_list(strings(top.get("target_grade"))),
        confound_note=scalar(top.get("confound_note")).strip(),
        archived_reason=archived["reason"] if archived else "",
        folder=".",
    )


def read_natives(root: str, visited: list[str]) -> Iterator[Lesson]:
    """Live ones come before archived ones. `visited` gains each path that a change could be in."""
    visited += [*MEMORY_FILES, FALLBACK_MEMORY]
    memories = _memory_texts(root)
    for kind, folder in _FOLDERS.items():
        for path in _files(root, kind, folder, visited):
            yield _read(root, kind, path, path)
    for path, importers in _imported(root, memories).items():
        visited.append(path)
        is_a_lesson = path.endswith(".md") and posixpath.basename(path).lower() not in _NOT_LESSONS
        if is_a_lesson and os.path.isfile(os.path.join(root, path)) and inside(root, path):
            lesson = _read(root, "import", path, path)
            lesson.importers = importers
            yield lesson
    yield from _archived(root, memories, visited)


def memory_files(root: str) -> list[str]:
    """The project's own instructions, each by the path of the file that holds it."""
    present = [path for path in MEMORY_FILES if os.path.isfile(os.path.join(root, path))]
    return [real_path(root, path) for path in present or [FALLBACK_MEMORY]]


def _memory_texts(root: str) -> dict[str, str]:
    texts = {}
    for path in memory_files(root):
        with suppress(LifecycleError):
            texts[path] = read_text(root, path) or ""
    return texts


def import_path(importer: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), target.replace("\\", "")))


def real_path(root: str, path: str) -> str:
    return os.path.relpath(os.path.realpath(os.path.join(root, os.path.expanduser(path))), root)


def _files(root: str, kind: Kind, folder: str, visited: list[str]) -> list[str]:
    subfolders, name = ("*", "SKILL.md") if kind == "skill" else ("**", "*.md")
    folders = glob.glob(f"{folder}/{subfolders}/", root_dir=root, recursive=True)
    files = sorted(glob.glob(f"{folder}/{subfolders}/{name}", root_dir=root, recursive=True))
    visited += [folder, *folders, *files]
    files = [file for file in files if not os.path.isdir(os.path.join(root, file))]
    return [file for file in files if inside(root, file)]  # a link out of it is somebody's own


def _imported(root: str, memories: dict[str, str]) -> dict[str, list[Importer]]:
    """What an import imports in turn comes and goes with it, and is no lesson of its own."""
    found: dict[str, list[Importer]] = {}
    for memory, text in memories.items():
        for span in markdown.imports(text):
            path = import_path(memory, span.text)
            if not path.startswith(("/", "~", "../")):
                found.setdefault(path, []).append(Importer(memory, text, span.text))
    return found


def _archived(root: str, memories: dict[str, str], visited: list[str]) -> Iterator[Lesson]:
    for kind, folder in _FOLDERS.items():
        for file in _files(root, kind, archive_path(kind, folder), visited):
            lesson = _read(root, kind, file.replace(ARCHIVE, ".claude", 1), file)
            lesson.status = "archived"
            yield lesson
    for note in _files(root, "import", _IMPORT_NOTES, visited):
        path = note.removeprefix(f"{_IMPORT_NOTES}/")
        if os.path.isfile(os.path.join(root, path)):
            lesson = _read(root, "import", path, path)
            written = _read(root, "import", note, note)
            lesson.status = "archived"
            lesson.archived_reason = written.archived_reason
            lesson.archive_note = written.text
            lesson.importers = _former_importers(path, memories)
            yield lesson


def _former_importers(path: str, memories: dict[str, str]) -> list[Importer]:
    importers = []
    for memory, text in memories.items():
        for target in re.findall("`@([^`\n]+)`", text):
            if import_path(memory, target) == path:
                importers.append(Importer(memory, text, target))
    return importers


def _read(root: str, kind: Kind, path: str, file: str) -> Lesson:
    try:
        lesson = parse_native(kind, path, read_if_present(root, file) or "")
    except LifecycleError as error:
        lesson = Lesson(path, "", kind=kind, folder=".", fault=str(error))
    target = real_path(root, file)
    lesson.link = "" if target == file else target
    return lesson
