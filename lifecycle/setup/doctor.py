"""Each link from lesson to pull request, with the remedy where it is broken."""

import os
import re
import shlex
import shutil
import time
from collections.abc import Iterator
from typing import Literal, NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.evidence.analysis import Analysis
from lifecycle.recorder.claude import EVENTS
from lifecycle.recorder.collect import log_folders, uncommitted_logs
from lifecycle.recorder.storage import private_path, read_faults
from lifecycle.setup import claude_settings, workflow
from lifecycle.setup.claude_settings import DROPOUT_VARIABLE, INJECTING, is_contrib, is_ours
from lifecycle.setup.init import ignore_lines
from lifecycle.text import count, quote, quotes
from lifecycle.workspace import git, places
from lifecycle.workspace.config import Config, load_config, read_toml
from lifecycle.workspace.events import Form
from lifecycle.workspace.lint import lint
from lifecycle.workspace.load import load_workspace
from lifecycle.workspace.problems import Severity
from lifecycle.workspace.sessions import Window
from lifecycle.workspace.times import DAY, date_of

_FAULT_DAYS = 7


class Check(NamedTuple):
    link: str
    status: Literal["ok", "warn", "fail"]
    message: str


def examine(root: str) -> list[Check]:
    checks = list(_faults(root))
    try:
        config = load_config(root)
    except LifecycleError as error:
        return [Check("config", "fail", str(error)), *checks]
    for link, check in (("hook", _hook), ("data", _data), ("git", _git), ("workflow", _workflow)):
        try:
            checks += check(root, config)
        except LifecycleError as error:
            checks.append(Check(link, "fail", str(error)))
    return checks


def _faults(root: str) -> Iterator[Check]:
    if faults := [fault for fault in read_faults(root) if fault["ts"] > time.time() - _FAULT_DAYS * DAY]:
        path = os.path.relpath(private_path(root, "faults.json"), root)
        last = f"{quote(faults[-1]['error'])} on {date_of(faults[-1]['ts'])}"
        yield Check(
            "recorder",
            "fail",
            f"It had {count(len(faults), 'fault')}, lately {last}. Once mended, delete {quote(path)}.",
        )


def _hook(root: str, config: Config) -> Iterator[Check]:
    files = claude_settings.read_all(root)
    ours = {event: command for file in files for event, command in file.commands(is_ours).items()}
    contrib = any(file.commands(is_contrib) for file in files)
    rate = next(
        (file.env[DROPOUT_VARIABLE] for file in files if DROPOUT_VARIABLE in file.env), os.getenv(DROPOUT_VARIABLE)
    )
    program = os.path.expandvars(shlex.split(next(iter(ours.values())))[0]) if ours else ""
    if contrib and ours.keys() & set(INJECTING):
        yield Check("hook", "fail", "Two injectors run, so nothing is really withheld. Run `lifecycle init --replace`.")
    elif contrib and str(rate or "").strip("0.") == "":
        yield Check(
            "hook", "fail", f"gptme-contrib's hook has no `{DROPOUT_VARIABLE}`, so no dropout. Run `lifecycle init`."
        )
    elif contrib:
        yield Check(
            "hook", "warn", "gptme-contrib's hook leaks what it withholds. `lifecycle init --replace` swaps ours in."
        )
    elif missing := [event for event in EVENTS if event not in ours]:
        yield Check(
            "hook", "fail", f"Claude Code does not call the recorder on {quotes(missing)}. Run `lifecycle init`."
        )
    elif any(file.data.get("disableAllHooks") for file in files):
        yield Check("hook", "fail", "`disableAllHooks` is set in Claude Code's settings. Remove it.")
    elif not config.recorder.epsilon:
        yield Check("hook", "warn", "`recorder.epsilon` is 0, so nothing is withheld or measured. Set it to 0.2.")
    else:
        yield Check("hook", "ok", "Claude Code calls the recorder.")
    if program and "$" not in program and not shutil.which(program):
        yield Check(
            "hook", "fail", f"{quote(program)} is not on PATH. Install it with `uv tool install` or `pipx install`."
        )
    enabled = read_toml(root, places.GPTME_CONFIG).get("plugins", {}).get("enabled")
    if enabled and "lifecycle" not in enabled:
        yield Check(
            "plugin", "warn", "`[plugins] enabled` in `gptme.toml` leaves the recorder out. Add `lifecycle` to it."
        )


