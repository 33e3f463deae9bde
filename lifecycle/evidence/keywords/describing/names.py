"""When the name of an error is a sign of a lesson's situation."""

from lifecycle.evidence.keywords.meaning import LITERAL, SYNONYM, Meaning
from lifecycle.evidence.keywords.mining import Candidate
from lifecycle.evidence.keywords.senses import WHOLE_SITUATIONS, Term, definite


def names_it(name: Candidate, meaning: Meaning) -> bool:
    own = definite(name.terms)
    troubles = [term for term in own if term.is_trouble]
    if meaning.share(own) < SYNONYM:
        return False
    if name.text.endswith(":"):  # one plain word, such as `undefined:`
        return troubles == own and meaning.share(own) == LITERAL
    if troubles == own:  # `SyntaxError`
        return any(_is_the_situation(term, meaning) for term in own)
    if troubles:  # `ModuleNotFoundError`
        return name.fit.both >= SYNONYM or any(term.is_telling for term in troubles)
    return _is_sure(name, own, meaning) and meaning.says_it_fails(name.fit)


def _is_sure(name: Candidate, subjects: list[Term], meaning: Meaning) -> bool:
    """Of a name with only a subject. One loose synonym, as in `ImportError`, is too little."""
    is_a_family = " " in name.text  # `error TS`
    if len(subjects) > 1 or is_a_family:
        return True
    return _is_the_situation(subjects[0], meaning) or meaning.repeats(subjects[0])


def _is_the_situation(term: Term, meaning: Meaning) -> bool:
    """A tool that "refuses" a command has not met `ECONNREFUSED`."""
    senses = term.senses & WHOLE_SITUATIONS
    is_meant = any(meaning.strengths.get(sense, 0) >= SYNONYM for sense in senses)
    return is_meant or meaning.strength(term) == LITERAL
