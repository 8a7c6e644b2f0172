"""Strokes that the renderer would get wrong: hairlines, and those that do not scale."""

import math
import re
from xml.etree.ElementTree import Element

from skerry.io.artwork.styles import Style
from skerry.model.values import NUMBER

USER_UNITS = {"": 1, "px": 1, "pt": 96 / 72, "pc": 16, "in": 96, "mm": 96 / 25.4, "cm": 96 / 2.54}

_WIDTH = re.compile(rf"(stroke-width\s*:\s*)({NUMBER.pattern})([a-z]*)(?=\s*(?:[;}}!]|$))", re.I)
_LENGTH = re.compile(rf"\s*({NUMBER.pattern})([a-z]*)\s*")
_SCALING = re.compile(r"(scale|matrix)\s*\(([^)]*)\)")
_INKSCAPE_HAIRLINE = re.compile(r"-inkscape-stroke\s*:\s*hairline")


def _scales(root: Element) -> dict[Element, float]:
    """Return the most that each element is enlarged."""
    scales = {root: 1.0}
    for element in root.iter():
        scales[element] *= _enlargement(element)
        scales.update((child, scales[element]) for child in element)
    return scales


def fix_strokes(root: Element, styles: dict[Element, Style], pixel: float) -> None:
    """Give each non-scaling stroke its width on the sheet, where a CSS pixel is `pixel` units."""
    for element, scale in _scales(root).items():
        style = styles[element]
        length = _LENGTH.fullmatch(style.get("stroke-width", "1"))
        if style.get("vector-effect") == "non-scaling-stroke" and length and scale:
            width = float(length[1]) * USER_UNITS.get(length[2], 1) * pixel / scale
            element.set("style", f"{element.get('style', '')};stroke-width:{width:g}".lstrip(";"))


def widen_hairlines(root: Element, least: float) -> None:
    """Raise each stroke's width to `least`, which is in the root's units. A width of 0 stays.

    Laser drawings mark their cuts with such hairlines.
    """
    scales = _scales(root)
    below = dict(scales)  # A width is inherited, so it must suit all that lies below it too.
    for element in reversed(list(root.iter())):
        below[element] = max([scales[element], *(below[child] for child in element)])
    for element in root.iter():
        if element.tag.endswith("}style") and element.text:
            element.text = _widen_stroke(element.text, least / (below[root] or 1))
        _widen_attributes(element, least / (below[element] or 1))


def _enlargement(element: Element) -> float:
    factor = 1.0
    for kind, listed in _SCALING.findall(element.get("transform", "")):
        numbers = [abs(float(each)) for each in NUMBER.findall(listed)]
        if kind == "matrix" and len(numbers) == 6:
            numbers = [math.hypot(*numbers[:2]), math.hypot(*numbers[2:4])]
        factor *= max(numbers, default=1)
    return factor


def _widen_attributes(element: Element, least: float) -> None:
    if width := element.get("stroke-width"):
        element.set("stroke-width", _widen_stroke(f"stroke-width:{width}", least).partition(":")[2])
    if style := element.get("style"):
        if _INKSCAPE_HAIRLINE.search(style):  # Its width is only how Inkscape shows it.
            style += f";stroke-width:{least:g}"
        element.set("style", _widen_stroke(style, least))


def _widen_stroke(declarations: str, least: float) -> str:
    def replacement(match: re.Match[str]) -> str:
        width = float(match[2]) * USER_UNITS.get(match[3].lower(), math.inf)
        return f"{match[1]}{least:g}" if 0 < width < least else match[0]

    return _WIDTH.sub(replacement, declarations)
