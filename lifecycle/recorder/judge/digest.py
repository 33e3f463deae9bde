"""A session's steps as JSON lines of bounded length."""

import json
import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from lifecycle.recorder.conduct import Step
from lifecycle.workspace.matcher import anchor

CHARACTERS = 24_000

# All by judgement. Each text is cut to its weight times a share, the largest that fits.
_PROMPT_WEIGHT = 16
_CLOSING_WEIGHT = 12  # what the agent says last, before the user speaks or the session ends
_CALL_WEIGHT = 3
_FAILURE_WEIGHT = 2
_PLAIN_WEIGHT = 1
_EMPHASIS = 3  # times, for the last steps and for those that follow a sign
_LAST_STEPS = 8
_STEPS_AFTER_A_SIGN = 3
_LEAST_SHARE = 50  # characters. If that is too much, steps are left out.
_GAP_CHARACTERS = 30  # for the line that says so

# To Claude Code, an @ before a path means that the file is to be attached, even with no tools.
_MENTION = re.compile(r"@(?<![^\W_]@)")


class _Weighted(NamedTuple):
    step: Step
    text_weight: int
    result_weight: int
    is_emphasised: bool


def as_data(value: object) -> str:
    """One line of JSON, which can neither close the tag around it nor name a file to attach."""
    line = json.dumps(value, ensure_ascii=False).replace("</", "<\\/")
    return _MENTION.sub(r"\\u0040", line)


def digest(steps: list[Step], keywords: Sequence[str] = ()) -> str:
    """The steps in which a keyword stands, and the next few, get more room."""
    signs = [sign for sign in map(anchor, keywords) if sign]
    weighted = _weighted(steps, signs)
    chosen = _chosen(weighted, signs)

    def rendered(share: int) -> str:
        lines = []
        expected = 0
        for position in chosen:
            if position > expected:
                lines.append(as_data({"steps_left_out": position - expected}))
            lines.append(_line(weighted[position], share, signs))
            expected = position + 1
        return "\n".join(lines)

    shares = range(_LEAST_SHARE, CHARACTERS)
    fitting = bisect_right(shares, CHARACTERS, key=lambda share: len(rendered(share)))
    return rendered(shares[max(fitting - 1, 0)])


def _weighted(steps: list[Step], signs: list[str]) -> list[_Weighted]:
    emphasised = set(range(len(steps) - _LAST_STEPS, len(steps)))
    unseen = set(signs)
    for position, step in enumerate(steps):
        text = f"{step.text}\n{step.result}".lower() if unseen else ""
        seen = {sign for sign in unseen if sign in text}
        if seen:
            emphasised.update(range(position, position + 1 + _STEPS_AFTER_A_SIGN))
            unseen -= seen
    weighted = []
    for position, step in enumerate(steps):
        is_closing = position + 1 == len(steps) or steps[position + 1].kind == "user"
        factor = _EMPHASIS if position in emphasised else 1
        text_weight = {
            "user": _PROMPT_WEIGHT,
            "agent": _CLOSING_WEIGHT if is_closing else factor * _PLAIN_WEIGHT,
            "call": factor * _CALL_WEIGHT,
        }[step.kind]
        result_weight = factor * (_FAILURE_WEIGHT if step.failed else _PLAIN_WEIGHT)
        weighted.append(_Weighted(step, text_weight, result_weight, position in emphasised))
    return weighted


def _chosen(weighted: list[_Weighted], signs: list[str]) -> list[int]:
    """The positions of the steps that fit: the weightiest, and of equals those nearest an end."""

    def rank(position: int) -> tuple[bool, int, int]:
        item = weighted[position]
        from_an_end = min(position, len(weighted) - 1 - position)
        is_essential = item.is_emphasised or position == 0
        return not is_essential, -item.text_weight, from_an_end

    sizes = [len(_line(item, _LEAST_SHARE, signs)) + 1 for item in weighted]
    if sum(sizes) <= CHARACTERS:
        return list(range(len(weighted)))
    chosen = []
    room = CHARACTERS
    for position in sorted(range(len(weighted)), key=rank):
        if sizes[position] + _GAP_CHARACTERS <= room:
            chosen.append(position)
            room -= sizes[position] + _GAP_CHARACTERS
    return sorted(chosen)


def _line(item: _Weighted, share: int, signs: list[str]) -> str:
    step = item.step
    signs = signs if item.is_emphasised else []
    text = _cut(step.text, item.text_weight * share, signs)
    speaker = "subagent" if step.by_subagent else step.kind
    if step.kind != "call":
        return as_data({speaker: text})
    fields = {"subagent_call" if step.by_subagent else "call": step.tool[:_LEAST_SHARE]}
    fields["input"] = text
    fields["error" if step.failed else "result"] = _cut(
        step.result, item.result_weight * share, signs
    )
    return as_data(fields)


def _cut(text: str, most: int, signs: list[str]) -> str:
    """Both ends stay, and so does the first sign between them."""
    if len(text) <= most:
        return text
    half = most // 2
    middle = text[half:-half].lower() if signs else ""
    found = [middle.find(sign) for sign in signs if sign in middle]
    if not found:
        return f"{text[:half]} […] {text[-half:]}"
    start = half + min(found)
    return f"{text[:half]} […] {text[start : start + half]} […] {text[-half:]}"
