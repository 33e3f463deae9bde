"""The rates of gptme-contrib's newer hook, which logs one only for what it withheld."""

import math
from contextlib import suppress

import numpy as np

from lifecycle.errors import LifecycleError
from lifecycle.workspace.coins import Matches
from lifecycle.workspace.events import Form
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.log_table import Log
from lifecycle.workspace.policy import USUAL_RATES, Manifest, parse_manifest
from lifecycle.workspace.revisions import read_revisions, texts_of
from lifecycle.workspace.sessions import Sessions


def fill_in_kept_rates(
    root: str,
    manifest: Manifest,
    lessons: list[Lesson],
    log: Log,
    sessions: Sessions,
    matches: Matches,
) -> None:
    """A lesson that it kept had the rate of its list, in the manifest of that time."""
    since = _first_own_rate(log)
    if since == math.inf:
        return
    time = sessions.time[matches.session]
    is_hooks = (sessions.form[matches.session] == Form.HOOK) & (time >= since)
    is_unstated = is_hooks & matches.kept & matches.is_coin
    versions = _versions(root, manifest)
    # The first was in use before it was committed, as this hook flips no coin without one.
    version_of_row = np.searchsorted([start for start, _ in versions[1:]], time, side="right")
    for number, (_, version) in enumerate(versions):
        rates = np.array([_listed_rate(lesson, version) for lesson in lessons])[matches.lesson]
        rows = is_unstated & (version_of_row == number) & ~np.isnan(rates)
        matches.epsilon[rows] = rates[rows]


def _first_own_rate(log: Log) -> float:
    """When the hook first logged a rate for one lesson, which its older versions never do."""
    has_own_rate = np.array([item.effective_epsilon is not None for item in log.distinct_entries])
    if not (has_own_rate.any() and Form.HOOK in log.form):
        return math.inf
    entries = np.flatnonzero(has_own_rate[np.asarray(log.entry)])
    lines = np.searchsorted(np.cumsum(log.entries), entries, side="right")
    lines = lines[np.asarray(log.form)[lines] == Form.HOOK]
    return float(np.asarray(log.time)[lines].min(initial=math.inf))


def _versions(root: str, manifest: Manifest) -> list[tuple[float, Manifest]]:
    """Each with the time of its commit, oldest first."""
    revisions = read_revisions(root, "", [manifest.path]).by_path.get(manifest.path, [])
    texts = texts_of(root, revisions)
    versions = []
    for revision in revisions:
        text = texts.get(revision.blob, "")
        with suppress(LifecycleError):  # a version that was broken has since been mended
            versions.append((revision.time, parse_manifest(text, manifest.path)))
    return versions or [(0.0, manifest)]


def _listed_rate(lesson: Lesson, manifest: Manifest) -> float:
    listed = [USUAL_RATES[name] for name in manifest.lists_of(lesson) if name in USUAL_RATES]
    return min(listed, default=math.nan)
