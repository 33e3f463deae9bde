"""The recorder in gptme's chat loop. It acts only where `lifecycle init` has run.

gptme's own injector still chooses the lessons, by its own matcher, caps and settings. The plugin
takes the withheld ones out of its message, and adds the guard rails that it capped and the lessons
that compaction dropped.
"""

import json
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gptme.config import get_config
from gptme.hooks import HookType, get_hooks, register_hook
from gptme.lessons import LessonMatcher, MatchContext
from gptme.llm.models import get_default_model
from gptme.message import Message
from gptme.plugins import GptmePlugin
from gptme.tools.lessons import _get_lesson_index, auto_include_lessons_hook

from lifecycle.harnesses.contrib_hook import is_held_out
from lifecycle.harnesses.gptme import NAME
from lifecycle.harnesses.gptme_judge import provider_of
from lifecycle.recorder import consent, opt_outs
from lifecycle.recorder.ending import end_session
from lifecycle.recorder.experiment import Experiment, joining
from lifecycle.recorder.faults import noting_faults
from lifecycle.recorder.index import Entry, Index, load_index
from lifecycle.recorder.matching import Match, matching_trials
from lifecycle.recorder.session import (
    MAIN_AGENT,
    OWN_CATEGORY_VARIABLE,
    Session,
    planned_category,
)
from lifecycle.workspace.places import CONFIG, find_root
from lifecycle.workspace.transcripts import GPTME_HEADING

_RECENT = 10  # messages that gptme matches, besides the first prompt
_DEEPEST_SUBAGENT = 20
_SECTION_START = re.compile(r"\n## [^\n]*\n\n\*Path: ([^\n]+)\*\n")


class Step:
    """One step of a conversation, with gptme's lessons and ours side by side.

    gptme names each by its full path.
    """

    def __init__(self, index: Index, manager: Any) -> None:
        self.index = index
        self.messages: list[Any] = manager.log.messages
        conversation = _top_conversation(manager.logdir)
        self.context = MAIN_AGENT if conversation == manager.logdir else manager.logdir.name
        model = getattr(get_default_model(), "full", "")
        self.session = Session(
            conversation.name,
            NAME,
            model=model,
            category=planned_category(),
            # gptme itself knows no categories.
            obeys_category=bool(os.environ.get(OWN_CATEGORY_VARIABLE)),
            transcript=_transcript(conversation),
            process=os.getpid() if self.context == MAIN_AGENT else 0,
            provider=provider_of(model, get_config().get_env),
        )
        # As its injector has them, wherever the agent has moved since.
        self.loaded: list[Any] = _get_lesson_index().lessons
        by_file = {os.path.join(index.root, lesson.file): lesson for lesson in index.lessons}
        files = {str(theirs.path): os.path.realpath(theirs.path) for theirs in self.loaded}
        self.ours = {path: by_file[file] for path, file in files.items() if file in by_file}
        self.paths = {lesson.path: path for path, lesson in self.ours.items()}

    def sections(self, offered: dict[str, str]) -> list[str]:
        """What the model is to get, given the text of each lesson that gptme would show it now."""
        with joining(self.index, self.session) as experiment:
            lessons = self._decide(experiment, offered)
        kept = [self.paths[lesson.path] for lesson in lessons]
        untouched = [
            text for path, text in offered.items() if path not in self.ours or path in kept
        ]
        return untouched + [self._section(self.ours[path]) for path in kept if path not in offered]

    def _decide(self, experiment: Experiment, offered: dict[str, str]) -> list[Entry]:
        if experiment.is_new and self._has_history():
            experiment.go_on_from("")
        if experiment.is_new or experiment.memory.has_ended:
            _show_any_notice(self.index)
        allowed = [lesson for lesson in self.ours.values() if self._is_allowed(lesson)]
        text, tools = self._matched_text()
        matched = self._match(text, tools)
        chosen = [
            matched.get(path, Match(self.ours[path], ["bm25:"]))
            for path in offered
            if path in self.ours
        ]
        chosen += [
            found
            for path, found in matched.items()
            if found.lesson.is_guard_rail and path not in offered
        ]
        if self.index.settings.gptme_results:
            in_results = list(self._match(self._last_results(), []).values())
            chosen += experiment.within_caps(in_results, self.index.settings.max_per_tool)

        lessons = experiment.begin(allowed)
        lessons += experiment.flip(
            [found for found in chosen if found.lesson in allowed], self._can_withhold
        )
        experiment.count_trials(matching_trials(allowed, text))
        # The conversation itself says what it has. What was delivered and is gone from it comes
        # again.
        lessons += [lesson for lesson in experiment.delivered_to(self.context) if lesson in allowed]
        shown = {
            path
            for message in self.messages
            if message.role == "system"
            for path in _split(message.content)
        }
        experiment.memory.delivered[self.context] = [
            self.ours[path].path for path in self.ours if path in shown
        ]
        return experiment.deliver(self.context, lessons)

    def _has_history(self) -> bool:
        """Whether it is a fork, or began before the plugin came."""
        return any(
            message.role == "assistant" or _split(message.content) for message in self.messages
        )

    def _is_allowed(self, lesson: Entry) -> bool:
        if (
            self.session.obeys_category
            and lesson.categories
            and self.session.category not in lesson.categories
        ):
            return False
        return not is_held_out(lesson.path, get_config().get_env("GPTME_LESSONS_HOLDOUT") or "")

    def _can_withhold(self, lesson: Entry) -> bool:
        """Not a skill, which gptme only lists; nor what a prompt file or personal copy repeats."""
        body = self.index.wording(lesson).body
        copies = [theirs for theirs in self.loaded if str(theirs.path) not in self.ours]
        if lesson.name or any(copy.title == lesson.title or body in copy.body for copy in copies):
            return False
        attached = [
            os.path.realpath(str(file)) for message in self.messages for file in message.files
        ]
        if os.path.join(self.index.root, lesson.file) in attached:
            return False
        return not any(body in message.content for message in self.messages)

    def _matched_text(self) -> tuple[str, list[str]]:
        """The text and the tools that gptme matches."""
        first_prompt = [message for message in self.messages if message.role == "user"][:1]
        recent = [
            message for message in self.messages[-_RECENT:] if message.role in ("user", "assistant")
        ]
        tools = []
        for message in recent:
            blocks = message.get_codeblocks() if message.role == "assistant" else []
            tools += [
                block.lang.split()[0]
                for block in blocks
                if block.lang.strip() not in ("", "text", "markdown")
            ]
        return " ".join(message.content for message in [*first_prompt, *recent]), tools

    def _last_results(self) -> str:
        results: list[str] = []
        for message in reversed(self.messages):
            if message.role == "assistant":
                return "\n".join(results)
            if message.role == "system" and not message.hide:
                results.append(message.content)
        return ""

    def _match(self, text: str, tools: list[str]) -> dict[str, Match]:
        matches = {}
        for result in LessonMatcher().match(self.loaded, MatchContext(text, tools)):
            path = str(result.lesson.path)
            if path in self.ours:
                routes = [route.removeprefix("keyword:") for route in result.matched_by]
                matches[path] = Match(self.ours[path], routes)
        return matches

    def _section(self, lesson: Entry) -> str:
        body = self.index.wording(lesson).body
        return f"\n## {lesson.title}\n\n*Path: {self.paths[lesson.path]}*\n\n{body}\n"


