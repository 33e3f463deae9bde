"""Spend withholding where it buys a verdict: more on lessons in doubt, little on proven ones."""

from collections.abc import Set
from contextlib import suppress
from typing import NamedTuple

from lifecycle.actions import archive, expand, guards, withdrawal
from lifecycle.actions.editing.splice import edit_list, set_value
from lifecycle.actions.interface import Claim, Description, HeldBack, Item, Proposal
from lifecycle.evidence.case import Case, Situation
from lifecycle.evidence.lessons.finding import Finding
from lifecycle.text import chance, count, percent, quotes, signed, split_bom
from lifecycle.workspace.config import Recorder
from lifecycle.workspace.edits import FileEdit
from lifecycle.workspace.policy import (
    EVEN_RATE,
    PROBATION,
    PROVEN,
    SMALL_CORPUS,
    TRIALS,
    Manifest,
    default_rate,
    empty_manifest,
    never_withheld,
)

NAME = "policy"
_TITLE = "Adjust how often lessons are withheld"
_NO_LIST = ""

# Chances of an effect worth acting on, tuned on the simulator's seeds 0 to 7. They are far apart,
# so that a lesson does not flap.
_ENTER_PROBATION = 0.1
_LEAVE_PROBATION = 0.02
# By judgement.
_LIKELY = 0.5  # a chance of harm at which a proven lesson is in doubt again
_LEAST_CHANCE = 0.05  # in ranking moves, so that frequent lessons count whatever their chance
_MOST_MOVES = 25
_WORTH_A_REVIEW = 3  # moves; in a small corpus one, and another for so many lessons:
_LESSONS_FOR_A_MOVE = 30
_TOO_MANY_TO_LIST = 50  # undecided lessons
_MOST_TRIALS = 8  # phrases for one lesson


class _Move(NamedTuple):
    finding: Finding
    to: str  # the name of a list in the manifest


class _Changes(NamedTuple):
    moves: list[_Move]
    trials: dict[str, list[str]]  # phrases by the lesson's path
    why_even: str  # why the default rate rises, if it does


def path(situation: Situation) -> str:
    return situation.manifest.path


def propose(situation: Situation, busy: Set[str]) -> Proposal | None:
    return _propose(situation, _WORTH_A_REVIEW)


