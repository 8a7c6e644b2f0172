"""Drawing an SVG. The renderer sees only a checked copy, which names no other file."""

import io
import math
import re
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from skerry.errors import InputError, warn
from skerry.io.artwork.renderer import render
from skerry.io.artwork.strokes import fix_strokes, widen_hairlines
from skerry.io.artwork.styles import styles_of
from skerry.io.artwork.svg_text import font_options, refuse_undrawn_text
from skerry.io.raster.image import opened
from skerry.model.units import MILLIMETRES
from skerry.model.values import NUMBER

_NAMESPACE = "http://www.w3.org/2000/svg"
_UNITS = MILLIMETRES | {"": 25.4 / 96, "px": 25.4 / 96, "pc": 25.4 / 6}
_PIXELS = 6e6
_FINEST_STROKE = 0.7  # In pixels.
_SURROUNDINGS = 2  # So many widths and heights on each side are searched for lost art.
_SURROUNDINGS_PIXELS = 200  # A side of the drawing's own box, in that search.
_INKSCAPE_VERSION = "{http://www.inkscape.org/namespaces/inkscape}version"
_ILLUSTRATOR = re.compile(rb"<!--\s*Generator: Adobe Illustrator")
_SIZE_IN_STYLE = re.compile(r"(?:^|;)\s*(width|height)\s*:([^;]*)", re.IGNORECASE)


class Rendering(NamedTuple):
    """A PNG, its width in millimetres, and what was assumed to find that."""

    png: bytes
    width: float
    assumption: str


def render_svg(data: bytes, font: str | None, wanted_width: float | None) -> Rendering:
    root = _checked_root(data)
    sides = _declared_sides(root)
    has_no_unit = all(re.fullmatch(r"[^a-z]*(px)?", side) for side in sides)
    is_illustrator = has_no_unit and bool(_ILLUSTRATOR.search(data[:4096]))
    pixel = MILLIMETRES["in"] / (72 if is_illustrator else 90 if _is_old_inkscape(root) else 96)
    width, height = _size(root, sides, pixel)
    if len(box := _view_box(root)) != 4:
        box = [0, 0, width / pixel, height / pixel]
        root.set("viewBox", " ".join(map(str, box)))
    cols = math.ceil(math.sqrt(_PIXELS * width / height))
    rows = max(1, round(cols * height / width))
    root.attrib |= {"width": str(cols), "height": str(rows)}
    refuse_undrawn_text(root)
    styles = styles_of(root)
    units_a_pixel = max(box[2] / cols, box[3] / rows)
    fix_strokes(root, styles, units_a_pixel * cols / (wanted_width or width) * _UNITS["px"])
    widen_hairlines(root, _FINEST_STROKE * units_a_pixel)
    try:
        documents = [
            ElementTree.tostring(each, "unicode") for each in (root, _render_surroundings(root))
        ]
    except RecursionError as error:
        raise InputError("the SVG's groups are nested too deeply; ungroup them") from error
    options = {"skip_system_fonts": True, "dpi": 96} | font_options(styles, font)
    png, surroundings = render(documents, options)
    _warn_of_art_outside(surroundings)
    assumption = "it is from Illustrator, so 72 units to the inch were assumed, not 96"
    return Rendering(png, width, assumption if is_illustrator else "")


def _is_old_inkscape(root: ElementTree.Element) -> bool:
    """Return whether it was saved by an Inkscape before 0.92, which had 90 units to the inch."""
    version = re.match(r"0\.(\d\d)", root.get(_INKSCAPE_VERSION, ""))
    return version is not None and int(version[1]) < 92


def _render_surroundings(root: ElementTree.Element) -> ElementTree.Element:
    """Return a small picture of the drawing with all that lies around it."""
    cols = int(root.attrib["width"])
    rows = int(root.attrib["height"])
    span = 2 * _SURROUNDINGS + 1
    side = str(span * _SURROUNDINGS_PIXELS)
    box = f"{-_SURROUNDINGS * cols} {-_SURROUNDINGS * rows} {span * cols} {span * rows}"
    frame = {"width": side, "height": side, "viewBox": box, "preserveAspectRatio": "none"}
    outer = ElementTree.Element(root.tag, frame)
    unclipped = {"x": "0", "y": "0", "overflow": "visible"}
    ElementTree.SubElement(outer, root.tag, root.attrib | unclipped).extend(root)
    return outer


def _warn_of_art_outside(png: bytes) -> None:
    with opened(io.BytesIO(png)) as image:
        pixels = np.array(image.convert("RGBA"))
    is_art = (pixels[..., 3] > 0) & (pixels[..., :3].min(axis=2) < 240)  # White is a backdrop.
    start = _SURROUNDINGS * _SURROUNDINGS_PIXELS
    own = slice(start - 1, start + _SURROUNDINGS_PIXELS + 1)
    is_art[own, own] = False
    if is_art.any():
        warn("some art lies outside its viewBox, and was cut off; fit the page to the drawing")


def _name(qualified: str) -> str:
    return qualified.rpartition("}")[2]


def _checked_root(data: bytes) -> ElementTree.Element:
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        if b"<svg" in data[:4096]:
            raise InputError(f"the SVG is damaged or cut short: {error}") from error
        root = ElementTree.Element("")
    if _name(root.tag) != "svg":
        raise InputError("it is not a picture; a stencil is made from PNG, JPEG, WebP or SVG")
    for element in root.iter():
        if "}" not in element.tag:
            element.tag = f"{{{_NAMESPACE}}}{element.tag}"
        for key, link in list(element.attrib.items()):
            if (
                _name(key) != "href"
                or link.startswith("#")
                or re.match(r"data:[\w/+.-]*(;[\w=-]+)*,", link)
            ):
                continue
            if _name(element.tag) in ("image", "use", "feImage"):
                raise InputError(f"it links to {link!r:.60}, which Skerry does not open; embed it")
            del element.attrib[key]
    return root


def _declared_sides(root: ElementTree.Element) -> list[str]:
    """Return the width and the height as text. Those in `style` come first, and are taken out."""
    style = root.get("style", "")
    sides = {side: root.get(side, "") for side in ("width", "height")}
    for side, text in _SIZE_IN_STYLE.findall(style):
        if _length(text.lower()):
            sides[side.lower()] = text
    if style:
        root.set("style", _SIZE_IN_STYLE.sub("", style).lstrip(";"))
    return [text.strip().lower() for text in sides.values()]


def _view_box(root: ElementTree.Element) -> list[float]:
    box = list(map(float, NUMBER.findall(root.get("viewBox", ""))))
    return box if len(box) == 4 and min(box[2:]) > 0 else []


def _size(root: ElementTree.Element, sides: list[str], pixel: float) -> tuple[float, float]:
    """Return the width and the height in millimetres. The view box stands in for a missing one."""
    width, height = (_length(side, pixel) for side in sides)
    box = [side * pixel for side in _view_box(root)[2:]]
    if box:
        width = width or (height * box[0] / box[1] if height else box[0])
        height = height or width * box[1] / box[0]
    if not (0 < width < math.inf and 1e-4 < height / width < 1e4):
        raise InputError("the SVG has no usable size; give it a viewBox, or a width and a height")
    return width, height


def _length(text: str, pixel: float = 1) -> float:
    match = re.fullmatch(rf"\s*({NUMBER.pattern})([a-z]*)\s*", text)
    units = _UNITS | {"": pixel, "px": pixel}
    return float(match[1]) * units.get(match[2], 0) if match else 0
