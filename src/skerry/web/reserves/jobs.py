"""The settings of the Reserves view, and what a worker makes of them."""

import re
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import skerry
from skerry.formatting import in_figures
from skerry.web.results import Download, command_line, saved_bytes
from skerry.web.uploads import Upload
from skerry.web.worker import Progress

UNITS, FEATURES, CLASSES, LOCKED_IN, LOCKED_OUT = ROLES = (
    *("Planning units", "Features", "Classes", "Locked in", "Locked out"),
)

_ROLES_BY_NAME = {
    LOCKED_IN: re.compile("lock.*in", re.IGNORECASE),
    LOCKED_OUT: re.compile("lock.*out", re.IGNORECASE),
    UNITS: re.compile("cost|price|unit|parcel|(?<![a-z])pu(?![a-z])", re.IGNORECASE),
}
_FORMATS = {"Units": ".csv", "GeoTIFF": ".tif", "GeoPackage": ".gpkg", "Picture": ".png"}
_MOST_LISTED = 100

Names = tuple[str, ...]


class Layer(NamedTuple):
    """A file and its role. `project` is the path of Marxan's project in it, if it is an archive."""

    upload: Upload
    role: str
    amounts: Names = ()
    fields: Names = ()
    project: str | None = None


@dataclass(frozen=True)
class Settings:
    """Clicked locks add to `files_locks`, which are those that the files lock in, and out."""

    layers: tuple[Layer, ...]
    cost: str | None = None
    feature_fields: Names = ()
    feature_by: str | None = None
    targets: str = "17%"
    budget: str = ""
    pieces: float | None = None
    boundary_penalty: float | None = None
    time_limit: float | None = 10
    locked_in: Names = ()
    locked_out: Names = ()
    files_locks: tuple[Names, Names] = ((), ())

    def uploads(self, role: str) -> list[Upload]:
        return [layer.upload for layer in self.layers if layer.role == role]

    @property
    def units(self) -> Layer | None:
        return next((layer for layer in self.layers if layer.role == UNITS), None)

    @property
    def range_fields(self) -> Names:
        return tuple(x for layer in self.layers if layer.role == FEATURES for x in layer.fields)

    @property
    def options(self) -> dict[str, Any]:
        """The options that are the same for the library and the command."""
        options = {
            "cost": self.cost,
            "feature_by": self.feature_by,
            "targets": self.targets.strip() or None,
            "budget": self.budget.strip() or None,
            "pieces": self.pieces and round(self.pieces),
            "boundary_penalty": self.boundary_penalty,
            "time_limit": self.time_limit,
        }
        return {name: value for name, value in options.items() if value is not None}

    @property
    def locks(self) -> dict[str, Names | Upload | None]:
        roles = {"locked_in": LOCKED_IN, "locked_out": LOCKED_OUT}
        return {
            name: (*of_files, *clicked)
            if (clicked := getattr(self, name))
            else next(iter(self.uploads(role)), None)
            for (name, role), of_files in zip(roles.items(), self.files_locks, strict=True)
        }

    @property
    def command(self) -> str:
        units = self.units
        sources = [units.project or units.upload.name] if units else []
        sources += [*self.feature_fields, *(each.name for each in self.uploads(FEATURES))]
        options = (units.upload.flags if units else {}) | self.options
        options["classes"] = [each.name for each in self.uploads(CLASSES)]
        options |= {x: y.name if isinstance(y, Upload) else y for x, y in self.locks.items()}
        return command_line("reserve", sources, options)

    def with_layers(self, layers: tuple[Layer, ...]) -> "Settings":
        """Return it with other files, and without what only the old ones gave a meaning."""
        new = replace(self, layers=layers, locked_in=(), locked_out=(), files_locks=((), ()))
        if new.feature_by not in new.range_fields:
            new = replace(new, feature_by=None)
        if new.units == self.units or new.units is None:
            return new
        costs = [x for x in new.units.amounts if re.fullmatch("cost|price", x, re.IGNORECASE)]
        targets = "" if new.units.project else self.targets or "17%"
        return replace(new, cost=next(iter(costs), None), feature_fields=(), targets=targets)


