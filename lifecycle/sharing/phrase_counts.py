"""Stores which of the repository's own phrases came up in each recent session.

That lets CI replay keywords, while the text stays on this machine. A phrase is counted only if it
stands in a lesson that the remote already has.
"""

import os
import time
from contextlib import suppress

import msgspec

from lifecycle.evidence.keywords.words import plain_signals, quoted_signals
from lifecycle.harnesses.registry import read_visit
from lifecycle.recorder import opt_outs
from lifecycle.recorder.grading import store_phrases
from lifecycle.recorder.judge.backlog import Transcript
from lifecycle.recorder.session import recall, remembered_sessions
from lifecycle.workspace import git
from lifecycle.workspace.config import Config
from lifecycle.workspace.disk import replace_file
from lifecycle.workspace.library import load_library
from lifecycle.workspace.phrase_search import PhraseSearch
from lifecycle.workspace.places import private_path
from lifecycle.workspace.private_files import read_private
from lifecycle.workspace.records import COUNTED_DAYS
from lifecycle.workspace.session_ids import digest
from lifecycle.workspace.times import DAY


class _Counted(msgspec.Struct):
    stamp: str  # of the transcript and of all the phrases that were looked for
    phrases: list[str]


def count_phrases(root: str, config: Config, base: str) -> None:
    """A session is counted again when it goes on or lessons change. The caller has the lock.

    `base` is the remote's commit, if it has one.
    """
    transcripts = _recent_transcripts(root)
    phrases = _published_phrases(root, config, base) if transcripts and base else []
    if not phrases:
        return
    search = PhraseSearch(phrases)
    looked_for = digest("\n".join(phrases)).hex()
    before = _read(root)
    counted = {}
    for session, transcript in transcripts.items():
        with suppress(OSError):
            stamp = f"{os.path.getsize(transcript.path)} {looked_for}"
            earlier = before.get(session)
            is_current = earlier and earlier.stamp == stamp
            found = earlier.phrases if earlier and is_current else _found_in(transcript, search)
            if earlier is None or found != earlier.phrases:
                store_phrases(root, session, found)
            counted[session] = _Counted(stamp, found)
    replace_file(_file(root), msgspec.json.encode(counted))


def _recent_transcripts(root: str) -> dict[str, Transcript]:
    since = time.time() - COUNTED_DAYS * DAY
    transcripts = {}
    for session in sorted(set(remembered_sessions(root)) - opt_outs.marked(root, "private")):
        with suppress(OSError, ValueError):
            memory = recall(root, session)
            if memory and memory.is_logged and os.path.getmtime(memory.transcript) > since:
                transcripts[session] = Transcript(memory.harness, memory.transcript)
    return transcripts


def _published_phrases(root: str, config: Config, base: str) -> list[str]:
    library = load_library(root, config)
    published = git.files_as_in(root, base)
    for submodule in {lesson.submodule for lesson in library.lessons} - {""}:
        unchanged = git.files_as_in(os.path.join(root, submodule), "HEAD")
        published |= {f"{submodule}/{path}" for path in unchanged}
    phrases: set[str] = set()
    for lesson in library.lessons:
        if lesson.active and not lesson.is_native and lesson.file in published:
            phrases.update(lesson.keywords, quoted_signals(lesson), plain_signals(lesson))
    return sorted(phrases)


def _found_in(transcript: Transcript, search: PhraseSearch) -> list[str]:
    found: set[str] = set()
    read_visit(transcript, lambda text: found.update(search.found_in(text)))
    return sorted(found)


def _read(root: str) -> dict[str, _Counted]:
    return read_private(_file(root), dict[str, _Counted])


def _file(root: str) -> str:
    return private_path(root, "phrase-counts.json")
