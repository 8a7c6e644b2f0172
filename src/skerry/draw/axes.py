"""What every picture of a map has: its coordinates, its layers of pixels, and lines over them."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, LogNorm, Normalize
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from matplotlib.transforms import Affine2D

from skerry.draw import palette
from skerry.draw.figures import plain
from skerry.draw.sketch import Backdrop, Frame
from skerry.model.georeference import CELL_CENTRES
from skerry.model.stagger import Stagger
from skerry.model.values import canonical, is_text
from skerry.runtime.arrays import Array
from skerry.runtime.threads import spans

_SEGMENTS_A_PATH = 2000
_MOST_POLYGONS = 40_000
_MOST_VECTOR_SEGMENTS = 30_000
_GREYS = LinearSegmentedColormap.from_list("greys", palette.BACKDROP)


class MapAxes:
    """Draws in cells, where (0, 0) is the map's first corner, on axes in map coordinates."""

    def __init__(
        self,
        axes: Axes,
        shape: tuple[int, int],
        frame: Frame | None,
        stagger: Stagger | None = None,
    ) -> None:
        self._stagger = stagger
        self.axes = axes
        self._shape = shape
        self._frame = frame
        a, b, c, d, e, f = frame.coefficients if frame else CELL_CENTRES
        self._to_map = Affine2D.from_values(a, d, b, e, c, f)
        self.in_cells = self._to_map + axes.transData

    def pixels(self, values: Array, scale: int, **style: Any) -> Any:
        if self._stagger and math.prod(self._shape) <= _MOST_POLYGONS:
            return self._polygons(self._stagger, values, **style)
        height, width = np.multiply(values.shape[:2], scale)
        return self.axes.imshow(
            values,
            extent=(0, width, height, 0),
            origin="upper",
            transform=self.in_cells,
            interpolation="nearest" if max(values.shape[:2]) < 700 else "antialiased",
            interpolation_stage="rgba",
            **style,
        )

    def _polygons(self, stagger: Stagger, values: Array, **style: Any) -> object:
        """Draw each cell in its own shape. The values are numbers, or colours as bytes."""
        corners = stagger.corners(*np.indices(self._shape).reshape(2, -1)) + 0.5
        cells = PolyCollection(list(corners), transform=self.in_cells, edgecolors="white")
        cells.set_linewidth(min(0.8, 16 / max(self._shape)))
        if values.ndim == 3:
            cells.set_facecolor(values.reshape(-1, 4) / 255)  # type: ignore[arg-type]
        else:
            cells.set(array=values.ravel(), cmap=style.get("cmap"), norm=style.get("norm"))
            cells.set_clim(style.get("vmin"), style.get("vmax"))
        self.axes.add_collection(cells, autolim=False)
        return cells

    def placed(self, cells: Array) -> Array:
        """Return where cells are drawn, as (row, col). A staggered map shifts some."""
        return (
            self._stagger.centres(cells[..., 0], cells[..., 1])[..., ::-1]
            if self._stagger
            else cells
        )

    def lines(self, segments: Array, **style: Any) -> None:
        # One path for many segments, parted by NaN, draws far faster than a path for each.
        gaps = np.full((len(segments), 1, 2), np.nan)
        points = np.concatenate([segments[:, :, ::-1] + 0.5, gaps], axis=1)
        paths = [points[a:b].reshape(-1, 2) for a, b in spans(len(points), _SEGMENTS_A_PATH)]
        lines = LineCollection(paths, capstyle="round", transform=self.in_cells, **style)
        lines.set_rasterized(len(points) > _MOST_VECTOR_SEGMENTS)
        self.axes.add_collection(lines, autolim=False)

    def colour_bar(self, picture: Any, label: str, place: tuple[float, float]) -> Any:
        """Add a bar beside the map, from one fraction of its height to another."""
        inset = self.axes.inset_axes((1.02, place[0], 0.022, place[1] - place[0]))
        bar = self.axes.figure.colorbar(picture, cax=inset, format="{x:g}")
        bar.set_label(plain(label), fontsize=9)
        bar.ax.tick_params(labelsize=8)
        return bar

    def backdrop(self, backdrop: Backdrop, bar_place: tuple[float, float]) -> list[Any]:
        """Draw classes in muted colours, and numbers in greys. Return any entries for a legend."""
        values, scale, is_cost = backdrop
        if not is_cost and len(classes := np.unique(np.ma.compressed(values))) <= len(
            palette.COVER
        ):
            codes = np.ma.masked_array(np.searchsorted(classes, values), np.ma.getmask(values))
            self.pixels(
                codes, scale, cmap=ListedColormap(palette.COVER), vmin=0, vmax=len(palette.COVER)
            )
            named = zip(palette.COVER, classes.tolist(), strict=False)
            return [
                Patch(color=colour, label=f"class {plain(canonical(x))}") for colour, x in named
            ]
        if is_text(values):
            return []
        shown = np.ma.masked_invalid(values.astype(float))
        if is_cost:
            shown = np.ma.masked_less_equal(shown, 0)
        if shown.count() and shown.min() < shown.max():
            is_wide = is_cost and shown.max() >= 20 * shown.min()
            picture = self.pixels(
                shown, scale, cmap=_GREYS, norm=LogNorm() if is_wide else Normalize()
            )
            bar = self.colour_bar(picture, "cost" if is_cost else "value", bar_place)
            if is_wide:
                steps = (1, 2, 5) if shown.max() < 500 * shown.min() else (1,)
                bar.ax.yaxis.set(
                    major_locator=LogLocator(subs=steps), minor_formatter=NullFormatter()
                )
        return []

    def finish(self, window: Array | None = None) -> None:
        """Set the limits, the names and the ticks. Drawing changes those, so this comes last.

        The `window` to show is its first and last (row, col). By default it is the map.
        """
        axes = self.axes
        frame = self._frame
        rows, cols = self._shape
        (top, left), (bottom, right) = [(0, 0), self._shape] if window is None else window
        corners = np.array([(left, top), (right, top), (left, bottom), (right, bottom)])
        if self._stagger:
            ends = np.array([0, 1, rows - 2, rows - 1]), np.array([0, 1, cols - 2, cols - 1])
            outer = np.reshape(np.meshgrid(*ends), (2, -1)).clip(0, [[rows - 1], [cols - 1]])
            corners = self._stagger.corners(*outer).reshape(-1, 2) + 0.5
        x, y = self._to_map.transform(corners).T
        axes.set_xlim(x.min(), x.max())
        bottom, top = sorted((y.min(), y.max()), reverse=frame is None)
        axes.set_ylim(bottom, top)
        axes.set_aspect("equal" if 1 / 30 < np.ptp(y) / np.ptp(x) < 30 else "auto")
        if self._stagger:
            axes.set_aspect(self._stagger.aspect)
        names = frame.names if frame else ("column", "row")
        axes.set(xlabel=plain(names[0]), ylabel=plain(names[1]))
        axes.ticklabel_format(useOffset=False, style="plain")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(
                MaxNLocator(6, steps=[1, 2, 5, 10], integer=not frame, min_n_ticks=1)
            )
