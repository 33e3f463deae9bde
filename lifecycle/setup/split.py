"""What `lifecycle split` changes. The model reads the same text afterwards, in another order."""

import os
import re
from dataclasses import dataclass, field

from lifecycle.errors import LifecycleError
from lifecycle.render.document import Block, Bullets, paragraphs, section
from lifecycle.text import count, folded, quote
from lifecycle.workspace import git, markdown, places
from lifecycle.workspace.config import read_toml
from lifecycle.workspace.edits import FileEdit
from lifecycle.workspace.files import read_text
from lifecycle.workspace.frontmatter import read_leniently
from lifecycle.workspace.native import FALLBACK_MEMORY, MEMORY_FILES, RULES, archive_path, real_path

_NAME_CHARACTERS = 60


@dataclass
class Split:
    edits: list[FileEdit] = field(default_factory=list)  # the rules come first, so nothing is lost
    moved: list[str] = field(default_factory=list)
    stayed: list[str] = field(default_factory=list)


def plan_split(root: str, level: int) -> Split:
    files = [path for path in MEMORY_FILES if os.path.isfile(os.path.join(root, path))]
    if not files:
        raise LifecycleError("There is no `CLAUDE.md` here to split.")
    split = Split()
    remainders = []
    for path in files:
        _require_no_other_reader(root, path)
        text = read_text(root, path) or ""
        _, body = read_leniently(text)
        rest = text.removesuffix(body) + "".join(_move_or_keep(root, path, body, level, split))
        if rest != text:
            remainders.append(FileEdit(path, text, rest or "\n"))
    if split.edits:
        _require_shared_alike(root, [edit.path for edit in remainders + split.edits])
    split.edits += remainders
    return split


def _move_or_keep(root: str, path: str, text: str, level: int, split: Split) -> list[str]:
    """Returns the texts of the sections that stay."""
    sections = markdown.sections(text, level)
    headed = [part for part in sections if part.level]
    # A first `#` is the file's title, unless the next heading is its equal.
    is_top = [part.level == 1 for part in headed[:2]]
    title = headed[0] if is_top in ([True], [True, False]) else None
    staying: list[str] = []
    for part in sections:
        is_the_opening = not part.level or part is title
        if is_the_opening or not part.has_body:
            staying.append(part.text)
            continue
        why = _why_it_stays(root, path, part, staying)
        if why:
            staying.append(part.text)
            split.stayed.append(f"{quote(part.title)} {why}.")
        else:
            rule = _free_path(root, part.title, split.edits)
            split.edits.append(FileEdit(rule, None, _without_closing_blank_lines(part.text)))
            split.moved.append(f"{quote(part.title)} to {quote(rule)}")
    return staying


def _why_it_stays(root: str, path: str, part: markdown.Section, staying: list[str]) -> str:
    for span in markdown.imports(part.text):
        if _is_a_relative_file(root, path, span.text):
            return f"imports {quote(span.text)}, by a path from {quote(path)}"
    would_be_empty = not any(markdown.spans("".join(staying)))
    if would_be_empty and os.path.isfile(os.path.join(root, FALLBACK_MEMORY)):
        return f"keeps {quote(path)} from being empty, at which `{FALLBACK_MEMORY}` would load"
    return ""


def _is_a_relative_file(root: str, importer: str, target: str) -> bool:
    """From either place, or one that a teammate may have. `@name` alone is mostly a person."""
    if target.startswith(("/", "~")):
        return False
    folders = (os.path.dirname(importer), RULES)
    exists = any(os.path.isfile(os.path.join(root, folder, target)) for folder in folders)
    return exists or target.lower().endswith(".md")


def _without_closing_blank_lines(text: str) -> str:
    lines = markdown.lines_of(text)
    while not lines[-1].strip():
        lines.pop()
    return "".join(lines)


def _free_path(root: str, title: str, edits: list[FileEdit]) -> str:
    """No file has it in any letter case, nor has one that was archived."""
    name = re.sub(r"[\W_]+", "-", folded(title))[:_NAME_CHARACTERS].strip("-") or "section"
    taken = {edit.path for edit in edits}
    for folder in (RULES, archive_path("rule", RULES)):
        if os.path.isdir(os.path.join(root, folder)):
            taken.update(
                f"{RULES}/{folded(file)}" for file in os.listdir(os.path.join(root, folder))
            )
    path = f"{RULES}/{name}.md"
    number = 1
    while path in taken:
        number += 1
        path = f"{RULES}/{name}-{number}.md"
    return path


def _require_no_other_reader(root: str, path: str) -> None:
    """Only Claude Code reads rules, so any other agent would lose the sections."""
    same_file = [
        name
        for name in ("AGENTS.md", "GEMINI.md", real_path(root, path))
        if name != path and real_path(root, name) == real_path(root, path)
    ]
    if same_file:
        raise LifecycleError(
            f"{quote(path)} is also {quote(same_file[0])}, and other agents would lose its text."
        )
    if read_toml(root, places.gptme_config(root) or places.GPTME_CONFIG):
        raise LifecycleError(f"gptme reads {quote(path)} here too, and would lose its sections.")


def _require_shared_alike(root: str, paths: list[str]) -> None:
    ignored = git.ignored(root, paths)
    shared = [path for path in paths if path not in ignored]
    if ignored and shared:
        raise LifecycleError(
            f"git ignores {quote(min(ignored))} but not {quote(shared[0])}, so splitting would "
            "change what your teammates get. Mend `.gitignore` first."
        )


def split_view(split: Split, *, dry_run: bool) -> list[Block]:
    summary = "No section can be moved. A deeper `--level` may find some."
    if split.moved:
        summary = (
            f"{'Would move' if dry_run else 'Moved'} {count(len(split.moved), 'section')}. Claude "
            "Code reads the same text, but an agent that knows only `CLAUDE.md` does not. Commit "
            "this, and start it with `lifecycle run -- claude`."
        )
    return [
        *section("Sections that become rules", Bullets(split.moved)),
        *section("Sections that stay", Bullets(split.stayed)),
        *paragraphs(summary),
    ]
