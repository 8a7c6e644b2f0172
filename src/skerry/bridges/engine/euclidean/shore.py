"""The points at which an island can be nearest to another: shore corners, or shore centres."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from skerry.graph.links import Links, concatenate_links
from skerry.labeling.runs import Runs
from skerry.model.metric import Metric
from skerry.runtime.arrays import Array, FloatMatrix, Int32s, Int64s
from skerry.runtime.kernels import entry, kernel
from skerry.runtime.threads import WorkerPool, spans, workers_for

_BANDS_A_THREAD = 2
_POINTS_A_RUN = 4  # About.


class Shore(NamedTuple):
    """Points by lattice position, each with its island and a cell that it belongs to."""

    rows: Annotated[Int32s, "points"]
    cols: Annotated[Int32s, "points"]
    islands: Annotated[Int32s, "points"]
    cells: Annotated[Int64s, "points"]


@kernel
def _add(shore: Shore, count: int, line: int, col: int, runs: Runs, run: int, row_cell: int) -> int:
    """Count a point, and store it if there is room. A first pass with no room only counts."""
    if count < len(shore.rows):
        shore.rows[count] = line
        shore.cols[count] = col
        shore.islands[count] = runs.labels[run]
        shore.cells[count] = row_cell + min(col, int(runs.stops[run]) - 1)
    return count + 1


@kernel
def _trace_side(
    runs: Runs, row: int, side: int, width: int, corners: int, shore: Shore, count: int
) -> int:
    """Add the points of a row's runs that face the row above (side -1) or below (side 1).

    A point with its own island all around is left out: a step towards any target gets nearer.
    """
    first_facing = facing_stop = 0
    if 0 <= row + side < len(runs.row_starts) - 1:
        first_facing = runs.row_starts[row + side]
        facing_stop = runs.row_starts[row + side + 1]
    line = row + corners if side > 0 else row
    for run in range(runs.row_starts[row], runs.row_starts[row + 1]):
        first = int(runs.starts[run])
        last = int(runs.stops[run]) - 1 + corners
        while first_facing < facing_stop and runs.stops[first_facing] - 1 + corners < first:
            first_facing += 1
        col = first
        facing = first_facing
        while col <= last:
            while (facing < facing_stop and runs.starts[facing] <= col) and (
                runs.stops[facing] - 1 + corners < col or runs.labels[facing] != runs.labels[run]
            ):
                facing += 1
            if facing == facing_stop or runs.starts[facing] > col:
                count = _add(shore, count, line, col, runs, run, row * width)
                col += 1
                continue
            facing_last = int(runs.stops[facing]) - 1 + corners
            # A run's end that its island covers is added once, from above.
            is_inside = corners == 1 and runs.starts[facing] < col < facing_last
            if not first < col < last and side < 0 and not is_inside:
                count = _add(shore, count, line, col, runs, run, row * width)
            col = max(col + 1, min(facing_last + 1, last))
    return count


@entry("shore")
def _trace(runs: Runs, rows: tuple[int, int], width: int, corners: int, shore: Shore) -> int:
    """Find some rows' shore points: corners if `corners` is 1, else centres. Return how many."""
    count = 0
    for row in range(rows[0], rows[1]):
        for side in range(-1, 2, 2):
            count = _trace_side(runs, row, side, width, corners, shore, count)
    return count


def _empty_shore(count: int) -> Shore:
    rows, cols, islands = np.empty((3, count), np.int32)  # One large block is quicker to get.
    return Shore(rows, cols, islands, np.empty(count, np.int64))


