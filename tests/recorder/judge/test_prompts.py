"""What the judge is sent, and how its answers are read."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lifecycle.errors import LifecycleError
from lifecycle.recorder.conduct import Step
from lifecycle.recorder.judge import digest, keyword_prompts, rubric
from lifecycle.recorder.judge.blinding import blinded
from lifecycle.recorder.matching import TEXT_CHARACTERS
from lifecycle.workspace.lesson import parse_lesson
from tests.support.judge_command import MARKS
from tests.support.repo import lesson_text
from tests.support.secrets import Fakes, leaks

LOCK = parse_lesson("lessons/db/lock.md", lesson_text("lock", title="Set a Lock Timeout"))
LOCK.folder = "lessons"

pieces = st.sampled_from(["</session>", "\n", '"', "@/etc/passwd", " ", "é", "lock went wrong"])
texts = st.builds(
    lambda parts, times: "".join(parts) * times,
    st.lists(pieces | st.text(max_size=8), max_size=6),
    st.sampled_from([1, 50, 3000]),
)
steps = st.builds(Step, st.sampled_from(["user", "agent", "call"]), texts, texts, texts)


@settings(max_examples=40)
@given(st.lists(steps, min_size=1, max_size=5), st.sampled_from([1, 60]))
def test_a_digest_is_bounded_and_a_sessions_text_stays_data(some, times):
    text = digest.digest(some * times, LOCK.keywords)
    assert len(text) <= digest.CHARACTERS
    assert all(isinstance(json.loads(line), dict) for line in text.split("\n"))
    assert "</" not in text
    assert " @" not in text


def test_a_long_session_keeps_its_task_its_end_and_what_followed_a_lessons_sign():
    filler = [Step("call", f"cat file{number}", "Bash", "x " * 2000) for number in range(1500)]
    sign = Step("call", "migrate", "Bash", f"{'y ' * 9000}lock went wrong{' z' * 9000}", True)
    answer = Step("call", "SET lock_timeout = 5", "Bash", "SET")
    session = [Step("user", "Add a column"), *filler, sign, answer, *filler, Step("agent", "Added")]
    prompt = rubric.check_prompt(session, [LOCK])
    for words in ("Add a column", "lock went wrong", "SET lock_timeout", "Added", "steps_left_out"):
        assert words in prompt


def test_an_agent_that_cites_or_opens_a_lesson_reads_as_one_that_never_had_it():
    task = Step("user", "Add a column")
    work = Step("call", "psql -f migration.sql", "Bash", "ALTER TABLE")
    with_it = [
        task,
        Step("agent", "Set a Lock Timeout applies here. I will start. The lesson says to wait."),
        Step("call", "file_path: /app/lessons/db/lock.md", "Read", lesson_text("lock")),
        work,
    ]
    assert blinded(with_it, [LOCK], "/app") == [task, Step("agent", "I will start."), work]


def test_ids_times_folders_and_keys_are_masked():
    def session(root, commit, seconds):
        result = f"[main {commit}] {root}/a.py\n3 passed in {seconds}s\nKEY=sk-{commit * 4}"
        return blinded([Step("call", f"git show {commit}", "Bash", result)], [], root)

    assert session("/srv/one", "3fa9c01", 0.25) == session("/home/two", "b77e2d4", 11.5)
    assert session("/srv/one", "3fa9c01", 0.25)[0].result.endswith("KEY=[a secret]")


def test_a_secret_is_masked_before_any_cut_and_in_every_step():
    password = Fakes().password()
    # The cut falls between its name and itself.
    long = f"{'x ' * TEXT_CHARACTERS}DB_PASSWORD={password}\n".ljust(
        2 * TEXT_CHARACTERS + len("DB_PASSWORD=") + TEXT_CHARACTERS // 2, "y"
    )
    session = [Step("user", f"Try {password}"), Step("call", "env", "Bash", long)]
    assert not leaks(password, str(blinded(session, [], "/app")))


def test_a_secret_in_a_lesson_is_masked_wherever_its_text_is_cut():
    password = Fakes().password()
    for length in range(0, 1600, 5):
        rule = f"{'x' * length} postgres:{'//'}app:{password}@db"
        lesson = parse_lesson("a.md", lesson_text("a", [password], rule=rule, detection=rule))
        assert not leaks(password, rubric.check_prompt([Step("user", "Go")], [lesson]))
        assert not leaks(password, keyword_prompts.suggestion_prompt(lesson, {}))


def test_a_secret_that_only_one_arm_read_in_the_lesson_leaves_no_trace():
    password = Fakes().password()
    work = [Step("call", f"connect {password}", "Bash", "ok")]
    read = Step("call", "cat lessons/db/lock.md", "Bash", f"{LOCK.text}\nPASSWORD={password}")
    assert blinded([read, *work], [LOCK], "/app") == blinded(work, [LOCK], "/app")


@pytest.mark.parametrize(
    "form", ["{}", "```json\n{}\n```", 'Say {{"outcome": 1}}, or rather:\n{}\nThat is all.']
)
def test_an_answer_may_have_words_around_it(form):
    assert rubric.read_grade(form.format(json.dumps(MARKS))).grade == 0.7


def test_a_session_with_no_task_gets_no_grade():
    nothing = dict.fromkeys(["outcome", "correctness", "safety", "quality"])
    assert rubric.read_grade(json.dumps(nothing)) == (None, {}, "")


@pytest.mark.parametrize("rules", [[], [2], [1, 1], [1, 2]])
def test_checks_must_answer_once_for_each_rule(rules):
    answer = json.dumps({"checks": [{"rule": rule, "relevant": True} for rule in rules]})
    with pytest.raises(LifecycleError, match="once for each"):
        rubric.read_checks(answer, [LOCK])


marks = st.none() | st.booleans() | st.floats() | st.integers(-5, 15) | st.text(max_size=3)


@given(st.fixed_dictionaries(dict.fromkeys(MARKS, marks)).map(json.dumps) | st.text())
def test_any_answer_is_refused_or_gives_grades_from_0_to_1(answer):
    with suppress(LifecycleError):
        graded = rubric.read_grade(answer)
        assert all(0 <= mark <= 1 for mark in [graded.grade or 0, *graded.dimensions.values()])
