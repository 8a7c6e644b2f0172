"""The settings of the Islands view, and what a worker makes of them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import skerry
from skerry.web import svg
from skerry.web.results import command_line, saved_bytes
from skerry.web.worker import Progress

LAND = "#"
WATER = "."
BARRIER = "X"
FEWEST_CELLS = "fewest"
FILE_NAME = "map.txt"

_TO_THE_SHORE = 0.3  # In cells, from the centre of a bridge's first or last one.


@dataclass(frozen=True)
class Settings:
    rows: tuple[str, ...]
    route: Any = "straight"
    min_length: float | None = None
    joins_corners: bool = False
    shows_steps: bool = False

    @property
    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = {"land": LAND}
        if any(BARRIER in row for row in self.rows):
            options["barrier"] = BARRIER
        if self.joins_corners:
            options["adjacency"] = 8
        if self.route != FEWEST_CELLS:
            options["route"] = self.route
        if self.route == "straight" and self.min_length:
            options["min_length"] = self.min_length
        return options

    @property
    def command(self) -> str:
        name = "steiner" if self.route == FEWEST_CELLS else "connect"
        return command_line(name, [FILE_NAME], self.options)


class Step(NamedTuple):
    """`kept` stays in the picture from this step on, and `passing` shows only during it."""

    caption: str
    kept: str
    passing: str = ""


class Answer(NamedTuple):
    summary: str
    overlay: str
    steps: list[Step]


def _join(settings: Settings, progress: Progress) -> Any:
    join = skerry.steiner_tree if settings.route == FEWEST_CELLS else skerry.connect
    return join(list(settings.rows), progress=progress, **settings.options)


def answer(settings: Settings, progress: Progress) -> Answer:
    joined = _join(settings, progress)
    islands = _island_cells(joined.islands.labels().tolist())
    numbers = [svg.text("number", svg.middle_of(x), n) for n, x in enumerate(islands, 1)]
    if settings.route == FEWEST_CELLS:
        cells = joined.cells.tolist()
        marks = svg.squares("filled", cells) + "".join(svg.text("plus", x, "+") for x in cells)
        return Answer(str(joined), marks + "".join(numbers), [])
    bridges = [_bridge(joined, index, settings.route) for index in range(len(joined.bridges))]
    steps = []
    if settings.shows_steps:
        steps = [*_labelling_steps(islands, numbers), *_kruskal_steps(joined, bridges)]
    return Answer(str(joined), "".join(bridges + numbers), steps)


def _island_cells(labels: list[list[int]]) -> list[list[svg.Cell]]:
    cells = defaultdict(list)
    for row, line in enumerate(labels):
        for col, island in enumerate(line):
            if island:
                cells[island].append((row, col))
    return [cells[island] for island in sorted(cells)]


def _ends(link: Any) -> list[Any]:
    return [(link["start_row"], link["start_col"]), (link["end_row"], link["end_col"])]


def _bridge(plan: "skerry.Plan", index: int, route: str) -> str:
    cells = _ends(plan.bridges[index])
    if route == "least-cost":
        cells[1:1] = plan.path(index).tolist()
    return _line("bridge", cells)


def _line(kind: str, cells: list[Any]) -> str:
    """Return a line through some cells. It ends at the shores, so that it hides no number."""
    points = [complex(col + 0.5, row + 0.5) for row, col in cells]
    for end, beside in ((0, 1), (-1, -2)):
        step = points[beside] - points[end]
        points[end] += _TO_THE_SHORE * step / max(abs(step.real), abs(step.imag))
    return svg.path(kind, "M" + "L".join(f"{x.real:.2f} {x.imag:.2f}" for x in points))


def _labelling_steps(islands: list[list[svg.Cell]], numbers: list[str]) -> list[Step]:
    return [
        Step(
            f"Row {cells[0][0]}, column {cells[0][1]} is the first land with no number. "
            f"It and all that it touches become island {island}.",
            numbers[island - 1],
            svg.outline("focus", cells),
        )
        for island, cells in enumerate(islands, 1)
    ]


def _kruskal_steps(plan: "skerry.Plan", bridges: list[str]) -> list[Step]:
    """Go through the pairs of islands from the nearest, up to the last one that the plan joins."""
    if not bridges:
        return []
    chosen = {(x["island_a"], x["island_b"]): index for index, x in enumerate(plan.bridges)}
    longest = plan.bridges["length"].max()
    others = [x for x in plan.links(longest) if (x["island_a"], x["island_b"]) not in chosen]
    others = [link for link in others if round(link["length"], 9) < round(longest, 9)]
    steps = []
    for link in sorted([*plan.bridges, *others], key=lambda link: round(link["length"], 9)):
        pair = link["island_a"], link["island_b"]
        words = (
            f"The next shortest bridge, of {link['length']:.4g} cells, "
            f"is from {pair[0]} to {pair[1]}."
        )
        if pair in chosen:
            caption = f"{words} They are not joined yet, so it is built."
            steps.append(Step(caption, bridges[chosen[pair]]))
        else:
            caption = f"{words} They are joined already, so it is left out."
            steps.append(Step(caption, "", _line("skipped", _ends(link))))
    return steps


def file_of(settings: Settings, suffix: str, progress: Progress) -> bytes:
    return saved_bytes(_join(settings, progress).save, suffix)


def pasted_rows(text: str, progress: Progress) -> tuple[str, ...]:
    rows = tuple(text.split())
    is_rectangle = len(set(map(len, rows))) == 1 and len(rows) == len(text.strip().splitlines())
    if is_rectangle and set("".join(rows)) <= {LAND, WATER, BARRIER}:
        return rows
    if set("".join(rows).upper()) == {"S", "Y"}:
        raise skerry.InputError("That is a grid of problem 1941; paste it on Groups and districts.")
    labels = skerry.find_islands(skerry.parse(text), progress=progress).labels().tolist()
    return tuple("".join(LAND if island else WATER for island in row) for row in labels)


def as_text(rows: tuple[str, ...]) -> str:
    """Return the contest's input, or if there are barriers, which that lacks, the symbols."""
    if BARRIER in "".join(rows):
        return "\n".join([*rows, ""])
    lines = [" ".join(str(int(symbol == LAND)) for symbol in row) for row in rows]
    return "\n".join([f"{len(rows)} {len(rows[0])}", *lines, ""])
