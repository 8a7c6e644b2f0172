"""From the arguments of `design_reserve` to its problem."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skerry.errors import InputError, naming
from skerry.io.detect import holds_bands
from skerry.io.marxan.read import LOCKED_IN, LOCKED_OUT, Marxan, read_marxan
from skerry.io.marxan.settings import is_marxan
from skerry.io.text.commas import without_commas
from skerry.io.text.lines import filled_length, table_lines
from skerry.io.text.table import cell_at, split_header
from skerry.model.grid import Grid, in_memory
from skerry.model.polygons import Polygons
from skerry.model.reading import Reading
from skerry.model.sums import as_written
from skerry.model.values import as_list, list_of_values, split_missing
from skerry.options import Option
from skerry.reserves.engine.problem import Feature, Problem, feature_of
from skerry.reserves.read.units import CellUnits, MarxanUnits, NodeOptions, NodeUnits, Units
from skerry.runtime.arrays import Array
from skerry.sources.checks import as_float, length_bound, share_of, whole_number
from skerry.sources.file import File, as_file, is_file, is_piped, name_of, on_disk, text_of
from skerry.sources.grids import as_grid, is_graph, open_source, with_crs
from skerry.sources.zones import open_layer

_SMALL_TOTAL = 10  # A feature's own target under 1 is plainly an amount if it has no more.


class ReserveOptions(NamedTuple):
    """As the caller gave them. `design_reserve` describes each."""

    features: object
    targets: object
    cost: Any = None
    pieces: int | None = None
    boundary_penalty: float | None = None
    locked_in: object = None
    locked_out: object = None
    plan: object = None
    name_by: str | None = None
    snap: float | str | None = None
    ignore: object = None
    unscale: bool = True
    classes: object = None
    crs: object = None
    unit: str | None = None
    feature_by: str | None = None
    budget: object = None
    edge_factor: object = 1


def reserve_problem(source: object, options: ReserveOptions) -> tuple[Units, Problem]:
    pieces = None if options.pieces is None else whole_number(options.pieces, "pieces", 1)
    marxan = None
    if is_file(source) and not is_piped(file := as_file(source)) and is_marxan(name_of(file)):
        _refuse(
            options,
            "Marxan's files",
            "features",
            "classes",
            "feature_by",
            "cost",
            "name_by",
            "snap",
            "crs",
            "unit",
        )
        ignore = [] if options.ignore is None else list(map(str, as_list(options.ignore, "ignore")))
        needs_sides = bool(pieces or options.boundary_penalty)
        marxan = read_marxan(name_of(file), partial(_table_text, file), ignore, needs_sides)
        if marxan.sides is None and needs_sides:
            raise InputError("pieces and a boundary penalty need Marxan's bound.dat")
        units: Units = MarxanUnits(marxan)
        problem = _marxans_problem(units, marxan)
    else:
        units = _units(source, options)
        problem = _plain_problem(units, options)
    if options.targets is not None:
        problem = replace(problem, targets=_targets(options.targets, problem))
    if marxan:
        problem = _with_occurrences(problem, marxan)
    if options.boundary_penalty is not None:
        problem = replace(problem, penalty=options.boundary_penalty)
    if options.locked_in is not None:
        problem = replace(problem, locked_in=units.mask(options.locked_in, "locked_in"))
    if options.locked_out is not None:
        problem = replace(problem, allowed=~units.mask(options.locked_out, "locked_out"))
    has_cost = ~np.isnan(units.costs)
    if (unpriced := np.flatnonzero(problem.locked_in & ~has_cost)).size:
        raise InputError(f"the unit {units.name_of(unpriced[0])} is locked in, but has no cost")
    problem = replace(problem, allowed=problem.allowed & has_cost)
    if (both := np.flatnonzero(problem.locked_in & ~problem.allowed)).size:
        raise InputError(f"the unit {units.name_of(both[0])} is locked both in and out")
    penalty = length_bound(problem.penalty, "boundary_penalty")
    if penalty == np.inf:
        raise InputError("boundary_penalty must be finite")
    edges = problem.boundaries.exposed * _edge_factor(options.edge_factor)
    boundaries = problem.boundaries._replace(exposed=edges)
    budget = None if options.budget is None else _budget(options.budget, problem)
    return units, replace(
        problem, boundaries=boundaries, pieces=pieces, penalty=penalty, budget=budget
    )


def _edge_factor(factor: object) -> float:
    if (number := as_float(share_of(factor, "edge_factor"))) == np.inf:
        raise InputError("edge_factor must be finite")
    return number


def _budget(budget: object, problem: Problem) -> Fraction:
    is_share = isinstance(budget, str) and budget.strip().endswith("%")
    number = as_written(str(budget).strip().rstrip(" %") if is_share else budget)
    if number is None or number < 0 or isinstance(budget, bool):
        raise InputError(f"budget is a number of 0 or more, or such as '5%'; not {budget!r:.60}")
    return number * problem.spending.total / 100 if is_share else number


def _refuse(options: ReserveOptions, kind: str, *names: str) -> None:
    for name in names:
        if getattr(options, name) is not None:
            raise InputError(f"{name} has no meaning for {kind}")


def _units(source: object, options: ReserveOptions) -> Units:
    _refuse(options, "units that are not Marxan's", "ignore")
    source = open_source(source, Reading(takes_graph=True, takes_polygons=True))
    source = with_crs(source, options.crs, options.unscale)
    if isinstance(source, Polygons) or is_graph(source):
        features = options.features
        if isinstance(features, Mapping):
            features = list(features.values())
        named = [options.locked_in, options.locked_out, options.plan, features]
        fields = [x for each in named for x in (each if isinstance(each, list | tuple) else [each])]
        node_options = NodeOptions(
            cost=options.cost,
            name_by=options.name_by,
            snap=options.snap,
            has_penalty=bool(options.boundary_penalty),
            other_fields=[field for field in fields if isinstance(field, str)],
            unscale=options.unscale,
            unit=options.unit,
        )
        return NodeUnits(source, node_options)
    _refuse(options, "a raster, whose values are the costs", "cost", "name_by", "snap")
    return CellUnits(as_grid(source, unscale=options.unscale), options.unscale, options.unit)


def _marxans_problem(units: Units, marxan: Marxan) -> Problem:
    kinds = marxan.amounts[:, 0].astype(int)
    ends = np.cumsum(np.bincount(kinds, minlength=len(marxan.species)))
    tables = np.split(marxan.amounts[np.argsort(kinds, kind="stable")], ends[:-1])
    times = Counter(species.name for species in marxan.species)
    features = []
    targets = []
    for species, table in zip(marxan.species, tables, strict=True):
        name = species.name if times[species.name] == 1 else f"{species.name} {species.id}"
        features.append(feature_of(name, table[:, 1], table[:, 2]))
        targets.append(species.share * features[-1].total if species.share > 0 else species.amount)
    return Problem(
        costs=units.costs,
        boundaries=units.boundaries,
        features=features,
        targets=targets,
        penalty=marxan.boundary_penalty,
        pieces=None,
        locked_in=marxan.statuses == LOCKED_IN,
        allowed=marxan.statuses != LOCKED_OUT,
    )


def _table_text(project: File, path: str) -> str:
    return text_of(File(path, encoding=project.encoding))


def _with_occurrences(problem: Problem, marxan: Marxan) -> Problem:
    """Add a feature for each species' `targetocc`, of which each unit that holds it has 1."""
    features = list(problem.features)
    targets = list(problem.targets)
    for species, feature in zip(marxan.species, problem.features, strict=True):
        if species.occurrences:
            ones = np.ones(len(feature.units))
            features.append(feature_of(f"{feature.name} occurrences", feature.units, ones))
            targets.append(species.occurrences)
    return replace(problem, features=features, targets=targets)


