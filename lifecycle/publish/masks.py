"""Masks the secrets in what is written to GitHub."""

import re
from functools import cached_property

from lifecycle.text import CODE_SPAN
from lifecycle.workspace.library import Library
from lifecycle.workspace.masking import Secrets

_DIFF = re.compile(r"(?ms)^(`{3,})diff\n.*?\n\1$")


class Masks:
    """A lesson's text is cut by the time that it is here, so its secrets are learnt beforehand."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def in_text(self, text: str) -> str:
        return self._secrets.mask_excerpt(text)

    def in_markdown(self, text: str) -> str:
        """Users' words stand only in code spans, which stay closed. A diff must still apply."""
        parts = []
        position = 0
        for diff in _DIFF.finditer(text):
            parts += [CODE_SPAN.sub(self._in_span, text[position : diff.start()]), diff[0]]
            position = diff.end()
        return "".join([*parts, CODE_SPAN.sub(self._in_span, text[position:])])

    def _in_span(self, span: re.Match[str]) -> str:
        return f"{span[1]}{self.in_text(span[2])}{span[1]}"

    @cached_property
    def _secrets(self) -> Secrets:
        return Secrets(copy.text for lesson in self._library.lessons for copy in lesson.copies)
