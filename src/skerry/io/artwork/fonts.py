"""Finding and loading a font, by its file or by the name of its family."""

import difflib
import os
from contextlib import suppress
from functools import cache
from importlib.util import find_spec

from PIL import ImageFont

from skerry.errors import InputError

_PLAIN_STYLES = ("Regular", "Book", "Roman", "Normal", "Medium")
_SUFFIXES = (".ttf", ".otf", ".ttc", ".woff", ".woff2")


def _bundled_folder() -> str:
    matplotlib = find_spec("matplotlib")
    assert matplotlib is not None
    return os.path.join(os.path.dirname(str(matplotlib.origin)), "mpl-data/fonts/ttf")


def default_font() -> str:
    """Return the path of DejaVu Sans Bold, which comes with Matplotlib."""
    return os.path.join(_bundled_folder(), "DejaVuSans-Bold.ttf")


@cache
def _families() -> dict[str, dict[str, str]]:
    """Return the file of each installed font, by family and style."""
    from matplotlib.font_manager import findSystemFonts

    found: dict[str, dict[str, str]] = {}
    for path in sorted(findSystemFonts([_bundled_folder()])) + sorted(findSystemFonts()):
        with suppress(OSError):  # A font of coloured bitmaps has no outlines to load.
            family, style = ImageFont.truetype(path, 100).getname()
            if family and style:
                found.setdefault(family, {}).setdefault(style, path)
    return found


def family_files(name: str) -> list[str]:
    """Return the files of an installed family, or none. The plainest comes first."""
    for family, styles in _families().items():
        if family.casefold() == name.casefold():
            return list(dict.fromkeys([installed_fonts()[family], *styles.values()]))
    return []


@cache
def installed_fonts() -> dict[str, str]:
    """Return the file of each font by its name: the family, and a style unless that is plain."""
    files = {}
    for family, styles in _families().items():
        plain = next((style for style in _PLAIN_STYLES if style in styles), min(styles))
        files[family] = styles[plain]
        files |= {f"{family} {x}": path for x, path in styles.items() if x not in _PLAIN_STYLES}
    return dict(sorted(files.items()))


def font_file(font: str) -> str:
    """Return the path of a font that is named by its path or its family."""
    if os.path.exists(font) or os.path.dirname(font) or font.lower().endswith(_SUFFIXES):
        return font
    by_name = {name.casefold(): name for name in installed_fonts()}
    wanted = " ".join(font.casefold().split()).removesuffix(" regular")
    if wanted in by_name:
        return installed_fonts()[by_name[wanted]]
    close = [repr(by_name[name]) for name in difflib.get_close_matches(wanted, by_name)]
    advice = f"the nearest are {', '.join(close)}" if close else "give the path of its file"
    raise InputError(f"no font file or installed font is called {font!r:.60}; {advice}")


def load_font(path: str, size: int) -> ImageFont.FreeTypeFont:
    try:
        with open(path, "rb") as file:
            return ImageFont.truetype(file, size)
    except OSError as error:
        cause = error.strerror or "it is not a TrueType or OpenType font"
        raise InputError(f"{path}: cannot read the font: {cause}") from error