def _plain_problem(units: Units, options: ReserveOptions) -> Problem:
    if (options.features is None and options.classes is None) or options.targets is None:
        raise InputError(
            "a reserve needs features and targets, unless the units are Marxan's files"
        )
    everything = np.arange(len(units.ids))
    times: Counter[str] = Counter()
    features = []
    for name, amounts in _amounts(units, options):
        times[name] += 1
        name = name if times[name] == 1 else f"{name} {times[name]}"
        features.append(feature_of(name, everything, amounts))
    targets = [Fraction(0)] * len(features)
    return Problem(
        costs=np.nan_to_num(units.costs),
        boundaries=units.boundaries,
        features=features,
        targets=targets,
        penalty=0,
        pieces=None,
        locked_in=np.zeros(len(everything), bool),
        allowed=~np.isnan(units.costs),
    )


def _amounts(units: Units, options: ReserveOptions) -> Iterator[tuple[str, Array]]:
    """Yield each feature's name, and its amount in each unit."""
    has_ranges = False
    for name, source in () if options.features is None else _layers(options.features, units):
        if not (isinstance(units, NodeUnits) and (units.is_field(source) or not units.polygons)):
            source = open_layer(source, options.unscale)
        if isinstance(source, Polygons):
            has_ranges = True
            yield from _range_amounts(units, name, source, options.feature_by)
        elif isinstance(source, Grid) and _has_named_classes(source):
            yield from _class_amounts(units, name, source)
        else:
            yield name, units.amounts(source, f"the feature {name!r:.60}")
    if options.feature_by is not None and not has_ranges:
        raise InputError(
            f"{Option('feature_by')} names a field of ranges, and no feature is polygons"
        )
    for name, source in () if options.classes is None else _layers(options.classes, units):
        yield from _class_amounts(units, name, as_grid(source, lazy=True, unscale=options.unscale))


