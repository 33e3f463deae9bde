"""The files that steer the recorder: the manifest of withholding rates, bundles and weights."""

import posixpath
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from lifecycle.errors import LifecycleError
from lifecycle.text import BOM, quote
from lifecycle.workspace import places
from lifecycle.workspace.config import Config
from lifecycle.workspace.files import read_if_present
from lifecycle.workspace.guard_rails import why_a_guard_rail
from lifecycle.workspace.lesson import Lesson
from lifecycle.workspace.yaml_nodes import compose, fields, items, line_of, scalar, strings

# Keys of the manifest.
EXEMPT = "exempt"
PROVEN = "validated_core"
PROBATION = "probation"
TRIALS = "trial_keywords"
USUAL_RATES = {EXEMPT: 0.0, PROVEN: 0.05}  # gptme's own
_NOTE_CHARACTERS = 100
_HOW_TO_CLEAR = "If one lapse is harmless, name it in `recorder.not_guard_rails`."
_ANY_FOLDERS = "**/"  # or none, which fnmatch does not allow

EVEN_RATE = 0.5  # derived: an even split gives the smallest error
# By judgement. With no more lessons than this a session matches few, so little is held from it.
SMALL_CORPUS = 100


@dataclass
class Manifest:
    path: str
    text: str | None = None
    root: str = "."  # from the workspace's root
    rates: dict[str, float] = field(default_factory=USUAL_RATES.copy)
    lists: dict[str, tuple[str, ...]] = field(default_factory=dict)
    trials: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def name(self, path: str) -> str:
        """A lesson's path as the manifest spells it."""
        if self.root != ".":
            path = posixpath.relpath(path, self.root)
        return path.removesuffix(".md")

    def entries(self, lesson: Lesson, among: tuple[str, ...]) -> list[str]:
        """Those of the entries that mean this lesson, or a copy that it overrides."""
        if not among:
            return []
        names = {self.name(copy.path) for copy in lesson.copies}
        names.add(lesson.key.removesuffix(".md"))
        return [entry for entry in among if entry.removesuffix(".md") in names]

    def lists_of(self, lesson: Lesson) -> list[str]:
        return [name for name, entries in self.lists.items() if self.entries(lesson, entries)]

    def trials_of(self, lesson: Lesson) -> tuple[str, ...]:
        phrases: tuple[str, ...] = ()
        for entry in self.entries(lesson, tuple(self.trials)):
            phrases += self.trials[entry]
        return phrases


def is_among(lesson: Lesson, patterns: tuple[str, ...]) -> bool:
    """Whether a path, folder or glob names this lesson, or a copy that it overrides."""
    paths = []
    for copy in lesson.copies:
        paths += [copy.path.lower(), copy.key.lower()]
    for pattern in patterns:
        tidy = posixpath.normpath(pattern.replace("\\", "/")).lstrip("/").lower()
        forms = [tidy, f"{tidy}.md", f"{tidy}.mdc", f"{tidy}/*"]
        if _ANY_FOLDERS in tidy:
            forms += [form.replace(_ANY_FOLDERS, "") for form in forms]
        for form in forms:
            if any(fnmatchcase(path, form) for path in paths):
                return True
    return False


def never_withheld(lesson: Lesson, config: Config, manifest: Manifest) -> str:
    """Why the lesson is a guard rail, which is always shown; empty if it is none."""
    protected = protection(lesson, config, manifest)
    if protected or config.recorder.withhold_safety:
        return protected
    why = reads_as_guard_rail(lesson, config)
    return why and f"it is a guard rail, since {why}"


def guard_rail_note(lesson: Lesson, config: Config, manifest: Manifest) -> str:
    """For its owner: why it is one, and how to clear it. Empty if it is none."""
    why = never_withheld(lesson, config, manifest)
    if not why or not lesson.active:
        return ""
    note = f"{quote(lesson.path)} is never withheld: {why}."
    return note if protection(lesson, config, manifest) else f"{note} {_HOW_TO_CLEAR}"


def protection(lesson: Lesson, config: Config, manifest: Manifest) -> str:
    """Why the lesson may not be archived, narrowed or withheld; empty if it may."""
    if is_among(lesson, config.protected):
        return "it is protected in `config.toml`"
    if manifest.entries(lesson, manifest.lists.get(EXEMPT, ())):
        return "it is `exempt` in the manifest"
    if lesson.confound_note:
        return f"it has a `confound_note`: {quote(lesson.confound_note, _NOTE_CHARACTERS)}"
    return ""


