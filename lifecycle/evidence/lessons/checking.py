"""Works out each lesson's behaviour from the judge's checks."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lifecycle.evidence.corpus.fairness import unfair_groups
from lifecycle.evidence.keywords.keyword import plain_routes
from lifecycle.evidence.lessons.behaviour import (
    SESSIONS_FOR_A_HABIT,
    SESSIONS_FOR_ONE,
    Behaviour,
    Habit,
    SinceArchive,
    Tally,
)
from lifecycle.evidence.statistics.arrays import group_mean, rows_by_group
from lifecycle.evidence.statistics.habits import Counts, habits
from lifecycle.text import percent
from lifecycle.workspace.changes import Past
from lifecycle.workspace.check_table import LENIENT, NO_MATCH
from lifecycle.workspace.coins import Bools, Floats, Ints
from lifecycle.workspace.load import Workspace
from lifecycle.workspace.matcher import normalize

# All by judgement.
_LATEST_CHECKS = 300  # of one lesson, so that a habit of long ago does not speak for today
_LATEST_WITHHELD = 150  # the same in one arm, so that a low rate of withholding fills it too
_LATEST_SINCE_ARCHIVE = 60
_LAPSES_FOR_A_RECORD = 10  # of any lessons, after which a judge has been seen to catch them
_SELDOM_RELEVANT = 0.2  # under it, a judge who errs one time in ten gives half of those answers
_MOST_LEAKED = 0.1  # of the withheld arm
_COMPANION_SHARE = 0.5  # of a lesson's sessions, from which another may stand in for it
_LEAST_TOGETHER = 5  # sessions


class _Selection(NamedTuple):
    """The checks that speak for a lesson as it is now."""

    behaviour: Behaviour  # with no chances yet
    rows: Ints  # those that say whether it was followed
    # The share followed, and as how many checks that counts, with the arms weighted alike.
    kept: tuple[float, float]
    withheld: tuple[float, float]


@dataclass(frozen=True)
class Checking:
    """Lessons are given by their position in the library."""

    workspace: Workspace

    @cached_property
    def behaviours(self) -> dict[int, Behaviour]:
        """For each lesson that has checks."""
        selections = self._selections
        if not selections:
            return {}
        chances = habits(
            withheld=_counts([selection.withheld for selection in selections.values()]),
            kept=_counts([selection.kept for selection in selections.values()]),
        )
        behaviours = {}
        for number, (lesson, selection) in enumerate(selections.items()):
            works, ignored = (float(column[number]) for column in chances)
            behaviours[lesson] = selection.behaviour._replace(works=works, ignored=ignored)
        return behaviours

    def counted_rows(self, lesson: int) -> Ints:
        """The checks behind its counts, oldest first."""
        selection = self._selections.get(lesson)
        return selection.rows if selection else np.zeros(0, np.intp)

    def companions(self, lesson: int) -> list[int]:
        """The other lessons that matched in most of its sessions, while they were active."""
        sessions = self.workspace.checks.session[self.counted_rows(lesson)]
        return self._companions(lesson, sessions)

    def rows_matched_by(self, lesson: int, keywords: set[str]) -> Ints:
        rows = self._rows[lesson]
        rows = rows[self.workspace.checks.match[rows] != NO_MATCH]
        by_one = [bool(plain_routes(routes) & keywords) for routes in self._routes(rows)]
        return _where(rows, np.array(by_one, bool))

    def rows_since_archive(self, lesson: int, archived: float) -> Ints:
        checks = self.workspace.checks
        rows = self._rows[lesson]
        rows = rows[checks.answered[rows] & (checks.match[rows] == NO_MATCH)]
        return _where(rows, self.workspace.sessions.time[checks.session[rows]] >= archived)

    def since_archive(self, lesson: int, archived: float) -> SinceArchive:
        checks = self.workspace.checks
        before = self.counted_rows(lesson)
        before = before[~self.workspace.matches.shown[checks.match[before]]]
        rows = self.rows_since_archive(lesson, archived)
        # A judge that is blind to this lesson must not thin out the lapses that another reports.
        by_sighted = rows[np.isin(checks.judge[rows], self._judges_with_a_lapse_of(lesson))]
        lately = (by_sighted if len(by_sighted) else rows)[-_LATEST_SINCE_ARCHIVE:]
        return SinceArchive(
            before=_tally(checks.followed[before]),
            lately=_tally(checks.followed[lately]),
            habit=self._habit(lesson, withheld=rows[-_LATEST_WITHHELD:], kept=rows[:0]),
        )

    @cached_property
    def _rows(self) -> list[Ints]:
        return rows_by_group(self.workspace.checks.lesson, len(self.workspace.lessons))

    @cached_property
    def _selections(self) -> dict[int, _Selection]:
        checks = self.workspace.checks
        checked = np.unique(checks.lesson[checks.match != NO_MATCH]).tolist()
        return {lesson: self._select(lesson) for lesson in checked}

    def _select(self, lesson: int) -> _Selection:
        workspace = self.workspace
        checks = workspace.checks
        matches = workspace.matches
        rows = self._rows[lesson]
        rows = rows[checks.match[rows] != NO_MATCH]
        since = _counting_since(workspace.past(workspace.lessons[lesson]))
        rows = rows[workspace.sessions.time[checks.session[rows]] >= since]

        # What was matched by a keyword that has since gone says nothing of the rest.
        gone = _removed_keywords(workspace.past(workspace.lessons[lesson]))
        gone -= set(map(normalize, workspace.lessons[lesson].keywords))
        rows = self._not_only_by(gone, rows)
        by_keyword = self._relevance_by_keyword(lesson, rows)
        behaviour = Behaviour(relevant=_tally(checks.relevant[rows]), by_keyword=by_keyword)
        lapses = rows[checks.lapsed[rows] & ~matches.kept[checks.match[rows]]]

        # Where a judge wrongly takes a rule to apply, the rule mostly looks obeyed.
        rows = self._not_only_by(set(behaviour.off_topic), rows)
        relevant = _tally(checks.relevant[rows])
        is_native = workspace.lessons[lesson].is_native  # and so is there whether or not it applies
        is_off_topic = relevant.is_mostly_no and not is_native
        rows = self._without_archived_companions(lesson, rows[checks.answered[rows]])
        has_coin = matches.is_coin[checks.match[rows]]
        if has_coin.any():
            rows = rows[has_coin]
        rows = rows[matches[checks.match[rows]].is_first_of_its_coin]
        habit = self._habit_by_coin(lesson, rows, lapses)
        rows = rows[-_LATEST_CHECKS:]

        coins = matches[checks.match[rows]]
        followed = checks.followed[rows]
        doubt = self._unfair.get(lesson) or _leak(coins.shown[~coins.kept])
        behaviour = behaviour._replace(
            kept=_tally(followed[coins.kept]),
            withheld=_tally(followed[~coins.kept]),
            habit=habit,
            doubt="most of its matches are off topic" if is_off_topic else doubt,
            seldom_applies=is_native and relevant.share < _SELDOM_RELEVANT,
        )
        # Overlap weights: each arm then draws alike on times with different rates and judges.
        weights = np.where(coins.is_coin, np.abs(coins.centred), 1.0)
        return _Selection(
            behaviour,
            rows,
            kept=_weighted(followed[coins.kept], weights[coins.kept]),
            withheld=_weighted(followed[~coins.kept], weights[~coins.kept]),
        )

    def _habit_by_coin(self, lesson: int, rows: Ints, lapses: Ints) -> Habit:
        """`rows` are a fair sample of both arms. `lapses` are all those of the withheld arm.

        What keeps a clean session from counting, such as a leak, does not excuse a lapse.
        """
        coins = self.workspace.matches[self.workspace.checks.match[rows]]
        withheld = np.union1d(rows[coins.is_coin & ~coins.shown], lapses)
        kept = rows[coins.kept]
        if len(withheld) > _LATEST_WITHHELD:
            withheld = withheld[-_LATEST_WITHHELD:]
            kept = kept[kept > withheld[0]]
        return self._habit(lesson, withheld=withheld, kept=kept)

    def _habit(self, lesson: int, *, withheld: Ints, kept: Ints) -> Habit:
        checks = self.workspace.checks
        trust = self._trust(lesson)
        followed = checks.followed[withheld]
        judges = checks.judge[withheld]
        doubted = judges[followed & (trust[judges] < 1)]
        return Habit(
            withheld=_tally(followed[~followed | (trust[judges] > 0)]),
            kept=_tally(checks.followed[kept][trust[checks.judge[kept]] > 0]),
            clean=float(trust[judges[followed]].sum()),
            doubt=_why_doubted(doubted[-1], trust) if len(doubted) else "",
        )

    def _trust(self, lesson: int) -> Floats:
        """By judge: what its word counts for, that a session had no lapse of this lesson."""
        trust = np.where(self._lapses_caught >= _LAPSES_FOR_A_RECORD, 1 / SESSIONS_FOR_ONE, 0.0)
        trust[self._judges_with_a_lapse_of(lesson)] = 1
        trust[LENIENT] = 0
        return trust

    def _judges_with_a_lapse_of(self, lesson: int) -> Ints:
        workspace = self.workspace
        checks = workspace.checks
        rows = self._rows[lesson]
        rewritten = workspace.past(workspace.lessons[lesson]).rewritten
        is_current = workspace.sessions.time[checks.session[rows]] >= rewritten
        return np.unique(checks.judge[rows[checks.lapsed[rows] & is_current]])

    @cached_property
    def _lapses_caught(self) -> Floats:
        """By judge."""
        checks = self.workspace.checks
        return np.bincount(checks.judge, checks.lapsed, minlength=LENIENT + 1).astype(float)

    def _routes(self, rows: Ints) -> list[tuple[str, ...] | None]:
        return list(self.workspace.matches.routes[self.workspace.checks.match[rows]])

    def _not_only_by(self, keywords: set[str], rows: Ints) -> Ints:
        if not keywords:
            return rows
        logged = self._routes(rows)
        only_by = {routes for routes in set(logged) if routes and plain_routes(routes) <= keywords}
        return _where(rows, np.array([routes not in only_by for routes in logged], bool))

    def _relevance_by_keyword(self, lesson: int, rows: Ints) -> dict[str, Tally]:
        keywords = set(map(normalize, self.workspace.lessons[lesson].keywords))
        relevant = self.workspace.checks.relevant[rows].tolist()
        answers: dict[str, Counter[bool]] = defaultdict(Counter)
        for (routes, answer), times in Counter(
            zip(self._routes(rows), relevant, strict=True)
        ).items():
            for keyword in plain_routes(routes) & keywords:
                answers[keyword][answer] += times
        return {word: Tally(answers[word][True], answers[word].total()) for word in sorted(answers)}

    def _without_archived_companions(self, lesson: int, rows: Ints) -> Ints:
        """A habit may have come from another lesson, which the agent no longer gets."""
        if not self._archived.any():
            return rows
        matches = self.workspace.matches
        sessions = self.workspace.checks.session[rows]
        gone = [other for other in self._companions(lesson, sessions) if self._archived[other]]
        if not gone:
            return rows
        had_one = matches.session[np.isin(matches.lesson, gone) & matches.shown]
        return _where(rows, ~np.isin(sessions, had_one))

    def _companions(self, lesson: int, sessions: Ints) -> list[int]:
        workspace = self.workspace
        together = np.zeros(len(workspace.lessons))
        for session in sessions[-_LATEST_CHECKS:].tolist():
            together[self._lessons_of_session[session]] += 1
        times = workspace.sessions.time[sessions[-_LATEST_CHECKS:]]
        chances = np.searchsorted(times, self._active_until)
        is_companion = together >= np.maximum(_COMPANION_SHARE * chances, _LEAST_TOGETHER)
        if self._native.any():
            is_companion = np.where(self._native, self._apply_in_most_of(sessions), is_companion)
        return [other for other in np.flatnonzero(is_companion).tolist() if other != lesson]

    def _apply_in_most_of(self, sessions: Ints) -> Bools:
        """By lesson. A native one is there in every session, so what counts is where it applies."""
        checks = self.workspace.checks
        rows = np.isin(checks.session, sessions)
        share = group_mean(checks.lesson[rows], checks.relevant[rows], len(self._native))
        return share >= _COMPANION_SHARE

    @cached_property
    def _native(self) -> Bools:
        return np.array([lesson.is_native for lesson in self.workspace.lessons], bool)

    @cached_property
    def _lessons_of_session(self) -> list[Ints]:
        matches = self.workspace.matches
        starts = np.searchsorted(matches.session, np.arange(1, len(self.workspace.sessions)))
        return np.split(matches.lesson, starts)

    @cached_property
    def _archived(self) -> Bools:
        return np.array([not lesson.active for lesson in self.workspace.lessons], bool)

    @cached_property
    def _active_until(self) -> Floats:
        changed = [self.workspace.past(lesson).changed for lesson in self.workspace.lessons]
        return np.where(self._archived & np.isfinite(changed), changed, math.inf)

    @cached_property
    def _unfair(self) -> dict[int, str]:
        matches = self.workspace.matches
        checks = self.workspace.checks
        is_checked = np.zeros(len(matches), bool)
        is_checked[checks.match[checks.match != NO_MATCH]] = True
        # The rate of withholding may have been another before there was a judge.
        rows = matches.is_coin & matches.is_first_of_its_coin
        rows &= matches.session >= checks.session[0]
        return unfair_groups(matches[rows], is_checked[rows], matches.lesson[rows], what="checks")


def _counting_since(past: Past) -> float:
    """A lesson is brought back because things have changed."""
    returns = [change.time for change in past.changes if change.action == "unarchive"]
    return max([past.rewritten, *returns])


def _removed_keywords(past: Past) -> set[str]:
    return {normalize(keyword) for change in past.changes for keyword in change.removed}


def _why_doubted(judge: int, trust: Floats) -> str:
    if judge == LENIENT:
        return "the judge's earlier prompt passed a session in which the rule was mostly kept"
    if not trust[judge]:
        return "the judge has not been seen to catch lapses, and may be missing them"
    return (
        "the judge has not been seen to catch a lapse of this lesson, only of others, so it takes "
        f"{SESSIONS_FOR_ONE * SESSIONS_FOR_A_HABIT} sessions without it to be sure"
    )


def _leak(shown_though_withheld: Bools) -> str:
    leaked = _tally(shown_though_withheld).share
    if leaked <= _MOST_LEAKED:
        return ""
    return f"it leaked into {percent(leaked)} of the sessions from which it was withheld"


def _where(rows: Ints, is_wanted: Bools) -> Ints:
    return rows[is_wanted]


def _tally(answers: Bools) -> Tally:
    return Tally(int(answers.sum()), len(answers))


def _weighted(answers: Bools, weights: Floats) -> tuple[float, float]:
    """The weighted share, and Kish's effective number of answers: sum(w)^2 / sum(w^2)."""
    if not len(answers):
        return 0.0, 0.0
    return float(np.average(answers, weights=weights)), weights.sum() ** 2 / (weights**2).sum()


def _counts(arms: list[tuple[float, float]]) -> Counts:
    share, sessions = np.array(arms).T
    return Counts(share * sessions, sessions)
