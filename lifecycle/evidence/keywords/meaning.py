"""How well a phrase says what a lesson says of its situation."""

import re
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from lifecycle.evidence.keywords.senses import Term, definite, terms
from lifecycle.evidence.keywords.words import signal_text
from lifecycle.workspace.lesson import Lesson

_SENTENCE_END = re.compile(r"[.;!?]\s|\n\s*(?:[-*]|\d+\.)\s|\n\s*\n")

# A clause that opens with a pronoun or a verb goes on about the same thing. A preposition ends one
# too: in "finds no tests for the path", it is not the path that is missing.
_CLAUSE_END = re.compile(
    r"""
    (?: [:,]\  | \b(?:that|because|since|when|while|after|before|saying)\b
               | \b(?:for|with|from|at(?!\ all)|by|through|about|against)\b
               | \b(?:and|in|on)\ (?:the|an?)\b
               | (?<!matches\ )(?<!matched\ ) \b(?=no\ (?!longer)|lack\ of) )
    (?! \ * (?:and\ |or\ )? (?:it|they|this|is|are|was|were|does|do|did|has|have|cannot|can)\b )
    """,
    re.VERBOSE,
)
_CAUSE = re.compile(r"\b(?:because|since|due to)\b")

# How far a word speaks for the situation, where one of Detection or of a keyword has 1. Titles and
# rules mostly name the cure. Tuned on real sessions.
LITERAL = 1.0
SYNONYM = 0.8
_TITLE = 0.8
_ASIDE = 0.5
# A word counts for less if it stands some way from the rest of the phrase, or in another clause.
_NEAR = 3  # terms
_FAR = 0.85
_ANOTHER_CLAUSE = 0.65


class Fit(NamedTuple):
    """`subject` and `trouble` weigh those of a phrase's terms that the lesson says together."""

    share: float = 0.0  # of the phrase, that the lesson has anywhere
    subject: float = 0.0  # what it is about: `column`
    trouble: float = 0.0  # what is wrong: `unknown`
    both: float = 0.0  # the weight of the best subject or of the best trouble, whichever is less

    @property
    def weight(self) -> float:
        return self.subject + self.trouble

    @property
    def rank(self) -> tuple[bool, float]:
        """To have both counts for more than any weight of one."""
        return self.both > _ASIDE, round(self.weight, 1)


class _Pair(NamedTuple):
    """A term of a phrase, and a place in a sentence that has the like of it."""

    term: Term
    position: int
    clause: int
    likeness: float


class _Description(NamedTuple):
    strength: float
    terms: list[Term]
    clauses: list[int]  # the number of each term's


