"""Counts the usage of finished sessions, and has them judged."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal, NamedTuple

from lifecycle.errors import LifecycleError
from lifecycle.recorder import consent, opt_outs
from lifecycle.recorder.conduct import Conduct
from lifecycle.recorder.grading import Grade, store_grade, store_usage
from lifecycle.recorder.judge import budget, rubric
from lifecycle.recorder.judge.backlog import Finished, Transcript
from lifecycle.recorder.judge.blinding import blinded
from lifecycle.recorder.judge.command import Answer, Command, Waits, ask
from lifecycle.recorder.judge.notes import write_notes
from lifecycle.recorder.judge.rules import Rules
from lifecycle.recorder.leaks import log_leaks
from lifecycle.recorder.visit import Visit
from lifecycle.workspace.checks import Judge
from lifecycle.workspace.config import Config
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.places import private_path
from lifecycle.workspace.records import JUDGE
from lifecycle.workspace.session_ids import digest

# By judgement.
_RULES_IN_A_CALL = 12
_FAILURES_IN_A_ROW = 3  # after which the judge is taken to be out of order for this run

Status = Literal[
    "judged", "unchanged", "failed", "waits", "over the cap", "not tried", "would be judged"
]


class Questions(NamedTuple):
    """All that is put to the judge about one session."""

    grade: str
    checks: list[tuple[str, list[Lesson]]]  # each prompt, with the lessons that it is about

    @property
    def prompts(self) -> list[str]:
        return [self.grade, *(prompt for prompt, _ in self.checks)]

    def tokens(self, command: Command) -> int:
        return sum(budget.tokens_for(prompt, command.answer_tokens) for prompt in self.prompts)


class Result(NamedTuple):
    session: str
    status: Status
    grade: float | None = None
    tokens: int = 0
    failure: str = ""  # or why it waits
    prompts: tuple[str, ...] = ()  # of a dry run


def lock_file(root: str) -> str:
    return private_path(root, "judge.lock")


def require_a_judge(root: str, config: Config) -> None:
    if not config.recorder.judge_command:
        raise LifecycleError('There is no judge. Set `recorder.judge = "auto"` in `config.toml`.')
    consent.require_approval(root, config.recorder)


def ask_within_the_cap(root: str, config: Config, command: Command, prompt: str) -> Answer:
    """The estimate is counted first, so that a call that fails counts too.

    The caller holds the judge's lock.
    """
    recorder = config.recorder
    estimate = budget.tokens_for(prompt, command.answer_tokens)
    if budget.spent_today(root) + estimate > recorder.judge_tokens_per_day:
        raise LifecycleError("today's `recorder.judge_tokens_per_day` are spent")
    why_not = consent.obstacle(root, recorder)  # as a backlog may take hours
    if why_not:
        raise Waits(why_not)
    budget.spend(root, estimate)
    try:
        answer = ask(command, prompt, seconds=recorder.judge_seconds)
    except Waits:
        budget.spend(root, -estimate)
        raise
    if answer.tokens:
        budget.spend(root, answer.tokens - estimate)
    return answer


@dataclass
class Judging:
    """But for `preview`, the caller holds the judge's lock."""

    root: str
    config: Config
    read_conduct: Callable[[Transcript], Conduct]
    read_visit: Callable[[Transcript, Callable[[str], None]], Visit]
    command_for: Callable[[Finished], Command]  # may raise Waits
    _unavailable: dict[str, Waits] = field(default_factory=dict)  # by program

    def count(self, sessions: list[Finished]) -> None:
        """Store the usage and the leaks of those that need it, which takes no model."""
        for session in sessions:
            if not session.needs_counting:
                continue
            notes = session.notes
            try:
                read = partial(self.read_visit, session.transcript)
                notes.leaked += log_leaks(self.root, session.memory, notes.leaked, read)
                conduct = self.read_conduct(session.transcript)
            except (LifecycleError, OSError):  # judging it meets the same, and says so
                conduct = Conduct()
            if conduct.steps and conduct.usage != notes.usage:
                store_usage(self.root, session.id, conduct.usage)
                notes.usage = conduct.usage
            notes.counted_size = session.size
            write_notes(self.root, session.id, notes)

    def preview(self, sessions: list[Finished], *, regrade: bool) -> Iterator[Result]:
        for session in sessions:
            try:
                yield self._preview(session, regrade=regrade)
            except (LifecycleError, OSError) as error:
                yield Result(session.id, "failed", failure=str(error))

    def _preview(self, session: Finished, *, regrade: bool) -> Result:
        questions, _ = self._questions(session, regrade=regrade)
        if questions is None:
            return Result(session.id, "unchanged")
        prompts = tuple(questions.prompts)
        try:
            tokens = questions.tokens(self.command_for(session))
        except Waits as why:
            return Result(session.id, "waits", failure=str(why), prompts=prompts)
        return Result(session.id, "would be judged", tokens=tokens, prompts=prompts)

    def judge(self, sessions: list[Finished], *, regrade: bool) -> Iterator[Result]:
        """A result for each session, as it comes."""
        failures = 0
        is_capped = False
        for session in sessions:
            if is_capped or failures == _FAILURES_IN_A_ROW:
                yield Result(session.id, "over the cap" if is_capped else "not tried")
                continue
            result = self._try_to_judge(session, regrade=regrade)
            write_notes(self.root, session.id, session.notes)
            if result.status != "waits":
                failures = failures + 1 if result.status == "failed" else 0
            is_capped = result.status == "over the cap"
            yield result

    def _try_to_judge(self, session: Finished, *, regrade: bool) -> Result:
        notes = session.notes
        notes.waits = ""
        try:
            return self._judge(session, regrade=regrade)
        except Waits as why:
            notes.waits = str(why)
            return Result(session.id, "waits", failure=str(why))
        except (LifecycleError, OSError) as error:
            notes.failures += 1
            notes.failure = str(error)
            notes.failed_at = time.time()
            return Result(session.id, "failed", failure=str(error))

    def _judge(self, session: Finished, *, regrade: bool) -> Result:
        """Nothing is stored unless every answer is good."""
        notes = session.notes
        command = self.command_for(session)
        if command.arguments[0] in self._unavailable:
            raise self._unavailable[command.arguments[0]]
        questions, conduct_digest = self._questions(session, regrade=regrade)
        if opt_outs.is_marked(self.root, session.id, "private"):
            raise Waits("it has just been resumed with the recorder off")
        if questions is None:
            notes.judged_size = session.size
            return Result(session.id, "unchanged")
        room = self.config.recorder.judge_tokens_per_day - budget.spent_today(self.root)
        if questions.tokens(command) > room:
            return Result(session.id, "over the cap")

        answer = self._ask(command, questions.grade)
        graded = rubric.read_grade(answer.text)
        checked: dict[str, rubric.Checked] = {}
        for prompt, lessons in questions.checks:
            checked |= rubric.read_checks(self._ask(command, prompt).text, lessons)
        grade = Grade(
            graded.grade,
            graded.dimensions,
            JUDGE,
            checks={path: item.check for path, item in checked.items()},
            judge=Judge(rubric.RUBRIC, answer.model),
        )
        store_grade(self.root, session.id, grade, field=self.config.grade)

        notes.judged_size = session.size
        notes.judged_conduct = conduct_digest
        notes.reason = graded.reason
        notes.reasons = {path: item.reason for path, item in checked.items()}
        notes.failures = 0
        notes.failure = ""
        return Result(session.id, "judged", graded.grade, questions.tokens(command))

    def _questions(self, session: Finished, *, regrade: bool) -> tuple[Questions | None, str]:
        """None if the agent did nothing, or nothing new. It comes with a digest of the conduct."""
        steps = self.read_conduct(session.transcript).steps
        conduct_digest = digest(repr(steps)).hex()
        is_judged = conduct_digest == session.notes.judged_conduct and not regrade
        if is_judged or all(step.kind == "user" for step in steps):
            return None, conduct_digest
        lessons = self._rules.to_check(session.memory, steps)
        steps = blinded(steps, lessons, self.root)
        checks = []
        for start in range(0, len(lessons), _RULES_IN_A_CALL):
            some = lessons[start : start + _RULES_IN_A_CALL]
            checks.append((rubric.check_prompt(steps, some), some))
        return Questions(rubric.grade_prompt(steps), checks), conduct_digest

    def _ask(self, command: Command, prompt: str) -> Answer:
        try:
            return ask_within_the_cap(self.root, self.config, command, prompt)
        except Waits as why:
            self._unavailable[command.arguments[0]] = why
            raise

    @cached_property
    def _rules(self) -> Rules:
        return Rules(self.root, self.config)
