"""Looks for many keywords at once in one text after another, as the recorder would match them."""

from collections import defaultdict
from collections.abc import Iterable

from ahocorasick_rs import BytesAhoCorasick, Implementation

from lifecycle.workspace.matcher import anchor, keyword_matches


class PhraseSearch:
    def __init__(self, keywords: Iterable[str], *, is_for_one_text: bool = False) -> None:
        by_anchor = defaultdict(list)
        for keyword in dict.fromkeys(keywords):
            by_anchor[anchor(keyword)].append(keyword)
        by_anchor.pop("", None)
        self._keywords = list(by_anchor.values())
        anchors = [text.encode(errors="replace") for text in by_anchor]
        # The one is quicker to build, and the other to run.
        kind = Implementation.NoncontiguousNFA if is_for_one_text else Implementation.DFA
        self._automaton = BytesAhoCorasick(anchors, implementation=kind)

    def found_in(self, text: str) -> list[str]:
        lowered = text.lower()
        hits = self._automaton.find_matches_as_indexes(
            lowered.encode(errors="replace"), overlapping=True
        )
        found = []
        for number in {hit[0] for hit in hits}:
            for keyword in self._keywords[number]:
                if "*" not in keyword or keyword_matches(keyword, lowered):
                    found.append(keyword)
        return found