def reads_as_guard_rail(lesson: Lesson, config: Config) -> str:
    """Why, even if its owner lets it be withheld; empty if it is none."""
    if is_among(lesson, config.recorder.not_guard_rails):
        return ""
    if "harm" in lesson.targets:
        return "it targets `harm`"
    return why_a_guard_rail(lesson)


def default_rate(config: Config, manifest: Manifest) -> float:
    """An `epsilon` of 0 in the config withholds nothing, whatever the manifest says."""
    if config.recorder.epsilon == 0:
        return 0.0
    return manifest.rates.get("default", config.recorder.epsilon)


def withholding_rate(lesson: Lesson, config: Config, manifest: Manifest) -> float:
    if never_withheld(lesson, config, manifest) or config.recorder.epsilon == 0:
        return 0.0
    listed = [manifest.rates[name] for name in manifest.lists_of(lesson) if name in manifest.rates]
    return min(listed, default=default_rate(config, manifest))


def empty_manifest(path: str) -> str:
    to_the_top = posixpath.relpath("/", "/" + posixpath.dirname(path))
    return f"version: 1\nroot: {to_the_top}\n"


def load_manifest(root: str, path: str) -> Manifest:
    return parse_manifest(read_if_present(root, path), path)


def parse_manifest(text: str | None, path: str) -> Manifest:
    top = _top(text, path)
    manifest = Manifest(path, text)
    base = scalar(top.get("root"))
    # An absolute root is another machine's; entries then match by key.
    if base and not base.startswith("/"):
        manifest.root = posixpath.normpath(posixpath.join(posixpath.dirname(path), base))
    for name, node in _pairs(top, "epsilon", path).items():
        manifest.rates[name] = _number(node, path, least=0)
    for name in (EXEMPT, PROVEN, PROBATION):
        _require_names(top, name, path)
    for name, node in top.items():
        if name not in ("root", "updated_at"):
            manifest.lists[name] = strings(node)
    manifest.trials = {name: strings(node) for name, node in _pairs(top, TRIALS, path).items()}
    return manifest


def parse_bundles(text: str | None) -> dict[str, list[str]]:
    """The paths of each category's lessons."""
    bundles = {}
    for name, members in _pairs(_top(text, places.BUNDLES), "bundles", places.BUNDLES).items():
        bundles[name] = [scalar(_field_or_itself(item, "lesson")) for item in items(members)]
    return bundles


def load_weights(root: str) -> dict[str, float]:
    top = _top(read_if_present(root, places.WEIGHTS), places.WEIGHTS)
    weights = {}
    for path, node in _pairs(top, "weights", places.WEIGHTS).items():
        weights[path] = _number(_field_or_itself(node, "weight"), places.WEIGHTS, least=-1)
    return weights


def _top(text: str | None, path: str) -> dict[str, Node]:
    return fields(compose((text or "").removeprefix(BOM), path))


def _pairs(top: dict[str, Node], key: str, path: str) -> dict[str, Node]:
    if items(top.get(key)):
        raise LifecycleError(f"{line_of(top[key], path)}: `{key}` should hold `key: value` pairs.")
    return fields(top.get(key))


def _require_names(top: dict[str, Node], key: str, path: str) -> None:
    """An entry that was passed over would leave its lesson with another rate, or unprotected."""
    node = top.get(key)
    for entry in [node] if isinstance(node, MappingNode) else items(node):
        is_a_name = isinstance(entry, ScalarNode) and strings(entry)
        is_empty = not entry.value or (isinstance(entry, ScalarNode) and not scalar(entry))
        if not (is_a_name or is_empty):
            raise LifecycleError(
                f"{line_of(entry, path)}: `{key}` should be a list of lessons' names. Put a name "
                "in quotes if it reads as a number or holds a colon."
            )


def _field_or_itself(node: Node, name: str) -> Node:
    """A person may write just the value, where we write it with its evidence."""
    return fields(node).get(name, node)


def _number(node: Node, path: str, *, least: float) -> float:
    with suppress(ValueError):
        number = float(scalar(node))
        if least <= number <= 1:
            return number
    raise LifecycleError(
        f"{line_of(node, path)}: {quote(scalar(node))} should be a number from {least} to 1."
    )
