"""Puts a sign to the rules of its form, and then to the lessons that might have a better claim."""

from lifecycle.evidence.keywords.describing.commands import CommandRules
from lifecycle.evidence.keywords.describing.messages import MessageRules
from lifecycle.evidence.keywords.describing.names import names_it
from lifecycle.evidence.keywords.describing.shares import HALF
from lifecycle.evidence.keywords.describing.speakers import is_said_by_another
from lifecycle.evidence.keywords.line_kinds import Kind
from lifecycle.evidence.keywords.meaning import Meaning
from lifecycle.evidence.keywords.mining import Candidate, Miner
from lifecycle.evidence.keywords.words import signal_text


def is_described(candidate: Candidate, meaning: Meaning, miner: Miner) -> bool:
    if not _meets_its_rules(candidate, meaning, miner):
        return False
    lesson = meaning.lesson
    complaints = miner.signs.some_lines(candidate.text, Kind.COMPLAINT)
    description = f"{lesson.title} {signal_text(lesson) or lesson.rule}"
    if candidate.form != "command" and is_said_by_another(complaints, description):
        return False
    return not miner.fits_another_better(candidate, meaning)


def _meets_its_rules(candidate: Candidate, meaning: Meaning, miner: Miner) -> bool:
    signs = miner.signs
    where = signs.standing(candidate.text)
    if candidate.form == "name":
        return where.complained >= HALF and names_it(candidate, meaning)
    if candidate.form == "command":
        prose = miner.meaning(meaning.lesson, ())
        return where.run >= HALF and CommandRules(candidate, meaning, prose, signs).are_met()
    return MessageRules(candidate, meaning, signs, where).are_met()
