"""Cells that take several code points, such as flags, joined emoji and letters with marks."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace

import numpy as np

from skerry.model.grid import Grid
from skerry.model.values import is_text

_JOINER = "\u200d"
_FLAG = "[\U0001f1e6-\U0001f1ff]{2}"
_SKIN_TONES_AND_TAGS = "\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f"
_PRIVATE_USE = range(0xF0000, 0xFFFFE)


def cluster_pattern(present: set[str]) -> str:
    """Return the regular expression for a cluster, in a text that has these characters."""
    marks = "".join(each for each in present if unicodedata.category(each).startswith("M"))
    return f"{_FLAG}|\\S(?:[{marks}{_SKIN_TONES_AND_TAGS}]|{_JOINER}\\S)+"


def as_single_characters(text: str) -> tuple[str, dict[str, str]]:
    """Put a spare character in place of each cluster. Also return what each stands for."""
    if text.isascii():
        return text, {}
    present = set(text)
    spare = (each for each in map(chr, _PRIVATE_USE) if each not in present)
    stand_ins: dict[str, str] = defaultdict(lambda: next(spare, "\ufffd"))
    text = re.sub(cluster_pattern(present), lambda match: stand_ins[match[0]], text)
    return text, {stand_in: cluster for cluster, stand_in in stand_ins.items()}


def with_clusters(grid: Grid, clusters: dict[str, str]) -> Grid:
    if not clusters or not is_text(grid.values):
        return grid
    cells, places = np.unique(grid.values, return_inverse=True)
    restored = np.array([cell.translate(str.maketrans(clusters)) for cell in cells.tolist()])
    return replace(grid, values=restored[places].reshape(grid.shape))
