"""Everything that the repository knows, read once."""

from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from lifecycle.text import count, quotes
from lifecycle.workspace import git, places
from lifecycle.workspace.coins import Matches, first_coins, kept_arm_missing
from lifecycle.workspace.config import Config, load_config
from lifecycle.workspace.events import BundleCoin, Dropout, Event, Injection, read_events
from lifecycle.workspace.files import read_text
from lifecycle.workspace.history import History, Past, read_history
from lifecycle.workspace.identity import UNKNOWN, Identities
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.library import TEMPLATE, Library, load_library
from lifecycle.workspace.lint import load_faults
from lifecycle.workspace.policy import Manifest, load_manifest
from lifecycle.workspace.problems import Ledger, Severity
from lifecycle.workspace.records import join, read_records, record_files
from lifecycle.workspace.sessions import Sessions, Window, tabulate
from lifecycle.workspace.texts import Texts, read_always_loaded, read_texts
from lifecycle.workspace.times import DAY, date_of


@dataclass
class Workspace:
    root: str
    config: Config
    window: Window
    library: Library
    manifest: Manifest
    bundles_text: str | None
    history: History
    identities: Identities
    sessions: Sessions
    matches: Matches
    trials: dict[int, dict[str, list[int]]]  # by lesson and phrase: the sessions in which it would have matched
    bundle_coins: dict[int, BundleCoin]  # by session
    texts: Texts
    always_loaded: dict[str, str]
    ledger: Ledger

    @property
    def lessons(self) -> list[Lesson]:
        return self.library.lessons

    def past(self, lesson: Lesson) -> Past:
        return self.history.pasts.get(lesson.path) or Past()


def load_workspace(root: str, window: Window) -> Workspace:
    config, ledger = load_config(root), Ledger()
    library, manifest = load_library(root, config), load_manifest(root, config.manifest)
    with ThreadPoolExecutor(1) as pool:  # git works while the logs are decoded
        tracked = pool.submit(git.tracked_files, root)
        reading_history = pool.submit(read_history, root, library, [config.manifest, places.BUNDLES])
        events = read_events(root, config, ledger)
        records = read_records(root, record_files(root, config), config, ledger)
        sessions = tabulate(events, join(records, events, config, ledger), window)
    history = reading_history.result()
    identities = Identities(library, history)
    lines = [events.get(session, []) for session in sessions.ids]
    matches, unknown = first_coins(lines, identities)
    _discard_one_armed_days(lines, matches, config, ledger)
    for index, lesson in enumerate(library.lessons):
        if lesson.status == TEMPLATE and index in matches.lesson:
            lesson.status = "active"

    trials: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    bundle_coins = {}
    for session, event in ((n, e) for n, own in enumerate(lines) for e in own if isinstance(e, Dropout)):
        if event.bundle:
            bundle_coins[session] = event.bundle
        for entry in event.trials:
            for phrase in entry.matched_by or ():
                trials[identities[entry.path]][phrase].append(session)
    trials.pop(UNKNOWN, None)

    for problem in library.problems:
        ledger.add(problem.severity, problem.message)
    for fault in (fault for lesson in library.lessons for fault in load_faults(lesson)):
        ledger.add(Severity.WARNING, fault)
    _note_unknown(unknown, ledger)
    return Workspace(
        root,
        config,
        window,
        library,
        manifest,
        read_text(root, places.BUNDLES),
        history,
        identities,
        sessions,
        matches,
        dict(trials),
        bundle_coins,
        read_texts(root, config, sessions, library, tracked.result(), ledger),
        read_always_loaded(root, config),
        ledger,
    )


def _discard_one_armed_days(lines: list[list[Event]], matches: Matches, config: Config, ledger: Ledger) -> None:
    """Where the hook's trajectory log is missing, only the withheld arm is left, and it compares with nothing."""
    covered = {event.time // DAY for events in lines for event in events if isinstance(event, Injection)}
    hook = [(n, e) for n, e in enumerate(lines) if e and isinstance(e[0], Dropout) and e[0].matched is None]
    lost = {e[0].time // DAY for _, e in hook if not covered or kept_arm_missing(e)} - covered
    if lost:
        matches.epsilon[np.isin(matches.session, [n for n, e in hook if e[0].time // DAY in lost])] = 0
        ledger.add(
            Severity.WARNING,
            f"The trajectory log is missing for {count(len(lost), 'day')}, from {date_of(min(lost) * DAY)}. Without it "
            f"the hook's kept arm is invisible, so those coins are not used. Commit {quotes([config.trajectory_dir])}.",
        )


def _note_unknown(unknown: Counter[str], ledger: Ledger) -> None:
    if names := sorted({"/".join(path.replace("\\", "/").split("/")[-2:]) for path in unknown}):
        message = f"The logs name {count(len(names), 'lesson')} that the repository does not have (deleted, or kept"
        ledger.add(Severity.NOTE, f"{message} elsewhere): {quotes(names, 5)}.")