def _range_amounts(
    units: Units, name: str, layer: Polygons, field: str | None
) -> Iterator[tuple[str, Array]]:
    """Yield a feature for each value of a field, in the layer's order, or one for all the layer."""
    from skerry.geometry.patches import feature_ids

    with naming(layer.name):
        values = (
            [name] * len(layer.geometries) if field is None else feature_ids(layer, field).tolist()
        )
        numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
        by_kind = list(units.range_areas(layer, np.array([numbers[value] for value in values])))
        if not any(areas.any() for areas in by_kind):
            raise InputError("its ranges overlap none of the units; is its CRS right?")
    yield from zip(map(str, numbers), by_kind, strict=True)


def _has_named_classes(raster: Grid) -> bool:
    """Return whether a raster has a colour table, and is no mere map of where something is."""
    if raster.provenance.palette is None or raster.provenance.shading:
        return False
    values, missing = split_missing(in_memory(raster).values, raster.nodata)
    return bool(((values if missing is None else values[~missing]) > 1).any())


def _class_amounts(units: Units, name: str, raster: Grid) -> Iterator[tuple[str, Array]]:
    for value, areas in units.class_areas(raster, f"the classes {name!r:.60}").items():
        yield f"{name} {value}", areas


def _layers(features: Any, units: Units) -> Iterator[tuple[str, Any]]:
    """Yield each feature's name, and its raster or field."""
    if isinstance(features, Mapping):
        yield from ((str(name), source) for name, source in features.items())
        return
    is_stack = getattr(features, "ndim", 0) == 3
    is_list = isinstance(features, list | tuple) and not any(map(_is_row, features))
    for number, source in enumerate(features if is_stack or is_list else [features], 1):
        if isinstance(units, NodeUnits) and units.is_field(source):
            yield source, source
        elif is_file(source):
            yield from _bands(as_file(source))
        else:
            yield f"feature {number}", source


def _is_row(item: object) -> bool:
    return isinstance(item, list | tuple) and np.ndim(item) == 1


def _bands(file: File) -> Iterator[tuple[str, Any]]:
    from skerry.io.raster import gdal

    stem = os.path.splitext(os.path.basename(name_of(file)))[0]
    if file.band is not None:
        yield f"{stem} {file.band}", file
        return
    with on_disk(file) as path:
        with naming(name_of(file)):
            is_stack = os.path.isfile(path) and holds_bands(path) and gdal.band_count(path) > 1
        if not is_stack:
            yield stem, file
            return
        first = as_grid(replace(file, band=1), lazy=True, unscale=False)
        with naming(name_of(file)):
            bands = list(gdal.read_bands(path, first))
    for number, (name, grid) in enumerate(bands, 1):
        yield name or f"{stem} {number}", grid


def _targets(targets: object, problem: Problem) -> list[Fraction]:
    """Return each feature's target. One that a table leaves out keeps what it has."""
    is_text = isinstance(targets, str) and not os.path.isfile(targets)
    if is_file(targets) and not is_text:
        with naming(name_of(as_file(targets))):
            targets = _table_of_targets(text_of(as_file(targets)))
    if not isinstance(targets, Mapping):
        return [_target(targets, feature, is_for_all=True) for feature in problem.features]
    names = [feature.name for feature in problem.features]
    by_name = {str(name): target for name, target in targets.items()}
    if strangers := [name for name in by_name if name not in names]:
        raise InputError(
            f"targets has {list_of_values(strangers)}, but the features are {list_of_values(names)}"
        )
    return [
        _target(by_name[feature.name], feature) if feature.name in by_name else before
        for feature, before in zip(problem.features, problem.targets, strict=True)
    ]


def _table_of_targets(text: str) -> dict[str, str]:
    """Read rows of a name and a target. A header may say which column has the targets."""
    table = split_header(table_lines(text), ["target"])
    target_column = table.header.index("target") if table.header else 1
    name_column = 1 if target_column == 0 else 0
    targets = {}
    for row in table.rows:
        name = cell_at(row, name_column)
        is_too_long = row.sep == "," and filled_length(row.cells) > max(len(table.header), 2)
        is_too_short = len(row.cells) <= max(name_column, target_column)
        if is_too_short or is_too_long or name in targets:
            raise InputError(f"line {row.number} must have a new feature's name, and its target")
        targets[name] = row.cells[target_column]
    if not targets:
        raise InputError("it has no targets")
    plain = without_commas(targets.values(), table.rows[0].sep)
    return {name: plain.get(target, target) for name, target in targets.items()}


def _target(target: Any, feature: Feature, is_for_all: bool = False) -> Fraction:
    is_share = isinstance(target, str) and target.strip().endswith("%")
    number = as_written(target.strip().rstrip(" %") if is_share else target)
    if number is None or number < 0 or isinstance(target, bool):
        raise InputError(
            f"a target is a share such as '17%', an amount or a file, not {target!r:.60}"
        )
    if is_share:
        return number * feature.total / 100
    if 0 < number < 1 < feature.total and (is_for_all or feature.total > _SMALL_TOTAL):
        raise InputError(
            f"the target {target} could be a share or an amount; for the share write "
            f"'{float(100 * number):g}%', and for that amount of {feature.name!r:.40} write "
            f"'{float(100 * number / feature.total):.12g}%'"
        )
    return number
