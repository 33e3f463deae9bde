"""The JSON files that we keep for ourselves in a clone."""

from contextlib import suppress
from typing import TypeVar

import msgspec

Content = TypeVar("Content")


def read_private(path: str, form: type[Content]) -> Content:
    """An empty one, if the file is missing or is not of that form."""
    with suppress(OSError, msgspec.DecodeError), open(path, "rb") as file:
        return msgspec.json.decode(file.read(), type=form)
    return form()
