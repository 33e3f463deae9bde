"""What `lifecycle init` changes. Running it again changes nothing."""

import os
import shutil
from contextlib import suppress

import msgspec
from msgspec import structs

from lifecycle.errors import LifecycleError
from lifecycle.evidence.analysis import analyse
from lifecycle.harnesses.registry import HARNESSES
from lifecycle.recorder.consent import Terms, terms_of
from lifecycle.setup import approval, workflow
from lifecycle.setup.changes import Setup
from lifecycle.setup.config_file import recorder_table, with_settings
from lifecycle.setup.outlook import outlook
from lifecycle.text import percent, quotes
from lifecycle.workspace import git, log_branch, places
from lifecycle.workspace.config import AUTO, Config, Recorder, load_config, read_toml
from lifecycle.workspace.edits import FileEdit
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

_GUARD_RAILS_NAMED = 30
IGNORED_CONFIG = (
    "git ignores `config.toml`, so the bot will not see what you protect. "
    "Run `git add --force config.toml`."
)


def plan_setup(root: str, *, replace: bool, action: str | None) -> tuple[Setup, Terms]:
    """With what the person approves by it."""
    if places.repository_of(root) is None:
        raise LifecycleError(
            "This is not a git repository. Run `git init` first: the logs are shared through git."
        )
    config = load_config(root)
    setup = Setup()
    config = _configure(root, config, setup)
    terms = terms_of(root, config.recorder)
    setup.notes += approval.described(root, terms) + _forecast(root, config)
    for harness in HARNESSES:
        setup.include(harness.install(root, config, replace=replace))
    _add_workflow(root, action, setup)
    if not shutil.which("lifecycle"):
        setup.notes.append(
            "The hook needs `lifecycle` on PATH: install it with `uv tool "
            "install` or `pipx install`."
        )
    setup.notes.append(
        'Commit these files. On GitHub, turn on "Allow GitHub Actions to '
        'create and approve pull requests". '
        "Each teammate runs `lifecycle on`, and `lifecycle doctor` checks the rest."
    )
    return setup, terms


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
        wanted["judge"] = AUTO

    after = with_settings(before or "", wanted)
    if after != before:
        setup.edits.append(FileEdit(places.CONFIG, before, after))
    recorder = msgspec.convert(recorder_table(after), Recorder, strict=False)
    config = structs.replace(config, recorder=recorder)
    setup.notes.append(_withholding(root, config, lessons))
    if not lessons and os.path.isfile(os.path.join(root, "CLAUDE.md")):
        setup.notes.append(
            "There is nothing to measure yet. `lifecycle split` makes rules of `CLAUDE.md`."
        )
    if git.ignored(root, [places.CONFIG]):
        setup.notes.append(IGNORED_CONFIG)
    return config


def _forecast(root: str, config: Config) -> list[str]:
    """Broken logs are for `doctor` to name, and no reason not to set up."""
    with suppress(LifecycleError):
        return outlook(analyse(load_workspace(root, Window())), config)
    return []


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
