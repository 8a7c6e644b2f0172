"""Keeping a game map's relative paths right when it is written to another folder."""

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from xml.sax.saxutils import escape, unescape

Mover = Callable[[str], str]
"""Takes a path as a map has it, and returns it as the new map must."""

_XML_PATH = re.compile(
    r"""(<(?:tileset|image)\b[^>]*?\ssource|<object\b[^>]*?\stemplate|<export\b[^>]*?\starget"""
    r"""|<property\b(?=[^>]*\stype=["']file["'])[^>]*?\svalue)(\s*=\s*)(["'])(.*?)\3"""
)
_QUOTES = {'"': "&quot;", "'": "&apos;"}
_STRING = r'"(?:[^"\\]|\\.)*"'
_JSON_TOKEN = re.compile(rf"{_STRING}(?P<colon>\s*:)?|[{{}}]")
_PATH_KEYS = (
    *("source", "image", "template"),
    *("relPath", "bgRelPath", "__tilesetRelPath", "externalRelPath"),
)
# An object whose key has such a type holds paths under some other keys.
_FILE_TYPES = {"type": ("file", "F_Path"), "__type": ("FilePath", "Array<FilePath>")}
_VALUE_KEYS = ("value", "__value", "params")

Span = tuple[int, int]


def mover(source: str, target: str) -> Mover:
    """Return what keeps paths right from one map's file to another's. A pipe has no folder."""
    old = os.path.realpath(os.path.dirname(source))
    new = os.path.realpath(os.path.dirname(target))

    def moved(path: str) -> str:
        is_relative = path and not re.match(r"[/\\:]|\w+:", path)
        if not source or old == new or not is_relative:
            return path
        whole = os.path.normpath(os.path.join(old, path))
        is_on_one_drive = os.path.splitdrive(whole)[0] == os.path.splitdrive(new)[0]
        return (os.path.relpath(whole, new) if is_on_one_drive else whole).replace(os.sep, "/")

    return moved


def with_paths_moved(text: str, is_xml: bool, move: Mover) -> str:
    def in_xml(match: re.Match[str]) -> str:
        path = unescape(match[4], {entity: quote for quote, entity in _QUOTES.items()})
        if move(path) == path:
            return match[0]
        return f"{match[1]}{match[2]}{match[3]}{escape(move(path), _QUOTES)}{match[3]}"

    if is_xml:
        return _XML_PATH.sub(in_xml, text)
    pieces = []
    done = 0
    for start, stop in sorted(_json_paths(text)):
        path = json.loads(text[start:stop])
        if move(path) != path:
            pieces += [text[done:start], json.dumps(move(path), ensure_ascii=False)]
            done = stop
    return "".join([*pieces, text[done:]])


@dataclass
class _Object:
    """A JSON object that is being scanned. `values` are paths if it turns out to be a file's."""

    key: str = ""
    is_file: bool = False
    values: list[Span] = field(default_factory=list)


def _json_paths(text: str) -> Iterator[Span]:
    """Yield where the paths are in Tiled's or LDtk's JSON, whatever the order of its keys."""
    stack = [_Object()]
    for token in _JSON_TOKEN.finditer(text):
        inner = stack[-1]
        if token[0] == "{":
            stack.append(_Object())
        elif token[0] == "}":
            stack.pop()
            if inner.is_file:
                yield from inner.values
            elif stack[-1].key in ("realEditorValues", "defaultOverride"):
                stack[-1].values += inner.values
        elif token["colon"]:
            inner.key = token[0].removesuffix(token["colon"])[1:-1]
        else:
            is_export = inner.key == "target" and stack[-2].key == "export"
            if is_export or inner.key in _PATH_KEYS:
                yield token.span()
            elif inner.key in _VALUE_KEYS:
                inner.values.append(token.span())
            elif inner.key in _FILE_TYPES:
                inner.is_file |= json.loads(token[0]) in _FILE_TYPES[inner.key]
