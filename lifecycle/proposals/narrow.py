"""Narrow a lesson that fires where it does not belong, and does not help there."""

import numpy as np

from lifecycle.evidence.analysis import Analysis
from lifecycle.evidence.findings import Finding
from lifecycle.evidence.keywords import FREQUENT, Keyword
from lifecycle.evidence.slices import Slices
from lifecycle.evidence.stats import Estimate
from lifecycle.proposals import guards, lesson_edits
from lifecycle.proposals.proposal import HeldBack, Proposal
from lifecycle.text import percent, quote, quotes, signed
from lifecycle.workspace.events import Form
from lifecycle.workspace.matcher import normalize

_ONE_SIDED = 1.645
_CLUTTER = 0.005  # the assumed cost of an injection that does not belong; it only orders proposals


def effect_off_topic(analysis: Analysis, finding: Finding, keywords: list[str]) -> Estimate | None:
    """Through those keywords alone, where the logs allow; else overall, most of which is through them."""
    alone = analysis.keyword_check.effect_through(finding, keywords, alone=True)
    return alone if alone and analysis.recorder == Form.OURS else finding.causal


def propose_narrow(analysis: Analysis, finding: Finding) -> Proposal | None:
    if finding.match_rate < FREQUENT or guards.is_settling(analysis, finding):
        return None
    health, lesson, past = analysis.health(finding), finding.lesson, analysis.workspace.past(finding.lesson)
    if not (broad := health.off_topic):
        return None
    remove = [keyword.text for keyword in broad]
    guards.require_unprotected(analysis, finding)
    if guards.put_back(past) & set(map(normalize, remove)):
        raise HeldBack(f"{quotes(remove)} was removed before and put back, which is final")
    effect = effect_off_topic(analysis, finding, remove)
    _require_no_help(analysis, finding, broad, effect)
    if health.rate_without > 0.8 * finding.match_rate:
        routes = quotes(kind for kind in health.routes if kind != "keyword") or "its other keywords"
        raise HeldBack(f"it would fire nearly as often without {quotes(remove)}, through {routes}")

    kept = [keyword.text for keyword in health.keywords if not keyword.off_topic]
    add = []
    if analysis.replay.usable:  # precise phrases keep the sessions on its topic that only the broad keyword caught
        add = analysis.miner.replayed(finding, kept, health.rate_without, guards.taken_out(past) | set(remove))
        while add and health.rate_without + sum(phrase.gain for phrase in add) > 0.6 * finding.match_rate:
            add.pop()
    if not add and not any(keyword.works and not keyword.off_topic for keyword in health.keywords):
        raise HeldBack(f"{quotes(remove)} is its last working keyword, and no precise phrase was found to replace it")
    projected = health.rate_without + sum(phrase.gain for phrase in add)
    return Proposal(
        "narrow",
        lesson.path,
        [lesson_edits.rekey(lesson, analysis.workspace.library, [phrase.text for phrase in add], remove)],
        value=max(-effect.delta if effect else 0, _CLUTTER) * (finding.match_rate - projected),
        reason="; ".join(f"{quote(k.text)} fires in {percent(k.rate or 0)} of sessions, and {k.detail}" for k in broad),
        finding=finding,
        add=add,
        remove=remove,
        projected_rate=projected,
        basis="randomized" if effect else "observational",
    )


def _require_no_help(analysis: Analysis, finding: Finding, broad: list[Keyword], effect: Estimate | None) -> None:
    """A keyword that fires whatever the topic selects no kind of session, so here observation may veto the coins."""
    least, names = analysis.config.min_effect, quotes(keyword.text for keyword in broad)
    boilerplate = all(keyword.status == "confounded" for keyword in broad)
    observed = finding.observed.within if finding.observed else None
    if effect:  # the level is the same comparison with less noise
        observed = Estimate(*(float(figure[finding.index]) for figure in finding.effects.levels))
    if effect and effect.z > _ONE_SIDED:
        raise HeldBack(f"{names} is broad, but the lesson helps there ({signed(effect.delta)})")
    if effect and (boilerplate or effect.high < least / 2):
        return
    if effect and (effect.delta >= 0.75 * least or effect.delta + effect.error >= 1.5 * least):
        raise HeldBack(f"{names} is broad, but the lesson may yet be helping there ({effect.interval})")
    if not effect and not boilerplate and analysis.matches.is_coin[finding.rows].any():
        raise HeldBack(f"{names} is broad, but too few of its sessions are graded to tell whether it helps")
    if observed and observed.delta + 1.15 * observed.error * (not boilerplate) >= least:
        raise HeldBack(f"{names} is broad, but its sessions score {signed(observed.delta)}, so it may be helping")


def propose_gate(analysis: Analysis, finding: Finding, slices: Slices) -> Proposal | None:
    """Keep a lesson out of the categories in which it hurts, if it helps in others."""
    hurts = [item for item in slices.divided(finding) if item.name in (finding.lesson.categories or [item.name])]
    if not hurts:
        return None
    guards.require_unprotected(analysis, finding)
    story = f"it hurts in {quotes(item.name for item in hurts)} but helps in other categories"
    if (
        any(change.gated for change in analysis.workspace.past(finding.lesson).changes)
        and not finding.lesson.categories
    ):
        raise HeldBack(f"{story}; its `session_categories` were removed before, which is final")
    if not _gate_is_obeyed(analysis):
        raise HeldBack(f"{story}, and the logs show no runtime that sets categories and obeys `session_categories`")
    codes, names = analysis.sessions.labels["recommended_category"]
    allowed = [
        name for name in finding.lesson.categories or names if name and name not in {item.name for item in hurts}
    ]
    matched = np.bincount(codes[analysis.matches.session[finding.rows]], minlength=len(names)) / len(finding.rows)
    shares = dict(zip(names, matched.tolist(), strict=True))
    return Proposal(
        "narrow",
        finding.lesson.path,
        [lesson_edits.rekey(finding.lesson, analysis.workspace.library, categories=allowed)],
        value=-finding.match_rate * sum(item.pooled * shares[item.name] for item in hurts),
        reason=f"{story} ({', '.join(signed(item.pooled) for item in hurts)} where it hurts)",
        finding=finding,
        categories=allowed,
        projected_rate=finding.match_rate * sum(shares.get(name, 0) for name in allowed),
    )


def _gate_is_obeyed(analysis: Analysis) -> bool:
    """Our recorder logs the category that it gated by. For other logs, some gated lesson must show the gate at work."""
    sessions = analysis.sessions
    if analysis.recorder == Form.OURS and sessions.gated[sessions.form == Form.OURS][-200:].mean() >= 0.9:
        return True
    codes, names = sessions.labels["recommended_category"]
    inside = outside = 0
    for finding in analysis.active:
        if finding.lesson.categories:
            matched = analysis.matches.session[finding.rows]
            matched = matched[sessions.time[matched] >= analysis.workspace.past(finding.lesson).changed]
            own = np.isin(codes, [code for code, name in enumerate(names) if name in finding.lesson.categories])
            inside += int(own[matched].sum()) * bool(own.mean() < 0.8)
            outside += int((~own[matched]).sum())
    return analysis.recorder != Form.CORE and inside >= 20 and outside <= inside / 50
