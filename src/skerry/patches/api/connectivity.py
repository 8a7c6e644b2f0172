"""`Connectivity`: an index of a patch graph, with how much each patch adds to it."""

from dataclasses import replace

from skerry.model.tables import Records
from skerry.patches.api.graph_result import GraphResult
from skerry.patches.data import PatchData
from skerry.patches.engine.indices import Index
from skerry.patches.text import index_summary


class Connectivity(GraphResult, list[Index]):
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
        evaluations = {self.name: data.latest}
        self._data = replace(
            data, evaluations=evaluations, protconn=[], restoration=None, betweenness=None
        )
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

    def __repr__(self) -> str:
        summaries = (index_summary(self._data, each) for each in self._data.latest)
        return f"<Connectivity: {' and '.join(summaries)}>"