class Answer(NamedTuple):
    """A search with a time limit may not repeat, so its files are written at once."""

    summary: str
    header: Names
    table: list[tuple[str, str, str, str]]
    drawing: Any
    files: list[Download]


def layer_of(upload: Upload, _: Progress) -> Layer:
    """Look into a file. Its role is a guess from its name."""
    from skerry.front_ends.planning import fields_of, marxan_in

    if project := marxan_in(upload.path):
        return Layer(upload, UNITS, project=project)
    if upload.name.lower().endswith(".dat"):
        raise skerry.InputError(
            "Marxan's project is several files; put its folder in a ZIP archive."
        )
    role = next((x for x, name in _ROLES_BY_NAME.items() if name.search(upload.stem)), FEATURES)
    file = upload.file()
    # A raster of features has many bands, which is no reason to refuse it.
    with suppress(skerry.InputError) if role == FEATURES else nullcontext():
        return Layer(upload, role, *fields_of(file))
    return Layer(upload, role)


def with_layer(settings: Settings, new: Layer) -> Settings:
    """Add a file. It replaces an example, and any file of its name or in a role for one alone."""
    kept = [x for x in settings.layers if not (x.upload.is_example or x.project or new.project)]
    kept = [x for x in kept if x.upload.name != new.upload.name]
    if not kept and new.amounts and new.role == FEATURES:
        new = new._replace(role=UNITS)
    if len(kept) < len(settings.layers) and not kept:
        settings = Settings((), time_limit=settings.time_limit)
    kept = [x for x in kept if x.role != new.role or new.role in (FEATURES, CLASSES)]
    return settings.with_layers((*kept, new))


def _reserve(settings: Settings, progress: Progress) -> "skerry.Reserve":
    from skerry.front_ends.planning import inside_marxan
    from skerry.front_ends.support import Typed

    for role in (UNITS, LOCKED_IN, LOCKED_OUT):
        if len(settings.uploads(role)) > 1:
            raise skerry.InputError(f"Only one file can be \u201c{role}\u201d.")
    if (units := settings.units) is None:
        raise skerry.InputError(
            f"Drop a raster of costs or polygons, and mark it \u201c{UNITS}\u201d."
        )
    features = [*settings.feature_fields, *(each.file() for each in settings.uploads(FEATURES))]
    classes = [each.file() for each in settings.uploads(CLASSES)]
    if not (features or classes or units.project):
        raise skerry.InputError("Drop the features too, or pick the fields that hold them.")
    options = settings.options
    options.update(features=features or None, classes=classes or None)
    for name, lock in settings.locks.items():
        options[name] = lock.file() if isinstance(lock, Upload) else lock and list(map(Typed, lock))
    if units.project is None:
        return skerry.design_reserve(units.upload.file(), progress=progress, **options)
    with inside_marxan(units.upload.path, units.project):
        return skerry.design_reserve(units.project, progress=progress, **options)


def answer(settings: Settings, progress: Progress) -> Answer:
    from skerry.front_ends.planning import reserve_drawing

    reserve = _reserve(settings, progress)
    files = [Download("Targets", "targets.csv", saved_bytes(reserve.save_targets, ".csv"))]
    for label, suffix in _FORMATS.items():
        with suppress(skerry.InputError):  # These units do not suit the format.
            files.append(Download(label, f"reserve{suffix}", saved_bytes(reserve.save, suffix)))
    summary = "\n".join(str(reserve).splitlines()[-2:])
    rows = reserve.targets[["name", "target", "held"]].tolist()
    if len(rows) > _MOST_LISTED:
        summary += f"\nThe table has the {_MOST_LISTED} features with least to spare."
        rows = sorted(rows, key=lambda row: row[2] / row[1] if row[1] else 1e300)[:_MOST_LISTED]
    table = [
        (name, in_figures(target), in_figures(held), f"{held / target:.1%}" if target else "")
        for name, target, held in rows
    ]
    header = "feature", "target", "held", "of it"
    return Answer(summary, header, table, reserve_drawing(reserve), files)
