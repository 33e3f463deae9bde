"""One coin for each session and lesson, logged in both arms, and one delivery for each context."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from lifecycle.recorder import consent, lines, opt_outs
from lifecycle.recorder.faults import noting_faults
from lifecycle.recorder.index import Entry, Index
from lifecycle.recorder.lines import BundleCoin, Mention
from lifecycle.recorder.matching import Match
from lifecycle.recorder.session import MAIN_AGENT, Memory, Session, recall, remember
from lifecycle.workspace import unsynced
from lifecycle.workspace.disk import locked
from lifecycle.workspace.matcher import NATIVE_ROUTE, is_triggered
from lifecycle.workspace.places import FALLBACK, private_path
from lifecycle.workspace.session_ids import digest, public_id, public_model

_COIN_BYTES = 8
_BUNDLE_COIN = "\nbundle"  # no lesson has this name


def draw(session: str, name: str) -> float:
    """From 0 to 1. A hash, so that a coin holds even where the memory of it is lost."""
    return float(int.from_bytes(digest(f"{session}\n{name}")[:_COIN_BYTES]) / 256**_COIN_BYTES)


def is_kept(session: str, name: str, rate: float) -> bool:
    return draw(session, name) >= rate


class Experiment:
    """A session during one of its events. Get one from `joining`, which stores what it decides."""

    def __init__(self, index: Index, session: Session, memory: Memory, *, is_new: bool) -> None:
        self.index = index
        self.session = session
        self.memory = memory
        self.is_new = is_new
        self.is_private = False  # it then gets every lesson, and nothing is logged
        self.line = lines.coin_line(session, index.settings.default_rate)
        self.guard_line: lines.GuardLine | None = None

    def heed_opt_outs(self) -> None:
        root = self.index.root
        session = self.session.id
        settings = self.index.settings
        if opt_outs.is_off(root) or opt_outs.is_marked(root, session, "private"):
            self._keep_private()
            return
        if not settings.is_configured:
            # With an approval, it once was: we were uninstalled, or this is an older branch.
            if consent.approved_terms(root):
                self.memory.flips_coins = False
            return
        if not settings.judge_command:
            opt_outs.mark(root, session, "unjudged")
        approved = None if settings.sync else consent.approved_terms(root)
        if approved and approved.sync:
            opt_outs.mark(root, session, "unsynced")

    def go_on_from(self, parent: str) -> None:
        """For a context that was filled out of our sight. `parent` is empty if it is unknown.

        It may hold any lesson, so a coin is no evidence. It may also hold a private session,
        which is taken for granted if the parent is unknown and the clone has any.
        """
        root = self.index.root
        self.memory.flips_coins = False
        for opt_out in opt_outs.OPT_OUTS:
            sessions = opt_outs.marked(root, opt_out)
            if sessions and (not parent or public_id(parent) in sessions):
                opt_outs.mark(root, self.session.id, opt_out)
        inherited = recall(root, parent) if parent else None
        if inherited:
            self.memory.delivered[MAIN_AGENT] = inherited.delivered.get(MAIN_AGENT, [])
            self.memory.providers = list(dict.fromkeys(inherited.providers + self.memory.providers))
        else:
            opt_outs.mark(root, self.session.id, "unjudged")
        self.heed_opt_outs()

    def _keep_private(self) -> None:
        self.is_private = True
        self.memory.flips_coins = False
        self.memory.kept = dict.fromkeys(self.memory.kept, True)
        opt_outs.mark(self.index.root, self.session.id, "private")

    def begin(self, allowed: list[Entry]) -> list[Entry]:
        """Log the session, if this is its first text.

        Returns the lessons of its bundle, if that is kept.
        """
        self.memory.note_activity(self.session)
        if self.memory.is_logged:
            return []
        self.memory.is_logged = True
        self.memory.model = self.session.model
        lines.introduce(self.line, self.session)
        return self._flip_bundle(allowed)

    def end(self) -> None:
        if self.memory.is_logged:
            self.memory.note_activity(self.session)
            self.memory.has_ended = True

    def note_model(self, model: str) -> None:
        if model and self.memory.is_logged and not self.memory.model:
            self.memory.model = model
            self.line["model"] = public_model(model)

    def within_caps(self, matches: list[Match], places: int) -> list[Match]:
        """Caps come before the coin, and count withheld lessons, so both arms face the same."""
        settings = self.index.settings
        counted = [
            lesson
            for lesson in self.index.with_paths(list(self.memory.kept))
            if not lesson.is_guard_rail
        ]
        places = min(places, settings.max_per_session - len(counted))
        tokens = settings.token_budget - sum(lesson.tokens for lesson in counted)
        admitted = []
        for found in matches:
            lesson = found.lesson
            if (
                lesson.is_guard_rail
                or lesson.path in self.memory.kept
                or lesson.path in self.memory.bundled
            ):
                admitted.append(found)
            elif places > 0 and lesson.tokens <= tokens:
                admitted.append(found)
                places -= 1
                tokens -= lesson.tokens
            elif lesson.path not in self.memory.capped:
                self.memory.capped.append(lesson.path)
        return admitted

    def flip(self, matches: list[Match], can_withhold: Callable[[Entry], bool]) -> list[Entry]:
        """Decide on each lesson that matches for the first time.

        Returns all that are kept, now or before.

        `can_withhold` says whether the coin would decide if the model has the lesson in time. If
        not, none is flipped.
        """
        for found in matches:
            if found.lesson.path not in self.memory.kept:
                self._decide(found, can_withhold)
        lessons = [found.lesson for found in matches]
        return [
            lesson for lesson in lessons if self.memory.kept[lesson.path] or lesson.is_guard_rail
        ]

    def _decide(self, found: Match, can_withhold: Callable[[Entry], bool]) -> None:
        lesson = found.lesson
        may_have_coin = (
            lesson.rate > 0 and self.memory.flips_coins and lesson.path not in self.memory.bundled
        )
        rate = lesson.rate if may_have_coin and can_withhold(lesson) else 0.0
        kept = is_kept(self.session.id, lesson.key, rate)
        self.memory.kept[lesson.path] = kept
        if not lesson.is_private:
            arm = self.line["matched"] if kept else self.line["withheld"]
            arm.append(Mention(path=lesson.path, effective_epsilon=rate, matched_by=found.routes))

    def note_natives(self, files: Sequence[str]) -> None:
        """Log those that are loaded by now, or would be but for their coins.

        `files` are those that the agent has just opened.
        """
        run = self.memory.run
        if run is None:
            return
        for lesson in self.index.natives:
            if lesson.path in self.memory.natives or lesson.path in run["absent"]:
                continue
            if lesson.triggers and not is_triggered(lesson.triggers, files):
                continue
            self.memory.natives.append(lesson.path)
            kept = lesson.path not in run["withheld"]
            rate = run["rates"].get(lesson.path, 0.0)
            if rate:
                self.memory.kept[lesson.path] = kept
            arm = self.line["matched"] if kept else self.line["withheld"]
            arm.append(Mention(path=lesson.path, effective_epsilon=rate, matched_by=[NATIVE_ROUTE]))
            self.line["run"] = run["id"]

    def _flip_bundle(self, allowed: list[Entry]) -> list[Entry]:
        bundles = self.index.bundles
        name = self.session.category if bundles.get(self.session.category) else FALLBACK
        tokens = self.index.settings.token_budget
        members = []
        for lesson in self.index.with_paths(bundles.get(name, [])):
            if lesson in allowed and lesson.tokens <= tokens:
                members.append(lesson)
                tokens -= lesson.tokens
        if not members:
            return []
        rate = self.index.settings.default_rate if self.memory.flips_coins else 0.0
        kept = is_kept(self.session.id, _BUNDLE_COIN, rate)
        public_paths = [lesson.path for lesson in members if not lesson.is_private]
        self.line["bundle"] = BundleCoin(name=name, kept=kept, epsilon=rate, lessons=public_paths)
        if not kept:
            return []
        self.memory.bundled = [lesson.path for lesson in members]
        return members

    def count_trials(self, matches: list[Match]) -> None:
        """Each phrase counts once in a session."""
        for lesson, phrases, _ in matches:
            counted = self.memory.trials.setdefault(lesson.path, [])
            new = [phrase for phrase in phrases if phrase not in counted]
            counted += new
            if new and not lesson.is_private:
                self.line.setdefault("trials", []).append(Mention(path=lesson.path, matched_by=new))

    def guard(self, matches: list[Match]) -> list[Entry]:
        """Beside another injector, only log that guard rails are shown, which voids its coins."""
        new = [found for found in matches if found.lesson.path not in self.memory.kept]
        if new or not self.memory.is_logged:
            mentions = [
                Mention(path=lesson.path, matched_by=routes)
                for lesson, routes, _ in new
                if not lesson.is_private
            ]
            self.guard_line = lines.guard_line(self.session, mentions)
        self.memory.note_activity(self.session)
        self.memory.has_other_injector = True
        self.memory.is_logged = True
        self.memory.kept |= {found.lesson.path: True for found in new}
        return [found.lesson for found in matches]

    def deliver(self, context: str, lessons: Iterable[Entry]) -> list[Entry]:
        """Those of the lessons, and of any that were put off, that the context does not have yet.

        From now on it is taken to have them.
        """
        delivered = self.memory.delivered.setdefault(context, [])
        new = []
        for lesson in [*self.index.with_paths(self.memory.put_off.pop(context, [])), *lessons]:
            if lesson.path not in delivered:
                delivered.append(lesson.path)
                new.append(lesson)
        return new

    def put_off(self, context: str, lessons: Iterable[Entry]) -> None:
        self.memory.put_off.setdefault(context, []).extend(lesson.path for lesson in lessons)

    def delivered_to(self, context: str) -> list[Entry]:
        return self.index.with_paths(self.memory.delivered.get(context, []))

    def store_lines(self) -> None:
        if self.is_private:
            return
        has_news = any(
            self.line.get(field) for field in ("harness", "model", "matched", "withheld", "trials")
        )
        if has_news:
            unsynced.append(self.index.root, "coins", [self.line])
        if self.guard_line:
            unsynced.append(self.index.root, "injections", [self.guard_line])


@contextmanager
def joining(index: Index, session: Session) -> Iterator[Experiment]:
    """Parallel events take turns.

    If the disk fails, that is noted, and lessons are delivered all the same.
    """
    root = index.root
    with ExitStack() as stack:
        recalled = None
        with noting_faults(root):
            stack.enter_context(locked(_lock(root, session)))
            recalled = recall(root, session.id)
        memory = recalled or Memory()
        before = memory.encode()
        experiment = Experiment(index, session, memory, is_new=recalled is None)
        memory.note_provider(session.provider)
        with noting_faults(root):
            experiment.heed_opt_outs()
        yield experiment
        # The log comes first: a crash between the two repeats a line, which is harmless, and loses
        # none.
        with noting_faults(root):
            experiment.store_lines()
            if memory.encode() != before:
                remember(root, session.id, memory)


def _lock(root: str, session: Session) -> str:
    """One of sixteen, so that sessions seldom wait for each other and locks do not pile up."""
    return private_path(root, f"locks/{public_id(session.id)[-1]}")
