"""Drawing an SVG. The renderer sees only a checked copy, which names no other file."""

import math
import re
from xml.etree import ElementTree

from skerry.errors import InputError, require, warn
from skerry.io.artwork.text import default_font, loaded_font
from skerry.model.units import MILLIMETRES
from skerry.model.values import NUMBER

_NAMESPACE = "http://www.w3.org/2000/svg"
_UNITS = MILLIMETRES | {"": 25.4 / 96, "px": 25.4 / 96, "pc": 25.4 / 6}
_PIXELS = 6e6


def rendered_svg(data: bytes, font: str | None) -> tuple[bytes, float]:
    """Return the drawing as a PNG, and its width in millimetres."""
    root = _checked_root(data)
    resvg = require("resvg_py", "stencil", "reading SVG")
    width, height = _size(root)
    if "viewBox" not in root.attrib:
        root.set("viewBox", f"0 0 {width / _UNITS['px']} {height / _UNITS['px']}")
    cols = math.ceil(math.sqrt(_PIXELS * width / height))
    root.attrib |= {"width": str(cols), "height": str(max(1, round(cols * height / width)))}
    options = {"skip_system_fonts": True, "dpi": 96}
    if any(_name(element.tag) == "text" for element in root.iter()):
        if font is None:
            warn("its text was set in DejaVu Sans Bold; give font= (--font), or turn it into paths")
        family = loaded_font(font := font or default_font(), 10).getname()[0]
        kinds = ("font", "serif", "sans_serif", "cursive", "fantasy", "monospace")
        options |= {f"{kind}_family": family for kind in kinds} | {"font_files": [font]}  # type: ignore[arg-type]
    try:
        text = ElementTree.tostring(root, "unicode")
        return bytes(resvg.svg_to_bytes(svg_string=text, **options)), width
    except (ValueError, RecursionError) as error:
        raise InputError(f"the SVG cannot be drawn: {error}") from error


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
        element.tag = element.tag if "}" in element.tag else f"{{{_NAMESPACE}}}{element.tag}"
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


def _size(root: ElementTree.Element) -> tuple[float, float]:
    """Return the width and the height in millimetres. The view box stands in for a missing one."""
    width, height = (_length(root.get(side, "")) for side in ("width", "height"))
    box = [float(each) * _UNITS["px"] for each in NUMBER.findall(root.get("viewBox", ""))][2:]
    if len(box) == 2 and min(box) > 0:
        width = width or (height * box[0] / box[1] if height else box[0])
        height = height or width * box[1] / box[0]
    if not (0 < width < math.inf and 1e-4 < height / width < 1e4):
        raise InputError("the SVG has no usable size; give it a viewBox, or a width and a height")
    return width, height


def _length(text: str) -> float:
    match = re.fullmatch(rf"\s*({NUMBER.pattern})([a-z]*)\s*", text)
    return float(match[1]) * _UNITS.get(match[2], 0) if match else 0
