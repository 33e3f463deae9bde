"""What a run leaves for GitHub Actions: the step summary, and outputs for later steps."""

import json
import os

from lifecycle.proposals.plan import Plan
from lifecycle.render.dashboard import Step, dashboard
from lifecycle.render.markdown import fitted

SUMMARY_LIMIT = 1_000_000  # a step's summary holds 1 MiB


def write_results(plan: Plan, steps: list[Step], *, dry_run: bool) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as summary:
            summary.write(fitted(dashboard(plan, steps, dry_run=dry_run), SUMMARY_LIMIT - summary.tell()))
    if path := os.environ.get("GITHUB_OUTPUT"):
        outputs: dict[str, object] = {"proposals": len(plan.proposals), "waiting": sum(s.verb == "wait" for s in steps)}
        for name, verb in (("opened", "open"), ("updated", "update"), ("closed", "close")):
            outputs[name] = [step.number for step in steps if step.verb == verb and not dry_run]
        with open(path, "a", encoding="utf-8") as file:
            file.writelines(f"{name}={json.dumps(value)}\n" for name, value in outputs.items())
