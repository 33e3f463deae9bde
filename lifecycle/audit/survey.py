"""Finds the guidance, counts its use, and looks for each kind of finding."""

import os
from contextlib import suppress
from typing import NamedTuple

from lifecycle.audit import broad, duplicate, oversize, stale, unused
from lifecycle.audit.guidance import Piece, find_guidance
from lifecycle.audit.interface import Finding, Subject
from lifecycle.audit.use import Counting
from lifecycle.harnesses.local import LocalTranscripts
from lifecycle.workspace import git
from lifecycle.workspace.config import load_config
from lifecycle.workspace.history import History
from lifecycle.workspace.identity import identify
from lifecycle.workspace.library import load_library
from lifecycle.workspace.policy import load_manifest, protection, reads_as_guard_rail
from lifecycle.workspace.worktrees import Worktrees

_FINDERS = (stale.find, duplicate.find, oversize.find, broad.find, unused.find)


class Audit(NamedTuple):
    subject: Subject
    findings: list[Finding]  # the costliest first
    problems: list[str]  # with files that could not be read


def survey(root: str) -> Audit:
    config = load_config(root)
    library = load_library(root, config)
    manifest = load_manifest(root, config.manifest)
    tracked = git.tracked_files(root)
    guidance = find_guidance(root, config, library, tracked)
    pieces = guidance.pieces
    transcripts = sorted(LocalTranscripts(root).by_session.values())
    births = _births(root, {piece.file for piece in pieces}, tracked) if transcripts else {}
    identities = identify(library, History())
    counting = Counting(pieces, library.lessons, identities, Worktrees(root), births)

    def is_guard_rail(piece: Piece) -> bool:
        lesson = piece.lesson
        if lesson is None:
            return False
        return bool(protection(lesson, config, manifest) or reads_as_guard_rail(lesson, config))

    subject = Subject(root, tracked, pieces, counting.count(transcripts), is_guard_rail)
    findings = [finding for find in _FINDERS for finding in find(subject)]
    problems = [problem.message for problem in library.problems] + guidance.faults
    return Audit(subject, sorted(findings, key=lambda finding: -finding.tokens), problems)


def _births(root: str, files: set[str], tracked: set[str]) -> dict[str, float]:
    """When each file came. One that came with the first commit may be older, and is left out."""
    births = {}
    folders = sorted({f":(literal){file.partition('/')[0]}" for file in files & tracked})
    options = ("--diff-filter=A", "--no-renames", "--relative", "--name-only", "-z")
    log = git.ask_list(root, "log", *options, "--format=/%at %P", "--", *folders) if folders else []
    moment = 0.0
    for item in log:  # the newest first
        if item.startswith("/"):
            time, _, parents = item.removeprefix("/").partition(" ")
            moment = float(time) if parents else 0.0
        else:
            births[item.lstrip("\n")] = moment
    for file in files - tracked if tracked else ():
        with suppress(OSError):
            is_in_a_submodule = file.partition("/")[0] in tracked
            births[file] = 0.0 if is_in_a_submodule else os.path.getmtime(os.path.join(root, file))
    return births
