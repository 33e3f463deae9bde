"""Simulated agent workspaces in which every lesson's true effect is known."""

from __future__ import annotations

import random
import re
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

Kind = Literal["inert", "helpful", "harmful", "broad", "everywhere", "rare"]
Habit = Literal["works", "redundant", "ignored"]  # obeyed when shown, always, or hardly ever

# Share of sessions, offset of the grade.
CATEGORIES = {
    "code": (0.40, -0.02),
    "infrastructure": (0.17, 0.00),
    "monitoring": (0.13, -0.12),
    "triage": (0.08, -0.05),
    "content": (0.08, -0.05),
    "strategic": (0.08, 0.16),
    "research": (0.06, 0.08),
}
MODELS = {"large-2": 0.04, "medium-4": 0.0, "small-3": -0.06}

THINGS = """lockfile worktree submodule webhook daemon socket fixture linter changelog manifest
migration snapshot sandbox registry container artifact pipeline scheduler cursor checksum
certificate keyring mailbox ledger backlog roadmap draft sitemap template notebook dataset
tokenizer bundle shard replica volume gateway proxy quota invoice ticket milestone branch
remote stash wheel sdist venv kernel timer unit crontab symlink mount archive tarball
schema trigger index lease heartbeat watchdog profile baseline""".split()
PARTS = """header path owner cache label digest prefix limit policy window token export handler
config budget pin alias scope hook queue record parser marker version status layout""".split()
TROUBLES = """expired missing rejected duplicated truncated unreachable stale locked mismatched
corrupted ignored orphaned skipped throttled unsigned outdated detached overwritten unresolved
malformed stalled reverted unpinned exhausted""".split()
COMMON = """git status;pull request;run tests;next steps;open issues;task list;error;commit;review;
the build;working directory;recent changes;update;failed;config file;follow up;deploy;
main branch;in progress;summary;cleanup;timeout;dependencies;documentation""".replace(
    "\n", ""
).split(";")
STRAY_COST = -0.01  # of showing a lesson that has nothing to do with the session
SENTENCES = [
    "Saw {} in the output.",
    "The tool printed {} and stopped.",
    "Looked into {} before going on.",
    "Noted {} on the second try.",
    "Hit {} near the end.",
]


@dataclass(frozen=True)
class World:
    sessions: int = 8217
    lessons: int = 545
    weeks: int = 12
    recorder: Literal["hook", "core", "ours"] = (
        "hook"  # gptme-contrib's hook, gptme core, or our recorder
    )
    epsilon: tuple[float, ...] = (0.2,)  # equal stretches of time, in order
    grade: Literal["score", "binary"] = "score"
    noise: float = 0.11
    idle_share: float = 0.08  # sessions that do nothing, whatever they were shown
    ungraded_share: float = 0.2
    median_rate: float = 0.0075
    inert_spread: float = 0.0  # above 0, no lesson's effect is exactly zero
    journal_recall: float = 0.85  # share of the phrases seen that the journal repeats
    shares: dict[Kind, float] = field(
        default_factory=lambda: {
            "harmful": 0.06,
            "helpful": 0.06,
            "rare": 0.03,
            "broad": 0.012,
            "everywhere": 0.004,
        }
    )
    filler: tuple[str, ...] = ()  # further lines of text, drawn at random
    judge_error: float | None = None  # how often a check is wrong; None: there are no checks


WORLDS = {
    "field": World(),
    "ours": World(recorder="ours"),
    "small": World(sessions=3400, lessons=130, recorder="core", median_rate=0.025),
    "binary": World(grade="binary"),
    "null": World(shares={}),
    "null-26": World(sessions=17800, weeks=26, shares={}),
    "observational": World(sessions=3400, lessons=130, epsilon=(0.0,), median_rate=0.025),
    "tenfold": World(sessions=82170, weeks=52),
    "team": World(
        sessions=840,
        lessons=40,
        recorder="ours",
        noise=0.25,
        ungraded_share=0.05,
        median_rate=0.04,
        shares={"harmful": 0.08, "helpful": 0.1, "rare": 0.05, "broad": 0.05},
        judge_error=0.1,
    ),
}
WORLDS["team-noisy"] = replace(WORLDS["team"], judge_error=0.2)
WORLDS["team-null"] = replace(WORLDS["team"], shares={})


