"""Dragging, adding and deleting a stencil's bridges."""

from collections.abc import Callable

from skerry.web import svg
from skerry.web.canvas import Canvas, Key, Pointer
from skerry.web.stencil.jobs import Answer, Bridges, Point

HINT = (
    "Click a loose piece to bridge it, or drag to lay a bridge. Drag a bridge or one of its ends "
    "to move it. With the keyboard, Space picks the next bridge, arrows move it, Shift and arrows "
    "move its end, and Delete removes it."
)

# As shares of the sheet's longer side.
_REACH = 0.018
_KEY_STEP = 0.003
_HATCH = (
    '<pattern id="loose" width="{0}" height="{0}" patternUnits="userSpaceOnUse" '
    'patternTransform="rotate(45)"><rect width="{0}" height="{0}" fill="#e0002d"/>'
    '<rect width="{1}" height="{0}" fill="white"/></pattern>'
)

Ends = list[complex]


class Editor:
    """Points are complex numbers in millimetres. `on_edit` is given the bridges after each edit."""

    def __init__(
        self, on_edit: Callable[[Bridges], object], on_click: Callable[[Point], object]
    ) -> None:
        self._on_click = on_click
        self._on_edit = on_edit
        self._answer: Answer | None = None
        self._bridges: list[Ends] = []
        self._width = 1.0
        self._picked: int | None = None
        self._dragged: list[int] = []  # Which ends of the picked bridge follow the pointer.
        self._held_at = self._pressed_at = 0j
        self._is_new = False
        self._is_sprayed = False
        self.canvas = Canvas(f"The stencil. {HINT}")
        self.canvas.on_pointer(self._on_pointer)
        self.canvas.on_key(self._on_key)

    @property
    def _side(self) -> float:
        return max(self._answer.size) if self._answer else 1

    def show(self, answer: Answer, bridge_width: float) -> None:
        self._answer = answer
        self._width = bridge_width
        if not self._dragged:  # The answer to an earlier edit must not undo this one.
            self._bridges = [[complex(*start), complex(*end)] for start, end in answer.bridges]
            if self._picked is not None and self._picked >= len(self._bridges):
                self._picked = None
        self._draw()

    def spray(self, is_sprayed: bool) -> None:
        self._is_sprayed = is_sprayed
        self._draw()

    def delete(self) -> None:
        if self._picked is not None:
            del self._bridges[self._picked]
            self._picked = None
            self._commit()

    def _commit(self) -> None:
        self._draw()
        self._on_edit(tuple(((a.real, a.imag), (b.real, b.imag)) for a, b in self._bridges))

    def _move(self, ends: list[int], shift: complex) -> None:
        assert self._picked is not None
        for end in ends:
            self._bridges[self._picked][end] += shift

    def _on_pointer(self, pointer: Pointer) -> None:
        if self._answer is None or self._is_sprayed:
            return
        point = complex(pointer.x, pointer.y)
        if pointer.phase == "down":
            self._press(point)
        elif self._dragged:
            self._move(self._dragged, point - self._held_at)
        self._held_at = point
        if pointer.phase == "up" and self._dragged:
            self._release(point)
        self._draw()

    def _press(self, point: complex) -> None:
        self._pressed_at = point
        distances = [_distance(point, *ends) for ends in self._bridges]
        reach = _REACH * self._side
        self._is_new = min(distances, default=reach) >= reach
        if self._is_new:
            self._bridges.append([point, point])
            self._picked = len(self._bridges) - 1
            self._dragged = [1]
            return
        self._picked = distances.index(min(distances))
        ends = self._bridges[self._picked]
        near = min(reach, abs(ends[1] - ends[0]) / 4)
        self._dragged = [end for end in (0, 1) if abs(ends[end] - point) < near] or [0, 1]

    def _release(self, point: complex) -> None:
        self._dragged = []
        travel = abs(point - self._pressed_at)
        if self._is_new and travel < _REACH * self._side:
            self._bridges.pop()
            self._picked = None
            self._on_click((point.real, point.imag))
        elif travel:
            self._commit()

    def _on_key(self, key: Key) -> None:
        if key.name in (" ", "Enter") and self._bridges:
            self._picked = 0 if self._picked is None else (self._picked + 1) % len(self._bridges)
            self._draw()
        elif key.name in ("Delete", "Backspace"):
            self.delete()
        elif key.arrow and self._picked is not None:
            self._move(
                [1] if key.has_shift else [0, 1], complex(*key.arrow) * _KEY_STEP * self._side
            )
            self._commit()

    def _draw(self) -> None:
        if self._answer is None:
            return
        answer = self._answer
        whole = "M0 0H{}V{}H0z".format(*answer.size)
        if self._is_sprayed:  # A piece that nothing holds has fallen out.
            self.canvas.draw(answer.size, svg.path("wall", whole) + svg.path("paint", answer.cuts))
            return
        unit = self._side / 200
        marks = [
            _HATCH.format(f"{2 * unit:.3g}", f"{0.6 * unit:.3g}"),
            svg.path("board", whole),
            svg.path("cut", f"{answer.cuts} {answer.unheld}"),
            svg.path("rib", answer.ribs),
        ]
        if answer.unheld:
            marks.append(svg.path("unheld", answer.unheld))
        marks += [self._strip(index, unit) for index in range(len(self._bridges))]
        for x, y in answer.faults:
            marks.append(f'<circle class="fault" cx="{x:.2f}" cy="{y:.2f}" r="{2.4 * unit:.3g}"/>')
            size = f'font-size="{4 * unit:.3g}"'
            marks.append(f'<text class="alert" x="{x:.2f}" y="{y:.2f}" {size}>!</text>')
        self.canvas.draw(answer.size, "".join(marks))

    def _strip(self, index: int, unit: float) -> str:
        start, end = ends = self._bridges[index]
        line = f"M{start.real:.2f} {start.imag:.2f}L{end.real:.2f} {end.imag:.2f}"
        strip = f'<path class="strip" d="{line}" stroke-width="{self._width}"/>'
        if index == self._picked:
            for point in ends:
                centre = f'cx="{point.real:.2f}" cy="{point.imag:.2f}"'
                strip += f'<circle class="handle" {centre} r="{1.8 * unit:.3g}"/>'
        return strip


def _distance(point: complex, start: complex, end: complex) -> float:
    """Return how far a point is from a segment."""
    along = ((point - start) / (end - start)).real if end != start else 0
    return abs(start + min(max(along, 0), 1) * (end - start) - point)
