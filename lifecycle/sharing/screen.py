"""The last look at each row before it is shared.

A row is written long before anybody knows what the remote will have, so the choice is made here.
"""

import json
import posixpath
from collections import defaultdict
from functools import cache, partial
from typing import Any

import msgspec

from lifecycle.recorder import opt_outs
from lifecycle.sharing.privacy import NAMELESS
from lifecycle.sharing.published import Published
from lifecycle.workspace.config import Config
from lifecycle.workspace.log_branch import Lines
from lifecycle.workspace.masking import masked
from lifecycle.workspace.matcher import OTHER_ROUTES
from lifecycle.workspace.records import LABELS, split_journal_path

Row = dict[str, Any]

_HELD = "held"  # marks the rest of a row whose other part has been shared
_MENTIONS = ("withheld", "matched", "trials", "lessons")
_LABELS = (*LABELS, "judge_model")
# What the rest of a row needs in order to be read.
_HEAD = ("v", "ts", "session_id", "epsilon", "run", "past", "grader", "rubric", "judge_model")


def is_held(line: bytes) -> bool:
    return line.endswith(json.dumps({_HELD: True}).removeprefix("{").encode())


class Screen:
    def __init__(self, root: str, config: Config, published: Published) -> None:
        self.published = published
        self._manifest = config.manifest
        self._private = opt_outs.marked(root, "private")
        self._unsynced = opt_outs.marked(root, "unsynced")
        self._has = cache(self._look_for_file)
        self._public_routes = cache(self._look_for_routes)
        self._masked = cache(masked)

    def split(self, lines: Lines) -> tuple[Lines, Lines]:
        """What may be shared now, and what stays here until the remote has what it names."""
        shared: Lines = defaultdict(list)
        held: Lines = defaultdict(list)
        for folder, candidates in lines.items():
            workspace = posixpath.dirname(folder)
            if workspace and not self.published.has_folder(workspace):
                held[folder] = candidates
                continue
            for line in candidates:
                now, later = self._split_line(line, workspace)
                if now:
                    shared[folder].append(now)
                if later:
                    held[folder].append(later)
        return shared, held

    def _split_line(self, line: bytes, workspace: str) -> tuple[bytes, bytes]:
        """Either part may be empty."""
        try:
            row = msgspec.json.decode(line, type=Row)
            if row["session_id"] in self._private:
                return b"", b""
            if row["session_id"] in self._unsynced:
                return b"", line
            public, rest = self._split_row(row, workspace)
        except (msgspec.DecodeError, AttributeError, KeyError, TypeError):
            return b"", line  # nobody can tell what it names
        if public == row and _HELD not in row:
            return line, b""
        was_split_before = public.pop(_HELD, False)  # so the remote has its other fields
        has_news = _names_a_file(public) or not was_split_before
        now = json.dumps(public).encode() if has_news else b""
        later = json.dumps(rest | {_HELD: True}).encode() if _names_a_file(rest) else b""
        return now, later

    def _split_row(self, row: Row, workspace: str) -> tuple[Row, Row]:
        has = partial(self._has, workspace)
        public = dict(row)
        rest = {name: row[name] for name in _HEAD if name in row}
        for name in filter(row.__contains__, _MENTIONS):
            public[name], rest[name] = self._split_mentions(row[name], workspace)
        if "checks" in row:
            public["checks"] = {path: item for path, item in row["checks"].items() if has(path)}
            rest["checks"] = {path: item for path, item in row["checks"].items() if not has(path)}
        if "journal_path" in row and not self._has_journal(workspace, row["journal_path"]):
            rest["journal_path"] = public.pop("journal_path")
        if "lessons" in row.get("bundle", ()):
            members = list(filter(has, row["bundle"]["lessons"]))
            public["bundle"] = row["bundle"] | {"lessons": members}
        public |= {name: self._masked(row[name]) for name in _LABELS if row.get(name)}
        return public, rest

    def _split_mentions(self, mentions: list[Row], workspace: str) -> tuple[list[Row], list[Row]]:
        public = []
        rest = []
        for mention in mentions:
            if not self._has(workspace, mention["path"]):
                rest.append(mention)
            elif mention.get("matched_by"):
                routes = self._public_routes(workspace, mention["path"], *mention["matched_by"])
                public.append(mention | {"matched_by": routes})
            else:
                public.append(mention)
        return public, rest

    def _look_for_file(self, workspace: str, path: str) -> bool:
        return path == NAMELESS.path or self.published.has(posixpath.join(workspace, path))

    def _has_journal(self, workspace: str, logged: str) -> bool:
        path, heading = split_journal_path(logged)
        if heading:
            return self.published.has_phrase(posixpath.join(workspace, path), heading)
        return self._has(workspace, path)

    def _look_for_routes(self, workspace: str, lesson: str, *routes: str) -> list[str]:
        """Without the keywords that were only ever in a local edit of the lesson."""
        files = [posixpath.join(workspace, path) for path in (lesson, self._manifest)]
        public = []
        for route in routes:
            kind = next(filter(route.startswith, OTHER_ROUTES), "")
            phrase = route.removeprefix(kind)
            if not phrase or any(self.published.has_phrase(file, phrase) for file in files):
                public.append(route)
            elif kind:
                public.append(kind)
        return public


def _names_a_file(row: Row) -> bool:
    return any(map(row.get, (*_MENTIONS, "checks", "journal_path")))
