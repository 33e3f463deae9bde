"""Times the commands as users call them, on simulated workspaces of many shapes."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.decisions import make
from benchmarks.simulation.world import WORLDS, World
from tests.support.github import GitHub
from tests.support.judged import Judged
from tests.support.repo import Repo

LIFECYCLE = str(Path(sys.executable).with_name("lifecycle"))
LOGS = "refs/remotes/origin/lesson-logs"
FORMATS = ("text", "markdown", "json")


def measure(
    command: list[str], root: Path, runs: int = 3, stdin: Callable[[int], str] = str, **env: str
) -> tuple[float, float]:
    """The median of the seconds, and the peak memory in MB."""
    seconds, peak = [], 0.0
    for run in range(runs):
        with tempfile.TemporaryFile("w+") as given:
            given.write(stdin(run))
            given.seek(0)
            start = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=root, stdin=given, stdout=subprocess.DEVNULL, env=os.environ | env
            )
            _, status, usage = os.wait4(process.pid, 0)
        assert not status or command[1] in ("doctor", "lint"), command  # they may find faults
        seconds.append(time.perf_counter() - start)
        peak = max(peak, usage.ru_maxrss / 1024)
    return statistics.median(seconds), peak


def show(label: str, result: tuple[float, float], note: str = "") -> float:
    print(f"{label:44}{result[0]:8.3f} s {result[1]:7.0f} MB  {note}", flush=True)
    return result[0]


def write(world: World, seed: int, root: Path) -> None:
    make(world, seed, root)


def build(
    world: World, root: Path, change: Callable[[Path], None] | None = None, seed: int = 0
) -> Path:
    """In another process, since a child's peak memory starts from its parent's."""
    if not root.exists():
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write, world, seed, root).result()
            if change:
                pool.submit(change, root).result()
    return root


def ratios(folder: Path) -> None:
    field, tenfold = (build(WORLDS[name], folder / name) for name in ("field", "tenfold"))
    peer = show(
        "field: pandas and tea-tasting",
        measure([sys.executable, str(Path(__file__).with_name("peer.py")), "."], field, 5),
    )
    ours = measure([LIFECYCLE, "plan"], field, 5)
    show("field: plan", ours, f"{peer / ours[0]:.1f}x as fast")
    large = measure([LIFECYCLE, "plan"], tenfold, 5)
    show("tenfold: plan", large, f"{large[0] / ours[0]:.1f}x the time of field")
    show("--help", measure([LIFECYCLE, "--help"], field, 15))


def hooks(folder: Path) -> None:
    """Each call is in a new session, matches lessons where it has a text, and logs."""
    field = build(WORLDS["field"], folder / "field")
    floor = show(
        "python importing json, re and pathlib",
        measure([sys.executable, "-c", "import json, re, pathlib"], field, 41),
    )
    show("python alone", measure([sys.executable, "-c", "pass"], field, 41))
    for agent, name, event in hook_events(journal_text(field)):
        result = time_hook(field, 21, event, agent)
        show(f"{agent}: {name}", result, f"{result[0] / floor:.1f}x the first")


def journal_text(root: Path) -> str:
    return " ".join(path.read_text() for path in sorted((root / "journal").glob("*/*.md"))[:2])


def hook_events(text: str) -> Iterator[tuple[str, str, dict[str, object]]]:
    build_log = "".join(
        f"src/part{line}.py:{line}: passed in 0.{line}s\n" for line in range(27_000)
    )
    call = {
        "hook_event_name": "PostToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "make"},
    }
    for agent in ("claude-code", "codex", "copilot"):
        yield agent, "a prompt", {"hook_event_name": "UserPromptSubmit", "prompt": text}
        for name, output in (("a result", text), ("a megabyte", build_log + text)):
            results = {
                "claude-code": {"tool_response": {"stdout": output}},
                "codex": {"tool_response": output},
                "copilot": {"tool_result": {"text_result_for_llm": output}},
            }
            yield agent, name, call | results[agent]
        yield agent, "the end", {"hook_event_name": "SessionEnd"}
    others = {
        "SessionStart": {"source": "compact"},
        "PreToolUse": {"tool_name": "Agent", "tool_input": {"prompt": text}},
        "PostToolUseFailure": {"error": text},
        "PostToolBatch": {"tool_calls": []},
        "SubagentStart": {"agent_id": "a"},
    }
    for name, fields in others.items():
        yield "claude-code", name, {"hook_event_name": name} | fields


def time_hook(
    root: Path, runs: int, event: dict[str, object] | None = None, agent: str = "claude-code"
) -> tuple[float, float]:
    event = event or {"hook_event_name": "UserPromptSubmit", "prompt": journal_text(root)}
    result = measure(
        [LIFECYCLE, "hook", "--agent", agent],
        root,
        runs,
        lambda run: json.dumps(event | {"session_id": f"timing-{run}"}),
        COPILOT_CLI="1",
    )
    assert not (root / ".git/lifecycle/faults.json").exists()
    for name in ("unsynced", "sessions"):
        shutil.rmtree(root / ".git/lifecycle" / name, ignore_errors=True)
    return result


def many_lessons(root: Path) -> None:
    originals = sorted((root / "lessons").glob("*/*.md"))
    for number in range(5000 - len(originals)):
        source = originals[number % len(originals)]
        source.with_stem(f"{source.stem}-{number}").write_text(
            source.read_text().replace("ed", f"ed{number}")
        )


def long_history(root: Path) -> None:
    """100,000 commits, one in twenty of which edits a lesson."""
    lessons, stream = sorted((root / "lessons").glob("*/*.md")), []
    for number in range(100_000):
        lesson = lessons[number // 20 % len(lessons)]
        path, text = (
            (f"notes/{number % 500}.md", str(number))
            if number % 20
            else (lesson.relative_to(root), f"{lesson.read_text()}{number}\n")
        )
        parent = "from refs/heads/main^0\n" * (number == 0)
        stream.append(
            f"commit refs/heads/main\ncommitter S <s@example.invalid> {1785200000 + number} +0000\n"
            "data 4\nEdit\n"
            f"{parent}M 644 inline {path}\ndata {len(text)}\n{text}\n"
        )
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=root, input="".join(stream), text=True, check=True
    )
    subprocess.run(["git", "reset", "--quiet", "--hard"], cwd=root, check=True)


def long_transcripts(root: Path) -> None:
    """The newest 500 journals become transcripts of 1 MB."""
    records = (root / "state/sessions/session-records.jsonl").read_text()
    for journal in sorted((root / "journal").glob("*/*.md"))[-500:]:
        outputs = (
            "\n".join(
                f"{journal.stem} step {step} line {line} of a long build" for line in range(40)
            )
            for step in range(500)
        )
        rows = [
            {"role": "user", "content": journal.read_text()},
            *({"role": "system", "content": text} for text in outputs),
        ]
        journal.with_suffix(".jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        records = records.replace(journal.name, f"{journal.stem}.jsonl")
    (root / "state/sessions/session-records.jsonl").write_text(records)


def repeat_on_the_branch(root: Path) -> None:
    """The logs move to their branch, in 122 copies under other ids: a million sessions."""

    def git(*arguments: str) -> bytes:
        return subprocess.check_output(["git", *arguments], cwd=root)

    git("init", "--quiet", "--bare", f"{root}.git")
    git("config", "remote.origin.url", f"{root}.git")
    git("push", "--quiet", f"{root}.git", "main")
    subprocess.run([LIFECYCLE, "sync"], cwd=root, check=True, stdout=subprocess.DEVNULL)
    shutil.rmtree(root / "state")
    paths = git("ls-tree", "-r", "--name-only", "lesson-logs").decode().split()
    paths = [path for path in paths if path.endswith(".jsonl")]
    files = {path: git("show", f"lesson-logs:{path}") for path in paths}
    # With no deltas, since real files are no near copies of each other.
    command = ["git", "fast-import", "--quiet", "--depth=0"]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE) as to:
        to.stdin.write(
            f"commit {LOGS}\ncommitter S <s@example.invalid> 1785200000 +0000\n"
            f"data 4\nCopy\nfrom {LOGS}^0\n".encode()
        )
        for copy in range(1, 122):
            for path, original in files.items():
                data = original.replace(b"-4000-8000-", f"-4000-{copy:04}-".encode())
                name = path.replace(".jsonl", f"-{copy}.jsonl")
                to.stdin.write(f"M 644 inline {name}\ndata {len(data)}\n".encode() + data + b"\n")


def shapes(folder: Path) -> None:
    medium = World(sessions=5000, lessons=900, recorder="ours")
    changes = {
        "tiny": None,
        "5,000 lessons": many_lessons,
        "100,000 commits": long_history,
        "long transcripts": long_transcripts,
    }
    for name, change in changes.items():
        root = build(
            medium if change else World(sessions=200, lessons=20), folder / name, change, seed=41
        )
        lesson = str(min((root / "lessons").glob("*/*.md")).relative_to(root))
        commands = [
            [*own, f"--format={form}"]
            for own in (["plan"], ["report"], ["explain", lesson], ["bundles"])
            for form in FORMATS
        ]
        for command in [
            *commands,
            ["report", "--format=html"],
            ["weights"],
            ["doctor"],
            ["lint"],
            ["init", "--dry-run"],
            ["collect"],
            ["apply"],
        ]:
            show(
                f"{name}: {' '.join(command).replace(lesson, '')}",
                measure([LIFECYCLE, *command], root, 1),
            )
        show(f"{name}: hook, after a lesson changed", time_hook(root, 1))
        show(f"{name}: hook", time_hook(root, 9))
        subprocess.run(["git", "checkout", "--quiet", "--", "lessons"], cwd=root, check=True)


def pulls(folder: Path) -> None:
    root = build(WORLDS["field"], folder / "field")
    with tempfile.TemporaryDirectory() as scratch:
        github = GitHub(Path(scratch))
        subprocess.run(["git", "config", "remote.origin.url", github.remote], cwd=root, check=True)
        subprocess.run(["git", "push", "--quiet", github.bare, "main"], cwd=root, check=True)
        for number in range(5000):
            github.add_pull(f"feature-{number}", body="Words. " * 300, state="closed")
        result = measure([LIFECYCLE, "propose"], root, 1, **github.env)
        show(
            "field, 5,000 closed pull requests: propose", result, f"{len(github.traffic)} requests"
        )
        github.stop()


def syncs(folder: Path) -> None:
    """The first sync of a backlog that another hook left, and then those of single sessions."""
    for name in ("field", "tenfold"):
        with tempfile.TemporaryDirectory() as scratch:
            root = shutil.copytree(build(WORLDS[name], folder / name), Path(scratch, "clone"))
            subprocess.run(["git", "init", "--quiet", "--bare", f"{scratch}/origin"], check=True)
            subprocess.run(
                ["git", "config", "remote.origin.url", f"{scratch}/origin"], cwd=root, check=True
            )
            subprocess.run(
                ["git", "push", "--quiet", f"{scratch}/origin", "main"], cwd=root, check=True
            )
            backlog = measure([LIFECYCLE, "sync"], root, 1)
            files = subprocess.check_output(
                ["git", "ls-tree", "-r", "lesson-logs"], cwd=root
            ).splitlines()
            show(f"{name}: sync, the whole backlog", backlog, f"{len(files)} files")
            shutil.rmtree(root / "state")
            later = []
            for number in range(5):
                measure([LIFECYCLE, "grade", f"timing-{number}", "1"], root, 1)
                later.append(measure([LIFECYCLE, "sync"], root, 1))
            show(f"{name}: sync, one more session", statistics.median_low(later))
            show(f"{name}: plan, from the branch", measure([LIFECYCLE, "plan"], root))


def collecting(folder: Path) -> None:
    """Another hook's logs, which nobody has committed yet."""
    for files in (1500, 15_000):
        with tempfile.TemporaryDirectory() as scratch:
            repo = Repo(Path(scratch)).lesson("lock").commit()
            for number in range(files):
                line = {"ts": 1785200000.0 + number, "session_id": f"{number:08x}", "epsilon": 0.2}
                line["withheld"] = [{"path": "lessons/lock.md"}]
                repo.write_rows(f"state/lesson-dropout/{number:08x}.jsonl", [line])
            result = measure([LIFECYCLE, "collect", "--commit"], repo.root, 1)
            show(f"{files:,} files: collect --commit", result)


