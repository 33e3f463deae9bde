"""Which judge a session may be sent to."""

import shlex
import shutil
from collections import Counter

from lifecycle.errors import LifecycleError
from lifecycle.harnesses.hooked import holds
from lifecycle.harnesses.local import LocalTranscripts
from lifecycle.harnesses.registry import BY_NAME
from lifecycle.recorder import opt_outs
from lifecycle.recorder.judge.backlog import Transcript
from lifecycle.recorder.judge.command import Command, Waits
from lifecycle.recorder.session import Memory, recall
from lifecycle.workspace.config import AUTO, Config


def judge_of(
    root: str, config: Config, transcript: Transcript, memory: Memory, *, is_asked: bool
) -> Command:
    """Raises Waits if there is none for now. Where there is doubt, only a person may ask."""
    harness = BY_NAME[transcript.harness]
    chosen = config.recorder.judge_command
    if not chosen:
        raise Waits('`recorder.judge` is "none"')
    if chosen == AUTO:
        command = _own_judge(root, transcript, memory)
    else:
        command = Command(shlex.split(chosen), folder=root)
    if harness.HIDDEN_PROVIDER and holds(transcript.path, harness.HIDDEN_PROVIDER):
        command = command._replace(doubt=f"{harness.TITLE} hides its provider from hooks")
    if command.doubt and not is_asked:
        raise Waits(f"{command.doubt}, so only `lifecycle judge` sends it")
    return command


def _own_judge(root: str, transcript: Transcript, memory: Memory) -> Command:
    provider, *others = memory.providers or [""]
    if others:
        raise Waits("it had more than one provider")
    command = BY_NAME[transcript.harness].judge_of(root, transcript.path, provider)
    if not shutil.which(command.arguments[0]):
        raise Waits(f"`{command.arguments[0]}` is not on PATH")
    return command


def judge_of_many(root: str, config: Config) -> tuple[Command | None, LocalTranscripts]:
    """For prompts that quote many sessions: the judge of most, and the sessions that it may read.

    None if no session here says where they may go.
    """
    unjudged = opt_outs.marked(root, "unjudged")
    local = LocalTranscripts(root, without=unjudged)
    chosen = config.recorder.judge_command
    if chosen != AUTO:
        return Command(shlex.split(chosen), folder=root), local
    commands = {}
    for session, transcript in local.by_session.items():
        try:
            command = _own_judge(root, transcript, recall(root, session) or Memory())
        except (LifecycleError, OSError, ValueError):
            continue
        if not command.doubt:
            commands[session] = command
    if not commands:
        return None, local
    destinations = {session: _destination(command) for session, command in commands.items()}
    [(commonest, _)] = Counter(destinations.values()).most_common(1)
    readable = [session for session in destinations if destinations[session] == commonest]
    others = unjudged | local.by_session.keys() - readable
    return commands[readable[0]], LocalTranscripts(root, without=others)


def _destination(command: Command) -> str:
    """gptme names the provider in the model."""
    return repr([command.arguments, command.models[:1], command.environment])
