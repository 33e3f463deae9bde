"""`lifecycle hook`: an agent's event in, lessons out."""

import json
import os
import sys

from lifecycle.harnesses.registry import HARNESSES
from lifecycle.recorder.faults import noting_faults
from lifecycle.recorder.session import is_switched_off
from lifecycle.workspace.places import find_root


def run_hook(folder: str | None = None, run: str | None = None) -> None:
    """Always returns, since an exit code other than 0 could block the agent.

    `run` has the coins of `lifecycle run`, whose own hook brings them to each session that starts.
    """
    if is_switched_off():
        return
    folder = folder or os.environ.get("CLAUDE_PROJECT_DIR")
    with noting_faults(find_root(folder or ".")):
        event = json.loads(sys.stdin.buffer.read())
        if run:
            event["run"] = json.loads(run)
        root = find_root(folder or event.get("cwd") or ".")
        harness = next((harness for harness in HARNESSES if harness.recognises(event)), None)
        with noting_faults(root):
            answer = harness.respond(event, root) if harness else None
            if answer:
                print(json.dumps(answer))