def judging(folder: Path) -> None:
    """Our own share of the time, with a script in the model's place."""
    for name, sessions, calls in (("usual", 10, 40), ("many", 100, 40), ("long", 1, 20_000)):
        repo = Repo(folder / f"judging-{name}").lesson("lock").commit()
        judged = Judged(repo, folder / f"judge-{name}", "recorder.judge_tokens_per_day = 100000000")
        for session in range(sessions):
            judged.talk(f"timing-{session}")
            judged.files.write_rows(f"timing-{session}.jsonl", tool_rows(calls), append=True)
        megabytes = sum(path.stat().st_size for path in judged.files.root.iterdir()) / 1e6
        note = f"{sessions} sessions, {megabytes:.0f} MB"
        show(
            f"{name}: judge --dry-run", measure([LIFECYCLE, "judge", "--dry-run"], repo.root), note
        )
        show(f"{name}: judge", measure([LIFECYCLE, "judge"], repo.root, 1), note)
        show(f"{name}: judge, with none waiting", measure([LIFECYCLE, "judge"], repo.root))


def auditing(folder: Path) -> None:
    """On 545 lessons, against a script that only decodes each line of the transcripts."""
    root = build(WORLDS["field"], folder / "field")
    decode = "import glob, json\nfor p in glob.glob('*'):\n for line in open(p): json.loads(line)"
    for name, sessions, calls in (
        ("usual", 300, 200),
        ("tenfold", 3000, 200),
        ("short", 10_000, 2),
    ):
        home = folder / f"claude-{name}"
        project = home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root))
        project.mkdir(parents=True)
        text = "".join(json.dumps(row | {"cwd": str(root)}) + "\n" for row in tool_rows(calls))
        for session in range(sessions):
            (project / f"{session}.jsonl").write_text(text)
        floor = show(f"{name}: json.loads", measure([sys.executable, "-c", decode], project))
        ours = measure([LIFECYCLE, "audit"], root, CLAUDE_CONFIG_DIR=str(home))
        size = f"{sessions:,} sessions, {sessions * len(text) / 1e6:,.0f} MB"
        show(f"{name}: audit", ours, f"{ours[0] / floor:.1f}x that; {size}")
        show(f"{name}: plan", measure([LIFECYCLE, "plan"], root, CLAUDE_CONFIG_DIR=str(home)))
        shutil.rmtree(home)
    show("audit, with no transcript", measure([LIFECYCLE, "audit"], root))