@dataclass
class Lesson:
    path: str
    kind: Kind
    phrases: list[str]  # every way in which its situation shows in a session
    keywords: list[str]  # at the start
    on_topic: float  # effect on the grade where the situation is present
    off_topic: float  # effect where it is not, but the lesson's common keyword is
    difficulty: float  # what the situation itself does to the grade
    common: str | None  # a keyword that matches a great many sessions
    habit: Habit | None = None  # only in worlds with checks
    follows: tuple[float, float] = (0, 0)  # how often the agent does what it says: unshown, shown


class Flip(NamedTuple):
    lesson: int
    kept: bool
    epsilon: float
    keywords: list[str]


@dataclass
class Session:
    id: str
    day: float
    category: str
    model: str
    epsilon: float
    situations: list[int]
    events: list[list[str]]  # the phrases seen at each event
    filler: list[str]
    baseline: float
    flips: list[list[Flip]] = field(default_factory=list)  # for each event
    grade: float | None = None
    # By lesson: whether it was relevant, and followed.
    checks: dict[int, tuple[bool, bool | None]] = field(default_factory=dict)

    def text(self, rng: random.Random, recall: float) -> str:
        seen = dict.fromkeys(phrase for event in self.events for phrase in event)
        lines = [rng.choice(SENTENCES).format(p) for p in seen if rng.random() < recall]
        lines += self.filler
        rng.shuffle(lines)
        return "\n".join(lines)


