"""Join a map's islands, or count and choose connected groups of its cells."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skerry.errors import InputError, SkerryError, SkerryWarning, TooLargeError

if TYPE_CHECKING:
    from skerry.bridges.api.connect import connect, find_islands
    from skerry.bridges.api.islands import Islands
    from skerry.bridges.api.plan import Plan
    from skerry.choices.best import Best, BestPartition
    from skerry.choices.counts import Counts
    from skerry.contests.api.judge import Answer, judge
    from skerry.contests.api.verdict import Verdict, judge_program, save_cases
    from skerry.groups.api import Groups
    from skerry.model.grid import Grid
    from skerry.partitions.api.estimate import Estimate
    from skerry.partitions.api.partitions import Partitions
    from skerry.partitions.api.score import Score
    from skerry.patches.api.connectivity import Connectivity
    from skerry.patches.api.graph import PatchGraph
    from skerry.patches.api.linking import link_patches
    from skerry.patches.api.protconn import ProtConn
    from skerry.patches.api.scenario import Scenario
    from skerry.patches.engine.indices import Index
    from skerry.reserves.api.design import design_reserve, score_reserve
    from skerry.reserves.api.reserve import Alternatives, Reserve
    from skerry.sources.api import parse, read, read_costs
    from skerry.sources.file import File
    from skerry.stencils.api.layers import Layers, make_layers
    from skerry.stencils.api.stencil import Stencil, make_stencil
    from skerry.trees.api.graph_tree import GraphTree
    from skerry.trees.api.steiner_tree import SteinerTree, steiner_tree

__version__ = "0.4.0"

__all__ = [
    "Alternatives",
    "Answer",
    "Best",
    "BestPartition",
    "Connectivity",
    "Counts",
    "Estimate",
    "File",
    "GraphTree",
    "Grid",
    "Groups",
    "Index",
    "InputError",
    "Islands",
    "Layers",
    "Partitions",
    "PatchGraph",
    "Plan",
    "ProtConn",
    "Reserve",
    "Scenario",
    "Score",
    "SkerryError",
    "SkerryWarning",
    "SteinerTree",
    "Stencil",
    "TooLargeError",
    "Verdict",
    "connect",
    "design_reserve",
    "find_islands",
    "judge",
    "judge_program",
    "link_patches",
    "make_layers",
    "make_stencil",
    "parse",
    "read",
    "read_costs",
    "save_cases",
    "score_reserve",
    "steiner_tree",
]

# Loaded on first use, so that `skerry --help` does not wait for NumPy.
_HOMES = {
    "Answer": "contests.api.judge",
    "Best": "choices.best",
    "BestPartition": "choices.best",
    "Connectivity": "patches.api.connectivity",
    "Counts": "choices.counts",
    "Estimate": "partitions.api.estimate",
    "File": "sources.file",
    "GraphTree": "trees.api.graph_tree",
    "Grid": "model.grid",
    "Groups": "groups.api",
    "Index": "patches.engine.indices",
    "Islands": "bridges.api.islands",
    "Partitions": "partitions.api.partitions",
    "PatchGraph": "patches.api.graph",
    "Plan": "bridges.api.plan",
    "ProtConn": "patches.api.protconn",
    "Reserve": "reserves.api.reserve",
    "Scenario": "patches.api.scenario",
    "Score": "partitions.api.score",
    "SteinerTree": "trees.api.steiner_tree",
    "Stencil": "stencils.api.stencil",
    "Verdict": "contests.api.verdict",
    "connect": "bridges.api.connect",
    "design_reserve": "reserves.api.design",
    "score_reserve": "reserves.api.design",
    "Alternatives": "reserves.api.reserve",
    "find_islands": "bridges.api.connect",
    "judge": "contests.api.judge",
    "judge_program": "contests.api.verdict",
    "link_patches": "patches.api.linking",
    "Layers": "stencils.api.layers",
    "make_layers": "stencils.api.layers",
    "make_stencil": "stencils.api.stencil",
    "parse": "sources.api",
    "read": "sources.api",
    "read_costs": "sources.api",
    "save_cases": "contests.api.verdict",
    "steiner_tree": "trees.api.steiner_tree",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'skerry' has no attribute {name!r}")
        return getattr(import_module(f"skerry.{_HOMES[name]}"), name)
