"""Whether a sign is the one that a lesson describes, by its words and by the lines it stands in.

A lesson and a transcript share many words. What marks a sign is that a tool prints it, and that it
names both the lesson's subject and what is wrong with that.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from lifecycle.evidence.keywords.line_kinds import PROGRAMS, Kind
from lifecycle.evidence.keywords.meaning import LITERAL, SYNONYM, Meaning, likeness
from lifecycle.evidence.keywords.mining import Candidate, Miner
from lifecycle.evidence.keywords.senses import RISKS, WHOLE_SITUATIONS, Term, terms
from lifecycle.evidence.keywords.signs import Standing
from lifecycle.evidence.keywords.speakers import is_said_by_another
from lifecycle.evidence.keywords.words import quoted_signals, signal_text

# All tuned on real sessions. The first three are shares: of a phrase's words, or of its sessions.
_HALF = 0.5
_MOST = 0.66
_NEARLY_ALL = 0.8
_SPELLED_OUT = 3  # terms in a row

# These bound the time that one phrase takes.
_LINES_READ = 30
_CONTEXT_CHARACTERS = 60
_FLAG_OR_STATEMENT = re.compile(r"(?:^| )-|^[A-Z]")
_COMMAND_END = re.compile(r"[&|;]")
_PLAIN_WORDS = "cut diff export find go head just kill make sleep sort tail timeout touch"
_PROGRAMS = PROGRAMS.difference(_PLAIN_WORDS.split())  # whose names mean nothing else


@dataclass(frozen=True)
class Description:
    """Of one lesson's situation."""

    miner: Miner
    meaning: Meaning

    def fits(self, candidate: Candidate) -> bool:
        is_a_message = candidate.form == "message"
        if is_a_message and self.meaning.is_about_something_else(candidate.text):
            return False
        where = self.miner.signs.standing(candidate.text)
        if is_a_message and where.run >= _NEARLY_ALL and where.complained < _HALF:
            return False  # the agent has it echoed
        if candidate.form == "command":
            is_meant = where.run >= _HALF and self._means_command(candidate)
        elif candidate.form == "name":
            is_meant = where.complained >= _HALF and self._means_name(candidate)
        elif where.printed < _MOST:
            is_meant = where.spoken >= _NEARLY_ALL and self._is_spelled_out(candidate, where)
        else:
            is_meant = (
                self._has_subject_and_trouble(candidate, where)
                or self._has_a_telling_trouble(candidate, where)
                or self._is_spelled_out(candidate, where)
                or self._is_a_complaint_of_the_subject(candidate, where)
                or self._follows_the_subject(candidate, where)
            )
        return is_meant and not self._belongs_elsewhere(candidate)

    def _belongs_elsewhere(self, candidate: Candidate) -> bool:
        lesson = self.meaning.lesson
        lines = self.miner.signs.lines_with(candidate.text, Kind.COMPLAINT)[:_LINES_READ]
        description = f"{lesson.title} {signal_text(lesson) or lesson.rule}"
        if candidate.form != "command" and is_said_by_another(lines, description):
            return True
        return self.miner.fits_another_better(candidate, self.meaning)

    def _means_name(self, candidate: Candidate) -> bool:
        own = [term for term in candidate.terms if not term.is_vague]
        if not own or self.meaning.share(own) < SYNONYM:
            return False
        if candidate.text.endswith(":"):  # one plain word, such as `undefined:`
            return all(self._is_the_trouble(term, LITERAL) for term in own)
        if all(term.is_trouble for term in own):  # `SyntaxError`
            return any(map(self._is_a_situation, own))
        if any(term.is_trouble for term in own):  # `ModuleNotFoundError`
            return candidate.fit.both >= SYNONYM or any(term.is_telling for term in own)
        is_a_family = " " in candidate.text  # `error TS`
        is_sure = len(own) > 1 or is_a_family or self.meaning.strength(own[0]) == LITERAL
        return (is_sure or self.meaning.repeats(own[0])) and self._is_said_to_fail(candidate)

    def _is_a_situation(self, term: Term) -> bool:
        """A tool that "refuses" a command has not met `ECONNREFUSED`."""
        senses = term.senses & WHOLE_SITUATIONS
        is_meant = any(self.meaning.strengths.get(sense, 0) >= SYNONYM for sense in senses)
        return is_meant or self.meaning.strength(term) == LITERAL

    def _is_said_to_fail(self, candidate: Candidate) -> bool:
        """Its subject and some word of failure stand together in one of the lesson's sentences."""
        fit = candidate.fit
        is_together = fit.subject >= SYNONYM and fit.trouble > 0
        return is_together and not self.meaning.gives_a_cause

    def _has_subject_and_trouble(self, candidate: Candidate, where: Standing) -> bool:
        """`unknown column`, for "a query names a column that does not exist"."""
        fit = candidate.fit
        if where.complained >= _HALF:
            is_all_there = (
                fit.share > _NEARLY_ALL and fit.subject > LITERAL and fit.trouble >= SYNONYM
            )
            return is_all_there or (
                fit.both >= SYNONYM
                and fit.share >= _MOST
                and not self._lacks_something_else(candidate)
            )
        is_a_mere_none = any(term.stem == "no" for term in candidate.terms)  # `no matches found`
        if any(set(terms(keyword)) < set(candidate.terms) for keyword in self.meaning.keywords):
            is_a_mere_none = False
        if fit.both < SYNONYM or not candidate.stands_alone or is_a_mere_none:
            return False
        if all(self.meaning.strength(term) >= SYNONYM for term in candidate.terms):
            return True
        return fit.share > _NEARLY_ALL or (fit.share >= _HALF and self._fills_its_lines(candidate))

    def _lacks_something_else(self, candidate: Candidate) -> bool:
        """`no overload matches` is not about what a lesson calls "no match"."""
        for term, following in pairwise(candidate.terms):
            if term.stem == "no" and not self.meaning.strength(following):
                return True
        return False

    def _fills_its_lines(self, candidate: Candidate) -> bool:
        """But for values, as in `First differing element 3:`."""
        lines = self.miner.signs.lines_with(candidate.text, Kind.OUTPUT)[:_LINES_READ]
        filled = sum(terms(line) == candidate.terms for line in lines)
        return filled >= _NEARLY_ALL * len(lines)

    def _has_a_telling_trouble(self, candidate: Candidate, where: Standing) -> bool:
        """`have diverged`, whatever has."""
        foreign = sum(not self.meaning.strength(term) for term in candidate.terms)
        if foreign > (1 if where.complained >= _HALF else 0):
            return False
        for term in candidate.terms:
            if term.is_telling and self._is_the_trouble(term, SYNONYM):
                is_sure = self.meaning.stresses(term) or self.meaning.strength(term) == LITERAL
                least_share = _HALF * SYNONYM if is_sure else SYNONYM
                return candidate.stands_alone and candidate.fit.share >= least_share
        return False

    def _is_spelled_out(self, candidate: Candidate, where: Standing) -> bool:
        """The lesson has the very words, in their order."""
        own = [term for term in candidate.terms if not term.is_vague]
        least_share = _MOST if where.complained >= _NEARLY_ALL else _NEARLY_ALL
        if candidate.fit.share <= least_share or not self.meaning.says_in_a_row(own, _SPELLED_OUT):
            return False
        # Of a sign that is written out, a part may have lost what tells it from others.
        written = [*self.meaning.keywords, *quoted_signals(self.meaning.lesson)]
        is_a_part = any(candidate.text.lower() in sign.lower() for sign in written)
        return candidate.stands_alone or not is_a_part

    def _is_a_complaint_of_the_subject(self, candidate: Candidate, where: Standing) -> bool:
        """`build failed`, or `matches of the string to replace`: it names no trouble of ours."""
        fit = candidate.fit
        if where.complained < _NEARLY_ALL or fit.share < _MOST:
            return False
        is_whole_in_the_lesson = fit.share > _NEARLY_ALL
        if is_whole_in_the_lesson and fit.subject >= 2 * LITERAL and fit.trouble > 0:
            return True
        if not candidate.stands_alone:
            return False
        repeated = list(filter(self.meaning.repeats, candidate.terms))
        if len(repeated) > 1 and self.meaning.says_in_a_row(candidate.terms, 2):
            return True
        says_what_it_is = candidate.text.startswith("is ") and repeated == candidate.terms
        is_plain = self._is_said_to_fail(candidate) or says_what_it_is
        return (bool(repeated) and is_plain and is_whole_in_the_lesson) or fit.subject > 2 * LITERAL

    def _follows_the_subject(self, candidate: Candidate, where: Standing) -> bool:
        """`doesn't exist`, which a name parts from the `table` before it."""
        is_bare_trouble = all(self._is_the_trouble(term, SYNONYM) for term in candidate.terms)
        if not is_bare_trouble or not candidate.stands_alone or where.complained < _NEARLY_ALL:
            return False
        lines = self.miner.signs.lines_with(candidate.text, Kind.COMPLAINT)[:_LINES_READ]
        named = 0
        for line in lines:
            before = line.lower().partition(candidate.text.lower())[0]
            fit = self.meaning.fit(terms(f"{before[-_CONTEXT_CHARACTERS:]} {candidate.text}"))
            named += fit.both >= SYNONYM
        return named >= _NEARLY_ALL * len(lines)

    def _is_the_trouble(self, term: Term, least: float) -> bool:
        return term.is_trouble and not term.is_vague and self.meaning.strength(term) >= least

    def _means_command(self, candidate: Candidate) -> bool:
        """Most commands that a lesson names are its setting or its cure, and not its sign."""
        if not self._commands and not _FLAG_OR_STATEMENT.search(candidate.text):
            return False
        if candidate.text.startswith("-"):
            return self._is_the_risk(candidate) and self._is_given_to_its_command(candidate.text)
        # A lesson may speak of a push, and never of git.
        program, *arguments = candidate.text.split()
        words = [word for word in arguments if not word.startswith("-")] or [program]
        is_known = all(self.meaning.strength(term) > _HALF for term in terms(" ".join(words)))
        if not is_known or self._is_of_another_program(candidate):
            return False
        is_a_variant = any(self._is_a_variant(candidate.terms, own) for own in self._commands)
        if is_a_variant and candidate.fit.share >= _NEARLY_ALL:
            return True
        is_stressed = bool(self._commands) and all(map(self.meaning.stresses, candidate.terms))
        return self._is_the_risk(candidate) and (is_stressed or candidate.fit.weight >= 2 * SYNONYM)

    def _is_the_risk(self, candidate: Candidate) -> bool:
        risks = [term for term in candidate.terms if not RISKS.isdisjoint(term.senses)]
        is_spoken_of = any(self._in_prose.strength(term) >= SYNONYM for term in risks)
        return is_spoken_of and candidate.fit.share >= _HALF

    def _is_given_to_its_command(self, flag: str) -> bool:
        """`--force` is a sign of a forced push only if little but `git push` is given it."""
        lines = self.miner.signs.lines_with(flag, Kind.COMMAND)[:_LINES_READ]
        meant = 0
        for line in lines:
            command = _COMMAND_END.split(line.partition(flag)[0])[-1].split()[:2]
            verb = " ".join([word for word in command if word.isalpha()][-1:])
            is_known = all(map(self.meaning.strength, terms(verb)))
            fit = self.meaning.fit(terms(" ".join([*command, flag])))
            meant += is_known and fit.weight >= 2 * SYNONYM
        return meant >= _NEARLY_ALL * len(lines)

    def _is_of_another_program(self, candidate: Candidate) -> bool:
        """`rm -rf` discards files, but not in a lesson that speaks of git."""
        named = [term for term in self.meaning.terms if term.stem in _PROGRAMS]
        named = [term for term in named if self.meaning.strength(term) == LITERAL]
        return bool(named) and not any(likeness(candidate.terms[0], term) for term in named)

    def _is_a_variant(self, command: list[Term], keyword: list[Term]) -> bool:
        """It keeps each word of a keyword that the lesson's prose has too."""
        needed = [term for term in keyword if self._in_prose.strength(term) >= SYNONYM]
        kept = [term for term in needed if any(likeness(term, own) for own in command)]
        return bool(needed) and kept == needed

    @cached_property
    def _commands(self) -> list[list[Term]]:
        """Those of its keywords that are commands, and not the names of files."""
        signs = self.miner.signs
        shaped = [text for text in self.meaning.keywords if " " in text or "." not in text]
        return [terms(text) for text in shaped if signs.standing(text).run >= _HALF]

    @cached_property
    def _in_prose(self) -> Meaning:
        return self.miner.meaning(self.meaning.lesson, ())
