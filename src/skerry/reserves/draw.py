"""A reserve over its units' costs, or their frequencies, with a legend and a scale bar."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize, to_rgba_array
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from skerry.draw import palette
from skerry.draw.axes import MapAxes
from skerry.draw.figures import plain
from skerry.draw.partitions import polygon_paths
from skerry.draw.sketch import Frame
from skerry.model.georeference import Georeference, as_crs, coefficients
from skerry.model.ground import earth_of
from skerry.model.polygons import Polygons
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from rasterio.crs import CRS

_GREYS = LinearSegmentedColormap.from_list("costs", ("#f4f1ea", "#857f76"))
_FREQUENCIES = LinearSegmentedColormap.from_list(
    "shares", ("#f4f1ea", "#a8dbb0", "#009e73", "#003d2c")
)
_NO_UNIT = "#d7e8f3"
_KINDS = {"reserve": "#009e73", "locked in": "#12306b", "locked out": palette.BRIDGE}


class Marks(NamedTuple):
    """What is shown of each unit, and the title."""

    values: Array  # For the units that have no mark.
    chosen: Array
    locked_in: Array
    locked_out: Array
    title: str
    has_gaps: bool

    @property
    def masks(self) -> tuple[Array, Array, Array]:
        return self.chosen, self.locked_in, self.locked_out


def reserve_colours(axes: Axes, marks: Marks) -> Array:
    low, high = np.percentile(marks.values, [1, 99])
    is_wide = 0 < 20 * low < high
    scale = LogNorm(low, high, clip=True) if is_wide else Normalize(low, max(high, low + 1e-9))
    return _colours(axes, marks, ScalarMappable(scale, _GREYS), "cost of a unit")


def frequency_colours(axes: Axes, marks: Marks) -> Array:
    shades = ScalarMappable(Normalize(0, 1), _FREQUENCIES)
    return _colours(axes, marks, shades, "share of these reserves\n(not a probability)")


def _colours(axes: Axes, marks: Marks, shades: ScalarMappable, label: str) -> Array:
    """Return each unit's colour, and add the title, the legend and the bar of shades."""
    colours: Array = shades.to_rgba(marks.values)
    handles = []
    for (name, colour), mask in zip(_KINDS.items(), marks.masks, strict=True):
        colours[mask] = to_rgba_array(colour)
        if mask.any():
            handles.append(Patch(color=colour, label=name))
    if marks.has_gaps:
        handles.append(Patch(color=_NO_UNIT, label="no unit"))
    axes.set_facecolor(_NO_UNIT)
    if handles:
        axes.legend(
            handles=handles, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9
        )
    bar = axes.figure.colorbar(shades, cax=axes.inset_axes((1.03, 0, 0.025, 0.55)), format="{x:g}")
    bar.set_label(label, fontsize=9)
    bar.ax.tick_params(labelsize=8)
    bar.ax.minorticks_off()
    axes.set_title("\n".join(map(plain, marks.title.splitlines())), fontsize=11)
    return colours


def _axis_names(crs: "CRS | str | None") -> tuple[str, str]:
    if not crs:
        return "x", "y"
    if as_crs(crs).is_geographic:
        return "longitude", "latitude"
    return f"x ({as_crs(crs).linear_units})", f"y ({as_crs(crs).linear_units})"


def _add_scale_bar(axes: Axes, crs: "CRS | str | None") -> None:
    """Add a bar of a round length. It holds in the middle of the map."""
    if not crs:
        return
    middle = np.mean([axes.get_xlim(), axes.get_ylim()], axis=1)[None]
    metres = as_crs(crs).units_factor[1]
    if as_crs(crs).is_geographic or as_crs(crs).is_projected:
        tangents = earth_of(as_crs(crs).to_wkt()).tangents(middle)[0]
        metres, northward = np.linalg.norm(tangents, axis=1)
        if not metres > 0:
            return
        if as_crs(crs).is_geographic:
            axes.set_aspect(northward / metres)
    most = metres * np.ptp(axes.get_xlim()) / 4
    power = 10 ** math.floor(math.log10(most))
    length = max(step * power for step in (1, 2, 5) if step * power <= most)
    label = f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"
    thickness = np.ptp(axes.get_ylim()) / 150
    bar = AnchoredSizeBar(
        axes.transData, length / metres, label, "lower left", 0.4, 0.5, size_vertical=thickness
    )
    bar.patch.set(alpha=0.8, linewidth=0)
    axes.add_artist(bar)


def plot_cells(
    axes: Axes, colours: Array, shape: tuple[int, int], cells: Array, place: Georeference
) -> None:
    is_placed = place.transform is not None
    frame = Frame(coefficients(place.transform), _axis_names(place.crs)) if is_placed else None
    pixels = np.zeros((shape[0] * shape[1], 4), np.float32)
    pixels[cells] = colours
    map_axes = MapAxes(axes, shape, frame)
    map_axes.pixels(pixels.reshape(*shape, 4), 1)
    map_axes.finish()
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=not is_placed))
    _add_scale_bar(axes, place.crs if is_placed else None)


def _finish(axes: Axes, crs: "CRS | str | None") -> None:
    axes.autoscale_view()
    axes.set_aspect("equal")
    x, y = _axis_names(crs)
    axes.set(xlabel=plain(x), ylabel=plain(y))
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.xaxis.set_major_locator(MaxNLocator(4))
    _add_scale_bar(axes, crs)


def plot_polygons(axes: Axes, colours: Array, polygons: Polygons) -> None:
    paths = polygon_paths(polygons.geometries)
    width = min(0.5, 200 / len(paths))
    axes.add_collection(
        PathCollection(paths, facecolors=colours, edgecolors="white", linewidths=width)
    )
    _finish(axes, polygons.crs)


def plot_points(axes: Axes, colours: Array, positions: Array) -> None:
    x, y = positions.T
    axes.scatter(x, y, s=min(120, 40_000 / len(positions)), c=colours, linewidths=0)
    _finish(axes, None)
