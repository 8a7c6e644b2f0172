"""Keeping a game map's relative paths right when it is written to another folder."""

import json
import os
import re
from collections.abc import Callable
from xml.sax.saxutils import escape, unescape

Mover = Callable[[str], str]
"""Takes a path as a map has it, and returns it as the new map must."""

_XML_PATH = re.compile(
    r"""(<(?:tileset|image)\b[^>]*?\ssource|<object\b[^>]*?\stemplate"""
    r"""|<property\b(?=[^>]*\stype=["']file["'])[^>]*?\svalue)(\s*=\s*)(["'])(.*?)\3"""
)
_QUOTES = {'"': "&quot;", "'": "&apos;"}
_STRING = r'("(?:[^"\\]|\\.)*")'
_JSON_PATH = re.compile(
    r'("(?:source|image|template|relPath|bgRelPath|__tilesetRelPath|externalRelPath)"\s*:\s*'
    r'|"type"\s*:\s*"file"\s*,\s*"value"\s*:\s*)' + _STRING
)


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

    def in_json(match: re.Match[str]) -> str:
        path = json.loads(match[2])
        if move(path) == path:
            return match[0]
        return match[1] + json.dumps(move(path), ensure_ascii=False)

    return _XML_PATH.sub(in_xml, text) if is_xml else _JSON_PATH.sub(in_json, text)
