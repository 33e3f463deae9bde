"""Builds the recorder's index. This runs only after a lesson or a setting changed."""

import posixpath
import time

import msgspec

from lifecycle.recorder.index import LAYOUT, stamp
from lifecycle.recorder.storage import Row
from lifecycle.workspace import places
from lifecycle.workspace.config import load_config, read_toml
from lifecycle.workspace.files import read_text
from lifecycle.workspace.library import load_library
from lifecycle.workspace.policy import default_rate, load_manifest, load_weights, parse_bundles, withholding_rate


def build_index(root: str) -> tuple[Row, dict[str, str]]:
    started, config = time.time_ns(), load_config(root)
    watched = [places.CONFIG, places.GPTME_CONFIG, config.manifest, places.BUNDLES, places.WEIGHTS]
    library, manifest = load_library(root, config), load_manifest(root, config.manifest)
    weights = load_weights(root)
    live = [lesson for lesson in library.lessons if lesson.active]
    lessons = [
        {
            "path": lesson.path,
            "key": lesson.key,
            "title": lesson.title,
            "keywords": lesson.keywords,
            "rate": withholding_rate(lesson, config, manifest),
            "size": len(lesson.body),
            "tokens": lesson.tokens,
        }
        | {
            name: value
            for name, value in {
                "loose": [keyword for keyword in lesson.keywords if keyword not in lesson.core_keywords],
                "patterns": lesson.patterns,
                "tools": [tool.lower() for tool in lesson.tools],
                "name": lesson.name,
                "categories": lesson.categories,
                "harnesses": lesson.harnesses,
                "weight": weights.get(lesson.path),
                "trials": manifest.trials_of(lesson),
                "not_in_gptme": "template" in posixpath.basename(lesson.path).lower(),
            }.items()
            if value
        }
        for lesson in live
    ]
    settings = msgspec.structs.asdict(config.recorder) | {
        "configured": "lifecycle" in read_toml(root, places.CONFIG),
        "default_rate": default_rate(config, manifest),
        "dropout_dir": config.dropout_dir,
        "grades_dir": config.grades_dir,
        "grade": config.grade,
        "folders": library.folders,
    }
    head = {
        "layout": LAYOUT,
        "stamps": {path: _settled(stamp(root, path), started) for path in watched + library.visited},
        "settings": settings,
        "lessons": lessons,
        "bundles": parse_bundles(read_text(root, places.BUNDLES)) if config.bundles else {},
    }
    return head, {lesson.path: lesson.body for lesson in live}


def _settled(seen: list[int] | None, started: int) -> list[int] | None:
    """A file that changed while the index was built gets a stamp that matches nothing, and so is read again."""
    return [] if seen and seen[1] >= started else seen
