"""The real agents, with an empty environment, a new home, a dummy key and only loopback."""

import json
import os
import platform
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.model import ADDRESS
from tests.support.repo import PROJECT

PACKAGES = PROJECT / ".tools/clients/node_modules"
MACHINE = "arm64" if platform.machine() == "aarch64" else "x64"
CLAUDE = PACKAGES / f"@anthropic-ai/claude-code-linux-{MACHINE}/claude"
COPILOT = PACKAGES / f"@github/copilot-linux-{MACHINE}/copilot"
CODEX = (
    PACKAGES
    / f"@openai/codex-linux-{MACHINE}/vendor/{platform.machine()}-unknown-linux-musl/bin/codex"
)
GPTME = Path(sys.executable).with_name("gptme")
SYSTEM_PATH = "/usr/bin:/bin"
MODEL = "claude-sonnet-4-6"
CODEX_MODEL = "gpt-6.2-sol"  # it calls tools from scripts, as all of the newer ones do
CODEX_SETTINGS = {"MODEL_KEY": "dummy-key"}
COPILOT_SETTINGS = {
    "COPILOT_PROVIDER_BASE_URL": ADDRESS,
    "COPILOT_PROVIDER_TYPE": "anthropic",
    "COPILOT_PROVIDER_API_KEY": "dummy-key",
    "COPILOT_MODEL": MODEL,
    "COPILOT_OFFLINE": "true",
    "COPILOT_ALLOW_ALL": "true",
}


@dataclass
class Run:
    requests: list
    output: str
    code: int

    def sent(self, speaker="main"):
        """The whole text of each request that one agent or subagent sent to the model."""
        return [request["text"] for request in self.requests if request["speaker"] == speaker]

    def copies(self, words, speaker="main"):
        """How often each of those requests holds the words."""
        return [text.count(words) for text in self.sent(speaker)]


class Machine:
    """One person's computer."""

    def __init__(self, home, has_lifecycle=True):
        self.home = Path(home)
        self.home.mkdir(parents=True)
        (self.home / "bin").mkdir()
        if has_lifecycle:
            (self.home / "bin/lifecycle").symlink_to(Path(sys.executable).with_name("lifecycle"))
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "PATH": f"{self.home}/bin:{SYSTEM_PATH}",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }

    def lifecycle(self, folder, *arguments):
        """What the command printed, with its line wrapping undone."""
        command = [sys.executable, "-m", "lifecycle", *arguments]
        done = subprocess.run(
            command, cwd=folder, env=self.environment, capture_output=True, text=True
        )
        return " ".join((done.stdout + done.stderr).split())

    def claude(self, folder, *arguments, script=None, env=None, by_run=False, stdin=""):
        launcher = [sys.executable, "-m", "lifecycle", "run", "--"] if by_run else []
        options = [
            "--model",
            MODEL,
            "--permission-mode",
            "manual",
            "--allowedTools=Bash,Read,Edit,Write,Agent,Skill",
        ]
        settings = {
            "ANTHROPIC_BASE_URL": ADDRESS,
            "ANTHROPIC_API_KEY": "dummy-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        return self._run(
            folder,
            [*launcher, CLAUDE, *options, *arguments],
            script,
            settings | (env or {}),
            stdin,
        )

    def gptme(self, folder, *arguments, script=None, env=None):
        options = [
            "--non-interactive",
            "--model",
            f"anthropic/{MODEL}",
            "--tool-format",
            "tool",
            "--workspace",
            ".",
        ]
        options += ["--tools", "shell,save,ipython,lessons,subagent,autocompact"]
        settings = {
            "ANTHROPIC_BASE_URL": ADDRESS,
            "ANTHROPIC_API_KEY": "dummy-key",
            "GPTME_TIKTOKEN_TIMEOUT": "0",
        }
        return self._run(folder, [GPTME, *options, *arguments], script, settings | (env or {}))

    def copilot(self, folder, *arguments, script=None, env=None):
        return self._run(folder, [COPILOT, *arguments], script, COPILOT_SETTINGS | (env or {}))

    def shell(self, folder, command, stdin="", **script):
        """A command that may start Codex or Copilot."""
        settings = COPILOT_SETTINGS | CODEX_SETTINGS
        return self._run(folder, ["/bin/sh", "-c", command], script, settings, stdin)

    def codex(self, folder, *arguments, script=None):
        return self._run(folder, [CODEX, *arguments], script, CODEX_SETTINGS)

    def configure_codex(self, more="", model=CODEX_MODEL):
        """The scripted model as a provider of the user's own."""
        (self.home / ".codex").mkdir(exist_ok=True)
        (self.home / ".codex/config.toml").write_text(
            f'model = "{model}"\nmodel_provider = "scripted"\n{more}\n'
            "analytics.enabled = false\nfeatures.plugins = false\n"
            f'[model_providers.scripted]\nname = "Scripted"\nbase_url = "{ADDRESS}/v1"\n'
            'wire_api = "responses"\nenv_key = "MODEL_KEY"\n'
        )

    def _run(self, folder, command, script, settings, stdin=""):
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        done = subprocess.run(
            [
                "/usr/bin/unshare",
                "--net",
                *as_root,
                sys.executable,
                "-P",
                Path(__file__).with_name("model.py"),
            ],
            input=json.dumps([list(map(str, command)), script or {}, stdin]),
            cwd=folder,
            env=self.environment | settings,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        return Run(**json.loads(done.stdout))
