"""What a `PatchGraph` and a `Connectivity` share: their text, JSON, picture and files."""

import os
from typing import TYPE_CHECKING, Any, Literal

from skerry.patches.data import PatchData
from skerry.patches.draw.pictures import plot_patch_graph
from skerry.patches.text import graph_facts, graph_report
from skerry.patches.write.graph_files import save_patch_graph
from skerry.results.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class GraphResult(Result):
    """Patches and links, with what has been computed of them."""

    _data: PatchData

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw on Matplotlib axes, or on new ones, by the importance last computed. Return them."""
        return plot_patch_graph(ax, self._data)

    def save(
        self,
        path: str | os.PathLike[str],
        overwrite: bool = False,
        *,
        table: Literal["patches", "links", "protconn"] = "patches",
    ) -> None:
        """Write a `.gpkg` of patches and links, a `.csv` of one table, the links as `.geojson`, a
        `.png` or `.svg`, or the labels as `.tif` or `.npy`.

        Tables have the importance last computed for each index, in columns such as `PC_total`.
        """
        save_patch_graph(self._data, os.fspath(path), overwrite, table)

    def _facts(self) -> dict[str, Any]:
        return graph_facts(self._data)

    def __str__(self) -> str:
        return graph_report(self._data)
