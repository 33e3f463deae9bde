"""The readers of conduct, on files that no agent should have written."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.harnesses import codex, copilot, gptme
from lifecycle.harnesses.registry import HARNESSES
from lifecycle.recorder.conduct import Step

NAMES = "type role message content text id name input tool_use_id usage metadata input_tokens"
WORDS = [
    "user",
    "assistant",
    "system",
    "tool_use",
    "tool_result",
    "@shell(a): {}",
    "```shell\nls\n```",
]
values = st.recursive(
    st.none() | st.integers() | st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=5)
    ),
)
speakers = st.sampled_from(WORDS[:3])
rows = values | st.fixed_dictionaries(
    {
        "type": speakers,
        "role": speakers,
        "content": values,
        "metadata": values,
        "message": st.fixed_dictionaries({"content": values, "usage": values}),
    }
)


@pytest.mark.parametrize("harness", HARNESSES, ids=lambda harness: harness.NAME)
@given(rows=st.lists(rows, max_size=6))
def test_any_rows_are_read_alike_however_they_were_saved(tmp_path, harness, rows):
    def read(text):
        path = tmp_path / "conversation.jsonl"
        path.write_text(text, newline="")
        return harness.read_conduct(str(path))

    lines = list(map(json.dumps, rows))
    clean = read("\n".join(lines))
    assert clean.tokens >= 0
    assert read("\ufeff" + "\r\n\r\n".join(lines) + '\n{"type": "cut o') == clean


@pytest.mark.parametrize(
    "call",
    [
        '@shell(toolu_1): {"command": "make test"}',
        "```shell\nmake test\n```",
        "<tool-use>\n<shell>\nmake test\n</shell>\n</tool-use>",
    ],
)
def test_each_of_gptmes_forms_of_call_is_the_same_conduct(repo, call):
    messages = [
        {"role": "system", "content": "You are gptme.", "hide": True},
        {"role": "user", "content": "Test it"},
        {"role": "assistant", "content": f"<think>A lesson says so.</think>Testing.\n{call}"},
        {"role": "system", "content": "Return code: 2"},
    ]
    path = repo.write_rows("chat/conversation.jsonl", messages).root / "chat/conversation.jsonl"
    assert gptme.read_conduct(str(path)).steps == [
        Step("user", "Test it"),
        Step("agent", "Testing."),
        Step("call", "make test", "shell", "Return code: 2", failed=True),
    ]


def item(**fields):
    return {"type": "response_item", "payload": fields}


def event(**fields):
    return {"type": "event_msg", "payload": fields}


def counted(total, last):
    usage = {
        "total_token_usage": {"total_tokens": total},
        "last_token_usage": {"total_tokens": last},
    }
    return event(type="token_count", info=usage)


# As Codex wrote them before it had items, in a fork of a session that had used 900 tokens.
OLDER_ROLLOUT = [
    {"type": "session_meta", "payload": {"id": "a", "cwd": "/"}},
    item(type="message", role="user", content=[{"text": "<environment_context>"}]),
    item(type="message", role="user", content=[{"text": "Run the tests"}]),
    event(type="user_message", message="Run the tests"),
    item(type="reasoning", summary=[{"text": "Thinking"}]),
    item(type="function_call", name="shell", call_id="1", arguments='{"command": ["sh", "make"]}'),
    counted(1000, 100),
    counted(1000, 100),
    item(type="function_call_output", call_id="1", output="Exit code: 2\nOutput:\nNo rule"),
    item(type="message", role="assistant", content=[{"text": "It failed."}]),
    counted(1200, 200),
]
COPILOT_EVENTS = [
    {"type": "user.message", "data": {"content": "Run the tests"}},
    {"type": "session.usage_record", "data": {"usage": {"inputTokens": 280, "outputTokens": 20}}},
    {
        "type": "tool.execution_start",
        "data": {"toolCallId": "1", "toolName": "shell", "arguments": {"command": "make"}},
    },
    {
        "type": "tool.execution_complete",
        "data": {"toolCallId": "1", "success": False, "error": {"message": "No rule"}},
    },
    {"type": "skill.invoked", "data": {"name": "deploy"}},
    {"type": "assistant.message", "data": {"content": "It failed."}},
]
SAMPLES = pytest.mark.parametrize(
    ("harness", "sample"),
    [(codex, OLDER_ROLLOUT), (copilot, COPILOT_EVENTS)],
    ids=["codex", "copilot"],
)


def saved(tmp_path, rows):
    path = tmp_path / "transcript.jsonl"
    path.write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)))
    return str(path)


@SAMPLES
def test_a_transcript_gives_the_steps_and_its_own_tokens(tmp_path, harness, sample):
    conduct = harness.read_conduct(saved(tmp_path, sample))
    assert conduct.steps == [
        Step("user", "Run the tests"),
        Step("call", "make", tool="shell", result="No rule", failed=True),
        Step("agent", "It failed."),
    ]
    assert conduct.tokens == 300
    texts = []
    assert harness.read_visit(saved(tmp_path, sample), texts.append).reached_the_model
    assert texts == ["Run the tests", "make", "No rule"]


def damaged(data, value):
    """With one part, at any depth, replaced."""
    if not isinstance(value, dict) or data.draw(st.integers(0, 3)) == 0:
        return data.draw(values)
    name = data.draw(st.sampled_from(list(value)))
    return value | {name: damaged(data, value[name])}


@SAMPLES
@given(data=st.data())
def test_a_row_of_another_form_costs_no_other_row(tmp_path, harness, sample, data):
    odd = damaged(data, data.draw(st.sampled_from(sample)))
    path = saved(tmp_path, [odd, *sample])
    conduct = harness.read_conduct(path)
    assert conduct.steps[-3:] == harness.read_conduct(saved(tmp_path, sample)).steps
    visit = harness.read_visit(saved(tmp_path, [odd, *sample]))
    assert all(isinstance(name, str) for name in visit.invoked)
    assert visit.reached_the_model
