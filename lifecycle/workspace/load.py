"""Everything that the repository knows, read once."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lifecycle.text import count, quote, quotes
from lifecycle.workspace import places
from lifecycle.workspace.activity import set_activity_apart
from lifecycle.workspace.changes import Past
from lifecycle.workspace.check_table import Checks, tabulate_checks
from lifecycle.workspace.coins import LEFT_OUT, Matches, Timeline, first_coins, order_lines
from lifecycle.workspace.config import Config
from lifecycle.workspace.events import BundleCoin, Dropout, Form
from lifecycle.workspace.files import read_if_present, unfollowed_links, unread_files
from lifecycle.workspace.history import History, read_history
from lifecycle.workspace.hook_rates import fill_in_kept_rates
from lifecycle.workspace.identity import UNKNOWN, Identities, identify
from lifecycle.workspace.joining import join
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.library import TEMPLATE, Library, load_library
from lifecycle.workspace.lint import load_faults
from lifecycle.workspace.log_table import Log
from lifecycle.workspace.off_scale import set_off_scale_aside
from lifecycle.workspace.policy import Manifest, load_manifest, never_withheld
from lifecycle.workspace.problems import Ledger, Severity
from lifecycle.workspace.protected import LostEntry, follow_protected
from lifecycle.workspace.records import Record, read_all_records, record_files_outside
from lifecycle.workspace.reviews import Review, read_reviews
from lifecycle.workspace.sessions import Sessions, tabulate
from lifecycle.workspace.sources import Sources, opening
from lifecycle.workspace.stored import StoredLogs
from lifecycle.workspace.texts import Read, Texts, read_always_loaded, read_texts
from lifecycle.workspace.times import DAY, Window, date_of

_LATEST_SESSIONS = 20  # which say whether the recorder counts trials
_UNKNOWN_NAMED = 5

# By lesson and phrase: the sessions in which it would have matched.
Trials = dict[int, dict[str, list[int]]]


@dataclass
class Workspace:
    """Lessons and sessions are given by their positions."""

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
    checks: Checks
    trials: Trials
    counts_trials: bool  # the latest logs come from a recorder that does
    bundle_coins: dict[int, BundleCoin]  # by session
    texts: Texts
    reviews: dict[str, Review]  # by the lesson's path
    always_loaded: dict[str, str]
    ledger: Ledger

    @property
    def lessons(self) -> list[Lesson]:
        return self.library.lessons

    def past(self, lesson: Lesson) -> Past:
        return self.history.pasts.get(lesson.path) or Past()


class Local(Protocol):
    """This machine's transcripts."""

    def past_lines(self, log: Log) -> list[Dropout]:
        """For the sessions that name their lessons, and are in no log."""

    def text_of(self, session: str) -> Read | None:
        """None for one that has no transcript here."""


def load_workspace(root: str, window: Window, local: Local | None = None) -> Workspace:
    with opening(root) as sources:
        return read_workspace(sources, window, local)


def read_workspace(sources: Sources, window: Window, local: Local | None) -> Workspace:
    """The texts come last, into the memory that the logs have given up."""
    assert not (sources.published and local)
    workspace = _without_texts(sources, window, local)
    workspace.texts = read_texts(
        workspace.root,
        workspace.config,
        workspace.sessions,
        workspace.library,
        workspace.ledger,
        local.text_of if local else None,
    )
    return workspace


def _without_texts(sources: Sources, window: Window, local: Local | None) -> Workspace:
    root, published, config, ledger, stored, finished_log = sources
    with ThreadPoolExecutor(1) as pool:  # git works while the rest is read
        library = load_library(root, config, published)
        library.unpushed_edits = _edited_here(library, ledger)
        manifest = load_manifest(root, config.manifest)
        history = pool.submit(read_history, root, library, [config.manifest, places.BUNDLES])
        records = _read_records(root, config, stored, ledger)
        log = finished_log()
    if local:
        log.add_dropouts(local.past_lines(log))
    timeline = order_lines(log)
    sessions = tabulate(log, timeline, join(records, log.public_ids, ledger), window)
    identities = identify(library, history.result())
    config, manifest, lost_entries = follow_protected(
        config, manifest, library, lambda: history.result().former_paths
    )
    _note_lost_entries(lost_entries, ledger)

    rows = {session: row for row, session in enumerate(sessions.ids)}
    matches = first_coins(
        log,
        timeline,
        row_of_session=np.array([rows.get(session, LEFT_OUT) for session in log.sessions], np.intp),
        lesson_of_entry=np.array([identities[path] for path in log.paths], np.intp),
    )
    fill_in_kept_rates(root, manifest, library.lessons, log, sessions, matches)
    if log.guarded:
        guard_rails = [bool(never_withheld(item, config, manifest)) for item in library.lessons]
        guarded = [session in log.guarded for session in sessions.ids]
        is_guard_rail = np.array(guard_rails, bool)[matches.lesson]
        matches.shown_without_coin(is_guard_rail & np.array(guarded, bool)[matches.session])
    _share_coins(log, sessions, library, matches)
    _count_injected_templates(library, matches)

    _note_library(library, ledger)
    _note_lost_days(timeline, ledger)
    _note_unknown([path for path in log.paths if identities[path] == UNKNOWN], ledger)
    return Workspace(
        root=root,
        config=config,
        window=window,
        library=library,
        manifest=manifest,
        bundles_text=read_if_present(root, places.BUNDLES),
        history=history.result(),
        identities=identities,
        sessions=sessions,
        matches=matches,
        checks=tabulate_checks(sessions, matches, identities, len(library.lessons)),
        trials=_trials(log, rows, identities),
        counts_trials=_counts_trials(log, sessions),
        bundle_coins={rows[name]: coin for name, coin in log.bundles.items() if name in rows},
        texts=Texts(),
        reviews=read_reviews(root, library.lessons),
        always_loaded=read_always_loaded(root, config, ledger),
        ledger=ledger,
    )


