"""The output of `audit`."""

from collections import Counter

from lifecycle.audit.guidance import Piece
from lifecycle.audit.interface import Finding, Subject
from lifecycle.audit.survey import Audit
from lifecycle.audit.use import MONTH_DAYS
from lifecycle.render.document import Block, Bullets, Heading, Paragraph, Table, paragraphs
from lifecycle.text import count, quote
from lifecycle.workspace.times import date_of

# So many fit one screen.
_PIECES_SHOWN = 6
_FINDINGS_SHOWN = 4
_TITLE_CHARACTERS = 30


def audit_view(audit: Audit, *, everything: bool) -> list[Block]:
    subject = audit.subject
    warnings: list[Block] = [Paragraph(problem, "warn") for problem in audit.problems]
    if not subject.pieces:
        nothing = "No guidance was found: no `CLAUDE.md`, `AGENTS.md`, rule, skill or lesson."
        return [*warnings, Paragraph(nothing)]
    pieces = _costliest_first(subject)
    findings = audit.findings if everything else audit.findings[:_FINDINGS_SHOWN]
    if not everything:
        pieces = pieces[:_PIECES_SHOWN]
        warnings = warnings[:1]
    blocks = [*warnings, Paragraph(_summary(subject)), _table(pieces, subject)]
    blocks.append(Heading(_count_of(audit.findings), 3))
    if findings:
        blocks.append(Bullets([_finding(finding, everything=everything) for finding in findings]))
    hint = "`lifecycle init` measures whether each is needed."
    if len(pieces) < len(subject.pieces) or len(findings) < len(audit.findings):
        hint = f"`--all` lists everything. {hint}"
    return [*blocks, *paragraphs(hint)]


def _costliest_first(subject: Subject) -> list[Piece]:
    return sorted(subject.pieces, key=lambda piece: (-subject.cost(piece), -piece.tokens))


def _summary(subject: Subject) -> str:
    uses = subject.uses
    kinds = Counter(piece.kind for piece in subject.pieces)
    found = ", ".join(count(number, kind) for kind, number in kinds.most_common())
    tokens = sum(map(subject.cost, subject.pieces))
    if uses.oldest is None or uses.newest is None:
        always = f"About {tokens:,} tokens of that load in every session. " if tokens else ""
        unknown = "This machine has no transcript of this repository, so their use is unknown."
        return f"{found}. {always}{unknown}"
    summary = (
        f"{found}. {count(uses.sessions.total(), 'session')}, {date_of(uses.oldest)} to "
        f"{date_of(uses.newest)}. In the last {MONTH_DAYS} days of those, the guidance took about "
        f"{tokens:,} tokens."
    )
    if uses.is_replayed:
        summary += " No lesson was injected, so each counts where its keywords would have fired."
    return summary


def _table(pieces: list[Piece], subject: Subject) -> Table:
    if not subject.uses.sessions:
        rows = [
            [_name(piece), piece.kind, f"{piece.tokens:,}", f"{piece.tokens_at_start:,}"]
            for piece in pieces
        ]
        return Table(["Guidance", "Kind", "Tokens", "In every session"], rows, "llrr")
    rows = []
    for piece in pieces:
        use = subject.uses.by_piece[piece]
        last = "never" if use.last is None else date_of(use.last)
        rows.append(
            [_name(piece), piece.kind, f"{use.sessions:,}", last, f"{subject.cost(piece):,}"]
        )
    return Table(["Guidance", "Kind", "Sessions", "Last", "Tokens a month"], rows, "llrrr")


def _name(piece: Piece) -> str:
    if piece.kind == "section" and piece.title:
        return f"{quote(piece.path)}: {quote(piece.title, _TITLE_CHARACTERS)}"
    return quote(piece.path)


def _count_of(findings: list[Finding]) -> str:
    kinds = Counter(finding.kind for finding in findings)
    listed = ", ".join(f"{number:,} {kind}" for kind, number in kinds.most_common())
    return f"Findings, the costliest first: {listed}" if findings else "No findings"


def _finding(finding: Finding, *, everything: bool) -> str:
    line = _line(finding)
    where = quote(finding.piece.path + (f":{line}" if line > 1 else ""))
    lines = finding.lines if everything else finding.lines[:2]
    examples = f" As in {'; '.join(map(quote, lines))}." if lines else ""
    return f"{finding.kind}: {where}. {finding.detail}{examples} {finding.advice}"


def _line(finding: Finding) -> int:
    return finding.line or finding.piece.line


def audit_data(audit: Audit) -> dict[str, object]:
    subject = audit.subject
    uses = subject.uses
    return {
        "sessions": uses.sessions.total(),
        "first": None if uses.oldest is None else date_of(uses.oldest),
        "last": None if uses.newest is None else date_of(uses.newest),
        "replayed": uses.is_replayed,
        "guidance": [_piece_data(piece, subject) for piece in _costliest_first(subject)],
        "findings": list(map(_finding_data, audit.findings)),
        "problems": audit.problems,
    }


def _piece_data(piece: Piece, subject: Subject) -> dict[str, object]:
    use = subject.uses.by_piece[piece]
    is_known = bool(subject.uses.sessions)
    return {
        "path": piece.path,
        "kind": piece.kind,
        "title": piece.title,
        "line": piece.line,
        "tokens": piece.tokens,
        "tokens_at_start": piece.tokens_at_start,
        "sessions": use.sessions if is_known else None,
        "last": None if use.last is None else date_of(use.last),
        "tokens_a_month": subject.cost(piece) if is_known else None,
    }


def _finding_data(finding: Finding) -> dict[str, object]:
    return {
        "kind": finding.kind,
        "path": finding.piece.path,
        "line": _line(finding),
        "detail": finding.detail,
        "lines": list(finding.lines),
        "advice": finding.advice,
        "tokens": finding.tokens,
    }
