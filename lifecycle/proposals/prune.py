"""Remove dead keywords, all in one pull request. Opt-in, since a keyword for a rare emergency looks dead too."""

from contextlib import suppress

from lifecycle.evidence.analysis import Analysis
from lifecycle.proposals import guards, lesson_edits
from lifecycle.proposals.proposal import HeldBack, Proposal
from lifecycle.text import count, quotes
from lifecycle.workspace.matcher import normalize

MOST_LESSONS = 50
LEAST_MATCHES = 20  # of the lesson, so that its silent keywords have had their chance


def propose_prune(analysis: Analysis, busy: set[str]) -> Proposal | None:
    """`busy` lessons have a proposal of their own. A shared lesson is not worth an override for this."""
    if not analysis.config.remove_dead_keywords:
        return None
    library = analysis.workspace.library
    proposal = Proposal("prune", library.listed[0], [], value=0.0, reason="")
    for finding in analysis.active:
        lesson = finding.lesson
        if lesson.path in busy or lesson.submodule or lesson.link or len(proposal.edits) == MOST_LESSONS:
            continue
        keywords, spared = analysis.health(finding).keywords, guards.put_back(analysis.workspace.past(lesson))
        dead = [keyword for keyword in keywords if keyword.status == "dead" and normalize(keyword.text) not in spared]
        if dead and len(finding.rows) >= LEAST_MATCHES and any(keyword.works for keyword in keywords):
            with suppress(HeldBack):
                guards.require_unprotected(analysis, finding)
                texts = [keyword.text for keyword in dead]
                proposal.edits.append(lesson_edits.rekey(lesson, library, remove=texts))
                proposal.remove += texts
                proposal.entries.append((lesson.path, f"remove {quotes(texts)}", dead[0].detail))
    proposal.reason = f"{count(len(proposal.remove), 'keyword')} never matched"
    return proposal if proposal.edits else None
