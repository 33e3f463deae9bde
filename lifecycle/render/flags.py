"""A lesson's flags, and the key to them."""

from lifecycle.evidence.case import Case
from lifecycle.evidence.lessons.finding import HIGH_MATCH_RATE, LARGE_GAP
from lifecycle.render.document import Block, Table, section
from lifecycle.text import percent

_MEANINGS = {
    "sign-flip": "Leave-one-out points the other way from the coins, beyond chance.",
    "large-gap": f"Leave-one-out is over {LARGE_GAP} from the effect, beyond chance.",
    "high-match-rate": f"The lesson fires in over {percent(HIGH_MATCH_RATE)} of sessions.",
    "category-skew": "Its sessions are mostly of one category, beyond chance.",
    "one-day": "Its sessions nearly all fall on one day, so it gets no verdict.",
    "unfair-coins": "Its two arms cannot be compared, so it gets no verdict.",
    "target-unmeasured": "The grade that its `target_grade` names has too few values.",
    "effect-drift": "Its effect has changed over time, beyond chance.",
    "match-rate-drift": "How often it fires has changed over time, beyond chance.",
}
_TERMS = {
    "Kept, withheld": "Graded sessions in which it matched, and a coin kept it in or left it out.",
    "Effect": "Kept minus withheld, in the grade from 0 to 1. The truth is likely in the interval.",
    "Leave-one-out": "Sessions that had it against all others. With no coin, that often misleads.",
    "Matches": "The share of sessions in which it matched.",
    "harmful, helpful": "The coins show that it lowers, or raises, the grade.",
    "no-effect": "The coins rule out any effect that is worth acting on.",
    "undecided, unmeasured": "More sessions are needed; for the second, to say anything at all.",
}


def flags(case: Case) -> list[str]:
    return case.finding.flags + case.drift()


def key(cases: list[Case]) -> list[Block]:
    """For the table of lessons: its columns, its verdicts, and the flags that stand in it."""
    raised = {flag for case in cases for flag in flags(case)}
    rows = [[term, meaning] for term, meaning in _TERMS.items() if cases]
    rows += [[flag, meaning] for flag, meaning in _MEANINGS.items() if flag in raised]
    return section("Key", Table(["Term", "Meaning"], rows))
