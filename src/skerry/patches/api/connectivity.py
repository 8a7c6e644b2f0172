"""`Connectivity`: an index of a patch graph, with how much each patch adds to it."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from skerry.model.tables import Records
from skerry.patches.data import PatchData
from skerry.patches.draw.pictures import plot_patch_graph
from skerry.patches.engine.indices import Index
from skerry.patches.text import graph_facts, graph_report, index_summary
from skerry.patches.write.graph_files import save_patch_graph
from skerry.results.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Connectivity(Result, list[Index]):
    """What `PatchGraph.evaluate` returns: a list with an `Index` for each distance.

    Later calls on the graph do not change it.

    Attributes:
        name: `"PC"` or `"IIC"`.
        distances: In the links' unit. They are `None` if the links have probabilities.
        probability: For PC, the chance of going each distance.
        min_probability: Pairs less likely than this were left out.
        landscape_area: What each index's `value` is relative to, or `None`.

    >>> graph = skerry.PatchGraph([10, 20], [(1, 2, 1000)])
    >>> found = graph.evaluate("PC", [1000, 500])
    >>> found.distances, [index.numerator for index in found]
    ([1000.0, 500.0], [700.0, 600.0])
    """

    def __init__(self, data: PatchData, distances: list[float]) -> None:
        first = data.latest[0]
        self.name = first.dispersal.name
        self.distances = [None if data.has_probabilities else each for each in distances]
        self.probability = first.dispersal.probability
        self.min_probability = first.dispersal.min_probability
        self.landscape_area = first.area
        self._data = replace(data, evaluations={self.name: data.latest}, protconn=[])
        self._data.restoration = None
        indices = {each.dispersal.distance: each.result for each in data.latest}
        super().__init__(indices[distance] for distance in distances)

    @property
    def patches(self) -> Records:
        """A record for each patch, with its importance in columns such as `PC_total`."""
        return self._data.patch_table()

    @property
    def links(self) -> Records:
        """A record for each link, with its importance if that was asked for."""
        return self._data.full_link_table()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the importance at the last distance, on Matplotlib axes or new ones. Return them."""
        return plot_patch_graph(ax, self._data)

    def save(
        self,
        path: str | os.PathLike[str],
        overwrite: bool = False,
        *,
        table: Literal["patches", "links"] = "patches",
    ) -> None:
        """Write it in any format of `PatchGraph.save`."""
        save_patch_graph(self._data, os.fspath(path), overwrite, table)

    def _facts(self) -> dict[str, Any]:
        return graph_facts(self._data)

    def __str__(self) -> str:
        return graph_report(self._data)

    def __repr__(self) -> str:
        summaries = (index_summary(self._data, each) for each in self._data.latest)
        return f"<Connectivity: {' and '.join(summaries)}>"
