import re

from hypothesis import given
from hypothesis import strategies as st

from lifecycle.recorder import matching
from lifecycle.recorder.index import Entry
from lifecycle.workspace.matcher import keyword_matches

KEYWORDS = st.text("ab -é*", min_size=1, max_size=6).filter(
    lambda keyword: keyword.strip() not in ("", "*")
)
TEXTS = st.text("ab -é\n", max_size=20)


@given(KEYWORDS, TEXTS)
def test_a_wildcard_stands_for_any_run_of_word_characters(keyword, text):
    expression = r"\w*".join(re.escape(part) for part in keyword.strip().split("*") if part)
    assert keyword_matches(keyword, text) == bool(re.search(expression, text))


def test_a_wildcard_that_would_stall_an_expression_gets_its_true_answer():
    keyword = "a*a*a*a*a*a*a*a*a*a*b"
    near_misses = "a" * 5000 + "! b "
    assert not keyword_matches(keyword, near_misses)
    assert keyword_matches(keyword, near_misses + "a" * 10 + "b")


@given(st.lists(KEYWORDS.filter(lambda keyword: keyword.strip("* ")), max_size=4), TEXTS)
def test_a_long_text_matches_what_a_short_one_does(keywords, text):
    lesson = Entry(*[""] * len(Entry._fields))._replace(keywords=keywords, weight=0)
    assert matching.match([lesson], text + "\n" * 20_000) == matching.match([lesson], text)
