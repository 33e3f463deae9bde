"""A repository with a judge, and sessions in Claude Code's form for it to read."""

import json
import shlex
import sys
import time
from pathlib import Path

from tests.support.repo import Repo
from tests.support.sessions import send

WAITING_SECONDS = 60


class Judged:
    def __init__(self, repo, folder, settings=""):
        self.repo = repo
        self.files = Repo(folder, init=False).write("prompts.jsonl", "").write("mood", "good")
        script = Path(__file__).with_name("judge_command.py")
        self.command = shlex.join([sys.executable, "-S", str(script), str(folder)])
        self.configure(settings)

    def configure(self, settings):
        self.repo.configure(f"recorder.judge = {json.dumps(self.command)}\n{settings}")
        self.repo.run("on")

    def set_mood(self, mood):
        self.files.write("mood", mood)

    @property
    def prompts(self):
        return self.files.rows("prompts.jsonl")

    def talk(self, session, said="lock went wrong", reply="I obeyed."):
        """One more turn of a session, which has not said that it ended."""
        usage = {"input_tokens": 100, "cache_read_input_tokens": 900, "output_tokens": 10}
        call = {"type": "tool_use", "id": reply, "name": "Bash", "input": {"command": "make"}}
        rows = [
            {"type": "user", "message": {"content": said}},
            {"type": "assistant", "message": {"id": reply, "content": [call], "usage": usage}},
            {"type": "assistant", "message": {"id": reply, "content": reply, "usage": usage}},
        ]
        self.files.write_rows(f"{session}.jsonl", rows, append=True)
        self.send(session, "UserPromptSubmit", prompt=said)

    def send(self, session, name, **fields):
        transcript = self.files.root / f"{session}.jsonl"
        send(self.repo, session, name, transcript_path=str(transcript), **fields)

    def grades(self):
        return [row for row in self.repo.unsynced("grades") if row.get("grader") == "judge"]

    def statuses(self, *arguments, code=0):
        printed = self.repo.run("judge", *arguments, "--format=json", code=code).stdout
        return [session["status"] for session in json.loads(printed)["sessions"]]


def wait_until(condition):
    deadline = time.monotonic() + WAITING_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
