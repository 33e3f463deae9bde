"""Each link from lesson to pull request, with the remedy where it is broken."""

import json
import os
import re
import shutil
import time
from collections.abc import Iterator

from lifecycle.actions.registry import ACTIONS
from lifecycle.errors import LifecycleError
from lifecycle.evidence.analysis import Analysis, analyse
from lifecycle.harnesses.interface import Check, Harness, Status
from lifecycle.harnesses.registry import HARNESSES
from lifecycle.recorder import consent
from lifecycle.recorder.faults import faults_file, read_faults
from lifecycle.setup import workflow
from lifecycle.setup.init import IGNORED_CONFIG
from lifecycle.setup.judging import check_judge
from lifecycle.setup.outlook import outlook
from lifecycle.sharing.screen import is_held
from lifecycle.sharing.sync import has_remote, last_failure, remarks
from lifecycle.text import count, quote, quotes
from lifecycle.workspace import git, places
from lifecycle.workspace.config import Config, load_config, require_known_actions
from lifecycle.workspace.events import Form
from lifecycle.workspace.lint import lint
from lifecycle.workspace.load import Workspace, load_workspace
from lifecycle.workspace.policy import guard_rail_note
from lifecycle.workspace.problems import Severity
from lifecycle.workspace.stored import find_stored
from lifecycle.workspace.times import DAY, Window, date_of

_FAULT_DAYS = 7
_FIRST_SESSIONS = 5  # so few may well have no coin or grade
_PROBLEMS_SHOWN = 10
# Only gptme-contrib's hook has these.
_LOOSE_ROUTES = (
    "bm25:",
    "description:",
    "tags:",
    "predicted (",
)


def examine(root: str) -> list[Check]:
    checks = list(_faults(root))
    try:
        config = load_config(root)
        require_known_actions(root, config, ACTIONS)
    except LifecycleError as error:
        return [Check("config", "fail", str(error)), *checks]
    links = {
        "agent": _agents,
        "config": _settings,
        "approval": _approval,
        "judge": check_judge,
        "data": _data,
        "sync": _sharing,
        "workflow": _workflow,
    }
    for link, check in links.items():
        try:
            checks += check(root, config)
        except LifecycleError as error:
            checks.append(Check(link, "fail", str(error)))
    return checks


def _faults(root: str) -> Iterator[Check]:
    faults = [fault for fault in read_faults(root) if fault.ts > time.time() - _FAULT_DAYS * DAY]
    if faults:
        last = f"{quote(faults[-1].error)} on {date_of(faults[-1].ts)}"
        remedy = f"Once mended, delete {quote(os.path.relpath(faults_file(root), root))}."
        yield Check(
            "recorder", "fail", f"It had {count(len(faults), 'fault')}, lately {last}. {remedy}"
        )


def _agents(root: str, config: Config) -> Iterator[Check]:
    agents = _agents_in_use(root)
    if not agents:
        yield Check("agent", "fail", "No agent is set up here. Run `lifecycle init`.")
    for harness in agents:
        yield from harness.check(root, config)


def _agents_in_use(root: str) -> list[Harness]:
    """`init` sets up Claude Code for everybody, so settings count only if nothing else tells."""
    set_up = [harness for harness in HARNESSES if harness.is_set_up(root)]
    installed = [harness for harness in set_up if shutil.which(harness.PROGRAM)]
    have_run = [harness for harness in HARNESSES if harness.transcripts(root)]
    return [harness for harness in HARNESSES if harness in have_run + installed] or set_up


def _settings(root: str, config: Config) -> Iterator[Check]:
    if not config.recorder.epsilon:
        yield Check(
            "config",
            "warn",
            "`recorder.epsilon` is 0, so nothing is withheld or measured. Set it to 0.2.",
        )
    ours = [places.CONFIG, config.manifest, places.BUNDLES, places.WEIGHTS]
    ignored = git.ignored(root, [path for path in ours if os.path.exists(os.path.join(root, path))])
    if places.CONFIG in ignored:
        yield Check("config", "fail", IGNORED_CONFIG)
    elif ignored:
        yield Check(
            "config",
            "warn",
            f"git ignores {quotes(sorted(ignored))}. Share it with `git add --force`.",
        )


def _approval(root: str, config: Config) -> Iterator[Check]:
    why = consent.obstacle(root, config.recorder)
    if why:
        message = f"Nothing is judged, graded or pushed, as {why}. Run `lifecycle on`."
        yield Check("approval", "warn", message)


def _data(root: str, config: Config) -> Iterator[Check]:
    analysis = analyse(load_workspace(root, Window()))
    yield _lessons(analysis.workspace)
    yield from _guard_rails(analysis.workspace)
    yield from _natives(analysis)
    yield from _lost_matches(analysis)
    yield from _logs(analysis)
    for problem in analysis.quality.problems[:_PROBLEMS_SHOWN]:
        if problem.severity == Severity.BLOCKING:
            yield Check("data", "fail", problem.message)
        elif problem.severity == Severity.WARNING:
            yield Check("data", "warn", problem.message)
    for line in outlook(analysis, config):
        yield Check("forecast", "ok", line)


def _lessons(workspace: Workspace) -> Check:
    active = [lesson for lesson in workspace.lessons if lesson.active]
    if not active:
        folders = quotes(workspace.library.listed)
        return Check(
            "lessons",
            "warn",
            f"There are none in {folders}. Write one, run `lifecycle split`, or set `lesson_dirs`.",
        )
    faulty = [lesson for lesson in workspace.lessons if not lesson.is_native and lint(lesson)]
    if faulty:
        advice = f"{len(faulty)} have mistakes: run `lifecycle lint`."
        return Check("lessons", "warn", f"{count(len(active), 'active lesson')}. {advice}")
    return Check("lessons", "ok", f"{count(len(active), 'active lesson')}.")


