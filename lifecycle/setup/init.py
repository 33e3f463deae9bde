"""What `lifecycle init` changes. Running it again changes nothing."""

import json
import os
import posixpath
import re
import shutil
import tomllib
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec
from msgspec import structs

from lifecycle.errors import LifecycleError
from lifecycle.evidence.analysis import analyse
from lifecycle.harnesses.registry import HARNESSES
from lifecycle.recorder.trust import trust
from lifecycle.setup import workflow
from lifecycle.setup.judging import choose_judge, terms_of
from lifecycle.setup.outlook import outlook
from lifecycle.text import BOM, newline_of, percent, quote, quotes
from lifecycle.workspace import git, log_branch, places
from lifecycle.workspace.config import Config, Recorder, load_config, read_toml
from lifecycle.workspace.disk import append_lines
from lifecycle.workspace.edits import FileEdit, apply_edits
from lifecycle.workspace.files import read_text
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.library import load_library
from lifecycle.workspace.load import load_workspace
from lifecycle.workspace.policy import (
    EVEN_RATE,
    SMALL_CORPUS,
    default_rate,
    load_manifest,
    never_withheld,
)
from lifecycle.workspace.times import Window

_NEW_CONFIG = """\
[lifecycle]
protected = []  # lessons that are never withheld, archived or narrowed

[lifecycle.recorder]
"""
_COMMENTS = {
    "epsilon": "the share of matches that is withheld",
    "sync": f"push the logs to the branch `{log_branch.NAME}` after each session",
    "judge": "grades each session, and checks its lessons",
}
_GUARD_RAILS_NAMED = 30
IGNORED_CONFIG = (
    "git ignores `config.toml`, so the bot will not see what you protect. "
    "Run `git add --force config.toml`."
)


