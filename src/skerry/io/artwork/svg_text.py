"""The fonts of an SVG's text. Text that cannot be drawn as its author saw it is refused."""

from collections import defaultdict
from typing import Any
from xml.etree.ElementTree import Element

from skerry.errors import InputError
from skerry.io.artwork.fonts import default_font, family_files, load_font
from skerry.io.artwork.styles import Style, tag_of
from skerry.io.artwork.text import missing_characters
from skerry.options import Option

_GENERIC = ("serif", "sans-serif", "sans", "cursive", "fantasy", "monospace", "system-ui", "")
_DEFAULTS = ("font", "serif", "sans_serif", "cursive", "fantasy", "monospace")
_UNDRAWN = {"flowRoot": "flowed text", "foreignObject": "embedded HTML"}
_REMEDY = f"turn the text into paths, or set it all in another font with {Option('font')}"


def font_options(styles: dict[Element, Style], font: str | None) -> dict[str, Any]:
    """Return the renderer's options. All text is set in `font`, or else in the fonts it names."""
    texts: defaultdict[str, str] = defaultdict(str)
    for element, style in styles.items():
        if tag_of(element) in ("text", "tspan", "textPath"):
            own = "".join([element.text or "", *(child.tail or "" for child in element)])
            family = style.get("font-family", "").partition(",")[0].strip("'\" ")
            if own.strip():
                texts["" if font or family.lower() in _GENERIC else family] += own
    if not texts:
        return {}
    default = font or default_font()
    files = [default]
    for family, text in texts.items():
        own_files = family_files(family) if family else [default]
        if not own_files:
            raise InputError(f"its text is in {family!r:.40}, which is not installed; {_REMEDY}")
        loaded = load_font(own_files[0], 100)
        if missing := missing_characters(text, loaded):
            name = loaded.getname()[0]
            raise InputError(f"the font {name} has no {''.join(missing)!r:.40}; {_REMEDY}")
        files += own_files
    name = load_font(default, 100).getname()[0]
    return {f"{kind}_family": name for kind in _DEFAULTS} | {
        "font_files": list(dict.fromkeys(files))
    }


def refuse_undrawn_text(root: Element) -> None:
    """Refuse text that the renderer leaves out. In a `switch`, a later child stands in for it."""
    for parent in root.iter():
        for child in parent[-1:] if tag_of(parent) == "switch" else parent:
            if (tag := tag_of(child)) in _UNDRAWN and "".join(child.itertext()).strip():
                raise InputError(f"its {_UNDRAWN[tag]} ({tag}) cannot be drawn; turn it into paths")
