"""The estimators, applied to one workspace. Each part is worked out when it is first asked for."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lifecycle.errors import LifecycleError
from lifecycle.evidence.corpus.grades import is_constant
from lifecycle.evidence.corpus.quality import Quality, check_quality
from lifecycle.evidence.lessons.checking import Checking
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.evidence.lessons.side_effects import Shift, clear_shifts
from lifecycle.evidence.lessons.traffic import Traffic
from lifecycle.evidence.statistics.effects import Effects, Restarts, measure_effects
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.evidence.statistics.observational import Observed, leave_one_out
from lifecycle.workspace.coins import Floats
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.load import Workspace
from lifecycle.workspace.matcher import normalize
from lifecycle.workspace.metrics import LEAST_USAGE, MAIN, Metric, usage_metric
from lifecycle.workspace.problems import Severity


@dataclass(frozen=True)
class _Columns:
    """Figures on one metric, for every lesson."""

    effects: Effects
    mean_kept: Floats
    mean_withheld: Floats
    observed: list[Observed | None]


@dataclass(frozen=True)
class Analysis:
    workspace: Workspace
    quality: Quality
    _effects: dict[str, Effects] = field(default_factory=dict)
    _columns: dict[str, _Columns] = field(default_factory=dict)

    @cached_property
    def traffic(self) -> Traffic:
        workspace = self.workspace
        return Traffic(workspace.sessions, workspace.matches, len(workspace.lessons))

    @cached_property
    def dimensions(self) -> dict[str, str]:
        """The metric of each grade that varies. A copy of the main grade is measured only once."""
        grades = self.workspace.sessions.grades
        metrics = {MAIN: MAIN, self.workspace.config.grade.lower(): MAIN}
        for name, values in grades.items():
            known = values[~np.isnan(values)]
            if len(known) and known.min() < known.max():
                is_a_copy = np.array_equal(values, grades[MAIN], equal_nan=True)
                metrics.setdefault(name, MAIN if is_a_copy else name)
        return metrics

    def effects(self, metric: str = MAIN) -> Effects:
        if metric not in self._effects:
            grades = self.workspace.sessions.grades[metric]
            if is_constant(grades):  # which must not pass for proof of no effect
                grades = np.full(len(grades), np.nan)
            self._effects[metric] = self._measure(self.workspace.config.metric(metric), grades)
        return self._effects[metric]

    @cached_property
    def usage(self) -> dict[str, Effects]:
        effects = {}
        for name, amounts in self.workspace.sessions.usage.items():
            if is_constant(amounts):
                continue
            logarithms = np.log(np.maximum(amounts, LEAST_USAGE))
            effects[name] = self._measure(usage_metric(name), logarithms)
        return effects

    def _measure(self, metric: Metric, values: Floats) -> Effects:
        sessions = self.workspace.sessions
        matches = self.workspace.matches
        return measure_effects(metric, values, sessions, matches, self._restarts, self._works)

    @cached_property
    def shifts(self) -> dict[int, list[Shift]]:
        """By the position of an active lesson."""
        metrics = map(self.workspace.config.metric, sorted(set(self.dimensions.values())))
        dimensions = [self.effects(metric.name) for metric in metrics if metric.decides]
        return clear_shifts(self.active, dimensions, list(self.usage.values()))

    @cached_property
    def checking(self) -> Checking:
        return Checking(self.workspace)

    @cached_property
    def _works(self) -> Floats:
        works = np.full(self.traffic.lessons, np.nan)
        for position, behaviour in self.checking.behaviours.items():
            if behaviour.is_compared:
                works[position] = behaviour.works
        return works

    @cached_property
    def findings(self) -> list[Finding]:
        """In the order of the library, archived lessons included."""
        return list(map(self._finding, range(self.traffic.lessons), self.workspace.lessons))

    @cached_property
    def active(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.lesson.active]

    def _finding(self, position: int, lesson: Lesson) -> Finding:
        targets = self._measured_targets(position, lesson)
        columns = self._columns_of(targets[0] if targets else MAIN)
        effects = columns.effects
        contrasts = effects.contrasts
        causal = contrasts.effect(position)
        level = None
        if causal:
            levels = effects.levels
            level = Estimate(float(levels.level[position]), float(levels.error[position]))
        rows = self.traffic.rows[position]
        rates = self.workspace.matches.epsilon[rows]
        changed = self.workspace.past(lesson).changed
        return Finding(
            lesson=lesson,
            position=position,
            metric=effects.metric,
            target_missing=len(targets) < len(lesson.targets),
            matches=len(rows),
            match_rate=self.traffic.recent_match_rate(position, changed),
            has_coins=bool(((rates > 0) & (rates < 1)).any()),
            since=float(effects.since[position]),
            kept=int(contrasts.kept[position]),
            withheld=int(contrasts.withheld[position]),
            mean_kept=float(columns.mean_kept[position]),
            mean_withheld=float(columns.mean_withheld[position]),
            compliance=float(contrasts.compliance[position]),
            unfair=self.quality.unfair.get(position, ""),
            causal=causal,
            harms=float(effects.posterior.harms[position]),
            helps=float(effects.posterior.helps[position]),
            shrunk=float(effects.posterior.mean[position]),
            level=level,
            # A session that no run recorded had its native lessons all the same.
            observed=None if lesson.is_native else columns.observed[position],
            behaviour=self.checking.behaviours.get(position),
        )

    def _measured_targets(self, position: int, lesson: Lesson) -> list[str]:
        measured = []
        for target in lesson.targets:
            metric = self.dimensions.get(target)
            if metric is None or not self.workspace.config.metric(metric).decides:
                continue
            if self.effects(metric).contrasts.effect(position):
                measured.append(metric)
        return measured

    def _columns_of(self, metric: str) -> _Columns:
        if metric not in self._columns:
            effects = self.effects(metric)
            sessions = self.workspace.sessions
            matches = self.workspace.matches
            is_current = (
                matches.session >= sessions.time.searchsorted(effects.since)[matches.lesson]
            )
            is_graded = ~np.isnan(effects.grades)[matches.session]
            shown = matches.pairs(matches.shown & is_current & is_graded)
            self._columns[metric] = _Columns(
                effects=effects,
                mean_kept=effects.mean_grades(kept=True),
                mean_withheld=effects.mean_grades(kept=False),
                observed=leave_one_out(sessions, effects.grades, shown, effects.size),
            )
        return self._columns[metric]

    @cached_property
    def _restarts(self) -> Restarts:
        lessons = self.workspace.lessons
        rewritten = [self.workspace.past(lesson).rewritten for lesson in lessons]
        narrowed = [self._narrowed(position, lesson) for position, lesson in enumerate(lessons)]
        return Restarts(np.array(rewritten, float), np.array(narrowed, float))

    def _narrowed(self, position: int, lesson: Lesson) -> float:
        """When the lesson last lost a category, or a keyword that it may have fired by."""
        changes = self.workspace.past(lesson).changes
        narrowings = [change for change in changes if change.action == "narrow"]
        if not narrowings:
            return -math.inf
        fired: set[str] = set()
        for routes in set(self.workspace.matches.routes[self.traffic.rows[position]].tolist()):
            fired.update(map(normalize, routes or ()))
        latest = -math.inf
        for change in narrowings:
            if change.gated or not fired or fired.intersection(map(normalize, change.removed)):
                latest = max(latest, change.time)
        return latest


def analyse(workspace: Workspace) -> Analysis:
    """Raises LifecycleError if the data is too broken to measure."""
    quality = check_quality(workspace)
    fatal = [problem for problem in quality.problems if problem.severity == Severity.FATAL]
    if fatal:
        raise LifecycleError("\n".join(problem.message for problem in fatal))
    return Analysis(workspace, quality)
