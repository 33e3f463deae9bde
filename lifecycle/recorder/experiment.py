"""One coin for each session and lesson, logged in both arms."""

import os
import time

from lifecycle.recorder.deliverables import note_start
from lifecycle.recorder.index import Index
from lifecycle.recorder.matching import Moment, is_allowed, match, session_category
from lifecycle.recorder.storage import Row, digest, journal, session_file
from lifecycle.workspace.matcher import keyword_matches
from lifecycle.workspace.places import FALLBACK

_FRAME = 30  # characters around an injected lesson, besides its title and path


def is_kept(session: str, name: str, rate: float) -> bool:
    """A hash, so that the coin holds even where the log does not follow the session: another worktree or machine."""
    return int.from_bytes(digest(f"{session}\n{name}")[:8]) >= rate * 2**64


def record(root: str, index: Index, moment: Moment) -> list[Row]:
    """Decide and log what this moment brings up. Returns the lessons to inject."""
    category, settings = session_category(), index.settings
    allowed = {item["path"]: item for item in index.lessons if is_allowed(item, moment.harness, category)}
    matches = match(list(allowed.values()), moment)
    with journal(session_file(os.path.join(root, settings["dropout_dir"]), moment.session)) as log:
        line: Row = {"ts": time.time(), "session_id": moment.session, "epsilon": settings["default_rate"]}
        line |= {"withheld": [], "matched": []}
        decided = {entry["path"] for row in log.rows for arm in ("withheld", "matched") for entry in row.get(arm, ())}
        budget = _Budget(index, moment, [allowed[path] for path in decided if path in allowed])
        inject = []
        if not log.rows:
            note_start(root, moment.session)
            context = {"harness": moment.harness, "category": category, "model": moment.model}
            line |= {"v": 1} | {name: value for name, value in context.items() if value}
            inject = _flip_bundle(index, allowed, moment, category, budget, line)
        bundle = (log.rows or [line])[0].get("bundle", {})
        bundled = bundle["lessons"] if bundle.get("kept") else ()

        for lesson, routes in matches:
            # Caps come before the coin, and a withheld lesson uses up its place, so both arms face the same caps.
            if lesson["path"] in decided or not (lesson["path"] in bundled or budget.admit(lesson)):
                continue
            rate = 0.0 if lesson["path"] in bundled else lesson["rate"]
            kept = is_kept(moment.session, lesson["key"], rate)
            entry = {"path": lesson["path"], "title": lesson["title"], "effective_epsilon": rate, "matched_by": routes}
            line["matched" if kept else "withheld"].append(entry)
            if kept and lesson["path"] not in bundled:
                inject.append(lesson)
        if trials := _new_trials(list(allowed.values()), moment.text.lower(), log.rows):
            line["trials"] = trials
        if not log.rows or line["matched"] or line["withheld"] or trials:
            log.append(line)
    return inject


class _Budget:
    def __init__(self, index: Index, moment: Moment, decided: list[Row]) -> None:
        settings = index.settings
        cap = settings["max_per_prompt" if moment.is_prompt else "max_per_tool"]
        self.places = min(cap, settings["max_per_session"] - len(decided))
        self.tokens = settings["token_budget"] - sum(lesson["tokens"] for lesson in decided)
        self.room = self._whole_room = moment.room

    def admit(self, lesson: Row, places: int = 1) -> bool:
        size = lesson["size"] + len(lesson["title"]) + len(lesson["path"]) + _FRAME
        fits = size <= self.room or self.room == self._whole_room  # one that can never fit goes alone
        if (places and self.places < places) or lesson["tokens"] > self.tokens or not fits:
            return False
        self.places, self.tokens, self.room = self.places - places, self.tokens - lesson["tokens"], self.room - size
        return True


def _flip_bundle(
    index: Index, allowed: dict[str, Row], moment: Moment, category: str, budget: _Budget, line: Row
) -> list[Row]:
    name = category if index.bundles.get(category) else FALLBACK
    members = [allowed[path] for path in index.bundles.get(name, ()) if path in allowed]
    members = [lesson for lesson in members if budget.admit(lesson, places=0)]
    if not members:
        return []
    rate = index.settings["default_rate"]
    kept = is_kept(moment.session, "\nbundle", rate)
    line["bundle"] = {"name": name, "kept": kept, "epsilon": rate, "lessons": [lesson["path"] for lesson in members]}
    return members if kept else []


def _new_trials(lessons: list[Row], text: str, rows: list[Row]) -> list[Row]:
    """Trial keywords that would have matched, each once in a session."""
    seen = {
        (entry["path"], phrase) for row in rows for entry in row.get("trials", ()) for phrase in entry["matched_by"]
    }
    hits = {
        item["path"]: [p for p in item["trials"] if (item["path"], p) not in seen and keyword_matches(p, text)]
        for item in lessons
        if "trials" in item
    }
    return [{"path": path, "matched_by": phrases} for path, phrases in hits.items() if phrases]
