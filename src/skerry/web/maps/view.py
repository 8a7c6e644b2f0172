"""The view of map files."""

from dataclasses import replace
from functools import partial
from typing import Any

from nicegui import ui

from skerry.options import Option
from skerry.web.canvas import Canvas, Pointer
from skerry.web.maps import jobs
from skerry.web.maps.jobs import Answer, Settings
from skerry.web.notes import quoted
from skerry.web.results import Download
from skerry.web.uploads import Upload, example
from skerry.web.view import FIELD, View, heading, inputs_of, whole
from skerry.web.worker import Job

_TASKS = {
    "connect": "Join the islands by bridges",
    "steiner": "Join them by the fewest cells",
    "patches": "Rank the patches",
}
_ROUTES = {"straight": "Straight", "euclidean": "At any angle", "least-cost": "Least cost"}
_COLUMNS = {
    "id": "Name",
    "cell_count": "Cells",
    "area": "Area",
    "nearest": "To the nearest",
    "network": "Network",
    "PC_total": "Importance, %",
    "PC_intra": "of which within it",
    "PC_flux": "to and from it",
    "PC_connector": "as a stepping stone",
}
_COUNTY_COSTS = {"11": 80, "21": 12, "22": 40, "23": 150, "24": 500, "31": 15, "42": 2}
_COUNTY_COSTS |= {"52": 3, "71": 6, "81": 7, "82": 12, "90": 2, "95": 4}
_FINGER = 5  # In spots: how near to an island a click must be.
_MOST_RANKED = 10


def _value_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:,.4g}"
    return "none" if value is None else str(value)


def _units_of(settings: Settings) -> dict[str, str]:
    length = settings.survey.unit
    return {"area": length if length == "cells" else f"{length}\u00b2", "nearest": settings.unit}


