"""Join a map's islands, or count and choose connected groups of its cells."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skerry.errors import InputError, SkerryError, SkerryWarning, TooLargeError

if TYPE_CHECKING:
    from skerry.api.best import Best
    from skerry.api.connect import connect, find_islands
    from skerry.api.contests import judge
    from skerry.api.graph_tree import GraphTree
    from skerry.api.groups import Groups
    from skerry.api.islands import Islands
    from skerry.api.partitions import Partitions
    from skerry.api.patches import PatchGraph, link_patches
    from skerry.api.plan import Plan
    from skerry.api.reading import parse, read, read_costs
    from skerry.api.reserve import Reserve, design_reserve
    from skerry.api.steiner import SteinerTree, steiner_tree
    from skerry.api.stencil import Stencil, make_stencil
    from skerry.api.verdict import judge_program, save_cases
    from skerry.inputs.file import File
    from skerry.model.grid import Grid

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
    "Best": "api.best",
    "File": "inputs.file",
    "GraphTree": "api.graph_tree",
    "Grid": "model.grid",
    "Groups": "api.groups",
    "Islands": "api.islands",
    "Partitions": "api.partitions",
    "PatchGraph": "api.patches",
    "Plan": "api.plan",
    "Reserve": "api.reserve",
    "SteinerTree": "api.steiner",
    "Stencil": "api.stencil",
    "connect": "api.connect",
    "design_reserve": "api.reserve",
    "find_islands": "api.connect",
    "link_patches": "api.patches",
    "make_stencil": "api.stencil",
    "judge": "api.contests",
    "judge_program": "api.verdict",
    "save_cases": "api.verdict",
    "parse": "api.reading",
    "read": "api.reading",
    "read_costs": "api.reading",
    "steiner_tree": "api.steiner",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'skerry' has no attribute {name!r}")
        return getattr(import_module(f"skerry.{_HOMES[name]}"), name)
