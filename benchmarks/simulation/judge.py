"""What a player's edits are truly worth, measured on sessions that it has not seen."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from benchmarks.simulation.world import Simulation

ACTIONS = ("archive", "narrow", "expand")
LEAST_EFFECT = 0.02
Edits = dict[int, list[str]]  # a lesson's new keywords; none at all means archived


@dataclass
class Score:
    gain: Counter[str] = field(default_factory=Counter)  # in mean grade, by action
    made: Counter[str] = field(default_factory=Counter)
    wrong: Counter[str] = field(default_factory=Counter)
    helpful_archived: float = 0
    keywords_added: float = 0
    keywords_stray: float = 0  # added, though they match nothing or mostly off topic
    waste_removed: float = 0  # the share of redundant lessons' injections that stopped

    def add(self, other: Score, weight: float) -> None:
        for mine, theirs in (
            (self.gain, other.gain),
            (self.made, other.made),
            (self.wrong, other.wrong),
        ):
            mine.update({action: weight * amount for action, amount in theirs.items()})
        self.helpful_archived += weight * other.helpful_archived
        self.keywords_added += weight * other.keywords_added
        self.keywords_stray += weight * other.keywords_stray
        self.waste_removed += weight * other.waste_removed


class Judge:
    def __init__(self, simulation: Simulation) -> None:
        self.simulation, self.lessons, self.sessions = (
            simulation,
            simulation.lessons,
            simulation.unseen,
        )
        self.rows: dict[str, set[int]] = defaultdict(set)
        for row, session in enumerate(self.sessions):
            for event in session.events:
                for phrase in event:
                    self.rows[phrase].add(row)

    def shown(self, keywords: list[str]) -> set[int]:
        return set().union(
            *(self.rows[phrase] for k in keywords for phrase in self.simulation.reach(k))
        )

    def value(self, index: int, rows: set[int]) -> float:
        """What the lesson adds to the mean grade, if shown in these sessions."""
        return math.fsum(self.simulation.effect(index, self.sessions[row]) for row in rows) / len(
            self.sessions
        )

    def best(self) -> Edits:
        """The edits of someone who knows the truth."""
        edits: Edits = {}
        for index, lesson in enumerate(self.lessons):
            if lesson.kind == "harmful" or lesson.habit == "redundant":
                edits[index] = []
            elif lesson.kind in ("helpful", "rare") or (
                lesson.kind == "broad" and lesson.on_topic > 0
            ):
                edits[index] = lesson.phrases
            elif lesson.kind == "broad":
                edits[index] = [keyword for keyword in lesson.keywords if keyword != lesson.common]
        return edits

    def score(self, weeks: list[Edits]) -> Score:
        """One action on one lesson counts once, however many weeks it took."""
        versions = [[set(lesson.keywords)] for lesson in self.lessons]
        gains: dict[tuple[int, str], float] = defaultdict(float)
        score = Score()
        for index, keywords in (edit for edits in weeks for edit in edits.items()):
            *older, current = versions[index]
            versions[index].append(set(keywords))
            before, after, added = (
                self.shown([*current]),
                self.shown(keywords),
                set(keywords) - current,
            )
            if set(keywords) in older:
                action, added = "restore", set()
            elif not keywords or (before and not after):
                action = "archive"
            elif len(after) < len(before):
                action = "narrow"
            elif added:
                action = "expand"
            else:
                continue  # only dead keywords were removed
            gains[index, action] += self.value(index, after) - self.value(index, before)
            for rows in (self.shown([keyword]) for keyword in added):
                score.keywords_added += 1
                score.keywords_stray += (
                    sum(index in self.sessions[row].situations for row in rows) <= len(rows) / 2
                )
        for (index, action), gain in gains.items():
            lesson = self.lessons[index]
            helpful = lesson.on_topic >= LEAST_EFFECT
            harmful = lesson.on_topic <= -LEAST_EFFECT or (lesson.off_topic < 0 and not helpful)
            score.gain[action] += gain
            score.made[action] += 1
            right = {
                "archive": harmful or lesson.habit in ("redundant", "ignored"),
                "expand": gain > 0 or (gain == 0 and lesson.habit == "works"),
                "restore": gain >= 0,
            }
            score.wrong[action] += not right.get(action, gain > 0)
            score.helpful_archived += action == "archive" and helpful
        score.waste_removed = self._waste_removed(versions)
        return score

    def _waste_removed(self, versions: list[list[set[str]]]) -> float:
        before = after = 0
        for lesson, keywords in zip(self.lessons, versions, strict=True):
            if lesson.habit == "redundant":
                before += len(self.shown([*keywords[0]]))
                after += len(self.shown([*keywords[-1]]))
        return 1 - after / before if before else 0
