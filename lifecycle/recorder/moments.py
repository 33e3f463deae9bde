"""What can happen in a session, in no agent's terms, and which lessons each calls for."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from lifecycle.recorder.experiment import Experiment, joining
from lifecycle.recorder.faults import noting_faults
from lifecycle.recorder.index import Entry, Index
from lifecycle.recorder.matching import Match, is_allowed, match, matching_trials
from lifecycle.recorder.session import MAIN_AGENT, Session


class Text(NamedTuple):
    """A prompt, or a tool call with its result."""

    text: str
    is_prompt: bool = False
    tools: Sequence[str] = ()
    files: Sequence[str] = ()  # that the call opened
    is_for_subagent: bool = False  # it is also the prompt of a subagent that is about to start
    is_late: bool = False  # the model has acted on it already


class SubagentStarted(NamedTuple):
    pass


class Inherited(NamedTuple):
    """A subagent starts with some of its parent's context, which holds these lessons."""

    paths: list[str]


class Compacted(NamedTuple):
    """The context was replaced by a summary, which dropped its lessons."""


class Continued(NamedTuple):
    """The session goes on from an earlier conversation: its own, or that of a known `parent`."""

    parent: str = ""


Moment = Text | SubagentStarted | Inherited | Compacted | Continued


class Surroundings(NamedTuple):
    """What else puts lessons before the model, or keeps them from it."""

    loads_by_itself: Callable[[Entry], bool]
    is_held_out: Callable[[Entry], bool]
    # If another injector runs: which of some lessons it has withheld. We then only see to the guard
    # rails.
    withheld_by_other: Callable[[list[Entry]], list[Match]] | None = None


def record(
    index: Index,
    session: Session,
    context: str,
    moments: Sequence[Moment],
    surroundings: Surroundings,
    *,
    takes_text: bool = True,
) -> list[Entry]:
    """Decide and log what the moments bring up.

    Returns the lessons that the context is to get now. If the agent takes no text at this event,
    they wait for its next.
    """
    allowed = [
        lesson
        for lesson in index.lessons
        if is_allowed(lesson, session.harness, session.category)
        and not surroundings.is_held_out(lesson)
    ]
    lessons = []
    with joining(index, session) as experiment:
        for moment in moments:
            match moment:
                case Text():
                    lessons += _read(experiment, allowed, moment, surroundings)
                case SubagentStarted():
                    lessons += _start_subagent(experiment)
                case Inherited(paths):
                    experiment.memory.delivered[context] = paths
                case Compacted():
                    lessons += experiment.delivered_to(context)
                    experiment.memory.delivered[context] = []
                case Continued(parent) if not experiment.memory.is_logged:
                    with noting_faults(index.root):
                        experiment.go_on_from(parent)
        if context == MAIN_AGENT and surroundings.withheld_by_other is None:
            experiment.note_model(session.model)
        if not takes_text:
            experiment.put_off(context, lessons)
            return []
        return experiment.deliver(context, lessons)


def _read(
    experiment: Experiment, allowed: list[Entry], text: Text, surroundings: Surroundings
) -> list[Entry]:
    if surroundings.withheld_by_other:
        guard_rails = [lesson for lesson in allowed if lesson.is_guard_rail]
        matches = match(guard_rails, text.text, text.tools)
        matched = {found.lesson.path for found in matches}
        never_withheld = allowed if experiment.is_private else guard_rails
        unmatched = [lesson for lesson in never_withheld if lesson.path not in matched]
        lessons = experiment.guard(matches + surroundings.withheld_by_other(unmatched))
    else:
        lessons = _flip_coins(experiment, allowed, text, surroundings)
    memory = experiment.memory
    if text.is_for_subagent:
        memory.for_subagents += [lesson.path for lesson in lessons]
        memory.subagents_awaited += 1
    elif text.is_prompt:  # a subagent that was refused never starts
        memory.for_subagents = []
        memory.subagents_awaited = 0
    return lessons


def _flip_coins(
    experiment: Experiment, allowed: list[Entry], text: Text, surroundings: Surroundings
) -> list[Entry]:
    index = experiment.index

    def can_withhold(lesson: Entry) -> bool:
        is_being_read = (
            lesson.title in text.text and _last_line(index.wording(lesson).body) in text.text
        )
        return not (text.is_late or is_being_read or surroundings.loads_by_itself(lesson))

    bundle = experiment.begin(allowed)
    experiment.note_natives(text.files)
    places = index.settings.max_per_prompt if text.is_prompt else index.settings.max_per_tool
    admitted = experiment.within_caps(match(allowed, text.text, text.tools), places)
    experiment.count_trials(matching_trials(allowed, text.text))
    return bundle + experiment.flip(admitted, can_withhold)


def _last_line(text: str) -> str:
    return text.rpartition("\n")[2]


def _start_subagent(experiment: Experiment) -> list[Entry]:
    """Subagents that start together cannot be told apart yet, so each gets what any matched."""
    memory = experiment.memory
    lessons = experiment.index.with_paths(memory.for_subagents)
    memory.subagents_awaited = max(0, memory.subagents_awaited - 1)
    if not memory.subagents_awaited:
        memory.for_subagents = []
    return lessons
