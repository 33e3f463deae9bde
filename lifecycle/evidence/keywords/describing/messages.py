"""When the fixed part of a message is a sign of a lesson's situation."""

from dataclasses import dataclass
from itertools import pairwise

from lifecycle.evidence.keywords.describing.shares import HALF, MOST, NEARLY_ALL
from lifecycle.evidence.keywords.line_kinds import Kind
from lifecycle.evidence.keywords.meaning import LITERAL, SYNONYM, Meaning
from lifecycle.evidence.keywords.mining import Candidate
from lifecycle.evidence.keywords.senses import Term, terms
from lifecycle.evidence.keywords.signs import Signs, Standing
from lifecycle.evidence.keywords.words import quoted_signals

# Tuned on real sessions.
_SPELLED_OUT = 3  # terms in a row
_PAIR = 2  # likewise
_TWO_SUBJECTS = 2 * LITERAL
_CONTEXT_CHARACTERS = 60  # before a message, in which its subject is looked for


@dataclass(frozen=True)
class MessageRules:
    message: Candidate
    meaning: Meaning
    signs: Signs
    where: Standing

    def are_met(self) -> bool:
        where = self.where
        is_echoed = where.run >= NEARLY_ALL and not self._is_a_complaint
        if is_echoed or self._is_about_something_else():
            return False
        if where.printed < MOST:
            return where.spoken >= NEARLY_ALL and self._is_spelled_out()
        return (
            self._has_subject_and_trouble()
            or self._has_a_telling_trouble()
            or self._is_spelled_out()
            or self._complains_of_the_subject()
            or self._follows_the_subject()
        )

    @property
    def _is_a_complaint(self) -> bool:
        return self.where.complained >= HALF

    def _is_about_something_else(self) -> bool:
        """`config file not found` is, for a lesson about a lock file."""
        opening = terms(" ".join(self.message.text.split()[:_PAIR]))
        if len(opening) < _PAIR or any(term.is_trouble for term in opening):
            return False
        is_qualified = not self.meaning.strength(opening[0]) and self.meaning.strength(opening[-1])
        return bool(is_qualified) and self.message.fit.subject < _TWO_SUBJECTS

    def _has_subject_and_trouble(self) -> bool:
        """`unknown column`, for "a query names a column that does not exist"."""
        fit = self.message.fit
        if not self._is_a_complaint:
            return fit.both >= SYNONYM and self.message.stands_alone and self._is_a_plain_message()
        if fit.share > NEARLY_ALL and fit.subject > LITERAL and fit.trouble >= SYNONYM:
            return True
        return fit.both >= SYNONYM and fit.share >= MOST and not self._lacks_something_else()

    def _is_a_plain_message(self) -> bool:
        """Where nothing marks a line as an error, it must hold little else."""
        own = self.message.terms
        is_a_mere_none = any(term.stem == "no" for term in own)  # `no matches found`
        has_a_keyword = any(set(terms(keyword)) < set(own) for keyword in self.meaning.keywords)
        if is_a_mere_none and not has_a_keyword:
            return False
        is_all_known = all(self.meaning.strength(term) >= SYNONYM for term in own)
        if is_all_known or self.message.fit.share > NEARLY_ALL:
            return True
        lines = self.signs.some_lines(self.message.text, Kind.OUTPUT)
        filled = sum(terms(line) == own for line in lines)  # `First differing element 3:`
        return self.message.fit.share >= HALF and filled >= NEARLY_ALL * len(lines)

    def _lacks_something_else(self) -> bool:
        """`no overload matches` is not about what a lesson calls "no match"."""
        for term, following in pairwise(self.message.terms):
            if term.stem == "no" and not self.meaning.strength(following):
                return True
        return False

    def _has_a_telling_trouble(self) -> bool:
        """`have diverged`, whatever has."""
        message = self.message
        foreign = sum(not self.meaning.strength(term) for term in message.terms)
        most_foreign = 1 if self._is_a_complaint else 0
        if foreign > most_foreign or not message.stands_alone:
            return False
        for term in message.terms:
            if term.is_telling and self._is_the_trouble(term):
                is_sure = self.meaning.stresses(term) or self.meaning.strength(term) == LITERAL
                return message.fit.share >= (HALF * SYNONYM if is_sure else SYNONYM)
        return False

    def _is_spelled_out(self) -> bool:
        """The lesson has the very words, in their order."""
        message = self.message
        least_share = MOST if self.where.complained >= NEARLY_ALL else NEARLY_ALL
        if message.fit.share <= least_share or not self._is_said_in_a_row(_SPELLED_OUT):
            return False
        # Of a sign that is written out, a part may have lost what tells it from others.
        written = [*self.meaning.keywords, *quoted_signals(self.meaning.lesson)]
        is_a_part = any(message.text.lower() in sign.lower() for sign in written)
        return message.stands_alone or not is_a_part

    def _complains_of_the_subject(self) -> bool:
        """`build failed`, or `matches of the string to replace`: it does not name the trouble."""
        message = self.message
        fit = message.fit
        if self.where.complained < NEARLY_ALL or fit.share < MOST:
            return False
        is_all_known = fit.share > NEARLY_ALL
        is_a_pair = message.stands_alone and self._is_said_in_a_row(_PAIR)
        if (is_all_known or is_a_pair) and fit.subject >= _TWO_SUBJECTS and fit.trouble > 0:
            return True
        if not message.stands_alone:
            return False
        repeated = list(filter(self.meaning.repeats, message.terms))
        if fit.subject > _TWO_SUBJECTS or (is_a_pair and len(repeated) >= _PAIR):
            return True
        says_what_it_is = message.text.startswith("is ") and repeated == message.terms
        is_plain = says_what_it_is or self.meaning.says_it_fails(fit)
        return bool(repeated) and is_all_known and is_plain

    def _follows_the_subject(self) -> bool:
        """`doesn't exist`, which a name parts from the `table` before it."""
        message = self.message
        is_bare = message.stands_alone and all(map(self._is_the_trouble, message.terms))
        if not is_bare or self.where.complained < NEARLY_ALL:
            return False
        lines = self.signs.some_lines(message.text, Kind.COMPLAINT)
        named = 0
        for line in lines:
            before = line.lower().partition(message.text.lower())[0][-_CONTEXT_CHARACTERS:]
            named += self.meaning.fit(terms(f"{before} {message.text}")).both >= SYNONYM
        return named >= NEARLY_ALL * len(lines)

    def _is_the_trouble(self, term: Term) -> bool:
        return term.is_trouble and not term.is_vague and self.meaning.strength(term) >= SYNONYM

    def _is_said_in_a_row(self, least: int) -> bool:
        return self.meaning.says_in_a_row(self.message.terms, least)
