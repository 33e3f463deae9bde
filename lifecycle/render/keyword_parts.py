"""What a proposal does to a lesson's keywords, and the lines of real sessions that they match."""

from lifecycle.actions.interface import Description, Proposal
from lifecycle.actions.wording import rate
from lifecycle.evidence.case import Case
from lifecycle.render.document import Block, Bullets, Paragraph, Table
from lifecycle.text import percent, quote

_KEYWORDS_ILLUSTRATED = 8


def table(proposal: Proposal, description: Description, case: Case) -> Table:
    header = ["Keyword", "Sessions now", "After"]
    if proposal.add:
        header.append("Why it is on topic")
    rows = [[quote(row.keyword), row.now, row.after, row.note] for row in description.keywords]
    whole = [percent(case.finding.match_rate), rate(proposal.projected_rate)]
    rows.append(["The lesson in all", *whole, ""])
    return Table(header, [row[: len(header)] for row in rows], "lrr")


def matching_lines(proposal: Proposal, case: Case) -> list[Block]:
    """Only committed text is quoted."""
    changes = [(keyword, "stop matching") for keyword in proposal.remove]
    changes += [(phrase.text, "match") for phrase in proposal.add]
    blocks: list[Block] = []
    for keyword, verb in changes[:_KEYWORDS_ILLUSTRATED]:
        lines = case.matching_lines(keyword)
        if lines:
            blocks.append(Paragraph(f"{quote(keyword)} would {verb} lines such as:"))
            blocks.append(Bullets(list(map(quote, lines))))
    return blocks
