"""`lifecycle hook`: an agent's event in, lessons out."""

import json
import os
import sys

from lifecycle.harnesses import claude_code
from lifecycle.harnesses.registry import BY_NAME
from lifecycle.recorder import opt_outs
from lifecycle.recorder.faults import noting_faults
from lifecycle.workspace.places import find_root


def run_hook(
    folder: str | None = None, *, agent: str | None = None, run: str | None = None
) -> None:
    """Always returns, since an exit code other than 0 could block the agent.

    `run` has the coins of `lifecycle run`, whose own hook brings them to each session that starts.
    """
    agent = agent or claude_code.NAME
    if agent == claude_code.NAME:  # its events name the folder that its shell has moved to
        folder = folder or os.environ.get("CLAUDE_PROJECT_DIR")
    with noting_faults(find_root(folder or ".")):
        event = json.loads(sys.stdin.buffer.read())
        if run:
            event["run"] = json.loads(run)
        root = find_root(folder or event.get("cwd") or ".")
        with noting_faults(root):
            if opt_outs.is_switched_off():
                opt_outs.mark(root, str(event.get("session_id") or event["sessionId"]), "private")
                return
            answer = BY_NAME[agent].respond(event, root)
            if answer:
                print(json.dumps(answer))
