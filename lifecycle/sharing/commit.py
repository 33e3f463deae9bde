"""`collect --commit`: the logs on the current branch, for a repository with no logs branch."""

import os
from collections.abc import Iterator

import msgspec

from lifecycle.recorder import opt_outs
from lifecycle.sharing import published
from lifecycle.sharing.gather import EXPORTS
from lifecycle.sharing.screen import Screen
from lifecycle.sharing.sync import lock_file
from lifecycle.workspace import git
from lifecycle.workspace.config import Config
from lifecycle.workspace.disk import locked
from lifecycle.workspace.edits import write_file
from lifecycle.workspace.events import Line
from lifecycle.workspace.files import LogFile, log_files, read_files
from lifecycle.workspace.places import prefix_of, repository_of, within
from lifecycle.workspace.records import RECORD_DECODER, parse_record
from lifecycle.workspace.session_ids import digest, public_id
from lifecycle.workspace.stored import find_stored
from lifecycle.workspace.unsynced import Kind

_MESSAGE = "Record lesson logs"
_LINE_DECODER = msgspec.json.Decoder(Line, strict=False)
_NAME_LENGTH = 16


def commit_logs(root: str, config: Config) -> int:
    """Commit the logs and nothing else, whatever is staged. Returns how many files that was.

    They also stay where they were, so a commit that is reset or rebased away loses nothing.
    """
    folders: dict[Kind, str] = {
        "coins": config.dropout_dir,
        "injections": config.trajectory_dir,
        "grades": config.grades_dir,
    }
    with locked(lock_file(root)):
        opt_outs.unmark_all(root, "unsynced")
        stored = find_stored(root)
        tracked = git.tracked_files(root)
        screen = Screen(root, config, published.committed(repository_of(root) or root))
        paths = []
        for kind, folder in folders.items():
            # Of a file that its owner does not track, only our copy is committed, which has
            # nothing private in it.
            committed = [
                path
                for path in log_files(root, folder)
                if path in tracked or within(path, f"{folder}/{EXPORTS}")
            ]
            known = {
                key
                for file in read_files(root, committed)
                for key, _ in _keyed_lines(file, kind, config)
            }
            lines = []
            for file in stored.files(kind):
                lines += [
                    line for key, line in _keyed_lines(file, kind, config) if key not in known
                ]
            on_the_branch = prefix_of(root) + kind
            shared, _ = screen.split({on_the_branch: lines})
            paths += committed + _export(root, folder, shared[on_the_branch])
        unchanged = git.files_as_in(root, "HEAD")
        paths = [path for path in paths if path not in unchanged]
        if paths:
            _commit(root, paths, list(folders.values()))
    return len(paths)


def _keyed_lines(file: LogFile, kind: Kind, config: Config) -> Iterator[tuple[object, bytes]]:
    """Each good line, with what it has in common with its copies."""
    for line in file.data.splitlines():
        try:
            if kind == "grades":
                yield (
                    parse_record(RECORD_DECODER.decode(line), config.grade, file.name, 0).content,
                    line,
                )
            else:
                event = _LINE_DECODER.decode(line)
                yield (public_id(str(event.session_id)), event.ts), line
        except (msgspec.DecodeError, ValueError, RecursionError):
            continue


def _export(root: str, folder: str, lines: list[bytes]) -> list[str]:
    """The file is named by its contents, so that two clones never conflict."""
    if not lines:
        return []
    text = b"\n".join(dict.fromkeys(lines)).decode() + "\n"
    path = f"{folder}/{EXPORTS}/{digest(text).hex()[:_NAME_LENGTH]}.jsonl"
    write_file(root, path, text)
    return [path]


def _commit(root: str, paths: list[str], folders: list[str]) -> None:
    """By folder, less its other changes: git tries each pathspec on each file."""
    git.require(root, "update-index", "--add", "-z", "--stdin", stdin=_listed(paths))
    folders = [folder for folder in folders if any(within(path, folder) for path in paths)]
    pathspecs = [f":(literal){folder}" for folder in folders]
    changed = set()
    for compared in ([], ["--cached"]):
        options = ["--name-only", "--no-renames", "--relative", "-z", *compared]
        changed.update(git.ask_list(root, "diff", *options, "--", *pathspecs))
    pathspecs += [f":(exclude,literal){path}" for path in changed.difference(paths)]
    command = ["commit", "--quiet", "--only", "--message", _MESSAGE]
    command += ["--pathspec-from-file=-", "--pathspec-file-nul"]
    answer = git.run(root, *command, stdin=_listed(pathspecs), with_hooks=True)
    if not answer.succeeded:
        raise git.failure("commit", answer.said)


def _listed(items: list[str]) -> bytes:
    return os.fsencode("".join(f"{item}\0" for item in items))
