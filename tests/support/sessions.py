"""Sessions whose coins fall as a test needs them to, and the hook as a plain call."""

import itertools
import json
import subprocess
import sys
import uuid

from lifecycle.harnesses import claude_code
from lifecycle.recorder.experiment import is_kept

RATE = 0.2


def session_where(kept=(), withheld=(), name=None):
    """An id under which the coins fall so at the default rate: a UUID, or `name` and a number."""
    for number in itertools.count():
        session = f"{name}-{number}" if name else str(uuid.UUID(int=number * 7919 + 1, version=4))
        wanted = dict.fromkeys(kept, True) | dict.fromkeys(withheld, False)
        if all(is_kept(session, f"{lesson}.md", RATE) == arm for lesson, arm in wanted.items()):
            return session
    return None


def rule_of(name):
    """The words by which a lesson of `Repo.lesson` shows in a request."""
    return f"Inspect the {name.replace('-', ' ')} first."


def send(repo, session, name, **fields):
    """The context that Claude Code would get for an event."""
    answer = claude_code.respond(
        {"hook_event_name": name, "session_id": session, **fields}, str(repo.root)
    )
    return (answer or {}).get("hookSpecificOutput", {}).get("additionalContext", "")


def prompt(repo, session, text):
    return send(repo, session, "UserPromptSubmit", prompt=text)


def call_hook(repo, event):
    data = event if isinstance(event, str) else json.dumps(event)
    command = [sys.executable, "-m", "lifecycle", "hook"]
    return subprocess.run(command, cwd=repo.root, input=data, text=True, capture_output=True)


def arms(repo, session):
    """The names of the kept and of the withheld lessons, as `lifecycle session` gives them."""
    story = repo.json("session", session)
    return [
        sorted(path.removeprefix("lessons/").removesuffix(".md") for path in story[arm])
        for arm in ("kept", "withheld")
    ]


def rates(repo, session):
    matches = repo.json("session", session)["matches"]
    return {
        match["path"].rpartition("/")[2].removesuffix(".md"): match["rate"] for match in matches
    }