def _show_any_notice(index: Index) -> None:
    """In gptme's own log, which the person sees and the model does not."""
    notice = consent.notice(index)
    if notice:
        logging.getLogger(__name__).warning(notice)


def _split(message: str) -> dict[str, str]:
    """The text of each lesson in one of gptme's messages, by its path."""
    if GPTME_HEADING not in message:
        return {}
    starts = list(_SECTION_START.finditer(message))
    ends = [start.start() for start in starts[1:]] + [len(message)]
    return {
        start[1]: message[start.start() : end] for start, end in zip(starts, ends, strict=False)
    }


def _top_conversation(folder: Path) -> Path:
    """A subagent has a conversation of its own, and belongs to the session that started it."""
    for _ in range(_DEEPEST_SUBAGENT):
        try:
            folder = Path(json.loads((folder / "subagent-meta.json").read_bytes())["parent_logdir"])
        except (OSError, ValueError, KeyError, TypeError):
            break
    return folder


def _transcript(folder: Path) -> str:
    """It has the whole conversation, whatever was compacted."""
    return str(folder / "conversation.jsonl")


def _index_if_recording(manager: Any) -> Index | None:
    # A subagent in a thread names an empty folder as its workspace. It works, and finds lessons, in
    # the current one.
    conversation = _top_conversation(manager.logdir)
    root = find_root("." if conversation != manager.logdir else str(manager.workspace))
    if not os.path.exists(os.path.join(root, CONFIG)):
        return None
    with noting_faults(root):
        switch = {opt_outs.OFF_SWITCH: get_config().get_env(opt_outs.OFF_SWITCH)}
        if opt_outs.is_switched_off(switch):
            opt_outs.mark(root, conversation.name, "private")
            return None
        index = load_index(root)
        if index.settings.is_configured and index.settings.gptme_plugin:
            return index
    return None


def _inject(manager: Any) -> Iterator[Message]:
    messages = list(auto_include_lessons_hook(manager))
    index = _index_if_recording(manager)
    if index and get_config().get_env_bool("GPTME_LESSONS_AUTO_INCLUDE", True):
        with noting_faults(index.root):  # after a fault, gptme's own message stands
            offered = _split("".join(message.content for message in messages))
            if messages and not offered:
                raise ValueError(
                    "this version of gptme words its lessons in a way that the plugin does not know"
                )
            sections = Step(index, manager).sections(offered)
            messages = (
                [Message("system", "".join([f"{GPTME_HEADING}\n", *sections]), hide=True)]
                if sections
                else []
            )
    yield from messages


def _wrap_injector(manager: Any) -> Iterator[Message]:
    """Runs just before gptme's injector at every step, however late gptme registers that."""
    for hook in get_hooks(HookType.STEP_PRE):
        if hook.func is auto_include_lessons_hook:
            hook.func = _inject
    yield from ()


def _end(manager: Any, **_: object) -> Iterator[Message]:
    index = _index_if_recording(manager)
    if index and _top_conversation(manager.logdir) == manager.logdir:
        with noting_faults(index.root):
            session = Session(manager.logdir.name, NAME, transcript=_transcript(manager.logdir))
            end_session(index, session)
    yield from ()


def _register() -> None:
    register_hook("lifecycle.wrap_injector", HookType.STEP_PRE, _wrap_injector, priority=1000)
    register_hook("lifecycle.end", HookType.SESSION_END, _end)


plugin = GptmePlugin(name="lifecycle", register_hooks=_register)
