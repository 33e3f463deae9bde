"""Gathers the signs in session text that share enough with a lesson to be worth a replay."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import product, takewhile
from typing import Literal, NamedTuple

from lifecycle.evidence.keywords.meaning import Fit, Meaning
from lifecycle.evidence.keywords.senses import Term, last_stems, stems, terms
from lifecycle.evidence.keywords.signs import Clause, Signs
from lifecycle.evidence.keywords.spans import LEAST_SUPPORT, Span, whole_spans
from lifecycle.evidence.keywords.words import is_usable, signal_text
from lifecycle.workspace.lesson import Lesson

# Tuned on the simulator's seeds 0 to 7, and on real sessions.
_LEAST_SHARE = 0.4  # of a phrase, that the lesson must have
_TEMPLATE_SHARE = 0.6  # of lessons that have a word, if it comes from their template,
_TEMPLATE_LESSONS = 3  # and more than this many
_MANY_MORE = 1.3  # times the sessions, that a phrase has in other wrappings too

# These bound the time that one lesson takes.
_MOST_CLAUSES = 800
_MOST_CANDIDATES = 150
_LESSONS_SAMPLED = 40

Form = Literal["name", "message", "command"]


class Candidate(NamedTuple):
    text: str
    form: Form
    terms: list[Term]
    fit: Fit
    stands_alone: bool = True  # it is a clause of its own


@dataclass(frozen=True)
class Miner:
    signs: Signs
    lessons: list[Lesson]
    _meanings: dict[tuple[str, ...], Meaning] = field(default_factory=dict)
    _candidates: dict[tuple[str, ...], list[Candidate]] = field(default_factory=dict)
    _titled: dict[Clause, list[str]] = field(default_factory=dict)  # the lessons that each names

    def meaning(self, lesson: Lesson, keywords: tuple[str, ...]) -> Meaning:
        key = (lesson.path, *keywords)
        return self._meanings.setdefault(key, Meaning(lesson, keywords, self._template))

    def candidates(self, meaning: Meaning) -> list[Candidate]:
        """The best fit first."""
        key = (meaning.lesson.path, *meaning.keywords)
        if key not in self._candidates:
            self._candidates[key] = self._mine(meaning)
        return self._candidates[key]

    def fits_another_better(self, candidate: Candidate, meaning: Meaning) -> bool:
        subjects = [term for term in candidate.terms if not term.is_trouble]
        openings = [term.stem[:-1] for term in subjects if meaning.strength(term)]
        for lesson, text in self._descriptions if openings else ():
            if lesson is not meaning.lesson and any(opening in text for opening in openings):
                theirs = self.meaning(lesson, lesson.keywords).fit(candidate.terms)
                if theirs.rank > candidate.fit.rank:
                    return True
        return False

    def _mine(self, meaning: Meaning) -> list[Candidate]:
        clauses = self.signs.catalogue.clauses
        spans = whole_spans((clause, clauses[clause]) for clause in self._closest_clauses(meaning))
        found = [
            Candidate(span.text, "message", terms(span.text), Fit(), span.stands_alone)
            for span in _without_wrappings(spans, meaning)
        ]
        candidates = []
        for candidate in [*self._names_and_commands, *found]:
            if meaning.share(candidate.terms) >= _LEAST_SHARE and is_usable(candidate.text):
                candidates.append(candidate._replace(fit=meaning.fit(candidate.terms)))
        candidates.sort(key=lambda item: (-item.fit.weight * item.fit.share, item.text))
        return candidates[:_MOST_CANDIDATES]

    def _closest_clauses(self, meaning: Meaning) -> list[Clause]:
        """Those with two terms of one of the lesson's sentences, or little but its trouble."""
        catalogue = self.signs.catalogue
        shared: dict[Clause, int] = {}
        for sentence in meaning.sentences:
            counts: Counter[Clause] = Counter()
            for term in dict.fromkeys(sentence):
                wanted = {term.stem.split()[-1]}.union(*map(last_stems, term.senses))
                counts.update(catalogue.clauses_with(wanted))
                if term.is_trouble and not term.is_vague:
                    counts.update(catalogue.clauses_with(wanted, short=True))
            for clause, count in counts.items():
                if count > shared.get(clause, 1):
                    shared[clause] = count

        def closeness(clause: Clause) -> tuple[float, Clause]:
            density = shared[clause] / math.sqrt(len(clause.text))
            return density * math.log(2 + catalogue.clauses[clause]), clause

        closest = sorted(shared, key=closeness, reverse=True)[:_MOST_CLAUSES]
        return [clause for clause in closest if not self._names_another(clause, meaning.lesson)]

    def _names_another(self, clause: Clause, lesson: Lesson) -> bool:
        """It has the whole title of another lesson, and not that of this one."""
        if clause not in self._titled:
            words = self.signs.catalogue.stems_of[clause]
            self._titled[clause] = [
                path
                for word in self._titles.keys() & words
                for path, title in self._titles[word]
                if title <= words
            ]
        titled = self._titled[clause]
        return bool(titled) and lesson.path not in titled

    @cached_property
    def _names_and_commands(self) -> list[Candidate]:
        found = []
        for name, sessions in self.signs.catalogue.names.items():
            if sessions >= LEAST_SUPPORT:
                found.append(Candidate(name, "name", terms(name), Fit()))
        for command, sessions in self.signs.catalogue.commands.items():
            if sessions >= LEAST_SUPPORT:
                found.append(Candidate(command, "command", terms(command), Fit()))
        return found

    @cached_property
    def _titles(self) -> dict[str, list[tuple[str, set[str]]]]:
        """Each lesson's path and the stems of its title, if it has several, by one of those."""
        titles = defaultdict(list)
        for lesson in self.lessons:
            title = set(stems(lesson.title))
            if lesson.active and len(title) > 1:
                titles[min(title)].append((lesson.path, title))
        return titles

    @cached_property
    def _descriptions(self) -> list[tuple[Lesson, str]]:
        return [
            (lesson, " ".join([lesson.title, signal_text(lesson), *lesson.keywords]).lower())
            for lesson in self.lessons
            if lesson.active and not lesson.is_native
        ]

    @cached_property
    def _template(self) -> set[str]:
        """The stems of the template that the lessons were written from."""
        sample = self.lessons[:: math.ceil(len(self.lessons) / _LESSONS_SAMPLED)]
        users: Counter[str] = Counter()
        for lesson in sample:
            users.update(set(stems(lesson.body)))
        most = max(_TEMPLATE_SHARE * len(sample), _TEMPLATE_LESSONS)
        return {stem for stem, lessons in users.items() if lessons > most}


def _without_wrappings(spans: list[Span], meaning: Meaning) -> list[Span]:
    """`saw X in the log` is only one of the ways in which X is told."""
    sessions = {span.text: span.sessions for span in spans}

    @cache
    def is_foreign(word: str) -> bool:
        return not any(meaning.strength(term) and not term.is_vague for term in terms(word))

    def is_a_wrapping(span: Span) -> bool:
        words = span.text.split()
        before = len(list(takewhile(is_foreign, words)))
        after = len(list(takewhile(is_foreign, reversed(words))))
        for start, cut in product(range(before + 1), range(after + 1)):
            inner = " ".join(words[start : len(words) - cut])
            if sessions.get(inner, 0) > _MANY_MORE * span.sessions:
                return True
        return False

    return [span for span in spans if not is_a_wrapping(span)]
