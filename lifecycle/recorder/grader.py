"""Runs the owner's grader at the end of a session."""

import json
import os
import shlex

from lifecycle.errors import LifecycleError
from lifecycle.recorder import consent, opt_outs
from lifecycle.recorder.faults import noting_faults
from lifecycle.recorder.grading import Grade, store_grade
from lifecycle.recorder.judge.rules import Rules
from lifecycle.recorder.session import (
    Memory,
    Session,
    leave_ungraded,
    recall,
    take_ungraded,
    ungraded_sessions,
)
from lifecycle.workspace.checks import parse_checks, parse_usage
from lifecycle.workspace.config import Config, load_config
from lifecycle.workspace.metrics import GRADE
from lifecycle.workspace.processes import run_within
from lifecycle.workspace.records import COMMAND

GRADER_SECONDS = 50  # within the minute that `init` gives the hook at a session's end
_QUOTED_CHARACTERS = 300


def grade_if_approved(root: str, session: Session, memory: Memory) -> None:
    config = load_config(root)
    if consent.obstacle(root, config.recorder):
        leave_ungraded(root, session.id)
    elif config.recorder.grader_command:
        _run_grader(root, config, session, memory)


def grade_those_left(root: str, config: Config) -> None:
    """A grader's fault is noted for `doctor`, and that session is not tried again."""
    if not config.recorder.grader_command:
        return
    for session in ungraded_sessions(root):
        if consent.obstacle(root, config.recorder):
            return
        if take_ungraded(root, session) and not opt_outs.is_marked(root, session, "private"):
            with noting_faults(root):
                memory = recall(root, session) or Memory()
                as_it_ran = Session(
                    memory.name or session, memory.harness, transcript=memory.transcript
                )
                _run_grader(root, config, as_it_ran, memory)


def _run_grader(root: str, config: Config, session: Session, memory: Memory) -> None:
    rules = Rules(root, config)
    question = {
        "session_id": session.id,
        "transcript_path": session.transcript,
        "lessons": [lesson.path for lesson in rules.matched_in(memory)],
    }
    settings = {
        "LIFECYCLE_SESSION": session.id,
        "LIFECYCLE_TRANSCRIPT": session.transcript,
        opt_outs.OFF_SWITCH: "off",  # or one that asks an agent would set off a grader of its own
    }
    command = shlex.split(config.recorder.grader_command)
    stdin = json.dumps(question).encode()
    done = run_within(GRADER_SECONDS, command, cwd=root, stdin=stdin, env=os.environ | settings)
    if done.returncode:
        complaint = done.stderr.decode(errors="replace")[-_QUOTED_CHARACTERS:]
        raise LifecycleError(f"the grader exited with {done.returncode}: {complaint}")
    grade = _parse_answer(done.stdout.decode(errors="replace"), config.grade)
    checks = {}
    for path, check in grade.checks.items():  # a path of this machine is not to be shared
        lesson = rules.named(path)
        if lesson:
            checks[lesson.path] = check
    if grade.value is not None or checks or grade.usage:
        store_grade(root, session.id, grade._replace(checks=checks), field=config.grade)


def _parse_answer(output: str, field: str) -> Grade:
    """A number, or an object like a grade row, whose grade may be named `grade`."""
    try:
        answer = json.loads(output)
        if not isinstance(answer, dict):
            answer = {"grade": answer}
        value = answer.get("grade", answer.get(field))
        dimensions = answer.get("grades") or {}
        scores = [*dimensions.values(), *([] if value is None else [value])]
        is_an_answer = not answer.keys().isdisjoint(["grade", field, "checks", "usage"])
        if is_an_answer and all(map(GRADE.contains, scores)):
            checks = parse_checks(answer.get("checks") or {})
            usage = parse_usage(answer.get("usage"))
            return Grade(value, dimensions, COMMAND, checks=checks, usage=usage)
    except (ValueError, TypeError, AttributeError):
        pass
    raise LifecycleError(
        f"the grader should print a number {GRADE.range}, or an object as in docs/setup.md, "
        f"but printed {output[:_QUOTED_CHARACTERS]!r}"
    )
