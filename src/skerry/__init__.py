"""Join a map's islands, or count and choose connected groups of its cells."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skerry.errors import InputError, SkerryError, SkerryWarning, TooLargeError

if TYPE_CHECKING:
    from skerry.bridges.api.connect import connect, find_islands
    from skerry.bridges.api.islands import Islands
    from skerry.bridges.api.plan import Plan
    from skerry.choices.best import Best
    from skerry.contests.api.judge import judge
    from skerry.contests.api.verdict import judge_program, save_cases
    from skerry.groups.api import Groups
    from skerry.model.grid import Grid
    from skerry.partitions.api.partitions import Partitions
    from skerry.patches.api.graph import PatchGraph, link_patches
    from skerry.reserves.api import Reserve, design_reserve
    from skerry.sources.api import parse, read, read_costs
    from skerry.sources.file import File
    from skerry.stencils.api import Stencil, make_stencil
    from skerry.trees.api.graph_tree import GraphTree
    from skerry.trees.api.steiner_tree import SteinerTree, steiner_tree

__version__ = "0.3.0"

__all__ = [
    "Best",
    "File",
    "GraphTree",
    "Grid",
    "Groups",
    "InputError",
    "Islands",
    "Partitions",
    "PatchGraph",
    "Plan",
    "Reserve",
    "SkerryError",
    "SkerryWarning",
    "SteinerTree",
    "Stencil",
    "TooLargeError",
    "connect",
    "design_reserve",
    "find_islands",
    "judge",
    "judge_program",
    "link_patches",
    "make_stencil",
    "parse",
    "read",
    "read_costs",
    "save_cases",
    "steiner_tree",
]

# Loaded on first use, so that `skerry --help` does not wait for NumPy.
_HOMES = {
    "Best": "choices.best",
    "File": "sources.file",
    "GraphTree": "trees.api.graph_tree",
    "Grid": "model.grid",
    "Groups": "groups.api",
    "Islands": "bridges.api.islands",
    "Partitions": "partitions.api.partitions",
    "PatchGraph": "patches.api.graph",
    "Plan": "bridges.api.plan",
    "Reserve": "reserves.api",
    "SteinerTree": "trees.api.steiner_tree",
    "Stencil": "stencils.api",
    "connect": "bridges.api.connect",
    "design_reserve": "reserves.api",
    "find_islands": "bridges.api.connect",
    "link_patches": "patches.api.graph",
    "make_stencil": "stencils.api",
    "judge": "contests.api.judge",
    "judge_program": "contests.api.verdict",
    "save_cases": "contests.api.verdict",
    "parse": "sources.api",
    "read": "sources.api",
    "read_costs": "sources.api",
    "steiner_tree": "trees.api.steiner_tree",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'skerry' has no attribute {name!r}")
        return getattr(import_module(f"skerry.{_HOMES[name]}"), name)
