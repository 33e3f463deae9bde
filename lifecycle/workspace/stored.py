"""The logs that are kept outside the working tree: on the logs branch, or waiting to be synced."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from lifecycle.workspace import git, log_branch, unsynced
from lifecycle.workspace.files import LogFile
from lifecycle.workspace.places import prefix_of
from lifecycle.workspace.unsynced import KINDS, Kind


@dataclass(frozen=True)
class StoredLogs:
    root: str
    shared: str  # the commit that the remote was last seen to have
    waiting: dict[Kind, list[LogFile]]  # what this clone has besides

    @property
    def exist(self) -> bool:
        return bool(self.shared) or any(self.waiting.values())

    def waiting_rows(self) -> Iterator[bytes]:
        for files in self.waiting.values():
            for file in files:
                yield from file.data.splitlines()

    def sizes(self, kind: Kind) -> Iterator[int]:
        """Of the files that were shared."""
        for blob in log_branch.blobs(self.root, self.shared, prefix_of(self.root) + kind):
            yield blob.size

    def files(self, kind: Kind) -> Iterator[LogFile]:
        yield from log_branch.read_files(self.root, self.shared, prefix_of(self.root) + kind)
        yield from self.waiting[kind]


def find_stored(root: str) -> StoredLogs:
    """Places are read in the order that lines move through them, so a running sync hides none."""
    recent = {kind: unsynced.read(root, kind) for kind in KINDS}
    local = git.commit_of(root, log_branch.LOCAL)
    shared = git.commit_of(root, log_branch.TRACKING) or git.commit_of(root, log_branch.HEAD)
    unpushed = log_branch.unshared_lines(root, local, shared)
    waiting: dict[Kind, list[LogFile]] = {}
    for kind in KINDS:
        folder = prefix_of(root) + kind
        waiting[kind] = []
        if folder in unpushed:
            waiting[kind].append(
                LogFile(f"{log_branch.LOCAL}:{folder}", b"\n".join(unpushed[folder]))
            )
        for path, data in recent[kind].items():
            waiting[kind].append(LogFile(f"unsynced/{os.path.basename(path)}", data))
    return StoredLogs(root, shared, waiting)
