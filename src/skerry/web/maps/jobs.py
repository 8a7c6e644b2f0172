"""The settings of the view of map files, and what a worker makes of them."""

import csv
import io
import math
import os
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import skerry
from skerry.front_ends.surveys import MapSurvey, survey_map
from skerry.web.results import command_line, saved_bytes
from skerry.web.uploads import Upload
from skerry.web.worker import Progress

COSTS_FILE = "costs.csv"
OWN_FORMAT = "own"
READING = {"layer": "Layer", "level": "Level", "band": "Band", "crs": "CRS"}
"""The options that say which map in a file is meant and where it lies, with their labels."""

_UNSURVEYED = MapSurvey()
_MOST_BYTES_OF_COSTS = 100_000


@dataclass(frozen=True)
class Settings:
    """`costs` has pairs of a class and its cost, where that is not 1. `None` is impassable."""

    upload: Upload
    survey: MapSurvey = _UNSURVEYED
    layer: str = ""
    level: str = ""
    band: str = ""
    crs: str = ""
    land: tuple[str, ...] = ()
    costs: tuple[tuple[str, float | None], ...] = ()
    fill: str | None = None
    threshold: float | None = None
    resolution: str = ""
    ids: str | None = None
    task: str = "connect"  # Or "steiner" or "patches", as the commands are called.
    route: str = "euclidean"
    joins_corners: bool = False
    min_cells: float | None = None
    distance: float | None = None
    max_length: float | None = None

    @property
    def uses_costs(self) -> bool:
        return bool(self.survey.classes) and (self.task == "steiner" or self.route == "least-cost")

    @property
    def cost_table(self) -> dict[str, float | None]:
        return {name: dict(self.costs).get(name, 1) for name, _ in self.survey.classes}

    @property
    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = {"threshold": self.threshold}
        if self.land:
            options = {"land": list(self.land)}
        elif self.survey.resolution:
            options = {"resolution": self.resolution, "ids": self.ids}
        options["min_cells"] = self.min_cells and round(self.min_cells)
        options["adjacency"] = 8 if self.joins_corners else None
        if self.task != "steiner":
            options |= {"route": self.route, "max_length": self.max_length}
        return {name: value for name, value in options.items() if value is not None}

    @property
    def command(self) -> str:
        options = self.upload.flags | self.reading | self.options
        if self.uses_costs:
            options["cost_table"] = COSTS_FILE
        if self.task == "patches":
            options["distance"] = self.distance
        return command_line(self.task, [self.upload.name], options)

    @property
    def reading(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in READING if getattr(self, name)}

    @property
    def filling(self) -> str | None:
        """The class that bridges are made of in the joined map, unless that is yet to be picked."""
        if len(self.land) == 1:
            return self.land[0]
        return self.fill if self.fill in self.land else None

    @property
    def unit(self) -> str:
        return "cost" if self.route == "least-cost" and self.task != "steiner" else self.survey.unit

    @property
    def is_surveyed(self) -> bool:
        return self.survey != _UNSURVEYED

    def file(self) -> "skerry.File":
        return self.upload.file(**self.reading)


class Answer(NamedTuple):
    """`spots` has the island at each spot of the picture, and `table` a row for each island."""

    settings: Settings  # With the survey, which an example lacks at first.
    summary: str
    png: bytes
    spots: Any
    table: list[dict[str, Any]]
    can_be_filled: bool = False


def survey_part(chosen: Settings, _: Progress) -> Settings:
    """Return the settings that a part of a file starts with."""
    survey = survey_map(chosen.file())
    names = [name for name, _ in survey.classes]
    likely = [name for name in names if name in ("#", "1", "#ffffff", "255")]
    if survey.surround == "#" and "." in names:  # It is a cave, whose walls are all around it.
        likely = ["."]
    commonest = [max(survey.classes, key=lambda each: each[1])[0]] if names else []
    return Settings(
        chosen.upload,
        survey,
        chosen.layer,
        chosen.level,
        chosen.band,
        chosen.crs,
        land=tuple(likely[:1] or commonest),
        threshold=survey.middle,
        resolution=survey.resolution or "",
        route="least-cost" if survey.is_staggered else "euclidean",
        distance=survey.distance,
    )


def with_costs(settings: Settings, upload: Upload, _: Progress) -> Settings | None:
    """Return the settings with a table's costs, or `None` if the file is no table of costs."""
    if os.path.getsize(upload.path) > _MOST_BYTES_OF_COSTS:
        return None
    try:
        given = {str(name): cost for name, cost in skerry.read_costs(upload.file()).items()}
    except skerry.InputError:
        if re.search(rb"\bcosts?\b", upload.read().lower().partition(b"\n")[0]):
            raise
        return None
    if not given.keys() & settings.cost_table.keys():
        raise skerry.InputError(f"{upload.name} is a table of costs, for no class of this map.")
    if missing := [x for x in settings.cost_table if x not in given and x not in settings.land]:
        raise skerry.InputError(f"{upload.name} has no cost for {', '.join(missing)}.")
    costs = tuple((name, None if cost != cost else float(cost)) for name, cost in given.items())
    return replace(settings, costs=costs, route="least-cost")


def _result(settings: Settings, progress: Progress) -> Any:
    if settings.survey.classes and not settings.land:
        raise skerry.InputError("Tick the classes that are land.")
    options: dict[str, Any] = settings.options | {"progress": progress}
    if settings.uses_costs:
        options["cost"] = {
            name: math.nan if cost is None else cost for name, cost in settings.cost_table.items()
        }
    if settings.task == "connect":
        return skerry.connect(settings.file(), **options)
    if settings.task == "steiner":
        return skerry.steiner_tree(settings.file(), **options)
    graph = skerry.link_patches(settings.file(), **options)
    if settings.distance is not None:
        graph.evaluate("PC", settings.distance, links=True)
    return graph


def answer(settings: Settings, progress: Progress) -> Answer:
    from skerry.front_ends.drawings import map_drawing

    if not settings.is_surveyed:
        settings = replace(settings, survey=survey_map(settings.file()))
    result = _result(settings, progress)
    if settings.task == "patches":
        summary = "\n".join(str(result).splitlines()[: 1 + (settings.distance is not None)])
        return Answer(settings, summary, *map_drawing(result), result.to_dict()["patches"])
    table = result.islands.to_dict()["islands"]
    if settings.task == "connect":
        for row, network in zip(table, result.island_networks.tolist(), strict=True):
            row["network"] = network
    return Answer(settings, str(result), *map_drawing(result), table, _can_be_filled(settings))


def _own_suffix(settings: Settings) -> str:
    suffix = os.path.splitext(settings.upload.name)[1]
    return suffix if suffix[1:].isalnum() else ""


def _can_be_filled(settings: Settings) -> bool:
    from skerry.front_ends.support import check_fill

    if not (settings.survey.classes and settings.filling):
        return False
    try:
        check_fill(settings.file(), True, f"joined{_own_suffix(settings)}", settings.filling)
    except skerry.InputError:
        return False
    return True


def file_of(settings: Settings, suffix: str, progress: Progress) -> bytes:
    result = _result(settings, progress)
    if suffix != OWN_FORMAT:
        return saved_bytes(result.save, suffix)
    return saved_bytes(lambda path: result.save_map(path, settings.filling), _own_suffix(settings))


def costs_file(settings: Settings) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([("class", "cost"), *settings.cost_table.items()])
    return text.getvalue().encode()
