"""What a run leaves for GitHub Actions: the step summary, and outputs for later steps."""

import json
import os
from collections.abc import Callable

from lifecycle.actions.plan import Plan
from lifecycle.publish.masks import Masks
from lifecycle.render.dashboard import Step
from lifecycle.render.document import Block
from lifecycle.render.markdown import fitted

_SUMMARY_LIMIT = 1_000_000  # a step's summary holds 1 MiB
_LISTS = {"opened": "open", "updated": "update", "closed": "close"}


def write_summary(blocks: Callable[[], list[Block]], masks: Masks) -> None:
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if path:
        with open(path, "a", encoding="utf-8") as summary:
            summary.write(masks.in_markdown(fitted(blocks(), _SUMMARY_LIMIT - summary.tell())))


def write_outputs(plan: Plan, steps: list[Step], *, dry_run: bool) -> None:
    path = os.environ.get("GITHUB_OUTPUT")
    if not path:
        return
    outputs: dict[str, object] = {
        "proposals": len(plan.proposals),
        "waiting": sum(step.verb == "wait" for step in steps),
    }
    for name, verb in _LISTS.items():
        outputs[name] = [step.number for step in steps if step.verb == verb and not dry_run]
    with open(path, "a", encoding="utf-8") as file:
        for name, value in outputs.items():
            file.write(f"{name}={json.dumps(value)}\n")
