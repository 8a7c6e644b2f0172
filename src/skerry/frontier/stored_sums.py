"""A `SumBuilder` for a checkpoint, which holds one layer of shapes in memory at a time.

The files are scratch: a count that goes on writes them again, with the same numbers for its shapes.
"""

import threading
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from skerry.frontier.checkpoint import Folder
from skerry.frontier.diagram import Edges
from skerry.frontier.forecast import Forecast
from skerry.frontier.passes import diagram_layers
from skerry.frontier.shapes import ShapeBuilder
from skerry.frontier.sums import SHAPE_DOUBT, Outlook, PartRule, Step, SumBuilder
from skerry.graph.adjacency import NeighbourLists
from skerry.runtime.arrays import Array
from skerry.runtime.blocks import read_blocks, write_blocks

_loading = threading.Lock()


class _Arrays(NamedTuple):
    """Some arrays in a file, with the type and the shape of each."""

    path: str
    forms: list[tuple[str, tuple[int, ...]]]

    def load(self) -> list[Array]:
        blocks = read_blocks(self.path, range(len(self.forms)))
        return [
            block.view(kind).reshape(shape)
            for block, (kind, shape) in zip(blocks, self.forms, strict=True)
        ]


def _store(folder: Folder, arrays: Iterable[Array]) -> _Arrays:
    _, path = folder.new_file("steps")
    arrays = list(arrays)
    write_blocks(path, arrays)
    return _Arrays(path, [(array.dtype.str, array.shape) for array in arrays])


class StoredSumBuilder(SumBuilder):
    def __init__(
        self,
        folder: Folder,
        graph: NeighbourLists,
        parts: int,
        rule: PartRule,
        score: int,
        forecast: Forecast,
        required: Collection[int] | None = None,
        weights: NeighbourLists | None = None,
    ) -> None:
        self._folder = folder
        self._edges: list[_Arrays] = []
        self._outlooks: dict[int, _Arrays] = {}
        self._step: Step | None = None
        super().__init__(graph, parts, rule, score, forecast, required, weights)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_step": None}

    def find_steps(self, shapes: ShapeBuilder, forecast: Forecast) -> None:
        limits = Forecast(forecast.budget, most_memory=SHAPE_DOUBT * forecast.most_memory)
        states = 0
        for edges, states in diagram_layers(shapes, limits, keeps_all=False):
            limits.check(16 * (len(self.start) - 1) * states)
            self._edges.append(_store(self._folder, edges))
        if states:
            backwards = (Edges(*each.load()) for each in reversed(self._edges))
            for step in self.steps_backwards(backwards, states):
                self._outlooks[step.node] = _store(self._folder, step.after)

    def step(self, layer: int) -> Step | None:
        with _loading:
            if self._outlooks and (self._step is None or self._step.node != layer):
                self._step = None  # So that only one is in memory.
                edges = Edges(*self._edges[layer].load())
                self._step = self.step_of(layer, edges, Outlook(*self._outlooks[layer].load()))
            return self._step