def _guard_rails(workspace: Workspace) -> Iterator[Check]:
    config, manifest = workspace.config, workspace.manifest
    notes = [
        note for item in workspace.lessons if (note := guard_rail_note(item, config, manifest))
    ]
    for note in notes[:_PROBLEMS_SHOWN]:
        yield Check("guard rail", "ok", note)
    if len(notes) > _PROBLEMS_SHOWN:
        more = len(notes) - _PROBLEMS_SHOWN
        yield Check("guard rail", "ok", f"And {more:,} more. `lifecycle explain LESSON` says why.")


def _natives(analysis: Analysis) -> Iterator[Check]:
    natives = [finding for finding in analysis.active if finding.lesson.is_native]
    if natives and len(analysis.workspace.sessions) and not any(item.matches for item in natives):
        remedy = "Start the agent with `lifecycle run -- claude`."
        yield Check("rules", "warn", f"No session has measured a rule or skill. {remedy}")


def _lost_matches(analysis: Analysis) -> Iterator[Check]:
    """Lessons that gptme-contrib's hook mostly found in ways that our recorder has not."""
    lost = []
    for finding in analysis.active:
        rows = analysis.traffic.rows[finding.position]
        logged = [routes for routes in analysis.workspace.matches.routes[rows] if routes]
        loose = [
            routes for routes in logged if all(route.startswith(_LOOSE_ROUTES) for route in routes)
        ]
        if len(loose) > len(logged) / 2:
            lost.append(finding.lesson.path)
    if lost:
        cause = "fired mostly by description, tags or prediction, which our recorder does not match"
        yield Check("lessons", "warn", f"{quotes(lost)} {cause}. Add keywords.")


def _logs(analysis: Analysis) -> Iterator[Check]:
    sessions = analysis.workspace.sessions
    matches = analysis.workspace.matches
    is_logged = (sessions.form != Form.NONE) & (sessions.form != Form.PAST)
    logged = int(is_logged.sum())
    if not logged:
        yield Check(
            "logs", "warn", "There are none yet. Use the agent for a session, then run this again."
        )
        return
    has_no_coin = len(matches) and not matches.is_coin.any()
    if has_no_coin and logged > _FIRST_SESSIONS and analysis.traffic.recorder != Form.OURS:
        yield Check(
            "logs",
            "fail",
            f"{count(logged, 'session')}, but no coin was flipped. Run `lifecycle init`.",
        )
    else:
        yield Check(
            "logs", "ok", f"{count(logged, 'session')}, the newest on {date_of(sessions.newest)}."
        )
    graded = int((sessions.graded & is_logged).sum())
    if graded:
        yield Check("grades", "ok", f"{graded:,} of those have a grade.")
    else:
        remedy = "Run `lifecycle judge`, set `recorder.grader`, or use `lifecycle grade`."
        status: Status = "fail" if logged > _FIRST_SESSIONS else "warn"
        yield Check("grades", status, f"No logged session has a grade. {remedy}")


def _sharing(root: str, config: Config) -> Iterator[Check]:
    if places.repository_of(root) is None:
        yield Check("sync", "fail", "This is not a git repository. Run `git init`.")
        return
    waiting = sum(not is_held(row) for row in find_stored(root).waiting_rows())
    if not has_remote(root):
        yield Check(
            "sync",
            "warn",
            "There is no remote named `origin`. Run `git remote add origin URL`, and push.",
        )
    elif last_failure(root):
        yield Check("sync", "fail", f"The last sync failed. {last_failure(root)}")
    elif waiting:
        remedy = (
            "Run `lifecycle sync`."
            if config.recorder.sync
            else "Run `lifecycle sync`, or set `recorder.sync`."
        )
        yield Check(
            "sync", "warn", f"{count(waiting, 'row')} of logs have not reached `origin`. {remedy}"
        )
    else:
        yield Check("sync", "ok", "The recorder's logs have reached `origin`.")
    for remark in remarks(root):
        yield Check("sync", "ok", remark)


def _workflow(root: str, _: Config) -> Iterator[Check]:
    found = workflow.find_workflow(root)
    if found is None:
        yield Check("workflow", "fail", "No workflow runs the bot. Run `lifecycle init`.")
        return
    path, text = found
    needs = ["contents: write", "pull-requests: write", "fetch-depth: 0"]
    missing = [need for need in needs if not re.search(need.replace(" ", r"\s*[\"']?"), text)]
    if os.path.exists(os.path.join(root, ".gitmodules")) and "submodules:" not in text:
        missing.append("submodules: true")
    folder = workflow.folder_of(root)
    if folder and folder not in text and json.dumps(folder) not in text:
        missing.append(f"path: {folder}")
    if workflow.PLACEHOLDER in text:
        yield Check(
            "workflow",
            "warn",
            "It does not name the action. Run `lifecycle init --action OWNER/REPO@COMMIT`.",
        )
    elif missing:
        yield Check("workflow", "fail", f"Add {quotes(missing)} to {quote(path)}.")
    else:
        yield Check(
            "workflow",
            "ok",
            f"{quote(path)} runs the bot. `lifecycle propose --dry-run` tries a token.",
        )
