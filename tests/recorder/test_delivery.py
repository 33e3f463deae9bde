from hypothesis import given
from hypothesis import strategies as st

from lifecycle.recorder import delivery
from lifecycle.recorder.index import Entry, Wording

ROOMS = st.sampled_from([delivery.Room(1000, "characters"), delivery.Room(1500, "bytes")])
TEXTS = st.builds(
    lambda piece, times: piece * times,
    st.text("ab \n😀", min_size=1, max_size=5),
    st.integers(1, 300),
)


class Wordings(dict):
    def wording(self, lesson):
        return self[lesson.path]


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=8), ROOMS)
def test_every_lesson_arrives_within_the_room_and_whole_if_all_fit(texts, room):
    index = Wordings(
        {f"{n}.md": Wording(rule + rest, rule) for n, (rule, rest) in enumerate(texts)}
    )
    lessons = [Entry(*[""] * len(Entry._fields))._replace(path=path) for path in index]
    context = delivery.as_context(index, lessons, room)
    whole = delivery.joined(
        [delivery.whole("", path, wording.body) for path, wording in index.items()]
    )
    assert room.holds(context)
    assert all(
        f"*Source: {path}*\n\n{wording.rule[:10]}" in context for path, wording in index.items()
    )
    assert (context == whole) == room.holds(whole)
