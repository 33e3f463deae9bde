"""Settings: `[lifecycle]` in config.toml, and what gptme.toml says about lessons."""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Collection
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from lifecycle.errors import LifecycleError
from lifecycle.text import BOM, quote, quotes
from lifecycle.workspace import places
from lifecycle.workspace.files import read_if_present, read_text
from lifecycle.workspace.metrics import GRADE, LARGEST_EFFECT, Metric
from lifecycle.workspace.times import DAY

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0)]
Settings = TypeVar("Settings", bound=Struct)
_OWN_PATHS = ("dropout_dir", "trajectory_dir", "grades_dir", "manifest")

AUTO = "auto"
_NOT_SET_UP = {"recorder": {"judge": "none"}}  # such a repository proposes nothing to run
# Up to version 0.5, `init` wrote one agent's CLI for the judge of all. No team chose that.
_PICKED_BY_INIT = (
    "claude --print --model haiku --safe-mode --tools '' --no-session-persistence "
    "--output-format json --system-prompt 'You assess records, and answer in JSON.'"
    r"|gptme-util llm generate --output-format json --max-tokens 8000( --model \S+)?"
    "|codex exec --ephemeral --cd / --skip-git-repo-check --sandbox read-only -c approval_policy.*"
    "|copilot -C / --silent --available-tools=none --no-custom-instructions --no-ask-user .*"
)


class GitHub(Struct, frozen=True, forbid_unknown_fields=True):
    base: str = ""
    labels: tuple[str, ...] = ("lessons",)
    reviewers: tuple[str, ...] = ()
    draft: bool = False
    auto_merge: tuple[str, ...] = ()
    signed_commits: bool = False
    max_open: Count = 5
    max_new: Count = 3


class Recorder(Struct, frozen=True, forbid_unknown_fields=True):
    epsilon: Annotated[float, Meta(ge=0, lt=1)] = 0.2
    max_per_prompt: Count = 5
    max_per_tool: Count = 3
    max_per_session: Count = 20
    token_budget: Count = 50_000
    max_withheld_rules: Count = 3
    grader: str = "none"
    judge: str = AUTO
    judge_seconds: Annotated[float, Meta(gt=0, le=DAY)] = 180
    judge_tokens_per_day: Count = 1_000_000
    sync: bool = False
    not_guard_rails: tuple[str, ...] = ()
    withhold_safety: bool = False
    gptme_plugin: bool = True
    gptme_results: bool = False

    @property
    def grader_command(self) -> str:
        """Empty if there is none. "builtin" named a count of commits, which is no grade."""
        return "" if self.grader.strip().lower() in ("none", "builtin") else self.grader.strip()

    @property
    def judge_command(self) -> str:
        """Empty if there is none, and AUTO if each session goes to its own agent."""
        judge = self.judge.strip()
        if judge.lower() == AUTO or re.fullmatch(_PICKED_BY_INIT, judge):
            return AUTO
        return "" if judge.lower() == "none" else judge


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    evidence: Literal["causal", "observational"] = "causal"
    actions: tuple[str, ...] | None = None  # None allows all
    protected: tuple[str, ...] = ()
    min_effect: Annotated[float, Meta(gt=0, lt=LARGEST_EFFECT)] = GRADE.smallest_effect
    max_match_rate: Share = 0.3
    remove_dead_keywords: bool = False
    bundles: bool = False
    grade: str = "trajectory_grade"
    lesson_dirs: tuple[str, ...] = ()
    dropout_dir: str = places.DROPOUT
    trajectory_dir: str = places.TRAJECTORIES
    grades_dir: str = places.GRADES
    records: tuple[str, ...] = (places.RECORDS,)
    manifest: str = places.MANIFEST
    text_dirs: tuple[str, ...] = ()
    always_loaded: tuple[str, ...] = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
    github: GitHub = GitHub()
    recorder: Recorder = Recorder()

    def allows(self, action: str) -> bool:
        return self.actions is None or action in self.actions

    def metric(self, dimension: str) -> Metric:
        return GRADE._replace(name=dimension, smallest_effect=self.min_effect)


class _Lessons(Struct):
    dirs: tuple[str, ...] = ()


