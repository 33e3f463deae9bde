"""Everything as plain data, for JSON. docs/json.md lists the fields."""

from typing import Any

from lifecycle.actions.interface import Proposal
from lifecycle.actions.plan import Outcome, Plan
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.corpus.ensemble import Bucket, Ensemble, Resolution
from lifecycle.evidence.corpus.overall import Overall
from lifecycle.evidence.keywords.keyword import Keyword
from lifecycle.evidence.lessons.behaviour import Behaviour
from lifecycle.evidence.lessons.side_effects import Relative
from lifecycle.evidence.lessons.trends import Period
from lifecycle.evidence.statistics.estimate import Estimate
from lifecycle.evidence.statistics.observational import Observed
from lifecycle.render import overview, pull_request
from lifecycle.render.diffs import diff
from lifecycle.render.flags import flags
from lifecycle.render.report_view import in_order
from lifecycle.workspace.times import date_of

Data = dict[str, Any]
_DIGITS = 6


def plan_data(plan: Plan) -> Data:
    return {
        "proposals": [_proposal(plan, proposal) for proposal in plan.proposals],
        "held_back": _held_back(plan),
        "cannot_know": overview.cannot_know(plan),
        "close": [
            {"lesson": case.lesson.path, "chance": _round(case.finding.chance)}
            for case in plan.close
        ],
        "ignored": [
            case.lesson.path
            for case in plan.situation.active
            if case.finding.behaviour_verdict == "ignored"
        ],
        "other_effects": _other_effects(plan.situation),
        "data": _data(plan.situation),
    }


def report_data(plan: Plan, overall: Overall) -> Data:
    ensemble = overall.ensemble
    return {
        "data": _data(plan.situation),
        "lessons": list(map(_lesson, in_order(plan.situation))),
        "ensemble": _ensemble(ensemble),
        "plateau": [signal._asdict() for signal in overall.plateau],
        "resolution": _resolution(ensemble.resolution),
        "tokens": rounded(ensemble.tokens._asdict()),
        "groups": [rounded(group._asdict()) for group in overall.groups],
        "bundles": {name: rounded(bundle._asdict()) for name, bundle in ensemble.bundles.items()},
        "other_effects": _other_effects(plan.situation),
        "changes": list(map(_outcome, plan.outcomes)),
        "held_back": _held_back(plan),
    }


def explain_data(plan: Plan, case: Case) -> Data:
    data = _lesson(case)
    for keyword in data["keywords"]:
        keyword["effect"] = _estimate(case.effect_through([keyword["text"]]))
    proposal = next((proposal for proposal in plan.proposals if proposal.case is case), None)
    return data | {
        "status": case.lesson.status,
        "proposal": _proposal(plan, proposal) if proposal else None,
        "held_back": [held.why for held in plan.held if held.path == case.lesson.path],
        "changes": [_outcome(outcome) for outcome in plan.outcomes if outcome.case is case],
    }


def _lesson(case: Case) -> Data:
    finding = case.finding
    chances = {"harms": finding.harms, "helps": finding.helps}
    forecast = case.forecast()
    usage = case.usage()
    return {
        "path": case.lesson.path,
        "title": case.lesson.title,
        "verdict": finding.verdict,
        "behaviour": finding.behaviour_verdict,
        "checks": _checks(finding.behaviour),
        "usage": {name: rounded(effect._asdict()) for name, effect in usage.items()} or None,
        "kept": finding.kept,
        "withheld": finding.withheld,
        "causal": _estimate(finding.causal),
        "first_coin": _estimate(finding.first_coin),
        "observational": _observed(finding.observed),
        "gap": _round(finding.gap),
        "flags": flags(case),
        "judged_on": finding.metric.name,
        "chance": rounded(chances) if finding.causal else None,
        "match_rate": _round(finding.match_rate),
        "tokens": case.lesson.tokens,
        "to_settle": forecast._asdict() if forecast else None,
        "keywords": list(map(_keyword, case.health().keywords)),
        "routes": dict(case.health().routes),
        "dimensions": rounded(case.dimensions()),
        "categories": _categories(case),
        "trend": list(map(_period, case.periods())) if finding.matches else [],
        "repeats": [repeat.path for repeat in case.repeats()],
    }


