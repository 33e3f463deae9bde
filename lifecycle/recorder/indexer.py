"""Builds the recorder's index. This runs only after a lesson or a setting changed."""

import json
import time
from functools import cache

from lifecycle.recorder.index import Contents, Entry, Native, Settings, Stamp, Wording, stamp
from lifecycle.workspace import places
from lifecycle.workspace.config import Config, Recorder, is_set_up, load_config
from lifecycle.workspace.files import read_if_present
from lifecycle.workspace.globs import path_expressions
from lifecycle.workspace.history import read_history
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.library import Library, ignored_lessons, load_library
from lifecycle.workspace.policy import (
    Manifest,
    default_rate,
    load_manifest,
    load_weights,
    never_withheld,
    parse_bundles,
    withholding_rate,
)
from lifecycle.workspace.protected import follow_protected

_WATCHED = (places.CONFIG, *places.GPTME_CONFIGS, places.BUNDLES, places.WEIGHTS, ".gitignore")
_MATCHES_NO_FILE: Stamp = []


def build(root: str) -> tuple[str, str]:
    started = time.time_ns()
    config = load_config(root)
    library = load_library(root, config)
    manifest = load_manifest(root, config.manifest)
    config, manifest, _ = follow_protected(
        config, manifest, library, cache(lambda: read_history(root, library, []).former_paths)
    )
    watched = [*_WATCHED, config.manifest, *library.visited]
    private = ignored_lessons(root, library)
    contents = Contents(
        stamps={path: _settled_stamp(root, path, started) for path in watched},
        settings=_settings(config, manifest, is_configured=is_set_up(root)),
        lessons=_entries(library, config, manifest, load_weights(root), private),
        bundles=parse_bundles(read_if_present(root, places.BUNDLES)) if config.bundles else {},
        natives=_natives(library, config, manifest, private),
    )
    return _encode(contents, library)


def build_without_settings(root: str) -> tuple[str, str]:
    """Nobody knows which lessons are protected, so every lesson in the usual folders is shown."""
    config = Config(recorder=Recorder(epsilon=0, judge="none"))
    library = load_library(root, config)
    manifest = Manifest(config.manifest)
    settings = _settings(config, manifest, is_configured=False)
    lessons = _entries(library, config, manifest, {}, ignored_lessons(root, library))
    return _encode(Contents({}, settings, lessons, {}, []), library)


def _encode(contents: Contents, library: Library) -> tuple[str, str]:
    wordings = {
        lesson.path: Wording(lesson.body, lesson.rule)
        for lesson in library.lessons
        if lesson.active
    }
    return json.dumps(contents), json.dumps(wordings)


def _settings(config: Config, manifest: Manifest, *, is_configured: bool) -> Settings:
    recorder = config.recorder
    return Settings(
        is_configured=is_configured,
        default_rate=default_rate(config, manifest),
        max_per_prompt=recorder.max_per_prompt,
        max_per_tool=recorder.max_per_tool,
        max_per_session=recorder.max_per_session,
        token_budget=recorder.token_budget,
        max_withheld_rules=recorder.max_withheld_rules,
        grader_command=recorder.grader_command,
        judge_command=recorder.judge_command,
        judge_tokens_per_day=recorder.judge_tokens_per_day,
        sync=recorder.sync,
        gptme_plugin=recorder.gptme_plugin,
        gptme_results=recorder.gptme_results,
    )


def _entries(
    library: Library,
    config: Config,
    manifest: Manifest,
    weights: dict[str, float],
    private: set[str],
) -> list[Entry]:
    return [
        _entry(
            lesson,
            config,
            manifest,
            weight=weights.get(lesson.path, 0.0),
            is_private=lesson.path in private,
        )
        for lesson in library.lessons
        if lesson.active and not lesson.is_native
    ]


def _natives(
    library: Library, config: Config, manifest: Manifest, private: set[str]
) -> list[Native]:
    natives = []
    for lesson in library.lessons:
        is_shown = lesson.active and lesson.body and not lesson.is_for_users_only
        if lesson.is_native and is_shown and lesson.path not in private:
            rate = withholding_rate(lesson, config, manifest)
            triggers = path_expressions(lesson.paths)
            natives.append(
                Native(lesson.path, lesson.file, lesson.kind, lesson.name, triggers, rate)
            )
    return natives


def _entry(
    lesson: Lesson, config: Config, manifest: Manifest, *, weight: float, is_private: bool
) -> Entry:
    return Entry(
        path=lesson.path,
        key=lesson.key,
        file=lesson.file,
        title=lesson.title,
        keywords=lesson.keywords,
        patterns=lesson.patterns,
        tools=[tool.lower() for tool in lesson.tools],
        name=lesson.name,
        categories=lesson.categories,
        harnesses=lesson.harnesses,
        trials=manifest.trials_of(lesson),
        rate=0.0 if is_private else withholding_rate(lesson, config, manifest),
        weight=weight,
        tokens=lesson.tokens,
        is_guard_rail=bool(never_withheld(lesson, config, manifest)),
        is_private=is_private,
    )


def _settled_stamp(root: str, path: str, started: int) -> Stamp:
    """A file that changed while the index was built is read again next time."""
    seen = stamp(root, path)
    if seen is None:
        return None
    _, changed, _ = seen
    return _MATCHES_NO_FILE if changed >= started else seen
