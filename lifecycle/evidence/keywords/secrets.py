"""Keeps sessions' secrets out of the phrases and lines that are taken from them.

To mask all the text would take too long, so only what is about to be used is masked.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from lifecycle.evidence.keywords.line_kinds import plain
from lifecycle.evidence.keywords.text_index import TextIndex
from lifecycle.workspace.coins import Ints
from lifecycle.workspace.masking import Secrets
from lifecycle.workspace.matcher import anchor

_NAMES = ("pass", "pwd", "secret", "token", "key", "auth", "://")
_LINES_OF_A_PHRASE = 100  # by judgement


@dataclass(frozen=True)
class SessionSecrets:
    index: TextIndex
    _of_sessions: dict[int, Secrets] = field(default_factory=dict)
    _is_free: dict[str, bool] = field(default_factory=dict)  # by phrase

    def mask(self, line: str, session: int) -> str:
        """The line may be the end of a result that was cut."""
        if session not in self._of_sessions:
            text = plain("\n".join(self.index.by_session[session].lines))
            self._of_sessions[session] = Secrets([text])
        return self._named.mask(self._of_sessions[session].mask_excerpt(line))

    def free_of_them(self, phrases: Iterable[str]) -> list[str]:
        """Those of which no part is a secret."""
        return [phrase for phrase in phrases if self._survives_masking(phrase)]

    def _survives_masking(self, phrase: str) -> bool:
        if phrase not in self._is_free:
            lines = self.index.search_in.lines_with(phrase)[:_LINES_OF_A_PHRASE]
            text = f"{phrase}\n{self._text(lines)}"
            left = self._named.mask(text).lower().count(anchor(phrase))
            self._is_free[phrase] = left >= text.lower().count(anchor(phrase))
        return self._is_free[phrase]

    @cached_property
    def _named(self) -> Secrets:
        """One session may name a secret that stands bare in another."""
        return Secrets([self._text(self.index.search_in.lines_with(*_NAMES))])

    def _text(self, lines: Ints) -> str:
        return plain("\n".join(self.index.lines[line] for line in lines.tolist()))
