"""`Scenario`: what a patch graph says of a change."""

import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from skerry.model.tables import records_of
from skerry.patches.data import PatchData
from skerry.patches.engine.indices import Dispersal
from skerry.patches.engine.removal import NOTHING
from skerry.patches.read.scenarios import matches_of
from skerry.patches.write.scenario_files import Change, plot_change, save_change, scenario_report
from skerry.results.result import Result
from skerry.runtime.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Scenario(Result):
    """How a changed map differs, as `PatchGraph.compare` returns it. Changes are in percent.

    Attributes:
        area_change: That of the habitat: the sum of the patches' weights.
        equivalent_area_change: That of the index's equivalent area.
        patches: A record for each patch of the first map. `weight` and `weight_after` are its
            habitat, and `pieces` the later patches that overlap it. Its connectivity is what its
            pairs add to the numerator: `change` is how that changed, and `loss` what it lost, as a
            percentage of the first numerator.

    >>> before = skerry.link_patches(["##.##"])
    >>> before.compare(skerry.link_patches(["##..."]), "PC", distance=1).area_change
    -50.0
    """

    def __init__(self, before: PatchData, after: PatchData, dispersal: Dispersal) -> None:
        matches = matches_of(before, after)
        count = len(before.weights)

        def carried_back(values: Array) -> Array:
            return np.bincount(matches.before, values[matches.after] * matches.shares, count)

        old, new = (_connectivity(each, dispersal) for each in (before, after))
        kept = carried_back(new)
        self._areas = math.fsum(before.weights), math.fsum(after.weights)
        self._equivalent_areas = math.sqrt(math.fsum(old)), math.sqrt(math.fsum(new))
        self.area_change = float(_change(*self._areas))
        self.equivalent_area_change = float(_change(*self._equivalent_areas))
        self.patches = records_of(
            {
                "id": before.patch_table()["id"],
                "weight": before.weights,
                "weight_after": carried_back(after.weights),
                "pieces": np.bincount(matches.before, minlength=count),
                "change": _change(old, kept),
                "loss": 100 * (old - kept) / (math.fsum(old) or 1),
            }
        )
        self._change = Change(
            before, after, dispersal, matches.labels, self.patches.copy(),
            self._areas, self._equivalent_areas, self.area_change, self.equivalent_area_change,
        )  # fmt: skip

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the map of the difference on Matplotlib axes, or on new ones, and return them."""
        return plot_change(ax, self._change)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the patches (`.csv`, `.gpkg`), a `.png`, an `.svg`, or each cell's `change`.

        That goes to `.tif` or `.npy`.
        """
        save_change(self._change, os.fspath(path), overwrite)

    def _facts(self) -> dict[str, Any]:
        return {
            "index": self._change.dispersal.name,
            "area": self._areas[0],
            "area_after": self._areas[1],
            "area_change": self.area_change,
            "equivalent_area": self._equivalent_areas[0],
            "equivalent_area_after": self._equivalent_areas[1],
            "equivalent_area_change": self.equivalent_area_change,
            "patches": self.patches,
        }

    def __str__(self) -> str:
        return scenario_report(self._change)

    def __repr__(self) -> str:
        return (
            f"<Scenario: habitat {self.area_change:+.3g}%, "
            f"equivalent area {self.equivalent_area_change:+.3g}%>"
        )


def _connectivity(data: PatchData, dispersal: Dispersal) -> Array:
    """Return what the pairs that begin at each patch count. These add up to the numerator."""
    by_patch: Array = data.weights**2 + data.sums(dispersal, NOTHING).flux / 2
    return by_patch


def _change(before: Array | float, after: Array | float) -> Array:
    """Return a change in percent. One from nothing to something is infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.equal(before, after), 0.0, 100 * np.subtract(after, before) / before)
