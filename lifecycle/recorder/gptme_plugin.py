"""The recorder in gptme's own chat loop, in place of its injector. It acts only where `lifecycle init` has run."""

import os
from collections.abc import Iterator
from typing import Any

from gptme.config import get_config
from gptme.hooks import HookType, get_hooks, register_hook
from gptme.lessons import LessonIndex, LessonMatcher, MatchContext
from gptme.message import Message
from gptme.plugins import GptmePlugin
from gptme.tools.lessons import auto_include_lessons_hook

from lifecycle.recorder.experiment import record
from lifecycle.recorder.grading import grade_session
from lifecycle.recorder.index import Index, load_index
from lifecycle.recorder.matching import Moment
from lifecycle.recorder.storage import OFF_SWITCH, shielded
from lifecycle.workspace.places import CONFIG, find_root, within
from lifecycle.workspace.transcripts import GPTME_HEADING

_RECENT = 10  # messages that gptme matches, besides the first prompt


def _recording(manager: Any) -> tuple[str, Index] | None:
    root = find_root(str(manager.workspace))
    if os.environ.get(OFF_SWITCH) == "off" or not os.path.exists(os.path.join(root, CONFIG)):
        return None
    index = load_index(root)
    return (root, index) if index and index.settings["configured"] and index.settings["gptme_plugin"] else None


def _take_over(manager: Any) -> Iterator[Message]:
    """Runs just before gptme's injector at every step, and so holds however late gptme registers that."""
    for hook in get_hooks(HookType.STEP_PRE):
        if hook.func is auto_include_lessons_hook:
            hook.func = _inject
    yield from ()


def _inject(manager: Any) -> Iterator[Message]:
    if (recording := _recording(manager)) is None:
        yield from auto_include_lessons_hook(manager)
        return
    if not get_config().get_env_bool("GPTME_LESSONS_AUTO_INCLUDE", True):
        return
    (root, index), lessons = recording, []
    with shielded(root):
        moment = _moment(manager)
        held_out = _held_out()
        index.lessons = [lesson for lesson in index.lessons if not _is_named(lesson["path"], held_out)]
        lessons = [(item["title"], item["path"], index.bodies[item["path"]]) for item in record(root, index, moment)]
        lessons += [item for item in _personal(root, index, moment, manager) if not _is_named(item[1], held_out)]
    if lessons:
        text = "".join(f"\n## {title}\n\n*Path: {path}*\n\n{body}\n" for title, path, body in lessons)
        yield Message("system", f"{GPTME_HEADING}\n{text}", hide=True)


def _moment(manager: Any) -> Moment:
    messages = manager.log.messages
    prompts = [message for message in messages if message.role == "user"]
    recent = [message for message in messages[-_RECENT:] if message.role in ("user", "assistant")]
    blocks = (block for message in recent if message.role == "assistant" for block in message.get_codeblocks())
    return Moment(
        session=manager.logdir.name,
        harness="gptme",
        text=" ".join(dict.fromkeys(message.content for message in [*prompts[:1], *recent])),
        is_prompt=bool(recent) and recent[-1].role == "user",
        tools=tuple(block.lang.split()[0] for block in blocks if block.lang.strip() not in ("", "text", "markdown")),
        model=str(getattr(get_config().chat, "model", None) or ""),
    )


def _personal(root: str, index: Index, moment: Moment, manager: Any) -> list[tuple[str, str, str]]:
    """Lessons from elsewhere, such as the user's own folder, are injected as gptme would: with no coin and no log."""
    ours = [os.path.join(root, folder) for folder in index.settings["folders"]]
    shown = "".join(message.content for message in manager.log.messages if message.content.startswith(GPTME_HEADING))
    others = [
        item
        for item in LessonIndex().lessons
        if item.path.suffix != ".md" or not any(within(os.path.realpath(item.path), f) for f in ours)
    ]
    matches = LessonMatcher().match(others, MatchContext(moment.text, list(moment.tools)))
    fresh = [match.lesson for match in matches if f"*Path: {match.lesson.path}*" not in shown]
    room = max(0, index.settings["max_per_session"] - shown.count("*Path: "))
    return [(item.title, str(item.path), item.body or item.path.read_text("utf-8")) for item in fresh[:room]]


def _held_out() -> list[str]:
    return [
        name.strip().lower()
        for name in (get_config().get_env("GPTME_LESSONS_HOLDOUT") or "").split(",")
        if name.strip()
    ]


def _is_named(path: str, names: list[str]) -> bool:
    return f"/{path.lower()}".endswith(
        tuple(f"/{name}{ending}" for name in names for ending in ("", ".md", "/skill.md"))
    )


def _grade(manager: Any) -> Iterator[Message]:
    if recording := _recording(manager):
        root, index = recording
        with shielded(root):
            grade_session(root, index.settings, manager.logdir.name, str(manager.logfile))
    yield from ()


def _register() -> None:
    register_hook("lifecycle.take_over", HookType.STEP_PRE, _take_over, priority=1000)
    register_hook("lifecycle.grade", HookType.SESSION_END, _grade)


plugin = GptmePlugin(name="lifecycle", register_hooks=_register)
