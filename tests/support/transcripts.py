"""Simulated transcripts, where each agent keeps its own."""

import os
import re
import time
import uuid
from datetime import UTC, datetime

from tests.support.repo import Repo

DAY = 86400


def _when(days_ago):
    return time.time() - days_ago * DAY


def _stamp(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


def claude_session(folder, prompt="Go", *, calls=(), result="ok", days_ago=1, session=None):
    """Each call is a tool's name and its input."""
    moment = _when(days_ago)
    head = {"cwd": str(folder), "timestamp": _stamp(moment)}
    rows = [head | {"type": "user", "message": {"role": "user", "content": prompt}}]
    for number, (name, arguments) in enumerate(calls):
        call = {"type": "tool_use", "id": number, "name": name, "input": arguments}
        answer = {"type": "tool_result", "tool_use_id": number, "content": result}
        rows.append(head | {"type": "assistant", "message": {"content": [call]}})
        rows.append(head | {"type": "user", "message": {"content": [answer]}})
    rows.append(head | {"type": "assistant", "message": {"content": "Done."}})
    path = f"projects/{re.sub('[^A-Za-z0-9]', '-', str(folder))}/{session or uuid.uuid4()}.jsonl"
    file = Repo(os.environ["CLAUDE_CONFIG_DIR"], init=False).write_rows(path, rows).root / path
    os.utime(file, (moment, moment))
    return file


def gptme_conversation(folder, name, prompt="Go", *, lessons=(), reply="Done.", days_ago=1):
    moment = _when(days_ago)
    injection = "# Relevant Lessons\n" + "".join(f"\n*Path: {folder}/{path}*\n" for path in lessons)
    messages = [("system", "You are gptme. An error is no disaster."), ("user", prompt)]
    messages += [("system", injection)] if lessons else []
    rows = [
        {"role": role, "content": content, "timestamp": _stamp(moment), "hide": role == "system"}
        for role, content in [*messages, ("assistant", reply)]
    ]
    logs = Repo(f"{os.environ['XDG_DATA_HOME']}/gptme/logs/{name}", init=False)
    logs.write("config.toml", f'[chat]\nworkspace = "{folder}"\n')
    file = logs.write_rows("conversation.jsonl", rows).root / "conversation.jsonl"
    os.utime(file, (moment, moment))
    return file
