"""One session of Codex CLI or of Copilot CLI, driven in the same words."""

import itertools
import json
import re
import uuid

from lifecycle.recorder.experiment import is_kept
from tests.support.agents import CODEX, CODEX_MODEL, COPILOT, MODEL
from tests.support.model import ADDRESS
from tests.support.repo import lesson_text
from tests.support.sessions import RATE, arms

NEWEST_ROLLOUT = "$(ls ~/.codex/sessions/*/*/*/* | tail -1)"
# Its own tool for this needs the subagent's id, which no script can know.
WAIT_FOR_SUBAGENT = f"until grep -qs 'message.:.Hel[p]ed' {NEWEST_ROLLOUT}; do sleep .1; done"


class Agent:
    def __init__(self, machine, project):
        self.machine = machine
        self.project = project
        self.folder = project.root
        self.session = None
        self.paths = {}
        (machine.home / "bin" / self.name).symlink_to(self.program)

    def set_up(self):
        said = self.machine.lifecycle(self.project.root, "init")
        self.project.replace("config.toml", "epsilon = 0.5", f"epsilon = {RATE}")
        self.project.replace("config.toml", "sync = true", "sync = false").commit()
        return said

    def without_a_judge(self):
        settings = self.project.read("config.toml")
        self.project.write("config.toml", re.sub(r"(?m)^judge = .*", 'judge = "none"', settings))
        self.project.commit()

    def begin(self, kept=(), withheld=(), **fields):
        """Open a session, and write lessons under file names at which its coins fall so."""
        self.session = self.new_session()
        for name in [*kept, *withheld]:
            files = (f"{name}-{number}.md" for number in itertools.count())
            file = next(f for f in files if is_kept(self.session, f, RATE) == (name in kept))
            (self.project.root / self.paths.get(name, "lessons/none")).unlink(missing_ok=True)
            self.paths[name] = f"lessons/{file}"
            self.project.write(self.paths[name], lesson_text(name, **fields))
        return self

    def judging(self, run, answers):
        """The run in which the session was judged."""
        return run

    def arms(self):
        names = arms(self.project, self.session)
        return [[name.rpartition("-")[0] for name in arm] for arm in names]


class Codex(Agent):
    name = "codex"
    program = CODEX
    model = CODEX_MODEL
    options = ("exec", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust")

    def __init__(self, machine, project):
        super().__init__(machine, project)
        self.configure()

    def configure(self, more=""):
        trust = f'projects."{self.project.root}".trust_level = "trusted"'
        self.machine.configure_codex(f"{trust}\n{more}", self.model)

    def new_session(self):
        """Codex chooses the id, so the session has to have begun."""
        return session_in(self.machine.codex(self.folder, *self.options, "Hello"))

    def say(self, text, **script):
        arguments = [*self.options, "resume", self.session, text]
        return self.machine.codex(self.folder, *arguments, script=script)

    def shell(self, command):
        arguments = json.dumps({"cmd": command})
        return ("exec", f"text((await tools.exec_command({arguments})).output)")

    def replace(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return ("exec", f"await tools.apply_patch({json.dumps(patch)})")

    def delegate(self, word, inherits=False):
        """The turns that start a subagent and wait for it."""
        task = {"message": word, "task_name": word.lower()}
        task["fork_turns"] = "all" if inherits else "none"
        return [[("collaboration.spawn_agent", task)], [("collaboration.wait_agent", {})]]


class OlderCodex(Codex):
    """With a model that calls each tool itself."""

    model = "gpt-5.5"

    def shell(self, command):
        return ("exec_command", {"cmd": command})

    def replace(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return ("apply_patch", patch)

    def delegate(self, word, inherits=False):
        task = {"message": word, "fork_context": inherits}
        waits = self.shell(WAIT_FOR_SUBAGENT)
        return [[("multi_agent_v1.spawn_agent", task)], [waits]]


class Copilot(Agent):
    name = "copilot"
    program = COPILOT
    model = MODEL

    def set_up(self):
        self.machine.environment["COPILOT_PROVIDER_BASE_URL"] = ADDRESS
        return super().set_up()

    def new_session(self):
        return str(uuid.uuid4())

    def say(self, text, **script):
        arguments = ["--session-id", self.session, "--allow-all-paths", "-p", text]
        return self.machine.copilot(self.folder, *arguments, script=script)

    def judging(self, run, answers):
        """Hooks are not told of the scripted model, so the judge waits for `lifecycle judge`."""
        assert not run.sent("judge")
        return self.machine.shell(self.folder, "lifecycle judge", judge=answers)

    def shell(self, command):
        return ("bash", {"command": command, "description": "d"})

    def replace(self, path, old, new):
        return ("edit", {"path": str(self.folder / path), "old_str": old, "new_str": new})

    def delegate(self, word):
        task = {"prompt": word, "description": "d", "agent_type": "general-purpose", "name": "n"}
        return [[("task", task)]]


def session_in(run):
    """The id of a run of Codex."""
    return re.search(r"session id: (\S+)", run.output)[1]


def says(name):
    """A command that prints a lesson's keyword, and does not hold it."""
    return f"echo {name} went $(echo wrong)"
