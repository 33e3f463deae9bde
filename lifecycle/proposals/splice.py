"""Edits to YAML that change only the bytes they must: locate with the parser, splice the text, parse again to check."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from lifecycle.proposals.proposal import HeldBack
from lifecycle.text import newline_of
from lifecycle.workspace.yaml_nodes import fields, items, scalar

Path = tuple[str, ...]
_UNSAFE = "its YAML has a shape that cannot be edited safely (an anchor, a repeated key, or a list of lists)"


def quoted(text: str) -> str:
    """A double-quoted scalar that never holds `---`, at which gptme would cut the frontmatter."""
    written = re.sub("(?<=-)-(?=-)", r"\\x2d", json.dumps(text, ensure_ascii=False))
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", written)


def set_value(text: str, path: Path, written: str) -> str:
    """`written` is the value as it should stand in the file."""
    node = _find(text, path)
    if node is None:
        edited = _create(text, path, written)
    else:
        start, end = _span(node, text)
        edited = text[:start] + " " * (text[start - 1] == ":") + written + text[end:]
    return _checked(text, edited, path, lambda _: _load(written))


def remove_key(text: str, key: str) -> str:
    """Take a top-level key out, with its line."""
    root = _compose(text)
    for name, value in root.value if isinstance(root, MappingNode) else ():
        if scalar(name) == key:
            edited = text[: name.start_mark.index] + text[_next_line(text, _span(value, text)[1]) :]
            if (_load(edited) or {}) != {k: v for k, v in _load(text).items() if k != key}:
                raise HeldBack(_UNSAFE)
            return edited
    return text


def edit_list(text: str, path: Path, add: Sequence[str] = (), remove: Sequence[str] = ()) -> str:
    """Adding what is there, or removing what is not, changes nothing."""
    present = [scalar(item) for item in items(_find(text, path))]
    add = [value for value in dict.fromkeys(add) if value not in present]
    if not add and not set(remove) & set(present):
        return text
    edited = _append(text, path, [quoted(value) for value in add]) if add else text
    for at in reversed([at for at, value in enumerate(present) if value in remove]):
        edited = _remove_item(edited, path, at)

    def expected(old: Any) -> list[Any]:
        values = old if isinstance(old, list) else [old] if old else []
        return [value for value, name in zip(values, present, strict=True) if name not in remove] + list(add)

    return _checked(text, edited, path, expected)


def _append(text: str, path: Path, written: list[str]) -> str:
    node = _find(text, path)
    if node is None:
        return _create(text, path, written)
    if not isinstance(node, SequenceNode):
        start, end = _span(node, text)
        values = [*(quoted(scalar(item)) for item in items(node)), *written]
        return f"{text[:start]}{' ' * (text[start - 1] == ':')}[{', '.join(values)}]{text[end:]}"
    if not node.value:
        at = node.start_mark.index + 1
        return text[:at] + ", ".join(written) + text[at:]
    start, end = _span(node.value[-1], text)
    lead = text[_line_start(text, start) : start]
    if node.flow_style:
        separator = f",{newline_of(text)}{lead}" if lead.isspace() else ", "
        return text[:end] + "".join(separator + value for value in written) + text[end:]
    lead = lead if lead.strip() == "-" else " " * node.start_mark.column + "- "
    return _insert_lines(text, _next_line(text, end), [lead + value for value in written])


def _remove_item(text: str, path: Path, at: int) -> str:
    node = _find(text, path)
    assert node is not None
    spans = [_span(item, text) for item in items(node)]
    start, end = spans[at]
    if not isinstance(node, SequenceNode):
        return f"{text[:start]}[]{text[end:]}"
    line, next_line = _line_start(text, start), _next_line(text, end)
    if not node.flow_style:
        if len(spans) == 1:  # with no items left the value would be null, which crashes gptme-contrib's hook
            colon = _colon(text, path)
            return f"{text[:colon]} []{text[colon:line]}{text[next_line:]}"
        return text[:line] + text[next_line:]
    if text[line:start].isspace() and re.fullmatch(r"\s*,?\s*(#.*)?\s*", text[end:next_line]):
        return text[:line] + text[next_line:]
    if comma := re.match(r"\s*,[ \t]*", text[end:]):
        return text[:start] + text[end + comma.end() :]
    return re.sub(r",[ \t]*\Z", "", text[:start]) + text[end:]


def _create(text: str, path: Path, value: str | list[str]) -> str:
    """Add the keys that are missing, under the deepest one that is there."""
    depth = next(depth for depth in reversed(range(len(path))) if not depth or _find(text, path[:depth]))
    parent = _find(text, path[:depth])
    keys = [key if re.fullmatch(r"[A-Za-z_][\w/.-]*", key) else quoted(key) for key in path[depth:]]
    if isinstance(parent, MappingNode) and parent.flow_style:
        inline = value if isinstance(value, str) else f"[{', '.join(value)}]"
        pair = ": {".join(keys) + f": {inline}" + "}" * (len(keys) - 1) + ", " * bool(parent.value)
        at = parent.start_mark.index + 1
        return text[:at] + pair + text[at:]
    if not depth:
        at, column = len(text), parent.start_mark.column if parent else 0
    elif isinstance(parent, MappingNode):
        at, column = _next_line(text, _span(parent, text)[1]), parent.start_mark.column
    else:
        at, column = _next_line(text, _colon(text, path[:depth])), 2 * depth
    lines = [f"{' ' * (column + 2 * level)}{key}:" for level, key in enumerate(keys)]
    if isinstance(value, str):
        lines[-1] += f" {value}"
    else:
        lines += [f"{' ' * (column + 2 * len(keys))}- {item}" for item in value]
    return _insert_lines(text, at, lines)


def _checked(text: str, edited: str, path: Path, change: Callable[[Any], Any]) -> str:
    """The edited text, if it means what the old one did but for the one change."""
    try:
        expected = parent = json.loads(json.dumps(_load(text) or {}, default=str))
        for key in path[:-1]:
            parent[key] = parent.get(key) or {}
            parent = parent[key]
        parent[path[-1]] = change(parent.get(path[-1]))
        if json.loads(json.dumps(_load(edited), default=str)) == expected:
            return edited
    except (AttributeError, TypeError, ValueError):
        pass
    raise HeldBack(_UNSAFE)


def _compose(text: str) -> Node | None:
    try:
        if re.search(r"(?m)(?:^\s*-|[:\[,])\s*&\w", text) and any(
            getattr(event, "anchor", None) for event in YAML(typ="safe", pure=True).parse(text)
        ):
            raise HeldBack(_UNSAFE)
        node: Node | None = YAML(typ="safe").compose(text)
    except YAMLError as error:
        raise HeldBack(_UNSAFE) from error
    return node


def _load(text: str) -> Any:
    try:
        return YAML(typ="safe").load(text)
    except (YAMLError, ValueError) as error:
        raise HeldBack(_UNSAFE) from error


def _find(text: str, path: Path) -> Node | None:
    node = _compose(text)
    for key in path:
        node = fields(node).get(key)
    return node


def _colon(text: str, path: Path) -> int:
    """The position just after a key's colon."""
    parent = _find(text, path[:-1])
    assert parent is not None
    key = next(key for key, _ in parent.value if scalar(key) == path[-1])
    return text.index(":", key.end_mark.index) + 1


def _span(node: Node, text: str) -> tuple[int, int]:
    """Where a value's own text starts and ends, without the comments and blank lines that follow it."""
    start, last = node.start_mark.index, node
    while not isinstance(last, ScalarNode) and not getattr(last, "flow_style", False):
        last = last.value[-1][1] if isinstance(last, MappingNode) else last.value[-1]
    return start, start + len(text[start : last.end_mark.index].rstrip())


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _next_line(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)


def _insert_lines(text: str, at: int, lines: list[str]) -> str:
    newline = newline_of(text)
    lead = newline if at and text[at - 1] != "\n" else ""
    return text[:at] + lead + "".join(line + newline for line in lines) + text[at:]
