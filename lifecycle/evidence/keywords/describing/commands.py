"""When a command or a flag is a sign. Most that a lesson names are its setting, or its cure."""

import re
from dataclasses import dataclass
from functools import cached_property

from lifecycle.evidence.keywords.describing.shares import HALF, NEARLY_ALL
from lifecycle.evidence.keywords.line_kinds import PROGRAMS, Kind
from lifecycle.evidence.keywords.meaning import LITERAL, SYNONYM, Meaning, likeness
from lifecycle.evidence.keywords.mining import Candidate
from lifecycle.evidence.keywords.senses import RISKS, Term, terms
from lifecycle.evidence.keywords.signs import Signs

_TWO_TERMS = 2 * SYNONYM  # tuned on real sessions
_FLAG_OR_STATEMENT = re.compile(r"(?:^| )-|^[A-Z]")
_COMMAND_END = re.compile(r"[&|;]")
_PLAIN_WORDS = "cut diff export find go head just kill make sleep sort tail timeout touch"
_PROGRAMS = PROGRAMS.difference(_PLAIN_WORDS.split())  # whose names mean nothing else


@dataclass(frozen=True)
class CommandRules:
    command: Candidate
    meaning: Meaning
    prose: Meaning  # the same without its keywords
    signs: Signs

    def are_met(self) -> bool:
        command = self.command
        if not self._keywords and not _FLAG_OR_STATEMENT.search(command.text):
            return False
        if command.text.startswith("-"):
            return self._is_the_risk() and self._is_given_to_the_lessons_command()
        if not self._has_known_words() or self._is_of_another_program():
            return False
        if command.fit.share >= NEARLY_ALL and any(map(self._is_a_variant_of, self._keywords)):
            return True
        is_stressed = bool(self._keywords) and all(map(self.meaning.stresses, command.terms))
        return self._is_the_risk() and (is_stressed or command.fit.weight >= _TWO_TERMS)

    @cached_property
    def _keywords(self) -> list[list[Term]]:
        """Those of the lesson's that are commands, and not the names of files."""
        shaped = [text for text in self.meaning.keywords if " " in text or "." not in text]
        return [terms(text) for text in shaped if self.signs.standing(text).run >= HALF]

    def _has_known_words(self) -> bool:
        """A lesson may speak of a push, and never of git."""
        program, *arguments = self.command.text.split()
        words = [word for word in arguments if not word.startswith("-")] or [program]
        return all(self.meaning.strength(term) > HALF for term in terms(" ".join(words)))

    def _is_the_risk(self) -> bool:
        risks = [term for term in self.command.terms if not RISKS.isdisjoint(term.senses)]
        is_spoken_of = any(self.prose.strength(term) >= SYNONYM for term in risks)
        return is_spoken_of and self.command.fit.share >= HALF

    def _is_given_to_the_lessons_command(self) -> bool:
        """`--force` is a sign of a forced push only if little but `git push` is given it."""
        flag = self.command.text
        lines = self.signs.some_lines(flag, Kind.COMMAND)
        meant = 0
        for line in lines:
            opening = _COMMAND_END.split(line.partition(flag)[0])[-1].split()[:2]
            plain_words = [word for word in opening if word.isalpha()]
            is_known = all(map(self.meaning.strength, terms(" ".join(plain_words[-1:]))))
            fit = self.meaning.fit(terms(" ".join([*opening, flag])))
            meant += is_known and fit.weight >= _TWO_TERMS
        return meant >= NEARLY_ALL * len(lines)

    def _is_of_another_program(self) -> bool:
        """`rm -rf` discards files, but not in a lesson that speaks of git."""
        named = [term for term in self.meaning.terms if term.stem in _PROGRAMS]
        named = [term for term in named if self.meaning.strength(term) == LITERAL]
        return bool(named) and not any(likeness(self.command.terms[0], term) for term in named)

    def _is_a_variant_of(self, keyword: list[Term]) -> bool:
        """It keeps each word of the keyword that the lesson's prose has too."""
        needed = [term for term in keyword if self.prose.strength(term) >= SYNONYM]
        kept = [term for term in needed if any(likeness(term, own) for own in self.command.terms)]
        return bool(needed) and kept == needed