def _edited_here(library: Library, ledger: Ledger) -> set[str]:
    return {
        lesson.path
        for lesson in library.lessons
        if not ledger.may_quote(lesson.file) and not library.submodule_of(lesson.file)
    }


def _read_records(root: str, config: Config, stored: StoredLogs, ledger: Ledger) -> list[Record]:
    records = read_all_records(root, config, stored, ledger)
    set_activity_apart(root, config, records)
    set_off_scale_aside(records, ledger)
    _note_unread_files(root, config, ledger)
    _note_unfollowed_links(root, config, ledger)
    return records


def _share_coins(log: Log, sessions: Sessions, library: Library, matches: Matches) -> None:
    if not log.runs:
        return
    first_of_run: dict[str, int] = {}
    owners = []
    for row, session in enumerate(sessions.ids):
        owners.append(
            first_of_run.setdefault(log.runs[session], row) if session in log.runs else row
        )
    is_native = np.array([lesson.is_native for lesson in library.lessons], bool)[matches.lesson]
    of_the_run = np.array(owners, np.intp)[matches.session]
    matches.owner = np.where(is_native, of_the_run, matches.session)


def _count_injected_templates(library: Library, matches: Matches) -> None:
    for position, lesson in enumerate(library.lessons):
        if lesson.status == TEMPLATE and position in matches.lesson:
            lesson.status = "active"


def _trials(log: Log, rows: dict[str, int], identities: Identities) -> Trials:
    trials: Trials = defaultdict(lambda: defaultdict(list))
    for session in sorted(log.trials.keys() & rows, key=rows.__getitem__):
        for entry in log.trials[session]:
            for phrase in entry.matched_by or ():
                trials[identities[entry.path]][phrase].append(rows[session])
    trials.pop(UNKNOWN, None)
    return dict(trials)


def _counts_trials(log: Log, sessions: Sessions) -> bool:
    latest = zip(sessions.ids[-_LATEST_SESSIONS:], sessions.form[-_LATEST_SESSIONS:], strict=True)
    return any(session in log.counting_trials for session, form in latest if form != Form.PAST)


def _note_lost_entries(entries: list[LostEntry], ledger: Ledger) -> None:
    for file, warning in entries:
        discreet = f"An entry in {quote(file)} names no lesson. `lifecycle plan` says which."
        ledger.add(Severity.WARNING, warning if ledger.may_quote(file) else discreet)


def _note_unread_files(root: str, config: Config, ledger: Ledger) -> None:
    for folder in dict.fromkeys([config.dropout_dir, config.trajectory_dir, config.grades_dir]):
        paths = unread_files(root, folder)
        if paths:
            named = quotes(paths, _UNKNOWN_NAMED) if ledger.quotable is None else quote(folder)
            ledger.add(
                Severity.WARNING,
                f"Did not read {count(len(paths), 'file')} ({named}). Logs and grades must be "
                "JSON Lines, named `.jsonl` or `.ndjson`.",
            )


def _note_unfollowed_links(root: str, config: Config, ledger: Ledger) -> None:
    paths = record_files_outside(root, config)
    for folder in dict.fromkeys([config.dropout_dir, config.trajectory_dir, config.grades_dir]):
        paths += unfollowed_links(root, folder)
    if paths:
        named = f" ({quotes(paths, _UNKNOWN_NAMED)})" if ledger.quotable is None else ""
        ledger.add(
            Severity.WARNING,
            f"Did not follow {count(len(paths), 'link')}{named}. Logs and grades in the working "
            "tree must be plain files.",
        )


def _note_library(library: Library, ledger: Ledger) -> None:
    for problem in library.problems:
        ledger.add(problem.severity, problem.message)
    for lesson in library.lessons:
        for fault in load_faults(lesson):
            ledger.add(Severity.WARNING, fault)


def _note_lost_days(timeline: Timeline, ledger: Ledger) -> None:
    days = set((timeline.start[timeline.one_armed] // DAY).tolist())
    if days:
        ledger.add(
            Severity.WARNING,
            f"The trajectory log is missing for {count(len(days), 'day')}, from "
            f"{date_of(min(days) * DAY)}. Without it the hook's kept arm is invisible, so those "
            "coins are not used. Run `lifecycle sync` where it runs.",
        )


def _note_unknown(paths: list[str], ledger: Ledger) -> None:
    names = sorted({"/".join(path.replace("\\", "/").split("/")[-2:]) for path in paths})
    if not names:
        return
    message = (
        f"The logs name {count(len(names), 'lesson')} that the repository does not have (deleted, "
        "or kept elsewhere)"
    )
    if ledger.quotable is None:  # a personal lesson's name is not ours to publish
        message += f": {quotes(names, _UNKNOWN_NAMED)}"
    ledger.add(Severity.NOTE, f"{message}.")
