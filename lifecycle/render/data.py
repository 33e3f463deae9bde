"""Everything as plain data, for JSON. docs/commands.md lists the fields."""

from typing import Any

from lifecycle.evidence.ensemble import Bucket
from lifecycle.evidence.findings import Finding
from lifecycle.evidence.followup import Outcome
from lifecycle.evidence.ranking import Member, Weight
from lifecycle.evidence.stats import Estimate
from lifecycle.proposals.plan import Plan
from lifecycle.proposals.proposal import Proposal
from lifecycle.proposals.splice import quoted
from lifecycle.render import case, overview, pull_request
from lifecycle.render.plan_view import diff
from lifecycle.render.report_view import Report
from lifecycle.workspace.times import date_of

Data = dict[str, Any]


def plan_data(plan: Plan) -> Data:
    return {
        "proposals": [_proposal(plan, proposal) for proposal in plan.proposals],
        "held_back": _held_back(plan),
        "close": [{"lesson": item.lesson.path, "chance": _round(item.chance)} for item in plan.close],
        "data": _data(plan),
    }


def report_data(report: Report) -> Data:
    plan, ensemble = report.plan, report.ensemble
    resolution = ensemble.resolution
    whole = _estimate(ensemble.effect)
    if whole:
        whole |= {
            "by_dimension": {name: _estimate(effect) for name, effect in ensemble.by_dimension.items()},
            "dose_response": list(map(_bucket, ensemble.dose_response)),
            "high_value_withheld": list(map(_bucket, ensemble.high_value)),
        }
    return {
        "data": _data(plan),
        "lessons": [lesson_data(plan, finding) for finding in report.lessons],
        "ensemble": whole,
        "plateau": [signal._asdict() for signal in report.plateau],
        "resolution": resolution and _rounded(resolution._asdict()) | {"coarse": resolution.coarse},
        "tokens": _rounded(ensemble.tokens._asdict()),
        "groups": [group._asdict() | {"effect": _estimate(group.effect)} for group in report.groups],
        "bundles": {
            name: {"sessions": n, "effect": _estimate(effect)} for name, (n, effect) in ensemble.bundles.items()
        },
        "changes": list(map(_outcome, plan.outcomes)),
        "held_back": _held_back(plan),
    }


def explain_data(plan: Plan, finding: Finding) -> Data:
    data = lesson_data(plan, finding)
    for keyword in data["keywords"]:
        keyword["effect"] = _estimate(
            plan.analysis.keyword_check.effect_through(finding, [keyword["text"]], alone=False)
        )
    return data | {
        "status": finding.lesson.status,
        "proposal": next((_proposal(plan, item) for item in plan.proposals if item.finding is finding), None),
        "held_back": [held.why for held in plan.held if held.path == finding.lesson.path],
        "changes": [_outcome(outcome) for outcome in plan.outcomes if outcome.finding is finding],
    }


def lesson_data(plan: Plan, finding: Finding) -> Data:
    analysis, observed, causal = plan.analysis, finding.observed, finding.causal
    health, needed = analysis.health(finding), case.forecast(analysis, finding)
    return {
        "path": finding.lesson.path,
        "title": finding.lesson.title,
        "verdict": finding.verdict,
        "kept": finding.kept,
        "withheld": finding.withheld,
        "causal": _estimate(causal),
        "first_coin": _estimate(finding.first_coin),
        "observational": observed
        and _rounded({"raw_delta": observed.raw_delta, "delta": observed.within.delta, "p": observed.within.p}),
        "gap": _round(finding.confounding),
        "flags": finding.flags + plan.slices.drift(finding),
        "judged_on": finding.dimension,
        "chance": causal and _rounded({"harms": finding.harms, "helps": finding.helps}),
        "match_rate": _round(finding.match_rate),
        "tokens": finding.lesson.tokens,
        "to_settle": needed and {"sessions": needed[0], "weeks": needed[1]},
        "keywords": [
            {"text": keyword.text, "rate": _round(keyword.rate), "status": keyword.status, "detail": keyword.detail}
            for keyword in health.keywords
        ],
        "routes": dict(health.routes),
        "dimensions": {name: _estimate(effect) for name, effect in case.by_dimension(analysis, finding).items()},
        "categories": {
            item.name: {"sessions": item.coins, "effect": _estimate(item.effect), "pooled": _round(item.pooled)}
            for item in plan.slices.categories(finding)
        },
        "trend": [
            {"from": date_of(period.start), "match_rate": _round(period.match_rate), "effect": _estimate(period.effect)}
            for period in (plan.slices.trend(finding) if len(finding.rows) else [])
        ],
        "repeats": [repeat.path for repeat in plan.redundancy.repeats(finding.lesson)],
    }


def bundles_data(bundles: dict[str, list[Member]]) -> Data:
    return {"bundles": {name: [member.finding.lesson.path for member in members] for name, members in bundles.items()}}


def weights_data(weights: dict[str, Weight]) -> Data:
    return {"weights": {path: _rounded(weight._asdict()) for path, weight in weights.items()}}


def weights_yaml(weights: dict[str, Weight]) -> str:
    lines = [
        f"  {quoted(path)}: {{weight: {weight:.4f}, source: {source}}}\n" for path, (weight, source) in weights.items()
    ]
    return f"version: 1\nweights:{'' if lines else ' {}'}\n{''.join(lines)}"


def _data(plan: Plan) -> Data:
    analysis, ledger = plan.analysis, plan.analysis.workspace.ledger
    return {
        "sessions": len(analysis.sessions),
        "graded": int(analysis.sessions.graded.sum()),
        "problems": overview.problems(plan),
        "rows": {"read": ledger.read, "used": ledger.read - ledger.dropped.total(), "dropped": dict(ledger.dropped)},
        "replay": _rounded({name: getattr(analysis.replay, name) for name in ("sessions", "recall", "precision")}),
        "next_step": overview.next_step(analysis) or None,
    }


def _proposal(plan: Plan, proposal: Proposal) -> Data:
    return {
        "action": proposal.action,
        "lesson": proposal.path,
        "add": [phrase.text for phrase in proposal.add],
        "remove": proposal.remove,
        "title": pull_request.title(proposal),
        "body": pull_request.body(plan, proposal, plan.analysis.workspace.history.commit),
        "session_categories": proposal.categories,
        "basis": proposal.basis,
        "value": _round(proposal.value),
        "projected_rate": _round(proposal.projected_rate),
        "diff": "\n".join(diff(edit, 3) for edit in proposal.edits),
    }


def _held_back(plan: Plan) -> list[Data]:
    return [{"action": held.action, "lesson": held.path, "why": held.why} for held in plan.held]


def _outcome(outcome: Outcome) -> Data:
    change = outcome.change
    return {
        "lesson": outcome.finding.lesson.path,
        "action": change.action,
        "date": date_of(change.time),
        "ours": change.ours,
        "result": outcome.result,
        "detail": outcome.detail,
    }


def _bucket(bucket: Bucket) -> Data:
    return bucket._asdict() | {"difference": _estimate(bucket.difference)}


def _estimate(estimate: Estimate | None) -> Data | None:
    return estimate and _rounded({"delta": estimate.delta, "low": estimate.low, "high": estimate.high, "p": estimate.p})


def _rounded(values: Data) -> Data:
    return {name: _round(value) if isinstance(value, float) else value for name, value in values.items()}


def _round(value: float | None) -> float | None:
    return None if value is None else round(value, 6)
