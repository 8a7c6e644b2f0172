"""A grid of symbols that a user paints, with the pointer or the keyboard."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from nicegui import ui

from skerry.web import svg
from skerry.web.canvas import Canvas, Key, Pointer
from skerry.web.view import FIELD, View, heading

Rows = tuple[str, ...]

LONGEST_SIDE = 100


def rows_of(drawing: str) -> Rows:
    return tuple(drawing.split())


def as_file(rows: Rows) -> bytes:
    return "".join(f"{row}\n" for row in rows).encode()


def is_too_large(rows: Rows) -> bool:
    return max(len(rows), len(rows[0])) > LONGEST_SIDE


def resize_rows(rows: Rows, height: int, width: int, filler: str) -> Rows:
    return tuple(row[:width].ljust(width, filler) for row in (rows + ("",) * height)[:height])


def paint(rows: Rows, start: svg.Cell, end: svg.Cell, symbol: str) -> Rows:
    """Return the rows with a line of cells set, so that a quick stroke leaves no gaps."""
    cells = [list(row) for row in rows]
    steps = max(abs(end[0] - start[0]), abs(end[1] - start[1]), 1)
    for step in range(steps + 1):
        row, col = (round(a + (b - a) * step / steps) for a, b in zip(start, end, strict=True))
        cells[row][col] = symbol
    return tuple(map("".join, cells))


class Board:
    """Paints the `rows` of a view's settings. `draw_cells` gives their SVG."""

    def __init__(
        self, view: View[Any, Any], brushes: Mapping[str, str], draw_cells: Callable[[Rows], str]
    ) -> None:
        self._view = view
        self._brushes = brushes
        self._draw_cells = draw_cells
        self._cursor = (0, 0)
        self._is_stroking = False
        self._has_painted = False  # In this stroke, which is one step of undo.
        self._uncropped: dict[Rows, Rows] = {}  # The rows after a resize, and those before.
        self._overlay = ""
        self._overlay_shape = (0, 0)

    @property
    def _rows(self) -> Rows:
        rows: Rows = self._view.settings.rows
        return rows

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self._rows), len(self._rows[0])

    def build_controls(self, filler: str) -> None:
        """Add the brushes and the size. New cells hold `filler`."""
        self._brush = ui.toggle(dict(self._brushes), value=next(iter(self._brushes)))
        self._brush.props('no-caps unelevated spread aria-label="Brush"').classes("choices")
        with ui.element("div").classes("fields"):
            for axis, label in enumerate(("Rows", "Columns")):
                self._size_field(axis, label, filler)
            clear = ui.button(
                "Clear",
                on_click=lambda: self._view.change(rows=resize_rows((), *self._shape, filler)),
            )
            clear.props("outline no-caps")

    def build_text(
        self, label: str, sample: str, paste: Callable[[str], object], copy: Callable[[Rows], str]
    ) -> None:
        """Add a box that the map is pasted from and copied to."""

        def copy_map() -> None:
            box.set_value(copy(self._rows))
            ui.clipboard.write(copy(self._rows))

        heading(label)
        box = ui.textarea(placeholder=sample).props("dense outlined rows=4").classes("code")
        box.props["aria-label"] = label
        with ui.element("div").classes("toolbar"):
            use = ui.button("Use as the map", on_click=lambda: paste(box.value or ""))
            use.props("outline no-caps dense")
            ui.button("Copy the map", on_click=copy_map).props("outline no-caps dense")

    def _size_field(self, axis: int, label: str, filler: str) -> None:
        def resize(side: float | None) -> None:
            if side is not None and 1 <= side <= LONGEST_SIDE:
                shape = list(self._shape)
                shape[axis] = round(side)
                # A size is typed a digit at a time, and its first must not crop the drawing.
                whole = self._uncropped.get(self._rows, self._rows)
                rows = resize_rows(whole, shape[0], shape[1], filler)
                self._uncropped = {rows: whole}
                self._view.change(rows=rows)

        field = ui.number(label, min=1, max=LONGEST_SIDE).props(FIELD)
        self._view.follow(lambda _: field.set_value(self._shape[axis]))
        self._view.on_edit(field, resize)

    def build_picture(self) -> None:
        hint = "Drag to paint. With the keyboard, arrows move, Space paints, and Shift drags."
        self._canvas = Canvas(f"The map. {hint}")
        self._canvas.on_pointer(self._on_pointer)
        self._canvas.on_key(self._on_key)
        ui.label(hint).classes("hint")
        self._view.follow(lambda _: self._draw())

    def show(self, overlay: str) -> None:
        self._overlay = overlay
        self._overlay_shape = self._shape
        self._draw()

    def _draw(self) -> None:
        height, width = self._shape
        self._cursor = row, col = min(self._cursor[0], height - 1), min(self._cursor[1], width - 1)
        overlay = self._overlay if self._overlay_shape == self._shape else ""
        layers = [
            self._draw_cells(self._rows),
            svg.grid_lines(height, width),
            f'<g class="overlay">{overlay}</g>',
            f'<rect class="cursor" x="{col}" y="{row}" width="1" height="1"/>',
        ]
        self._canvas.draw((width, height), "".join(layers))

    def _move_to(self, row: int, col: int, paints: bool, from_cursor: bool) -> None:
        height, width = self._shape
        cell = min(max(row, 0), height - 1), min(max(col, 0), width - 1)
        start = self._cursor if from_cursor else cell
        self._cursor = cell
        rows = paint(self._rows, start, cell, str(self._brush.value)) if paints else self._rows
        if rows == self._rows:
            self._draw()
        else:
            self._view.change_to(replace(self._view.settings, rows=rows), self._has_painted)
            self._has_painted = self._is_stroking

    def _on_pointer(self, pointer: Pointer) -> None:
        if pointer.phase != "move":
            self._is_stroking = pointer.phase == "down"
            self._has_painted = False
        if self._is_stroking:
            self._move_to(int(pointer.y), int(pointer.x), True, pointer.phase == "move")

    def _on_key(self, key: Key) -> None:
        east, down = key.arrow or (0, 0)
        paints = key.has_shift or key.name in (" ", "Enter")
        self._move_to(self._cursor[0] + down, self._cursor[1] + east, paints, True)
