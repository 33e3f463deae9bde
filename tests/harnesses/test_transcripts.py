"""The readers of conduct, on files that no agent should have written."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.harnesses import gptme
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
