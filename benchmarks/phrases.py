"""Prints the phrases that each lesson would be given, over a folder of real transcripts.

Which sessions match is real. The log is made up from that, with no coins and no grades, so that
every lesson is asked for phrases, whatever its verdict would have been.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path

from lifecycle.cli.pipeline import measure
from lifecycle.evidence.survey import survey
from lifecycle.workspace.config import Config
from lifecycle.workspace.library import load_library
from lifecycle.workspace.phrase_search import PhraseSearch
from lifecycle.workspace.times import Window
from lifecycle.workspace.transcripts import pieces

START = 1_780_000_000
SECONDS_APART = 3600


def build(root: Path, transcripts: Path, lessons: Path) -> None:
    shutil.copytree(transcripts, root / "transcripts")
    shutil.copytree(lessons, root / "lessons")
    library = load_library(str(root), Config(lesson_dirs=("lessons",)))
    search = PhraseSearch(keyword for lesson in library.lessons for keyword in lesson.keywords)
    log = []
    records = []
    for number, path in enumerate(sorted((root / "transcripts").glob("*.jsonl"))):
        texts = [text for kind, text in pieces(path.read_bytes().splitlines()) if kind != "reply"]
        found = set(search.found_in("\n".join(texts)))
        matched = []
        for lesson in library.lessons:
            keywords = sorted(found.intersection(lesson.keywords))
            if keywords:
                matched.append({"path": lesson.path, "matched_by": keywords})
        head = {"ts": START + SECONDS_APART * number, "session_id": path.stem}
        log.append(head | {"epsilon": 0, "matched": matched, "withheld": []})
        records.append({"session_id": path.stem, "trajectory_path": f"transcripts/{path.name}"})
    for name, rows in (("lesson-dropout/log", log), ("sessions/session-records", records)):
        file = root / "state" / f"{name}.jsonl"
        file.parent.mkdir(parents=True)
        file.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    for command in (["init", "--quiet"], ["add", "--all"]):
        subprocess.run(["git", *command], cwd=root, check=True)


def review(root: Path, judge: str) -> None:
    (root / "config.toml").write_text(f"[lifecycle.recorder]\njudge = {json.dumps(judge)}\n")
    subprocess.run([sys.executable, "-m", "lifecycle", "on"], cwd=root, check=True)
    names = [path.name for path in sorted((root / "lessons").glob("*.md"))]
    subprocess.run([sys.executable, "-m", "lifecycle", "keywords", *names], cwd=root, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path, help="of Claude Code or gptme, one in each file")
    parser.add_argument("lessons", type=Path)
    parser.add_argument("workspace", type=Path, help="it is made if it is not there")
    parser.add_argument("--judge", help="a command, as for `recorder.judge`")
    args = parser.parse_args()
    root = args.workspace.resolve()
    if not root.exists():
        build(root, args.transcripts, args.lessons)
    if args.judge:
        review(root, args.judge)
    for case in survey(measure(str(root), Window())).active:
        print(case.lesson.path, list(case.lesson.keywords))
        for phrase in case.replayed_phrases(case.lesson.keywords, case.finding.match_rate, set()):
            print(f"  {phrase.text!r}: {phrase.grounds}, adds {phrase.missed} sessions")
            for line in case.matching_lines(phrase.text):
                print(f"      {line}")


if __name__ == "__main__":
    main()