@dataclass(frozen=True)
class Meaning:
    lesson: Lesson
    keywords: tuple[str, ...]  # those that are on its topic
    template: Set[str] = frozenset()  # stems that all the lessons have

    @cached_property
    def _descriptions(self) -> list[_Description]:
        lesson = self.lesson
        sentences = [text for text in _SENTENCE_END.split(signal_text(lesson)) if text.strip()]
        texts = [(LITERAL, text) for text in [*sentences, *self.keywords]]
        texts.append((_TITLE if sentences else LITERAL, lesson.title))
        for text in (lesson.rule, lesson.sections.get("context", "")):
            texts.append((_ASIDE if sentences else _TITLE, text))
        return [self._description(strength, text) for strength, text in texts]

    def _description(self, strength: float, text: str) -> _Description:
        description = _Description(strength, [], [])
        for number, clause in enumerate(_CLAUSE_END.split(text)):
            for term in terms(clause):
                if term.is_trouble or term.stem not in self.template:
                    description.terms.append(term)
                    description.clauses.append(number)
        return description

    @cached_property
    def strengths(self) -> dict[str, float]:
        """By stem, and by sense."""
        strengths: dict[str, float] = {}
        for strength, described, _ in self._descriptions:
            for term in described:
                strengths[term.stem] = max(strengths.get(term.stem, 0), strength)
                for sense in term.senses:
                    strengths[sense] = max(strengths.get(sense, 0), strength * SYNONYM)
        return strengths

    @cached_property
    def _repeated(self) -> set[str]:
        places: Counter[str] = Counter()
        for _, described, _ in self._descriptions:
            places.update({name for term in described for name in term.names})
        return {name for name, count in places.items() if count > 1}

    @cached_property
    def terms(self) -> list[Term]:
        return list(dict.fromkeys(term for item in self._descriptions for term in item.terms))

    @property
    def sentences(self) -> list[list[Term]]:
        """Those that speak for its situation. A keyword is one, and so is the title."""
        return [item.terms for item in self._descriptions if item.strength > _ASIDE]

    def says_it_fails(self, fit: Fit) -> bool:
        """That a phrase's subject fails, and no more. If it says why, the phrase is too broad."""
        gives_a_cause = _CAUSE.search(signal_text(self.lesson))
        return fit.subject >= SYNONYM and fit.trouble > 0 and not gives_a_cause

    def strength(self, term: Term) -> float:
        strength = self.strengths.get(term.stem, 0.0)
        for sense in term.senses:
            strength = max(strength, self.strengths.get(sense, 0))
        return strength

    def stresses(self, term: Term) -> bool:
        """Whether it comes up in more than one place: the title and Detection, say."""
        return not term.is_vague and not self._repeated.isdisjoint(term.names)

    def repeats(self, term: Term) -> bool:
        """The same for the very word."""
        return not term.is_vague and term.stem in self._repeated

    def share(self, phrase: list[Term]) -> float:
        """That something failed is no part of it: a lesson need not say so."""
        own = definite(phrase)
        return sum(map(self.strength, own)) / max(len(own), 1)

    def fit(self, phrase: list[Term]) -> Fit:
        known = [term for term in dict.fromkeys(phrase) if term.is_vague or self.strength(term)]
        share = self.share(phrase)
        fits = [Fit(share)]
        for description in self._descriptions:
            pairs = _pairs(known, description)
            # What is wrong says which of a sentence's many nouns is its subject.
            centres = [pair for pair in pairs if pair.term.is_trouble and not pair.term.is_vague]
            for centre in centres or pairs:
                subjects, troubles = _weights_around(centre, pairs, description.strength)
                both = min(max(subjects, default=0), max(troubles, default=0))
                fits.append(Fit(share, sum(subjects), sum(troubles), both))
        return max(fits, key=lambda fit: fit.rank)

    def says_in_a_row(self, phrase: list[Term], least: int) -> bool:
        """Whether Detection or a keyword has so many of its terms in their order."""
        runs = _runs(phrase, least)
        literal = [item.terms for item in self._descriptions if item.strength == LITERAL]
        return any(not runs.isdisjoint(_runs(sentence, least)) for sentence in literal)


def _runs(text: list[Term], length: int) -> set[tuple[Term, ...]]:
    own = definite(text)
    return {tuple(own[start : start + length]) for start in range(len(own) - length + 1)}


def likeness(term: Term, other: Term) -> float:
    if term.stem == other.stem:
        return LITERAL
    says_it_failed = "FAILURE" in term.senses and "REFUSED" in other.senses
    return SYNONYM if says_it_failed or not term.senses.isdisjoint(other.senses) else 0.0


def _pairs(phrase: list[Term], sentence: _Description) -> list[_Pair]:
    pairs = []
    for term in phrase:
        for position, other in enumerate(sentence.terms):
            alike = likeness(term, other)
            if alike:
                pairs.append(_Pair(term, position, sentence.clauses[position], alike))
    return pairs


def _weights_around(
    centre: _Pair, pairs: list[_Pair], strength: float
) -> tuple[list[float], list[float]]:
    """Of the subjects, and of the troubles. A term, and a place, count only once."""

    def weight(pair: _Pair) -> float:
        nearness = 1.0 if abs(pair.position - centre.position) <= _NEAR else _FAR
        if pair.clause != centre.clause:
            nearness = _ANOTHER_CLAUSE
        return strength * pair.term.weight * pair.likeness * nearness

    subjects: list[float] = []
    troubles: list[float] = []
    taken: set[Term | int] = set()
    for pair in sorted(pairs, key=weight, reverse=True):
        if taken.isdisjoint([pair.term, pair.position]):
            taken |= {pair.term, pair.position}
            (troubles if pair.term.is_trouble else subjects).append(weight(pair))
    return subjects, troubles