def _propose(situation: Situation, least_moves: int) -> Proposal | None:
    manifest = situation.manifest
    if not situation.config.allows(NAME) or not guards.may_change_state(manifest.path, situation):
        return None
    if situation.config.recorder.epsilon == 0:
        return None
    cases = [case for case in situation.active if _can_be_listed(case.finding, manifest)]
    cases = [case for case in cases if not _is_being_archived(case, situation)]
    changes = _changes(cases, situation)
    least_moves = min(least_moves, 1 + len(cases) // _LESSONS_FOR_A_MOVE)
    if len(changes.moves) < least_moves and not changes.trials and not changes.why_even:
        return None
    items = _items(changes, manifest)
    return Proposal(
        action=NAME,
        path=manifest.path,
        edits=[FileEdit(manifest.path, manifest.text, _edited(manifest, changes))],
        reason=f"{count(len(items), 'lesson')} would be tested to better effect",
        items=items,
    )


def _can_be_listed(finding: Finding, manifest: Manifest) -> bool:
    is_under_root = not manifest.name(finding.lesson.path).startswith("../")
    return finding.causal is not None and not finding.unfair and is_under_root


def _is_being_archived(case: Case, situation: Situation) -> bool:
    """Then one pull request would ask for more evidence on what another calls settled."""
    with suppress(HeldBack):
        return situation.config.allows(archive.NAME) and bool(archive.propose(case, situation))
    return False


def _changes(cases: list[Case], situation: Situation) -> _Changes:
    manifest = situation.manifest
    why_even = _why_withhold_half(situation)
    default = EVEN_RATE if why_even else default_rate(situation.config, manifest)
    moves = []
    trials = {}
    for case in cases:
        move = _move(case.finding, situation, default)
        if move:
            moves.append(move)
        may_be_quoted = case.lesson.path not in situation.library.unpushed_edits
        if may_be_quoted and not manifest.trials_of(case.lesson):
            phrases = expand.phrases_for_trial(case, situation)[:_MOST_TRIALS]
            if phrases:
                trials[case.lesson.path] = [phrase.text for phrase in phrases]
    moves.sort(key=lambda move: -move.finding.match_rate * max(move.finding.chance, _LEAST_CHANCE))
    return _Changes(moves[:_MOST_MOVES], trials, why_even)


def _why_withhold_half(situation: Situation) -> str:
    """Empty if there is no reason to, or if the owner has set a rate."""
    config = situation.config
    if "default" in situation.manifest.rates or config.recorder.epsilon != Recorder().epsilon:
        return ""
    if situation.logs.checked and len(situation.active) <= SMALL_CORPUS:
        return "there are few lessons, and an even split shows soonest what each one changes"
    undecided = [case for case in situation.active if case.finding.verdict == "undecided"]
    effect = situation.pooled_effect(undecided) if len(undecided) >= _TOO_MANY_TO_LIST else None
    if effect and effect.high < config.min_effect:
        return f"together they change the grade by {effect.interval}, so this costs next to nothing"
    return ""


def _move(finding: Finding, situation: Situation, default: float) -> _Move | None:
    manifest = situation.manifest
    lists = {name for name in manifest.lists_of(finding.lesson) if name in manifest.rates}
    has_its_owners_rate = bool(lists - {PROVEN, PROBATION})
    if has_its_owners_rate or never_withheld(finding.lesson, situation.config, manifest):
        return None
    current = next((name for name in (PROVEN, PROBATION) if name in lists), _NO_LIST)
    probation_helps = default < manifest.rates.get(PROBATION, EVEN_RATE)
    wanted = _list_for(finding, current, probation_helps=probation_helps)
    return None if wanted == current else _Move(finding, wanted)


def _list_for(finding: Finding, current: str, *, probation_helps: bool) -> str:
    if finding.verdict == "helpful":
        return PROVEN
    if current == PROVEN:
        return PROBATION if finding.harms > _LIKELY else PROVEN
    if finding.verdict == "no-effect" or not probation_helps:
        return _NO_LIST
    bar = _LEAVE_PROBATION if current == PROBATION else _ENTER_PROBATION
    return PROBATION if finding.chance >= bar else _NO_LIST


def _edited(manifest: Manifest, changes: _Changes) -> str:
    bom, text = split_bom(empty_manifest(manifest.path) if manifest.text is None else manifest.text)
    if PROBATION not in manifest.rates and any(move.to == PROBATION for move in changes.moves):
        text = set_value(text, ("epsilon", PROBATION), str(EVEN_RATE))
    for name in (PROVEN, PROBATION):
        add = []
        remove = []
        for finding, to in changes.moves:
            if to == name:
                add.append(manifest.name(finding.lesson.path))
            else:
                remove += manifest.entries(finding.lesson, manifest.lists.get(name, ()))
        text = edit_list(text, (name,), sorted(add), remove)
    if changes.why_even:
        text = set_value(text, ("epsilon", "default"), str(EVEN_RATE))
    for lesson_path, phrases in changes.trials.items():
        text = edit_list(text, (TRIALS, manifest.name(lesson_path)), phrases)
    return bom + text


def _items(changes: _Changes, manifest: Manifest) -> list[Item]:
    items = []
    if changes.why_even:
        change = f"withhold {percent(EVEN_RATE)}"
        items.append(Item("every unproven lesson", change, changes.why_even))
    rates = {PROBATION: EVEN_RATE} | manifest.rates
    for finding, to in changes.moves:
        change = "back to the default rate"
        if to != _NO_LIST:
            change = f"withhold {percent(rates[to])} of its matches"
        odds = f"chance that it {finding.leaning}: {chance(finding.chance)}"
        why = f"expected effect {signed(finding.shrunk)}; {odds}"
        items.append(Item(finding.lesson.path, change, why))
    for lesson_path, phrases in changes.trials.items():
        why = "it helps; these are only counted, and inject nothing"
        items.append(Item(lesson_path, f"count {quotes(phrases)}", why))
    return items


def describe(proposal: Proposal, situation: Situation) -> Description:
    return Description(
        title=_TITLE,
        lead=f"{_TITLE}, so that verdicts come sooner and proven lessons are missed less.",
        merging="changes only how often these lessons are withheld or counted; no lesson is edited",
    )


def withdraw(claim: Claim, situation: Situation) -> str:
    with suppress(HeldBack):
        if _propose(situation, least_moves=1):
            return withdrawal.STAYS_OPEN
    return withdrawal.NOT_CALLED_FOR