def launching(folder: Path) -> None:
    """With `true` in the agent's place."""
    (folder / "claude").symlink_to(shutil.which("true"))
    for rules in (10, 1000):
        repo = Repo(folder / f"rules-{rules}")
        for number in range(rules):
            repo.write(f".claude/rules/{number}.md", f"Do thing number {number}.\n" * 20)
        command = [LIFECYCLE, "run", "--", str(folder / "claude")]
        show(f"{rules} rules: run, after a change", measure(command, repo.commit().root, 1))
        show(f"{rules} rules: run", measure(command, repo.root, 9))


def tool_rows(calls: int) -> Iterator[dict[str, object]]:
    for number in range(calls):
        output = "".join(
            f"src/part{number}.py:{line}: passed in 0.{line}s\n" for line in range(100)
        )
        call = {"type": "tool_use", "id": number, "name": "Bash", "input": {"command": "make"}}
        result = {"type": "tool_result", "tool_use_id": number, "content": output}
        yield {"type": "assistant", "message": {"content": [call]}}
        yield {"type": "user", "message": {"content": [result]}}


def million(folder: Path) -> None:
    root = build(WORLDS["field"], folder / "million", repeat_on_the_branch)
    show("a million sessions: plan", measure([LIFECYCLE, "plan"], root, 1))


def main() -> None:
    suites = {
        suite.__name__: suite
        for suite in (
            ratios,
            hooks,
            shapes,
            syncs,
            collecting,
            pulls,
            judging,
            auditing,
            launching,
            million,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", choices=suites)
    parser.add_argument(
        "--keep", type=Path, help="a folder in which to keep the workspaces for the next run"
    )
    args = parser.parse_args()
    # Installed programs have their bytecode. Without it, the peer takes a second longer.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.suites:
            suites[name]((args.keep or Path(scratch)).resolve())


if __name__ == "__main__":
    main()
