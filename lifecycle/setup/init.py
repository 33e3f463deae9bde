"""What `lifecycle init` changes. Running it again changes nothing."""

import os
import posixpath
import shutil
from dataclasses import dataclass, field

from lifecycle.errors import LifecycleError
from lifecycle.proposals.proposal import FileEdit
from lifecycle.recorder.claude import EVENTS
from lifecycle.setup import claude_settings, workflow
from lifecycle.setup.claude_settings import DROPOUT_VARIABLE, INJECTING, is_contrib, is_ours
from lifecycle.text import newline_of, percent, quote, quotes
from lifecycle.workspace import git, places
from lifecycle.workspace.config import Config, load_config, read_toml
from lifecycle.workspace.files import read_text
from lifecycle.workspace.library import load_library
from lifecycle.workspace.policy import load_manifest, never_withheld

_CONFIG = """\
[lifecycle]
protected = []  # lessons that are never withheld, archived or narrowed

[lifecycle.recorder]
epsilon = 0.2  # the share of matches that is withheld
"""


@dataclass
class Setup:
    edits: list[FileEdit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def change(self, path: str, before: str | None, after: str | None) -> None:
        if after != before:
            self.edits.append(FileEdit(path, before, after))

    def append(self, root: str, path: str, text: str) -> None:
        before = read_text(root, path)
        addition = ("" if not before else "\n" if before.endswith("\n") else "\n\n") + text
        self.change(path, before, (before or "") + addition.replace("\n", newline_of(before or "")))


def plan_setup(root: str, *, replace: bool, action: str | None) -> Setup:
    if not git.ask(root, "rev-parse", "--git-dir"):
        raise LifecycleError("This is not a git repository. Run `git init` first: the bot reads committed logs.")
    setup, config = Setup(), load_config(root)
    if "lifecycle" not in read_toml(root, places.CONFIG):
        setup.append(root, places.CONFIG, _CONFIG)
    contrib_stays = _install_hook(root, config, setup, replace)
    if lines := ignore_lines(root, config, trajectories=contrib_stays):
        setup.append(root, ".gitignore", "\n".join(["# Logs and policy of lesson-lifecycle", *lines, ""]))
    found = workflow.find_workflow(root)
    path, before = found or (workflow.PATH, None)
    text = before or workflow.workflow_text(workflow.installed_from())
    setup.change(path, before, text := text.replace(workflow.PLACEHOLDER, action or workflow.PLACEHOLDER))

    setup.notes.append(_withholding(root, config, contrib_stays))
    if os.path.exists(os.path.join(root, places.GPTME_CONFIG)):
        setup.notes.append(
            "To record gptme's own sessions too, install this package where gptme is: `pipx inject gptme SOURCE`, or "
            "`uv tool install gptme --with SOURCE`. Its plugin then takes the place of gptme's injector."
        )
    if not shutil.which("lifecycle"):
        setup.notes.append("The hook needs `lifecycle` on PATH: install it with `uv tool install` or `pipx install`.")
    if workflow.PLACEHOLDER in text:
        setup.notes.append(
            "The workflow does not know where the action is: run `lifecycle init --action OWNER/REPO@COMMIT`."
        )
    setup.notes.append(
        "Commit these files. Then run `lifecycle collect --commit` and push, as often as you like, to share the logs. "
        'On GitHub, turn on "Allow GitHub Actions to create and approve pull requests". '
        "`lifecycle doctor` checks the rest."
    )
    return setup


def _install_hook(root: str, config: Config, setup: Setup, replace: bool) -> bool:
    """Returns whether gptme-contrib's hook stays as the injector."""
    shared, local, personal = files = claude_settings.read_all(root)
    contrib_stays = any(file.commands(is_contrib) for file in files) and not replace
    if personal.commands(is_contrib) and replace:
        raise LifecycleError(
            f"gptme-contrib's hook is in {quote(personal.path)}, outside this repository. Remove it there."
        )
    for file in (shared, local):
        file.remove(*((is_ours, INJECTING) if contrib_stays else (is_contrib, None)))
    for event in EVENTS:
        if not (contrib_stays and event in INJECTING) and not any(event in file.commands(is_ours) for file in files):
            shared.add(event)
    if contrib_stays and not any(DROPOUT_VARIABLE in file.env for file in files):
        shared.data.setdefault("env", {})[DROPOUT_VARIABLE] = str(config.recorder.epsilon)
    for file in (shared, local):
        setup.change(file.path, file.text, file.rendered())
    return contrib_stays


def ignore_lines(root: str, config: Config, *, trajectories: bool) -> list[str]:
    """What `.gitignore` needs for our files to be committed, while all that it hid beside them stays hidden."""
    folders = [config.dropout_dir, config.grades_dir]
    folders += [config.trajectory_dir] * (trajectories or os.path.isdir(os.path.join(root, config.trajectory_dir)))
    wanted = [*(f"{folder}/*.jsonl" for folder in folders), config.manifest, places.BUNDLES, places.WEIGHTS]
    lines = []
    for pattern in wanted:
        if git.ignored(root, [pattern.replace("*", "any")]):
            parts = posixpath.dirname(pattern).split("/")
            for folder in git.ignored(
                root, ["/".join(parts[: depth + 1]) + "/" for depth in range(len(parts)) if parts[0]]
            ):
                lines += [f"!/{folder}", f"/{folder}*"]
            lines.append(f"!/{pattern}")
    return list(dict.fromkeys(lines))


def _withholding(root: str, config: Config, contrib_stays: bool) -> str:
    text = (
        "From now on a lesson that matches is withheld from "
        f"{percent(config.recorder.epsilon)} of sessions, at random. "
    )
    if contrib_stays:
        return text + (
            "gptme-contrib's hook stays as the injector. It withholds any lesson, protected or not, lets withheld "
            "lessons leak in later, and logs lessons by their full paths. With `lifecycle init --replace`, protected "
            "lessons and those that target `harm` are never withheld."
        )
    manifest, lessons = load_manifest(root, config.manifest), load_library(root, config).lessons
    spared = [lesson.path for lesson in lessons if lesson.active and never_withheld(lesson, config, manifest)]
    safety = "" if config.recorder.withhold_safety else ", and those that target `harm`,"
    return text + f"Protected lessons{safety} are never withheld: {quotes(spared) or 'there are none yet'}."
