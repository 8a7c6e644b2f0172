"""The Islands view."""

from functools import partial

from nicegui import ui

from skerry.web import svg
from skerry.web.board import LONGEST_SIDE, Board, Rows, as_file, is_too_large, rows_of
from skerry.web.islands import jobs
from skerry.web.islands.jobs import BARRIER, FEWEST_CELLS, LAND, WATER, Answer, Settings
from skerry.web.results import Download
from skerry.web.view import View, heading, icon_button
from skerry.web.worker import Job, Outcome

_ROUTES = {
    "straight": "Straight, along a row or column",
    "euclidean": "At any angle",
    "least-cost": "Bending around barriers",
    FEWEST_CELLS: "By filling the fewest cells",
}
_ARCHIPELAGO = """
    ......................  .###.........##.......  .####.......####...#..  ..###.......####...##.
    ...#.........##....##.  ......................  ........##............  .......####.......###.
    ..##...#####......####  .###....###........##.  .###..................  ..#..........###......
    .......##...#####.....  .......##....###...##.  ...................##.  ......................
"""
_CONTEST = "##...###. ##.....#. ......... ...##.... #..##..## #......## ......... ..####..."
_WALLS = """
    ................  .###...X....##..  .###...X....###.  .......X........  .......XXXXX....
    ..##.......X....  ..##..###..X..#.  ......###..X.##.  XXXX.......X....  .#.X............
    .##.........##..  ................
"""
_CROSS = "....#.... ......... ......... ......... #.......# ......... ......... ......... ....#...."
_HATCH = (
    '<pattern id="hatch" width=".25" height=".25" patternUnits="userSpaceOnUse" '
    'patternTransform="rotate(45)"><rect width=".25" height=".25" fill="#3b3b3b"/>'
    '<rect width=".07" height=".25" fill="#c9c9c9"/></pattern>'
)


def _draw_cells(rows: Rows) -> str:
    kinds = {"water": WATER, "land": LAND, "barrier": BARRIER}
    return _HATCH + "".join(svg.symbol_cells(kind, rows, x) for kind, x in kinds.items())


class IslandsView(View[Settings, Answer]):
    title = "Islands"
    icon = "water"
    examples = {  # noqa: RUF012
        "An archipelago": Settings(rows_of(_ARCHIPELAGO)),
        "Baekjoon 17472, step by step": Settings(rows_of(_CONTEST), min_length=2, shows_steps=True),
        "Around walls": Settings(rows_of(_WALLS), "least-cost"),
        "Bridges that share cells": Settings(rows_of(_CROSS), FEWEST_CELLS),
    }

    def build_controls(self) -> None:
        self._step = 0
        heading("Paint")
        self._board = Board(self, {LAND: "Land", WATER: "Water", BARRIER: "Barrier"}, _draw_cells)
        self._board.build_controls(WATER)
        heading("Join")
        self.field(ui.select(_ROUTES, label="Route"), "route")
        shortest = ui.number("Shortest bridge", min=0, placeholder="any", suffix="cells")
        self.field(shortest, "min_length", lambda settings: settings.route == "straight")
        self.field(ui.checkbox("Land joins at corners"), "joins_corners")
        self.field(ui.checkbox("Step by step"), "shows_steps", lambda x: x.route != FEWEST_CELLS)
        sample = "3 4\n1 0 0 1\n0 0 0 0\n1 1 0 0"
        self._board.build_text("Contest input", sample, self._paste, jobs.as_text)

    def build_picture(self) -> None:
        self._board.build_picture()
        with ui.element("div").classes("stepper") as self._stepper:
            icon_button("Previous step", "chevron_left", partial(self._go, -1))
            icon_button("Next step", "chevron_right", partial(self._go, 1))
            self._caption = ui.label().props("aria-live=polite")
        self._stepper.set_visibility(False)

    def job(self) -> Job:
        return partial(jobs.answer, self.settings)

    def command(self) -> str:
        return self.settings.command

    def inputs(self) -> list[Download]:
        return [Download(jobs.FILE_NAME, jobs.FILE_NAME, as_file(self.settings.rows))]

    def results(self, answer: Answer) -> list[Download]:
        table = "Cells" if self.settings.route == FEWEST_CELLS else "Bridges"
        return [
            Download(table, f"{table.lower()}.csv", partial(jobs.file_of, self.settings, ".csv")),
            Download("Picture", "plan.png", partial(jobs.file_of, self.settings, ".png")),
        ]

    def show(self, answer: Answer | None) -> None:
        self._stepper.set_visibility(bool(answer and answer.steps))
        self.summary.set_text(answer.summary if answer else "")
        if answer and answer.steps:
            self._step = 0
            self._go(0)
        else:
            self._board.show(answer.overlay if answer else "")

    def _go(self, change: int) -> None:
        if self.answer and (steps := self.answer.steps):
            self._step = min(max(self._step + change, 0), len(steps) - 1)
            step = steps[self._step]
            self._caption.set_text(f"Step {self._step + 1} of {len(steps)}. {step.caption}")
            self._board.show("".join(x.kept for x in steps[: self._step + 1]) + step.passing)

    async def _paste(self, text: str) -> None:
        rows = await self.run_aside(partial(jobs.pasted_rows, text))
        if rows and is_too_large(rows):
            error = f"A map to paint has up to {LONGEST_SIDE} cells a side; drop it on Map files."
            self.say(Outcome(error=error))
        elif rows and BARRIER in "".join(rows):
            self.change(rows=rows)
        elif rows:  # These are the contest's rules.
            self.change(rows=rows, route="straight", min_length=2, joins_corners=False)