class _Prompt(Struct):
    files: tuple[str, ...] = ()


class _Gptme(Struct):
    lessons: _Lessons = msgspec.field(default_factory=_Lessons)
    prompt: _Prompt | str = ""
    files: tuple[str, ...] = ()


def read_toml(root: str, path: str) -> dict[str, Any]:
    try:
        return tomllib.loads((read_if_present(root, path) or "").removeprefix(BOM))
    except (ValueError, RecursionError) as error:
        raise LifecycleError(f"{quote(path)} is not valid TOML: {quote(error)}.") from error


def load_config(root: str) -> Config:
    table = read_toml(root, places.CONFIG).get("lifecycle", _NOT_SET_UP)
    config = _convert(root, places.CONFIG, table, Config)
    gptmes_path = places.gptme_config(root) or places.GPTME_CONFIG
    gptme = _convert(root, gptmes_path, read_toml(root, gptmes_path), _Gptme)
    paths = {key: _inside_path(key, getattr(config, key)) for key in _OWN_PATHS}
    for pattern in config.records:
        _inside_path("records", pattern)
    _require_a_command(root, "judge", config.recorder.judge)
    _require_a_command(root, "grader", config.recorder.grader)
    prompt_files = gptme.prompt.files if isinstance(gptme.prompt, _Prompt) else gptme.files
    return msgspec.structs.replace(
        config,
        lesson_dirs=tuple(map(_tidy, config.lesson_dirs or gptme.lessons.dirs or ["lessons"])),
        always_loaded=config.always_loaded + prompt_files,
        **paths,
    )


def is_set_up(root: str) -> bool:
    return "lifecycle" in read_toml(root, places.CONFIG)


def require_known_actions(root: str, config: Config, known: Collection[str]) -> None:
    lists = {"actions": config.actions or (), "auto_merge": config.github.auto_merge}
    for key, names in lists.items():
        for name in names:
            if name not in known:
                where = _line_with(root, places.CONFIG, key)
                raise LifecycleError(
                    f"{where}: there is no action {quote(name)}, but {quotes(sorted(known))}."
                )


def _require_a_command(root: str, key: str, command: str) -> None:
    try:
        shlex.split(command)
    except ValueError as error:
        where = _line_with(root, places.CONFIG, key)
        raise LifecycleError(f"{where}: `{key}` is not a command: {quote(error)}.") from error


def _tidy(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _inside_path(key: str, written: str) -> str:
    path = _tidy(written)
    if path.startswith(("/", "~")) or places.within(path, ".."):
        raise LifecycleError(
            f"`config.toml`: `{key}` must be a path inside the repository, not {quote(path)}."
        )
    return path


def _convert(root: str, path: str, table: object, kind: type[Settings]) -> Settings:
    try:
        settings = msgspec.convert(table, kind, strict=False)
    except msgspec.ValidationError as error:
        said = str(error)
        key = re.search(r"unknown field `([^`]+)`", said) or re.search(r"(\w+)(?:\[\d+\])?`$", said)
        where = _line_with(root, path, key[1]) if key else quote(path)
        cause = said.replace("Object contains unknown field", "unknown key")
        cause = cause.replace("$.", "").replace("`", "'")
        raise LifecycleError(
            f"{where}: {quote(cause)}. See docs/configuration.md for the settings."
        ) from error
    _refuse_nul(root, path, settings)
    return settings


def _refuse_nul(root: str, path: str, settings: Struct) -> None:
    """No path or argument can hold one."""
    for key, value in msgspec.structs.asdict(settings).items():
        texts = value if isinstance(value, tuple) else [value]
        if isinstance(value, Struct):
            _refuse_nul(root, path, value)
        elif any("\0" in str(text) for text in texts):
            raise LifecycleError(f"{_line_with(root, path, key)}: `{key}` holds a NUL character.")


def _line_with(root: str, path: str, key: str) -> str:
    """For a message."""
    for number, line in enumerate((read_text(root, path) or "").splitlines(), 1):
        if re.match(rf"\W*[\w.]*?{re.escape(key)}\b", line):
            return quote(f"{path}:{number}")
    return quote(path)
