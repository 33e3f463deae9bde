"""Fills in the cases and the situation from an analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import compress

import numpy as np

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.case import Case, Logs, Refused, Situation
from lifecycle.evidence.corpus.redundancy import Passages, Repeat, index_passages
from lifecycle.evidence.keywords.health import HealthCheck, effect_through
from lifecycle.evidence.keywords.keyword import Health, Phrase
from lifecycle.evidence.keywords.mining import Miner
from lifecycle.evidence.keywords.phrases import PhraseFinder
from lifecycle.evidence.keywords.replay import Replay, prepare_replay
from lifecycle.evidence.keywords.review import Ask, Reviewer
from lifecycle.evidence.keywords.samples import sample_lines, unlike
from lifecycle.evidence.keywords.signs import Signs
from lifecycle.evidence.keywords.trials import TrialReader, Trials, untried
from lifecycle.evidence.lessons.aftermath import GRACE, aftermaths
from lifecycle.evidence.lessons.behaviour import SinceArchive
from lifecycle.evidence.lessons.categories import Categories, gates_are_obeyed, matches_by_category
from lifecycle.evidence.lessons.examples import (
    Example,
    Question,
    followed_examples,
    graded_examples,
    off_topic_examples,
)
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.lessons.forecast import forecast
from lifecycle.evidence.lessons.side_effects import Relative, relative
from lifecycle.evidence.lessons.traffic import SETTLING_SESSIONS
from lifecycle.evidence.lessons.trends import Trends
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.workspace.changes import is_archived_as_redundant
from lifecycle.workspace.events import Form
from lifecycle.workspace.identity import UNKNOWN
from lifecycle.workspace.metrics import MAIN
from lifecycle.workspace.records import JUDGE
from lifecycle.workspace.reviews import Review
from lifecycle.workspace.times import WEEK

_LINES_SHOWN = 3  # that a keyword matches


@dataclass(frozen=True)
class Searches:
    """What has been found in session text, which is the slow part of a plan."""

    healths: dict[int, Health] = field(default_factory=dict)  # by lesson
    phrases: dict[tuple[object, ...], list[Phrase]] = field(default_factory=dict)  # by question

    def take(self, other: "Searches") -> None:
        self.healths.update(other.healths)
        self.phrases.update(other.phrases)


def survey(analysis: Analysis, surveyor: "Surveyor | None" = None) -> Situation:
    workspace = analysis.workspace
    surveyor = surveyor or Surveyor(analysis)
    cases = list(map(surveyor.case, analysis.findings))

    def case_named(path: str) -> Case | None:
        position = workspace.identities[path]
        return None if position == UNKNOWN else cases[position]

    def pooled_effect(some: list[Case]) -> Estimate | None:
        model = analysis.effects().model
        positions = [case.finding.position for case in some]
        return model.pooled_effect(np.isin(model.coins.lesson, positions))

    return Situation(
        library=workspace.library,
        cases=cases,
        config=workspace.config,
        manifest=workspace.manifest,
        bundles_text=workspace.bundles_text,
        history=workspace.history,
        logs=_logs(analysis),
        ledger=workspace.ledger,
        problems=analysis.quality.problems,
        replay=lambda: surveyor.replay.reliability,
        gates_are_obeyed=partial(gates_are_obeyed, workspace, analysis.traffic),
        pooled_effect=pooled_effect,
        case_named=case_named,
    )


def _logs(analysis: Analysis) -> Logs:
    workspace = analysis.workspace
    sessions = workspace.sessions
    matches = workspace.matches
    leaked = matches.shown[~matches.kept]
    graded = compress(sessions.records, sessions.graded.tolist())
    return Logs(
        sessions=len(sessions),
        graded=int(sessions.graded.sum()),
        checked=len(np.unique(workspace.checks.session)),
        local=len(workspace.texts.local),
        judged=sum(record.grader == JUDGE for record in graded if record),
        oldest=sessions.oldest,
        newest=sessions.newest,
        logged=int((sessions.form != Form.NONE).sum()),
        matches=len(matches),
        coins=int(matches.is_coin.sum()),
        leaked_share=float(leaked.mean()) if len(leaked) else 0.0,
        recorder=analysis.traffic.recorder,
        counts_trials=workspace.counts_trials,
        categories=tuple(sessions.planned_category.names),
        window=workspace.window,
    )


@dataclass(frozen=True)
class Surveyor:
    """Holds what the cases share."""

    analysis: Analysis
    _categories: dict[str, Categories] = field(default_factory=dict)  # by metric
    _trends: dict[str, Trends] = field(default_factory=dict)
    searches: Searches = field(default_factory=Searches)

    def case(self, finding: Finding) -> Case:
        workspace = self.analysis.workspace
        traffic = self.analysis.traffic
        position = finding.position
        past = workspace.past(finding.lesson)
        metric = finding.metric.name
        effects = self.analysis.effects(metric)
        categories = self._categories.setdefault(metric, Categories(effects))
        trends = self._trends.setdefault(metric, Trends(effects))
        is_settling = past.changes and traffic.sessions_between(past.changed) < SETTLING_SESSIONS
        return Case(
            finding=finding,
            past=past,
            is_settling=bool(is_settling),
            is_still_injected=self._is_still_injected(finding),
            other_effects=partial(self._other_effects, finding),
            dimensions=partial(self._dimensions, finding),
            categories=partial(categories.effects_of, finding),
            hurting_categories=partial(categories.hurting, finding),
            matches_by_category=partial(matches_by_category, traffic, position),
            periods=partial(trends.periods, position),
            drift=partial(trends.drift, position),
            forecast=partial(forecast, finding, traffic, effects.model.variance),
            aftermaths=partial(aftermaths, position, past, traffic, effects.model),
            repeats=partial(self._repeats, finding),
            usage=partial(self._usage, finding),
            shifts=lambda: self.analysis.shifts.get(position, []),
            companions=partial(self._companions, finding),
            since_archive=partial(self._since_archive, finding),
            examples=partial(self._examples, finding),
            may_fire_off_topic=lambda: self._health_check.may_fire_off_topic(finding),
            health=partial(self._health, finding),
            sessions_at_review=workspace.reviews.get(finding.lesson.path, Review()).sessions,
            review=partial(self._review, finding),
            matching_lines=partial(self._matching_lines, finding),
            effect_through=partial(effect_through, effects, position, alone=False),
            effect_only_through=partial(effect_through, effects, position, alone=True),
            replayed_phrases=partial(self._replayed_phrases, finding),
            untried_phrases=partial(self._untried_phrases, finding),
            trials=partial(self._trials, finding) if position in workspace.trials else None,
        )

    @cached_property
    def replay(self) -> Replay:
        return prepare_replay(self.analysis.workspace, self.analysis.traffic)

    @cached_property
    def miner(self) -> Miner:
        return Miner(Signs(self.replay.index), self.analysis.workspace.lessons)

    def _is_still_injected(self, finding: Finding) -> bool:
        lesson = finding.lesson
        if lesson.active or lesson.fault or not finding.matches:
            return False
        past = self.analysis.workspace.past(lesson)
        if not past.changes and lesson.status != "archived":
            return False
        since = max(self.analysis.workspace.sessions.newest - WEEK, past.changed + GRACE)
        return self.analysis.traffic.match_rate(finding.position, since) > 0

    def _effect_on(self, metric: str, finding: Finding) -> Estimate | None:
        return self.analysis.effects(metric).contrasts.effect(finding.position)

    def _other_effects(self, finding: Finding) -> dict[str, Estimate]:
        effects = {}
        for metric in sorted(set(self.analysis.dimensions.values()) - {finding.metric.name}):
            effect = self._effect_on(metric, finding)
            if effect and self.analysis.effects(metric).metric.decides:
                effects[metric] = effect
        return effects

    def _dimensions(self, finding: Finding) -> dict[str, Estimate]:
        effects = {}
        for name, metric in self.analysis.dimensions.items():
            effect = self._effect_on(metric, finding)
            if effect and name != MAIN:
                effects[name] = effect
        return effects

    def _usage(self, finding: Finding) -> dict[str, Relative]:
        usage = {}
        for name, effects in self.analysis.usage.items():
            effect = effects.contrasts.effect(finding.position)
            if effect:
                usage[name] = relative(effect)
        return usage

    def _companions(self, finding: Finding) -> list[str]:
        lessons = self.analysis.workspace.lessons
        return [
            lessons[other].path for other in self.analysis.checking.companions(finding.position)
        ]

    def _archived_as_redundant(self, finding: Finding) -> float | None:
        """When, if it is so now."""
        if not is_archived_as_redundant(finding.lesson):
            return None
        return self.analysis.workspace.past(finding.lesson).changed

    def _since_archive(self, finding: Finding) -> SinceArchive | None:
        archived = self._archived_as_redundant(finding)
        if archived is None:
            return None
        return self.analysis.checking.since_archive(finding.position, archived)

    def _examples(self, finding: Finding, question: Question) -> list[Example]:
        workspace = self.analysis.workspace
        checking = self.analysis.checking
        position = finding.position
        if question == "grade" or finding.behaviour is None:
            return graded_examples(self.analysis.effects(finding.metric.name), position)
        if question == "relevance":
            rows = checking.rows_matched_by(position, set(finding.behaviour.off_topic))
            return off_topic_examples(workspace, rows)
        archived = self._archived_as_redundant(finding)
        if archived is None:
            return followed_examples(workspace, checking.counted_rows(position))
        return followed_examples(workspace, checking.rows_since_archive(position, archived))

    def _repeats(self, finding: Finding) -> list[Repeat]:
        return self._passages.repeats(finding.lesson)

    def _health(self, finding: Finding) -> Health:
        healths = self.searches.healths
        if finding.position not in healths:
            changed = self.analysis.workspace.past(finding.lesson).changed
            effects = self.analysis.effects(finding.metric.name)
            healths[finding.position] = self._health_check.health(finding, changed, effects)
        return healths[finding.position]

    def _replayed_phrases(
        self, finding: Finding, keywords: Sequence[str], rate: float, refused: Refused
    ) -> list[Phrase]:
        phrases = self.searches.phrases
        question = (finding.position, tuple(keywords), rate, frozenset(refused))
        if question not in phrases:
            phrases[question] = self._finder.replayed(finding, keywords, rate, refused)
        return list(phrases[question])

    def _review(self, finding: Finding, ask: Ask) -> Review:
        cap = self.analysis.workspace.config.max_match_rate
        return Reviewer(self.replay, self.miner, cap).review(finding.lesson, ask)

    def _untried_phrases(self, finding: Finding, refused: Refused) -> list[Phrase]:
        return untried(finding.lesson, self.replay, refused)

    def _trials(self, finding: Finding, refused: Refused) -> Trials:
        workspace = self.analysis.workspace
        cap = workspace.config.max_match_rate
        reader = TrialReader(self.replay, self.analysis.traffic, workspace.checks, cap)
        return reader.tried(finding, workspace.trials[finding.position], refused)

    def _matching_lines(self, finding: Finding, keyword: str) -> list[str]:
        """From the sessions that no other keyword of the lesson's would catch."""
        index = self.replay.index
        others = [other for other in finding.lesson.keywords if other != keyword]
        alone = index.committed & ~index.sessions_with(*others)
        sessions = alone if (alone & index.sessions_with(keyword)).any() else index.committed
        return unlike(sample_lines(self.miner.signs, keyword, sessions, _LINES_SHOWN))

    @cached_property
    def _passages(self) -> Passages:
        lessons = [finding.lesson for finding in self.analysis.active]
        return index_passages(lessons, self.analysis.workspace.always_loaded)

    @cached_property
    def _health_check(self) -> HealthCheck:
        reviews = self.analysis.workspace.reviews
        return HealthCheck(self.analysis.traffic, self.replay, self.miner, reviews)

    @cached_property
    def _finder(self) -> PhraseFinder:
        workspace = self.analysis.workspace
        cap = workspace.config.max_match_rate
        return PhraseFinder(self.replay, self.miner, self.analysis.traffic, workspace.reviews, cap)