class MapsView(View[Settings, Answer]):
    title = "Map files"
    icon = "map"
    examples = {  # noqa: RUF012
        "The forests of a county": Settings(
            example("county.tif"),
            land=("41", "43"),
            costs=tuple(_COUNTY_COSTS.items()),
            task="patches",
            route="least-cost",
            joins_corners=True,
            min_cells=56,
            distance=1500,
            max_length=3000,
        ),
        "The south coast of Korea": Settings(example("korea.tif"), land=("1",), distance=5000),
        "A cave": Settings(example("cave.txt"), land=(".",), route="least-cost", distance=3),
    }

    phrases = {  # noqa: RUF012
        Option("land"): "a tick beside a class",
        Option("water"): "a class with no tick",
        Option("cost"): "the cost beside each class",
        Option("adjacency"): quoted("Corners join"),
        **{Option("route", name): f"the route {quoted(label)}" for name, label in _ROUTES.items()},
    }

    def build_controls(self) -> None:
        self.dropzone("Drop a GeoTIFF, polygons, an image, a game map or costs", self._receive)
        name = ui.label().classes("file-name")
        self.follow(lambda settings: name.set_text(settings.upload.name))
        with ui.element("div").classes("fields"):
            for part in jobs.READING:
                self._part_field(part)
        self._refused: Settings | None = None  # A dropped file that waits for a part to be picked.
        self.follow(self._forget_refused)
        self.field(ui.select(_TASKS, label="Task"), "task")
        with ui.element("div").classes("fields") as links:
            self.field(ui.select(_ROUTES, label="Route"), "route")
            longest = self.field(ui.number("Longest link", min=0, placeholder="any"), "max_length")
        self.only_if(links, lambda settings: settings.task != "steiner")
        reach = ui.number("How far half of the animals go", min=0)
        self.field(reach, "distance", lambda settings: settings.task == "patches")
        self.follow(lambda settings: reach.props.update(suffix=settings.unit))
        self.follow(lambda settings: longest.props.update(suffix=settings.unit))
        heading("Land")
        with ui.element("div").classes("fields"):
            self.field(ui.number("Fewest cells", min=1, placeholder="1"), "min_cells")
            self.field(ui.checkbox("Corners join"), "joins_corners")
        self.field(ui.number("At or above"), "threshold", lambda x: x.survey.middle is not None)
        with ui.element("div").classes("fields") as polygons:
            self.field(ui.input("Cell size"), "resolution")
            names = ui.select([], label="Named by", clearable=True)
            self.options_follow(names, lambda settings: settings.survey.fields)
            self.field(names, "ids")
        self.only_if(polygons, lambda settings: settings.survey.resolution)
        self._table = ui.element("div").classes("classes")
        self._rows: list[tuple[ui.checkbox, ui.number]] = []
        self._listed: object = None
        self.follow(self._follow_classes)
        fill = ui.select([], label="Fill the joined map with")
        self.options_follow(fill, lambda settings: settings.land)
        self.field(fill, "fill", lambda x: len(x.land) > 1 and x.task != "patches")

    def _forget_refused(self, _: Settings) -> None:
        self._refused = None

    def _part_field(self, name: str) -> None:
        """Add a field that picks a part of the file, whose classes must then be read again."""

        async def pick(value: str) -> None:
            now = self._refused or self.settings
            await self._survey(replace(now, **{name: value}))  # type: ignore[arg-type]

        field = ui.input(jobs.READING[name]).props(f"{FIELD} debounce=800")
        self.follow(lambda settings: field.set_value(getattr(settings, name)))
        self.on_edit(field, pick)
        self.notes.label(name, jobs.READING[name])

    def _follow_classes(self, settings: Settings) -> None:
        classes = settings.survey.classes
        if classes != self._listed:
            self._listed = classes
            with self._table.clear():
                self._rows = [self._class_row(*each) for each in classes]
        for (tick, cost), (name, value) in zip(
            self._rows, settings.cost_table.items(), strict=True
        ):
            tick.set_value(name in settings.land)
            cost.set_value(value)
            cost.set_visibility(settings.uses_costs)

    def _class_row(self, name: str, cells: int) -> tuple[ui.checkbox, ui.number]:
        def set_land(is_land: bool) -> None:
            others = tuple(each for each in self.settings.land if each != name)
            self.change(land=(*others, name) if is_land else others)

        def set_cost(value: float | None) -> None:
            self.change(costs=tuple((self.settings.cost_table | {name: value}).items()))

        with ui.element("div"):
            tick = ui.checkbox(name if name.strip() else "(space)").props("dense")
            ui.label(f"{cells:,} cells").classes("hint")
            cost = ui.number(min=0, placeholder="barrier", prefix="cost").props(
                "dense debounce=500"
            )
        cost.props["aria-label"] = f"Cost of {name}"
        self.on_edit(tick, set_land)
        self.on_edit(cost, set_cost)
        return tick, cost

    async def _receive(self, upload: Upload) -> None:
        if costed := await self.run_aside(partial(jobs.with_costs, self.settings, upload)):
            self.change_to(costed)
        elif not self.notes.has_file_error:
            picked = {name: value for name, value in upload.reading if name in jobs.READING}
            others = tuple(each for each in upload.reading if each[0] not in picked)
            await self._survey(Settings(upload._replace(reading=others), **picked), upload)

    async def _survey(self, chosen: Settings, upload: Upload | None = None) -> None:
        if settings := await self.run_aside(partial(jobs.survey_part, chosen), upload):
            self.change_to(settings)
        else:
            self._refused = chosen

    def build_picture(self) -> None:
        self._canvas = Canvas("The map with its answer")
        self._canvas.on_pointer(self._on_click, drags=False)
        with ui.element("div").classes("toolbar"):
            self._number = ui.number("Patch", min=1).props(FIELD).classes("short")
            self._number.on_value_change(lambda event: self._pick(whole(event.value)))
            ui.label("Click a patch, or type its number.").classes("hint")
            ui.space()
            self._canvas.add_zoom()

    def job(self) -> Job:
        return partial(jobs.answer, self.settings)

    def command(self) -> str:
        return self.settings.command

    def inputs(self) -> list[Download]:
        files = inputs_of(self.settings.upload)
        if self.settings.uses_costs:
            files.append(Download(jobs.COSTS_FILE, jobs.COSTS_FILE, jobs.costs_file(self.settings)))
        return files

    def results(self, answer: Answer) -> list[Download]:
        settings = answer.settings
        kinds = {"CSV": ".csv", "Picture": ".png"}
        if settings.survey.has_place and not settings.survey.is_staggered:
            kinds = {"GeoPackage": ".gpkg"} | kinds | {"GeoTIFF": ".tif"}
        stem = f"{settings.upload.stem}-{settings.task}"
        files = [
            Download(x, stem + y, partial(jobs.file_of, settings, y)) for x, y in kinds.items()
        ]
        if answer.can_be_filled:
            joined = partial(jobs.file_of, settings, jobs.OWN_FORMAT)
            files.append(Download("The joined map", f"joined-{settings.upload.name}", joined))
        return files

    def show(self, answer: Answer | None) -> None:
        if answer and not self.settings.is_surveyed:
            self.complete(answer.settings)
        self._canvas.put_behind(answer.png if answer else None)
        self.summary.set_text(answer.summary if answer else "")
        self._pick(whole(self._number.value))

    def _on_click(self, pointer: Pointer) -> None:
        if self.answer is None:
            return
        row, col = int(pointer.y), int(pointer.x)
        for reach in range(_FINGER + 1):
            top, left = max(row - reach, 0), max(col - reach, 0)
            near = self.answer.spots[top : row + reach + 1, left : col + reach + 1]
            if island := int(near.max(initial=0)):
                break
        self._number.set_value(island or None)

    def _pick(self, island: int | None) -> None:
        """Show one island's numbers and ring it, or with none the leading patches."""
        self.details.clear()
        if self.answer is None:
            self._canvas.draw((1, 1), "")
            return
        spots = self.answer.spots
        table = self.answer.table
        ring = ""
        if island is not None and 1 <= island <= len(table):
            facts = table[island - 1]
            units = _units_of(self.answer.settings)
            rows = [
                (words, f"{_value_text(facts[name])} {units.get(name, '')}".strip())
                for name, words in _COLUMNS.items()
                if name in facts
            ]
            self.show_table((f"Patch {island}", ""), rows)
            ring = _frame_around(*(spots == island).nonzero())
        elif table and "PC_total" in table[0]:
            leaders = sorted(table, key=lambda row: -row["PC_total"])[:_MOST_RANKED]
            self.show_table(
                ("Patch", "Importance, %"), [(x["id"], _value_text(x["PC_total"])) for x in leaders]
            )
        self._canvas.draw(spots.shape[::-1], ring)


def _frame_around(rows: Any, cols: Any) -> str:
    if not len(rows):
        return ""
    top, left = rows.min() - _FINGER, cols.min() - _FINGER
    size = f'width="{cols.max() + _FINGER + 1 - left}" height="{rows.max() + _FINGER + 1 - top}"'
    return f'<rect class="picked" x="{left}" y="{top}" {size}/>'