def _checks(behaviour: Behaviour | None) -> Data | None:
    if behaviour is None:
        return None
    habit = behaviour.habit
    chances = {"works": behaviour.works, "redundant": habit.chance, "ignored": behaviour.ignored}
    return {
        "relevant": behaviour.relevant._asdict(),
        "followed_kept": behaviour.kept._asdict(),
        "followed_withheld": behaviour.withheld._asdict(),
        "chance": rounded(chances),
        "doubt": behaviour.doubt or None,
        "unproven": behaviour.why_unproven or None,
    }


def _other_effects(situation: Situation) -> list[Data]:
    effects = []
    for case in situation.active:
        for shift in case.shifts():
            named = {"lesson": case.lesson.path, "metric": shift.metric}
            effects.append(
                named | {"relative": shift.is_of_usage, "effect": _estimate(shift.effect)}
            )
    return effects


def _observed(observed: Observed | None) -> Data | None:
    if observed is None:
        return None
    within = observed.within
    return rounded({"raw_delta": observed.raw_delta, "delta": within.delta, "p": within.p})


def _keyword(keyword: Keyword) -> Data:
    return {
        "text": keyword.text,
        "rate": _round(keyword.rate),
        "status": keyword.status,
        "detail": keyword.detail,
        "relevant": keyword.relevant._asdict() if keyword.relevant else None,
    }


def _categories(case: Case) -> Data:
    categories = {}
    for name, coins, effect, pooled in case.categories():
        categories[name] = rounded({"sessions": coins, "effect": effect, "pooled": pooled})
    return categories


def _period(period: Period) -> Data:
    return {
        "from": date_of(period.start),
        "match_rate": _round(period.match_rate),
        "effect": _estimate(period.effect),
    }


def _data(situation: Situation) -> Data:
    ledger = situation.ledger
    replay = situation.replay()
    return {
        "sessions": situation.logs.sessions,
        "graded": situation.logs.graded,
        "checked": situation.logs.checked,
        "problems": overview.problems(situation),
        "rows": {"read": ledger.read, "used": ledger.used, "dropped": dict(ledger.dropped)},
        "replay": {
            "sessions": replay.sessions,
            "recall": _round(replay.recall),
            "precision": _round(replay.precision),
        },
        "next_step": overview.next_step(situation) or None,
    }


def _proposal(plan: Plan, proposal: Proposal) -> Data:
    patch = plan.against_upstream(proposal)
    return {
        "action": proposal.action,
        "lesson": proposal.path,
        "add": [phrase.text for phrase in proposal.add],
        "remove": proposal.remove,
        "title": plan.describe(proposal).title,
        "body": pull_request.body(plan, proposal, plan.situation.history.commit),
        "session_categories": proposal.categories,
        "basis": proposal.basis,
        "question": proposal.question,
        "value": _round(proposal.value),
        "projected_rate": _round(proposal.projected_rate),
        "diff": "\n".join(diff(edit, context=3) for edit in proposal.edits),
        "upstream_patch": f"{diff(patch, context=3)}\n" if patch else None,
    }


def _held_back(plan: Plan) -> list[Data]:
    return [{"action": held.action, "lesson": held.path, "why": held.why} for held in plan.held]


def _outcome(outcome: Outcome) -> Data:
    return {
        "lesson": outcome.case.lesson.path,
        "action": outcome.change.action,
        "date": date_of(outcome.change.time),
        "ours": outcome.change.ours,
        **outcome.judgement._asdict(),
    }


def _ensemble(ensemble: Ensemble) -> Data | None:
    whole = _estimate(ensemble.effect)
    if whole is None:
        return None
    return whole | {
        "by_dimension": rounded(ensemble.by_dimension),
        "dose_response": list(map(_bucket, ensemble.dose_response)),
        "high_value_withheld": list(map(_bucket, ensemble.high_value)),
    }


def _bucket(bucket: Bucket) -> Data:
    return rounded(bucket._asdict())


def _resolution(resolution: Resolution | None) -> Data | None:
    if resolution is None:
        return None
    return rounded(resolution._asdict()) | {"coarse": resolution.coarse}


def _estimate(estimate: Estimate | Relative | None) -> Data | None:
    if estimate is None:
        return None
    return {name: _round(getattr(estimate, name)) for name in ("delta", "low", "high", "p")}


def rounded(values: Data) -> Data:
    """With its numbers rounded, and its estimates spelled out."""
    plain = dict(values)
    for name, value in values.items():
        if isinstance(value, Estimate):
            plain[name] = _estimate(value)
        elif isinstance(value, float):
            plain[name] = _round(value)
    return plain


def _round(value: float | None) -> float | None:
    return None if value is None else round(value, _DIGITS)
