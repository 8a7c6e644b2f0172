"""`ProtConn`: what a patch graph says of protected areas."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from skerry.errors import InputError
from skerry.formatting import printable
from skerry.options import Option
from skerry.patches.data import PatchData
from skerry.patches.engine.indices import Dispersal
from skerry.patches.engine.protconn import Protected, protconn_figures
from skerry.results.result import Result


@dataclass(frozen=True)
class ProtConn(Result):
    """How well a region is protected, as `PatchGraph.protconn` returns it.

    The definitions are those of Saura and others (2017). The four fractions say how the connected
    land is reached. They are percentages of `protconn`, and add up to 100.

    Attributes:
        prot: The percentage of the region that is protected.
        protconn: The percentage that is protected and connected.
        protunconn: The percentage that is protected, but not connected.
        within: The fraction within single protected areas.
        contig: That through protected areas that touch.
        unprot: That across unprotected land.
        trans: That through protected areas outside the region.
        region: Its value in the field `region_by`, or `None`.

    >>> skerry.PatchGraph([10, 20], [(1, 2, 0)]).protconn(1000, landscape_area=100).protconn
    30.0
    """

    prot: float
    protconn: float
    distance: float
    protunconn: float
    within: float
    contig: float
    unprot: float
    trans: float
    region: Any = None

    def _facts(self) -> dict[str, Any]:
        facts = asdict(self)
        first = {"region": facts.pop("region"), "distance": facts.pop("distance")}
        return {name: value for name, value in first.items() if value is not None} | facts

    def __str__(self) -> str:
        region = "the region" if self.region is None else printable(self.region)
        return (
            f"{self.prot:.4g}% of {region} is protected, and at {self.distance:,.10g} "
            f"ProtConn is {self.protconn:.4g}%"
        )


def protconn_rows(data: PatchData, dispersal: Dispersal, area: float | None) -> list[ProtConn]:
    """Return a result for each region. An `area` stands for that of the only one."""
    regions = data.regions
    names = regions.names if regions and regions.names else [None]
    if area is not None and len(names) > 1:
        raise InputError(f"each region has its own area, so leave out {Option('landscape_area')}")
    # With no outline, the patches outside the region are those that weigh nothing.
    homes = regions.homes if regions else np.where(data.weights > 0, 0, -1)
    patches, parks = (regions and regions.parks) or (np.arange(len(homes)), data.weights)
    rows = []
    for number, name in enumerate(names):
        is_inside = homes == number
        land = Protected(
            weights=data.weights * is_inside,
            inner_links=data.links_inside(number, is_inside),
            parks=parks[is_inside[patches]],
            region_area=area or (float(regions.areas[number]) if regions else 0.0),
        )
        figures = protconn_figures(land, data.links, dispersal, data.effort)
        rows.append(ProtConn(distance=dispersal.distance, region=name, **figures))
    return rows
