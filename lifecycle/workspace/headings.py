"""Markdown, cut at its headings."""

import re

SPACE = r"[^\S\r\n]"  # also a no-break one, which text gains when it is pasted


def sections(markdown: str, levels: range) -> list[tuple[str, str]]:
    """Each heading of those levels, with the text under it. A comment in a code block is none."""
    marks = f"#{{{levels[0]},{levels[-1]}}}"
    code_or_heading = rf"(?ms)^```.*?^```|^{marks}{SPACE}+(?P<name>[^\n]+)$"
    headings = [found for found in re.finditer(code_or_heading, markdown) if found["name"]]
    ends = [heading.start() for heading in headings[1:]] + [len(markdown)]
    return [
        (heading["name"].strip(), markdown[heading.end() : end])
        for heading, end in zip(headings, ends, strict=False)
    ]
