import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.actions.editing import lesson_edits
from lifecycle.actions.editing.splice import quoted
from lifecycle.actions.interface import HeldBack
from lifecycle.workspace.lesson import parse_lesson
from lifecycle.workspace.library import Library

KEYWORDS, LIBRARY = ("match", "keywords"), Library(["lessons"], ["lessons"], [])


words = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=12).filter(str.strip)


@given(
    st.lists(words, min_size=2, max_size=5, unique=True),
    st.sampled_from(["flow", "  - ", "    - "]),
    st.data(),
)
def test_any_keywords_survive_an_edit(keywords, style, data):
    new, *old = keywords
    gone = data.draw(st.sampled_from(old))
    listed = (
        f" [{', '.join(map(quoted, old))}]"
        if style == "flow"
        else "".join(f"\n{style}{quoted(k)} # c" for k in old)
    )
    lesson = parse_lesson("lessons/a.md", f"---\nmatch:\n  keywords:{listed}\n---\n# A\n")
    edited = lesson_edits.set_keywords(lesson, LIBRARY, [new], [gone]).after
    assert list(parse_lesson("a", edited).keywords) == [word for word in old if word != gone] + [
        new
    ]
    assert edited.count("---") == 2


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '---\nmeta:\n  status: draft\nstatus: "active" # c\n---\nB',
            "---\nmeta:\n  status: draft\nstatus: archived # c\n%s\n---\nB",
        ),
        (
            "\ufeff---\r\na: 1\r\n---\r\nB",
            "\ufeff---\r\na: 1\r\nstatus: archived\r\n%s\r\n---\r\nB",
        ),
        ("# No frontmatter\n", "---\nstatus: archived\n%s\n---\n# No frontmatter\n"),
    ],
)
def test_archiving_sets_the_top_level_status(before, after):
    edited = lesson_edits.archive(parse_lesson("lessons/a.md", before), LIBRARY, "why").after
    assert edited == after % 'archived_reason: "lesson-lifecycle: why"'


def test_a_lesson_with_globs_cannot_be_archived():
    with pytest.raises(HeldBack, match="globs"):
        lesson_edits.archive(
            parse_lesson("lessons/a.md", "---\nglobs: *.py\n---\n"), LIBRARY, "why"
        )


@pytest.mark.parametrize(
    "written", ['"code, research, triage"', "[code, TriAge, research]", '["code,triage", research]']
)
def test_categories_are_cut_however_they_are_spelled(written):
    lesson = parse_lesson("lessons/a.md", f"---\nmatch:\n  session_categories: {written}\n---\n")
    edit = lesson_edits.set_categories(lesson, LIBRARY, ["code", "research"])
    assert sorted(parse_lesson(edit.path, edit.after).categories) == ["code", "research"]
