"""The settings of the Stencil view, and what a worker makes of them."""

import json
import os
import shutil
import tempfile
import warnings
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import skerry
from skerry.web.results import command_line, saved_bytes
from skerry.web.uploads import Upload
from skerry.web.worker import Progress

DEFAULT_FONT = "DejaVu Sans Bold"
BRIDGES_FILE = "bridges.json"
MARGIN = 10

Point = tuple[float, float]
Bridges = tuple[tuple[Point, Point], ...]


@dataclass(frozen=True)
class Settings:
    """`edits` are the user's bridges, in shares of the picture, so that they outlast its size."""

    text: str = ""
    picture: Upload | None = None
    font: str = DEFAULT_FONT
    width: float | None = 150
    bridge_width: float | None = 1.5
    bridges: float | None = 2
    direction: str = "auto"
    color: str = ""
    inking: str = "ground"  # Or "color", "auto" or "threshold".
    threshold: float | None = 128
    smooth: float | None = None
    min_size: float | None = None
    invert: bool = False
    letter_spacing: float | None = None
    line_spacing: float | None = None
    marks: bool = False
    edits: Bridges | None = None

    @property
    def artwork(self) -> "Settings":
        """What decides the shapes. Bridges that were laid on some are of no use on others."""
        width = self.width if self.letter_spacing else None  # The gaps keep their size.
        sheet = replace(self, width=width, bridge_width=None, marks=False)
        return replace(sheet, bridges=None, direction="", edits=None)

    @property
    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = {"width": self.width, "bridge_width": self.bridge_width}
        if self.edits is None:
            options["bridges"] = self.bridges and round(self.bridges)
            options["direction"] = None if self.direction == "auto" else self.direction
        if self.picture is None:
            options = {"text": self.text, "font": self.font} | options
            options |= {"letter_spacing": self.letter_spacing, "line_spacing": self.line_spacing}
        else:
            by_inking: dict[str, dict[str, Any]] = {
                "color": {"color": self.color or None},
                "auto": {"threshold": "auto"},
                "threshold": {"threshold": self.threshold},
            }
            options |= by_inking.get(self.inking, {})
            options |= {"smooth": self.smooth, "min_size": self.min_size, "invert": self.invert}
        options["marks"] = self.marks or None
        return {name: value for name, value in options.items() if value is not None}

    @property
    def command(self) -> str:
        options = self.options
        if self.picture is None:
            options["text"] = self.text.replace("\n", "\\n")
        if self.edits is not None:
            options["bridges_from"] = BRIDGES_FILE
        sources = [self.picture.name] if self.picture else []
        return command_line("stencil", sources, options | {"-o": "stencil.svg"})


class Answer(NamedTuple):
    """Lengths are in millimetres. The texts are the `d` of SVG paths."""

    summary: str
    size: Point
    bridges: Bridges
    faults: list[Point]
    cuts: str
    unheld: str
    ribs: str


def _map_bridges(bridges: Any, scale: Point, shift: Point) -> Bridges:
    def moved(point: Point) -> Point:
        return point[0] * scale[0] + shift[0], point[1] * scale[1] + shift[1]

    return tuple((moved(start), moved(end)) for start, end in bridges)


def in_millimetres(shares: Bridges, size: Point) -> Bridges:
    return _map_bridges(shares, (size[0] - 2 * MARGIN, size[1] - 2 * MARGIN), (MARGIN, MARGIN))


def in_shares(bridges: Bridges, size: Point) -> Bridges:
    across, down = (1 / (side - 2 * MARGIN) for side in size)
    return _map_bridges(bridges, (across, down), (-MARGIN * across, -MARGIN * down))


def _made(settings: Settings, bridges: Bridges | None) -> "skerry.Stencil":
    source = settings.picture and settings.picture.file()
    return skerry.make_stencil(source, margin=MARGIN, bridges_from=bridges, **settings.options)


@lru_cache(8)
def _size(settings: Settings) -> Point:
    with warnings.catch_warnings(action="ignore"):  # They are about a sheet with no bridges.
        bare = _made(settings, ())
    return bare.width, bare.height


def _stencil(settings: Settings) -> "skerry.Stencil":
    if settings.edits is None:
        return _made(settings, None)
    return _made(settings, in_millimetres(settings.edits, _size(replace(settings, edits=()))))


def answer(settings: Settings, _: Progress) -> Answer:
    from skerry.front_ends.drawings import stencil_drawing

    stencil = _stencil(settings)
    bridges = _map_bridges(stencil.bridges.tolist(), (1, 1), (0, 0))
    faults = stencil.lacking.tolist() + stencil.ribs.tolist()
    size = stencil.width, stencil.height
    return Answer(str(stencil), size, bridges, faults, *stencil_drawing(stencil))


def file_of(settings: Settings, suffix: str, _: Progress) -> bytes:
    stencil = _stencil(settings)
    if suffix == ".json":
        return json.dumps(stencil.to_dict()).encode()
    return saved_bytes(stencil.save, suffix)


def layers_of(settings: Settings, _: Progress) -> bytes:
    """Return a ZIP archive with a stencil for each colour, and a picture of them sprayed."""
    assert settings.picture
    options = replace(settings, inking="ground", invert=False, edits=None).options
    layers = skerry.make_layers(settings.picture.file(), margin=MARGIN, **options)
    with tempfile.TemporaryDirectory() as folder:
        os.mkdir(inside := os.path.join(folder, "layers"))
        layers.save(os.path.join(inside, "layer.svg"))
        layers.save_preview(os.path.join(inside, "sprayed.png"))
        return Path(shutil.make_archive(inside, "zip", inside)).read_bytes()


def with_a_bridge(settings: Settings, place: Point | None, _: Progress) -> Bridges | None:
    """Return the edits with one more bridge: on the loose piece at a place, or on any."""
    from skerry.front_ends.drawings import bridge_for

    with warnings.catch_warnings(action="ignore"):  # The answer has shown them.
        stencil = _stencil(settings)
        bridge = bridge_for(stencil, place)
    if bridge is None:
        return None
    return in_shares((*stencil.bridges.tolist(), bridge), (stencil.width, stencil.height))


def colours_in(picture: Upload, _: Progress) -> list[str]:
    from skerry.front_ends.surveys import colours_of

    return colours_of(picture.read())


def fonts(_: Progress) -> list[str]:
    from skerry.front_ends.support import font_names

    return font_names()