def find_shore(runs: Runs, metric: Metric, workers: int) -> Shore:
    """Return the shore points of a whole map's runs."""
    pool = WorkerPool(workers_for(_POINTS_A_RUN * len(runs.labels), workers))
    height, width = metric.shape
    corners = int(not metric.from_centers)
    bands = spans(height, -(-height // (_BANDS_A_THREAD * pool.workers)))
    counts = pool.each(lambda rows: _trace(runs, rows, width, corners, _empty_shore(0)), bands)
    shore = _empty_shore(sum(counts))
    shares = zip(
        *(np.split(column, np.cumsum(counts[:-1], dtype=int)) for column in shore), strict=True
    )
    jobs = zip(bands, shares, strict=True)
    pool.each(lambda job: _trace(runs, job[0], width, corners, Shore(*job[1])), jobs)
    return shore


def beside_the_inside(runs: Runs, shape: tuple[int, int], border: int) -> Runs:
    """Keep only the land that is inside a border, or shares a side with a cell that is."""
    rows = runs.rows()
    depths = np.minimum(rows, shape[0] - 1 - rows)
    margins = border - (depths >= border)
    starts = np.maximum(runs.starts, margins)
    stops = np.minimum(runs.stops, shape[1] - margins)
    kept = (depths >= border - 1) & (starts < stops) & (min(shape) > 2 * border)
    starts = starts[kept].astype(runs.starts.dtype)
    stops = stops[kept].astype(runs.starts.dtype)
    return Runs(np.append(0, np.cumsum(kept))[runs.row_starts], starts, stops, runs.labels[kept])


class Axes(NamedTuple):
    """Factors by row and by column. A point's x and y are products of two, and its z is by row."""

    by_row: Annotated[FloatMatrix, None, 3]
    by_col: Annotated[FloatMatrix, None, 2]


def axes_of(metric: Metric) -> Axes:
    """Put each point at (col, row, 0) on a plane, or on the unit sphere."""
    rows = np.arange(metric.shape[0] + 1.0)
    cols = np.arange(metric.shape[1] + 1.0)
    if not metric.spherical:
        by_row = np.column_stack([np.ones_like(rows), rows, np.zeros_like(rows)])
        return Axes(by_row, np.column_stack([cols, np.ones_like(cols)]))
    latitudes = _latitudes(metric)
    radii = np.where(_is_pole(latitudes), 0, np.cos(latitudes))
    longitudes = cols * (metric.width / metric.radius)
    if metric.wrap:
        longitudes[-1] = 0
    by_row = np.column_stack([radii, radii, np.sin(latitudes)])
    return Axes(by_row, np.column_stack([np.cos(longitudes), np.sin(longitudes)]))


@kernel
def place_point(axes: Axes, row: int, col: int, point: Array) -> None:
    point[0] = axes.by_row[np.uint64(row), 0] * axes.by_col[np.uint64(col), 0]
    point[1] = axes.by_row[np.uint64(row), 1] * axes.by_col[np.uint64(col), 1]
    point[2] = axes.by_row[np.uint64(row), 2]


def with_poles_merged(shore: Shore, metric: Metric) -> tuple[Shore, Links]:
    """Keep one point at each pole, and link the other islands there to it at a length of 0.

    Otherwise a search would compare every two of those points, since all of them tie.
    """
    kept = np.ones(len(shore.rows), bool)
    parts = []
    if metric.spherical:
        for line in np.flatnonzero(_is_pole(_latitudes(metric))):
            points = np.flatnonzero(shore.rows == line)
            points = points[np.argsort(shore.cells[points], kind="stable")]
            hub = points[:1]
            others = points[1:]
            kept[others] = False
            hubs = hub.repeat(len(others))
            islands = shore.islands
            cells = shore.cells
            parts.append(
                Links(
                    islands[hubs],
                    islands[others],
                    np.zeros(len(others)),
                    cells[hubs],
                    cells[others],
                )
            )
    merged = Shore(*(column[kept] for column in shore)) if parts else shore
    return merged, concatenate_links(parts)


def _latitudes(metric: Metric) -> Array:
    return metric.latitudes(np.arange(metric.shape[0] + 1) + 0.5 * metric.from_centers)


def _is_pole(latitudes: Array) -> Array:
    is_pole: Array = np.abs(latitudes) > math.pi / 2 - 1e-12
    return is_pole
