from hypothesis import given
from hypothesis import strategies as st

from lifecycle.actions.editing.merging import merged

texts = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n"])).map("".join)


@given(texts, texts)
def test_a_change_on_one_side_or_the_same_on_both_is_taken(common, changed):
    assert merged(common, changed, common) == changed
    assert merged(common, common, changed) == changed
    assert merged(common, changed, changed) == changed


@given(texts, texts, texts)
def test_the_sides_can_be_swapped(common, ours, theirs):
    assert merged(common, ours, theirs) == merged(common, theirs, ours)


def test_changes_to_neighbouring_lines_both_stand_and_those_to_one_line_conflict():
    assert merged("a\nb\n", "A\nb\n", "a\nB\n") == "A\nB\n"
    assert merged("a\nb\n", "A\nb\n", "X\nb\n") is None
    assert merged("a\n", "a\nb\n", "a\nc\n") is None