class Simulation:
    """One draw of a world. A player changes `keywords` and `withhold` between weeks."""

    def __init__(self, world: World, seed: int) -> None:
        self.world = world
        self.rng = random.Random(seed)
        self.np = np.random.default_rng(seed)
        count = world.lessons
        self.rates = np.sort(np.exp(self.np.normal(np.log(world.median_rate), 1.7, count)))[::-1]
        self.rates = self.rates.clip(max=0.35)
        self.common_rates = self.np.uniform(0.25, 0.7, len(COMMON))
        self.trouble_loading = self.np.normal(0.2, 0.5, count)
        self.category_loading = self.np.normal(0, 0.8, (len(CATEGORIES), count))
        self.day_offsets = self.np.normal(0, 0.04, world.weeks * 7)
        self.lessons = self._lessons()
        self._judge_rng = random.Random(f"judge {seed}")
        if world.judge_error is not None:
            self._give_habits()
        self.keywords = [lesson.keywords[:] for lesson in self.lessons]  # empty: archived
        self.withhold: dict[
            int, float
        ] = {}  # rates for single lessons; only our recorder obeys them
        self.past: list[Session] = []
        self._future = self.draw(world.sessions)
        self.unseen = self.draw(10000)
        self._phrases = {*COMMON, *(phrase for lesson in self.lessons for phrase in lesson.phrases)}
        self._reach: dict[str, list[str]] = {}
        self._level: float | None = None

    def _kinds(self) -> list[Kind]:
        """Spread each kind evenly over the match rates, so that seeds differ in detail only."""
        count = self.world.lessons
        kinds: list[Kind] = ["inert"] * count
        for kind, share in self.world.shares.items():
            low, high = (0.04, 0.3) if kind == "rare" else (0.0, 0.5 if kind == "broad" else 1.0)
            wanted = max(1, round(share * count))
            for step in range(wanted):
                at = int(count * (low + (high - low) * (step + self.rng.random()) / wanted))
                while kinds[at % count] != "inert":
                    at += 1
                kinds[at % count] = kind
        return kinds

    def _lessons(self) -> list[Lesson]:
        rng = self.rng
        topics = rng.sample([(a, b) for a in THINGS for b in PARTS], self.world.lessons)
        spare = [f"{a} {b} {c}" for a in THINGS for b in PARTS for c in TROUBLES]
        spare = rng.sample(spare, 6 * len(topics))
        lessons = []
        for kind, rate, (thing, part) in zip(self._kinds(), self.rates, topics, strict=True):
            phrases = [f"{thing} {part} {trouble}" for trouble in rng.sample(TROUBLES, 3)]
            phrases += [
                f"{spare.pop()} again",
                f"cannot {rng.choice(['load', 'reach'])} {part} of {thing}",
            ]
            rng.shuffle(phrases)
            # Every kind has lessons with few keywords, so a lesson's file does not give its kind
            # away.
            keywords = phrases[: 1 if kind == "rare" else rng.choice([1, 1, 2, 4, 5, 5, 5, 5])]
            if rng.random() < 0.4:
                keywords.append(f"unexpected {spare.pop()}")  # a dead keyword
            scale = min(1.0, (0.02 / rate) ** 0.3)  # common lessons have smaller effects
            on, off = rng.gauss(0, self.world.inert_spread), 0.0
            if kind == "harmful":
                on = -rng.uniform(0.06, 0.16) * scale
            elif kind == "helpful":
                on = rng.uniform(0.06, 0.25) * scale
            elif kind == "rare":
                on = rng.uniform(0.15, 0.30)
            elif kind == "broad":
                on, off = (
                    rng.choice([0, rng.uniform(0.06, 0.20) * scale]),
                    -rng.uniform(0.005, 0.03),
                )
            elif kind == "everywhere":
                on = off = rng.uniform(0.03, 0.05)
            common = rng.choice(COMMON) if kind in ("broad", "everywhere") else None
            keywords += [common] if common else []
            rng.shuffle(keywords)
            # Most good lessons fire because something went wrong, and only make up for it.
            difficulty = -on - 0.02 if on > 0.05 and rng.random() < 0.6 else rng.gauss(0, 0.015)
            folder = rng.choice(["tools", "workflow", "patterns", "autonomous"])
            path = f"lessons/{folder}/{thing}-{part}.md"
            lessons.append(Lesson(path, kind, phrases, keywords, on, off, difficulty, common))
        return lessons

    def _give_habits(self) -> None:
        """Whatever moves the grade changes what the agent does. So do many other lessons."""
        rng = self._judge_rng
        for lesson in self.lessons:
            lesson.habit = "works"
            if lesson.kind == "inert":
                lesson.habit = rng.choices(("works", "redundant", "ignored"), (45, 40, 15))[0]
            low, high = {"works": (0.1, 0.6), "redundant": (0.9, 0.98), "ignored": (0.1, 0.3)}[
                lesson.habit
            ]
            unshown = rng.uniform(low, high)
            lesson.follows = unshown, rng.uniform(0.8, 0.97) if lesson.habit == "works" else unshown

    def _check(
        self, index: int, session: Session, shown: bool, error: float
    ) -> tuple[bool, bool | None]:
        """A fallible judge's answers. A rule that did not apply mostly looks obeyed."""
        rng, applies = self._judge_rng, index in session.situations
        if applies == (rng.random() < error):
            return False, None
        followed = rng.random() < (self.lessons[index].follows[shown] if applies else 0.8)
        return True, followed != (rng.random() < error)

    def draw(self, count: int) -> list[Session]:
        """Sessions as they unfold, before any lesson is shown."""
        rng, world = self.rng, self.world
        names = list(CATEGORIES)
        shares = np.array([share for share, _ in CATEGORIES.values()])
        by_category = np.exp(self.category_loading)
        by_category *= self.rates * np.exp(-(self.trouble_loading**2) / 2) / (shares @ by_category)
        sessions = []
        for number in range(count):
            progress = number / count
            category = rng.choices(range(len(names)), shares)[0]
            model = rng.choices(list(MODELS), [1 + 4 * progress, 3, 1])[0]
            trouble, stamina = rng.gauss(0, 1), rng.gauss(0, 1)
            chance = by_category[category] * np.exp(self.trouble_loading * trouble)
            situations = np.flatnonzero(self.np.random(world.lessons) < chance).tolist()
            length = 1 if world.recorder == "core" else max(2, round(6 * np.exp(0.5 * stamina)))
            events: list[list[str]] = [[] for _ in range(length)]
            for index in situations:
                start = 0 if rng.random() < 0.4 else rng.randrange(length)
                for phrase in rng.sample(self.lessons[index].phrases, rng.choice([1, 1, 2, 2, 3])):
                    events[start].append(phrase)
                    for later in events[start + 1 :]:
                        if rng.random() < 0.08:
                            later.append(phrase)
            for index in np.flatnonzero(self.np.random(len(COMMON)) < self.common_rates):
                events[0].append(COMMON[index])
                for later in events[1:]:
                    if rng.random() < 0.08:
                        later.append(COMMON[index])
            filler = [f"Picked a {names[category]} task from the queue."]
            filler += rng.sample(world.filler, min(6, len(world.filler)))
            baseline = CATEGORIES[names[category]][1] + MODELS[model] + 0.06 * progress
            baseline += (
                self.day_offsets[int(progress * world.weeks * 7)] - 0.05 * trouble + 0.05 * stamina
            )
            baseline += sum(self.lessons[index].difficulty for index in situations)
            sessions.append(
                Session(
                    id=f"{rng.getrandbits(32):08x}-{rng.getrandbits(16):04x}-4000-8000-{number:012x}",
                    day=progress * world.weeks * 7,
                    category=names[category],
                    model=model,
                    epsilon=world.epsilon[int(progress * len(world.epsilon))],
                    situations=situations,
                    events=events,
                    filler=filler,
                    baseline=baseline,
                )
            )
        return sessions

    def reach(self, keyword: str) -> list[str]:
        """The phrases that a keyword matches.

        The matcher sees these alone, never a journal's own words.
        """
        if keyword not in self._reach:
            pattern = re.compile(r"\w*".join(map(re.escape, keyword.strip().lower().split("*"))))
            self._reach[keyword] = list(filter(pattern.search, self._phrases))
        return self._reach[keyword]

    def effect(self, index: int, session: Session) -> float:
        """What showing this lesson does to this session's grade."""
        lesson = self.lessons[index]
        if index in session.situations:
            return lesson.on_topic
        return lesson.off_topic if lesson.common in session.events[0] else STRAY_COST

    def run_week(self, week: int) -> list[Session]:
        """Run the sessions of one week (the first is 0) with the lessons as they now stand."""
        sessions = [session for session in self._future if session.day // 7 == week]
        triggers: dict[str, list[tuple[int, str]]] = {}
        for index, keywords in enumerate(self.keywords):
            for keyword in keywords:
                for phrase in self.reach(keyword):
                    triggers.setdefault(phrase, []).append((index, keyword))
        self._grade(
            sessions, np.array([s.baseline + self._show_lessons(s, triggers) for s in sessions])
        )
        self.past += sessions
        return sessions

    def _show_lessons(self, session: Session, triggers: dict[str, list[tuple[int, str]]]) -> float:
        """Match lessons and flip their coins; return the total effect of those shown."""
        ours = self.world.recorder == "ours"
        decided: set[int] = set()
        shown: set[int] = set()
        for event in session.events:
            matched: dict[int, dict[str, None]] = {}
            for phrase in event:
                for index, keyword in triggers.get(phrase, ()):
                    matched.setdefault(index, {})[keyword] = None
            flips = []
            for index, keywords in matched.items():
                if not (ours and index in decided):
                    epsilon = self.withhold.get(index, session.epsilon) if ours else session.epsilon
                    flips.append(Flip(index, self.rng.random() >= epsilon, epsilon, list(keywords)))
            decided.update(matched)
            shown.update(flip.lesson for flip in flips if flip.kept)
            session.flips.append(flips)
        error = self.world.judge_error
        for index in sorted(decided) if error is not None else ():
            session.checks[index] = self._check(index, session, index in shown, error)
        return sum(self.effect(index, session) for index in shown)

    def _grade(self, sessions: list[Session], scores: np.ndarray) -> None:
        world = self.world
        if self._level is None:
            self._level = 0.42 - scores.mean()
        means = scores + self._level
        if world.grade == "binary":
            grades = (self.np.random(len(means)) < means).astype(float)
        else:
            busy = (means - 0.1 * world.idle_share) / (1 - world.idle_share)
            busy = (busy + self.np.normal(0, world.noise, len(means))).clip(0, 1)
            grades = np.where(self.np.random(len(means)) < world.idle_share, 0.1, busy)
        for session, grade in zip(sessions, grades.round(3), strict=True):
            if self.rng.random() >= world.ungraded_share:
                session.grade = float(grade)