@dataclass
class Setup:
    edits: list[FileEdit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    local_files: list[str] = field(default_factory=list)


def plan_setup(root: str, *, replace: bool, action: str | None) -> Setup:
    if places.repository_of(root) is None:
        raise LifecycleError(
            "This is not a git repository. Run `git init` first: the logs are shared through git."
        )
    config = load_config(root)
    setup = Setup()
    config = _configure(root, config, setup)
    setup.notes += _forecast(root, config)
    for harness in HARNESSES:
        installation = harness.install(root, config, replace=replace)
        setup.edits += installation.edits
        setup.notes += installation.notes
        setup.local_files += installation.local_files
    _add_workflow(root, action, setup)
    if not shutil.which("lifecycle"):
        setup.notes.append(
            "The hook needs `lifecycle` on PATH: install it with `uv tool "
            "install` or `pipx install`."
        )
    setup.notes.append(
        'Commit these files. On GitHub, turn on "Allow GitHub Actions to '
        'create and approve pull requests". '
        "`lifecycle doctor` checks the rest."
    )
    return setup


def carry_out(root: str, setup: Setup) -> None:
    prefix = places.prefix_of(root)
    from_the_top = [
        edit._replace(path=posixpath.normpath(prefix + edit.path)) for edit in setup.edits
    ]
    apply_edits(places.repository_of(root) or root, from_the_top)
    trust(root)
    _, common = places.git_folders(root) or ("", "")
    visible = git.ask_list(
        root, "ls-files", "-z", "--others", "--exclude-standard", "--", *setup.local_files
    )
    for path in set(visible) & set(setup.local_files):
        append_lines(os.path.join(common, "info/exclude"), f"**/{path}\n".encode())


def _configure(root: str, config: Config, setup: Setup) -> Config:
    """Returns the settings as they will be. What the owner has written stays."""
    before = read_text(root, places.CONFIG)
    table = read_toml(root, places.CONFIG).get("lifecycle")
    lessons = [lesson for lesson in load_library(root, config).lessons if lesson.active]
    wanted: dict[str, object] = {}
    if table is None:
        is_small = sum(not lesson.is_native for lesson in lessons) <= SMALL_CORPUS
        wanted["epsilon"] = EVEN_RATE if is_small else config.recorder.epsilon
    written = (table or {}).get("recorder", {})
    if "sync" not in written:
        wanted["sync"] = True
    if "judge" not in written:
        wanted["judge"] = choose_judge(root)

    after = _appended(before or "", _NEW_CONFIG) if table is None else before or ""
    for key, value in reversed(wanted.items()):  # each goes to the top of its table
        after = _with_setting(after, key, value) if value else after
    if after != before:
        setup.edits.append(FileEdit(places.CONFIG, before, after))

    settings = tomllib.loads(after.removeprefix(BOM))["lifecycle"].get("recorder", {})
    config = structs.replace(config, recorder=msgspec.convert(settings, Recorder, strict=False))
    setup.notes += [_withholding(root, config, lessons), _syncing(config), *_grading(config)]
    if not lessons and os.path.isfile(os.path.join(root, "CLAUDE.md")):
        setup.notes.append(
            "There is nothing to measure yet. `lifecycle split` makes rules of `CLAUDE.md`."
        )
    if git.ignored(root, [places.CONFIG]):
        setup.notes.append(IGNORED_CONFIG)
    return config


def _syncing(config: Config) -> str:
    if not config.recorder.sync:
        return "`recorder.sync` is off, so run `lifecycle sync` now and then to share the logs."
    return (
        "With `recorder.sync = true`, each session's coins and grade are pushed to the branch "
        f"`{log_branch.NAME}` of `origin`. They hold no session text. Set it to false to run "
        "`lifecycle sync` yourself."
    )


def _grading(config: Config) -> list[str]:
    notes = []
    if config.recorder.judge_command:
        notes.append(terms_of(config))
    if config.recorder.grader_command:
        grader = quote(config.recorder.grader_command)
        notes.append(f"This clone is now trusted to run the grader, {grader}.")
    return notes or [
        "Nothing grades sessions yet. Set `recorder.judge` or `recorder.grader`, or give grades "
        "with `lifecycle grade`."
    ]


def _forecast(root: str, config: Config) -> list[str]:
    """Broken logs are for `doctor` to name, and no reason not to set up."""
    with suppress(LifecycleError):
        return outlook(analyse(load_workspace(root, Window())), config)
    return []


def _appended(text: str, addition: str) -> str:
    gap = "\n" if text.endswith("\n") else "\n\n"
    return text + ((gap if text else "") + addition).replace("\n", newline_of(text))


def _with_setting(text: str, key: str, value: object) -> str:
    """TOML has three ways to write a table, and the key must join it in the same way.

    If none fits, it is left out.
    """
    pair = f"{key} = {json.dumps(value)}"
    line = f"{pair}  # {_COMMENTS[key]}"
    newline = newline_of(text)
    header = r"(?m)^\ufeff?[ \t]*\[[ \t]*{}[ \t]*\][^\r\n]*"

    def inserted(after: str, addition: str) -> str:
        return re.sub(after, lambda found: found[0] + addition, text)

    candidates = (
        inserted(header.format(r"lifecycle\.recorder"), f"{newline}{line}"),
        _appended(text, f"[lifecycle.recorder]\n{line}\n"),
        inserted(header.format("lifecycle"), f"{newline}recorder.{line}"),
        inserted(r"(?m)^[ \t]*recorder[ \t]*=[ \t]*\{", f"{pair}, "),
    )
    for candidate in candidates:
        with suppress(tomllib.TOMLDecodeError, KeyError):
            if tomllib.loads(candidate.removeprefix(BOM))["lifecycle"]["recorder"][key] == value:
                return candidate
    return text


def _withholding(root: str, config: Config, lessons: list[Lesson]) -> str:
    manifest = load_manifest(root, config.manifest)
    guard_rails = [lesson.path for lesson in lessons if never_withheld(lesson, config, manifest)]
    return (
        "From now on a lesson that matches is withheld from "
        f"{percent(default_rate(config, manifest))} of sessions, at "
        "random. Protected lessons, prohibitions, and guard rails about secrets, destructive "
        "commands, production or asking first, "
        f"are never withheld: {quotes(guard_rails, _GUARD_RAILS_NAMED) or 'there are none yet'}."
    )


def _add_workflow(root: str, action: str | None, setup: Setup) -> None:
    usual_path = places.from_the_top(root, workflow.PATH)
    path, before = workflow.find_workflow(root) or (usual_path, None)
    after = before or workflow.workflow_text(workflow.installed_from(), workflow.folder_of(root))
    if action:
        after = workflow.with_action(after, action)
    if after != before:
        setup.edits.append(FileEdit(path, before, after))
    if workflow.PLACEHOLDER in after:
        setup.notes.append(
            "The workflow does not know where the action is: "
            "run `lifecycle init --action OWNER/REPO@COMMIT`."
        )
    elif before and not action and setup.edits:
        setup.notes.append(
            f"The workflow must use an action as new as this copy to read `{log_branch.NAME}`. "
            "`lifecycle init --action OWNER/REPO@COMMIT` updates it."
        )
