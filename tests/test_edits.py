import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from lifecycle.proposals import lesson_edits
from lifecycle.proposals.proposal import HeldBack
from lifecycle.proposals.splice import edit_list, quoted, set_value
from lifecycle.workspace.lesson import parse_lesson
from lifecycle.workspace.library import Library

KEYWORDS, LIBRARY = ("match", "keywords"), Library(["lessons"], ["lessons"], [])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "match:\n  keywords:\n  - old  # why\n  # note\n  - 'a, b'\nx: 1\n",
            "match:\n  keywords:\n  # note\n  - 'a, b'\n  - \"new\"\nx: 1\n",
        ),
        ('match:\n  keywords: ["é, ü", old]  # c\n', 'match:\n  keywords: ["é, ü", "new"]  # c\n'),
        ("match:\n  keywords: [\n    old,\n    b,\n  ]\n", 'match:\n  keywords: [\n    b,\n    "new",\n  ]\n'),
        ("match:\n  keywords: old\n", 'match:\n  keywords: ["new"]\n'),
        ("match: {keywords: [old]}\n", 'match: {keywords: ["new"]}\n'),
        ("match:\n  tools: [a]\n\nx: 1\n", 'match:\n  tools: [a]\n  keywords:\n    - "new"\n\nx: 1\n'),
        ("match:\n  keywords:\n", 'match:\n  keywords: ["new"]\n'),
        ("x: 1\n", 'x: 1\nmatch:\n  keywords:\n    - "new"\n'),
    ],
)
def test_changes_only_the_bytes_that_it_must_and_only_once(before, after, newline):
    before, after = before.replace("\n", newline), after.replace("\n", newline)
    assert edit_list(before, KEYWORDS, ["new"], ["old"]) == after
    assert edit_list(after, KEYWORDS, ["new"], ["old"]) == after


def test_an_emptied_list_is_not_null():
    assert edit_list("a:\n  - x\nb: 1\n", ("a",), remove=["x"]) == "a: []\nb: 1\n"


@pytest.mark.parametrize(
    "text", ["a: &k [old]\nmatch:\n  keywords: *k\n", "match: {keywords: [old]}\nmatch: {keywords: [old]}\n"]
)
def test_what_cannot_be_edited_safely_is_refused(text):
    with pytest.raises(HeldBack):
        edit_list(text, KEYWORDS, ["new"], ["old"])


words = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=12).filter(str.strip)


@given(st.lists(words, min_size=2, max_size=5, unique=True), st.sampled_from(["flow", "  - ", "    - "]), st.data())
def test_any_keywords_survive_an_edit(keywords, style, data):
    new, *old = keywords
    gone = data.draw(st.sampled_from(old))
    listed = (
        f" [{', '.join(map(quoted, old))}]" if style == "flow" else "".join(f"\n{style}{quoted(k)} # c" for k in old)
    )
    lesson = parse_lesson("lessons/a.md", f"---\nmatch:\n  keywords:{listed}\n---\n# A\n")
    edited = lesson_edits.rekey(lesson, LIBRARY, [new], [gone]).after
    assert list(parse_lesson("a", edited).keywords) == [word for word in old if word != gone] + [new]
    assert edited.count("---") == 2


@given(words)
def test_any_value_reads_back(value):
    assert YAML(typ="safe").load(set_value("a: 1\n", ("b", "c"), quoted(value))) == {"a": 1, "b": {"c": value}}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '---\nmeta:\n  status: draft\nstatus: "active" # c\n---\nB',
            "---\nmeta:\n  status: draft\nstatus: archived # c\n%s\n---\nB",
        ),
        ("\ufeff---\r\na: 1\r\n---\r\nB", "\ufeff---\r\na: 1\r\nstatus: archived\r\n%s\r\n---\r\nB"),
        ("# No frontmatter\n", "---\nstatus: archived\n%s\n---\n# No frontmatter\n"),
    ],
)
def test_archiving_sets_the_top_level_status(before, after):
    edited = lesson_edits.archive(parse_lesson("lessons/a.md", before), LIBRARY, "why").after
    assert edited == after % 'archived_reason: "lesson-lifecycle: why"'


def test_a_lesson_with_globs_cannot_be_archived():
    with pytest.raises(HeldBack, match="globs"):
        lesson_edits.archive(parse_lesson("lessons/a.md", "---\nglobs: *.py\n---\n"), LIBRARY, "why")


@pytest.mark.parametrize("dashes", range(3, 9))
def test_no_run_of_dashes_can_cut_the_frontmatter(dashes):
    assert "---" not in quoted("-" * dashes)
    assert YAML(typ="safe").load(quoted("-" * dashes)) == "-" * dashes
