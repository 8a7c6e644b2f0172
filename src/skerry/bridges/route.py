"""What every route offers: the islands, and candidate links for a selection to choose among."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from skerry.graph.selection import Candidates
from skerry.labeling.labeling import Labeling
from skerry.labeling.land_map import LandMap


class RouteOptions(NamedTuple):
    """Checked options. The length bounds are inclusive, and allow for rounding already."""

    shortest: float
    longest: float
    cost: Any  # As `cost_surface` takes it.
    moves: int


class Route(ABC):
    """One way for bridges to run. Making one labels the map."""

    takes: ClassVar[tuple[str, ...]] = ()
    """Which of `barrier`, `min_length`, `cost` and `moves` have a meaning on this route."""

    labeling: Labeling
    nodata_is_water = True
    """False if the caller has given nodata a cost, and so needs no warning of crossing it."""

    @abstractmethod
    def __init__(self, land_map: LandMap, options: RouteOptions) -> None: ...

    @abstractmethod
    def forest_candidates(self) -> Candidates:
        """Return links within the options' bounds, among which is a minimum spanning forest."""

    @abstractmethod
    def pair_candidates(self, longest: float) -> Candidates:
        """Return links up to a length, among which is the shortest of every pair in reach."""
