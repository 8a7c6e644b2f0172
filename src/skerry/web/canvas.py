"""A picture with an SVG drawn over it, which takes a pointer and keys."""

import base64
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from nicegui import events, ui

from skerry.web.view import icon_button

_ARROWS = {"ArrowUp": (0, -1), "ArrowDown": (0, 1), "ArrowLeft": (-1, 0), "ArrowRight": (1, 0)}
_KEYS = [*_ARROWS, " ", "Enter", "Delete", "Backspace"]
# These run in the browser, so that only drags and our own keys are sent.
_ONLY_DRAGS = "(e) => (e.buttons || e.mouse_event_type != 'pointermove') && emit(e)"
_ONLY_KEYS = f"(e) => {_KEYS}.includes(e.key) && (e.preventDefault(), emit(e.key, e.shiftKey))"
_ZOOM = """
    const frame = document.getElementById("{frame}");
    const x = (frame.scrollLeft + frame.clientWidth / 2) * {by} - frame.clientWidth / 2;
    const y = (frame.scrollTop + frame.clientHeight / 2) * {by} - frame.clientHeight / 2;
    frame.style.setProperty("--zoom", {zoom});
    frame.scrollTo(x, y);
"""
_MOST_ZOOM = 8
_SIDE = 1000


class Pointer(NamedTuple):
    """`phase` is "down", "move" or "up". The place is in the SVG's own units."""

    phase: str
    x: float
    y: float


class Key(NamedTuple):
    name: str
    has_shift: bool

    @property
    def arrow(self) -> tuple[int, int] | None:
        """The (x, y) that it points along."""
        return _ARROWS.get(self.name)


def png_address(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


class Picture:
    """A PNG that is only looked at."""

    def __init__(self, description: str) -> None:
        self._image = ui.element("img").classes("picture")
        self._image.props["alt"] = description
        self.show(None)

    def show(self, png: bytes | None) -> None:
        self._image.set_visibility(png is not None)
        self._image.props["src"] = png and png_address(png)


class Canvas:
    """Its SVG is always our own, and holds no text of the user's."""

    def __init__(self, description: str) -> None:
        self._zoom = 1.0
        self._size = (1.0, 1.0)
        with ui.element("div").classes("canvas") as self.frame:
            self._sheet = ui.element("div").classes("sheet").props("tabindex=0 role=application")
        self._sheet.props["aria-label"] = description
        with self._sheet:
            self._backdrop = Picture(description)
            self._image = ui.interactive_image(size=(_SIDE, _SIDE), sanitize=False, events=())

    def draw(self, size: tuple[float, float], svg: str) -> None:
        self._size = size
        self._sheet.style(f"--aspect: {size[0] / size[1]:.5f}")
        # The element keeps its first view box, so ours goes inside that.
        box = f'viewBox="0 0 {size[0]:g} {size[1]:g}" preserveAspectRatio="none"'
        self._image.set_content(f"<svg {box}>{svg}</svg>")

    def put_behind(self, png: bytes | None) -> None:
        """Show a picture behind the SVG. It is sent once, however often that is drawn."""
        self._backdrop.show(png)

    def add_zoom(self) -> None:
        """Add buttons that enlarge the picture about its middle. It then scrolls."""
        icon_button("Zoom out", "zoom_out", partial(self._zoom_by, 0.5))
        icon_button("Zoom in", "zoom_in", partial(self._zoom_by, 2))

    def _zoom_by(self, factor: float) -> None:
        zoom = min(max(self._zoom * factor, 1), _MOST_ZOOM)
        ui.run_javascript(_ZOOM.format(frame=self.frame.html_id, zoom=zoom, by=zoom / self._zoom))
        self._zoom = zoom

    def on_pointer(self, handler: Callable[[Pointer], object], drags: bool = True) -> None:
        def handle(event: events.GenericEventArguments) -> None:
            found: Any = event.args
            phase = found["mouse_event_type"].removeprefix("pointer")
            phase = {"click": "down", "leave": "up"}.get(phase, phase)
            x = found["image_x"] / _SIDE * self._size[0]
            y = found["image_y"] / _SIDE * self._size[1]
            handler(Pointer(phase, x, y))

        names = ["pointerdown", "pointermove", "pointerup", "pointerleave"] if drags else ["click"]
        self._image.props["events"] = names
        self._image.on("mouse", handle, js_handler=_ONLY_DRAGS)
        if drags:
            self._sheet.classes("drags")

    def on_key(self, handler: Callable[[Key], object]) -> None:
        self._sheet.on("keydown", lambda event: handler(Key(*event.args)), js_handler=_ONLY_KEYS)