def _data(root: str, _: Config) -> Iterator[Check]:
    analysis = Analysis(load_workspace(root, Window()))
    sessions, workspace = analysis.sessions, analysis.workspace
    if active := [lesson for lesson in workspace.lessons if lesson.active]:
        faulty = sum(bool(lint(lesson)) for lesson in workspace.lessons)
        advice = f" {faulty} have mistakes: run `lifecycle lint`." * bool(faulty)
        yield Check("lessons", "warn" if faulty else "ok", f"{count(len(active), 'active lesson')}.{advice}")
    else:
        yield Check(
            "lessons", "warn", f"There are none in {quotes(workspace.library.listed)}. Write one, or set `lesson_dirs`."
        )
    if not (logged := int((sessions.form != Form.NONE).sum())):
        yield Check("logs", "warn", "There are none yet. Use the agent for a session, then run this again.")
    elif len(analysis.matches) and not analysis.matches.is_coin.any():
        yield Check("logs", "fail", f"{count(logged, 'session')}, but no coin was flipped. Run `lifecycle init`.")
    else:
        yield Check("logs", "ok", f"{count(logged, 'session')}, the newest on {date_of(sessions.newest)}.")
    if graded := int((sessions.graded & (sessions.form != Form.NONE)).sum()):
        yield Check("grades", "ok", f"{graded:,} of those have a grade.")
    elif logged:
        remedy = "Run `lifecycle init` for the built-in grader, or `lifecycle collect` for gptme-sessions' records."
        yield Check("grades", "fail" if logged > 5 else "warn", f"No logged session has a grade. {remedy}")
    gptme_only = os.path.exists(os.path.join(root, places.GPTME_CONFIG)) and "gptme" in sessions.labels["harness"].names
    if gptme_only and analysis.recorder == Form.HOOK:
        yield Check(
            "plugin", "warn", "gptme's own sessions are not recorded. Run `pipx inject gptme SOURCE` for the plugin."
        )
    blocking = analysis.quality.worst(Severity.BLOCKING)
    for message in analysis.quality.worst(Severity.WARNING)[:10]:
        yield Check("data", "fail" if message in blocking else "warn", message)


def _git(root: str, config: Config) -> Iterator[Check]:
    if not git.ask(root, "rev-parse", "--git-dir"):
        yield Check("git", "fail", "This is not a git repository. Run `git init`.")
        return
    has_remote = bool(git.ask_text(root, "remote", "get-url", "origin"))
    unpushed = git.ask_text(
        root, "rev-list", "--count", "HEAD", "--not", "--remotes=origin", "--", *log_folders(config)
    )
    if ignore_lines(root, config, trajectories=False):
        yield Check("git", "fail", "`.gitignore` hides the logs, so the bot will never see them. Run `lifecycle init`.")
    elif waiting := uncommitted_logs(root, config):
        old = min(os.path.getmtime(os.path.join(root, path)) for path in waiting) < time.time() - _FAULT_DAYS * DAY
        remedy = "Run `lifecycle collect --commit`, and push."
        yield Check("git", "fail" if old else "warn", f"{count(len(waiting), 'log file')} not committed. {remedy}")
    if not has_remote:
        yield Check("remote", "warn", "There is no remote named `origin`. Run `git remote add origin URL`, and push.")
    elif int(unpushed or 0):
        yield Check(
            "remote", "warn", f"Logs in {count(int(unpushed), 'commit')} have not reached `origin`. Run `git push`."
        )
    else:
        yield Check("remote", "ok", "Every committed log has reached `origin`.")


def _workflow(root: str, _: Config) -> Iterator[Check]:
    if (found := workflow.find_workflow(root)) is None:
        yield Check("workflow", "fail", "No workflow runs the bot. Run `lifecycle init`.")
        return
    path, text = found
    needs = ["contents: write", "pull-requests: write", "fetch-depth: 0"]
    missing = [need for need in needs if not re.search(need.replace(" ", r"\s*[\"']?"), text)]
    missing += ["submodules: true"] * (os.path.exists(os.path.join(root, ".gitmodules")) and "submodules:" not in text)
    if workflow.PLACEHOLDER in text:
        yield Check("workflow", "warn", "It does not name the action. Run `lifecycle init --action OWNER/REPO@COMMIT`.")
    elif missing:
        yield Check("workflow", "fail", f"Add {quotes(missing)} to {quote(path)}.")
    else:
        yield Check("workflow", "ok", f"{quote(path)} runs the bot. `lifecycle propose --dry-run` tries a token.")
