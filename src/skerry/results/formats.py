"""The formats that each result is written in."""

from typing import NoReturn

from skerry.errors import InputError
from skerry.io.targets import PICTURES, RASTERS
from skerry.options import Option

ISLAND_FORMATS = (".csv", ".gpkg", *PICTURES, *RASTERS)
PLAN_FORMATS = (".geojson", *ISLAND_FORMATS)
MASK_FORMATS = (*RASTERS, ".txt", ".csv", ".png", ".bmp", ".gif", ".pbm")
GRAPH_FORMATS = (".gpkg", ".csv", ".geojson", *PICTURES, *RASTERS)
CANDIDATE_FORMATS = (".csv", ".gpkg", *PICTURES)
FORMATS_WITH_LINKS = (".gpkg", ".geojson", *PICTURES)
CHOICE_FORMATS = (".csv", *PICTURES, ".gpkg")
TREE_FORMATS = (".csv", ".graphml", ".json", *PICTURES)
RESERVE_FORMATS = (".csv", ".gpkg", *RASTERS, *PICTURES)
TOTAL_FORMATS = (".csv",)
COUNT_FORMATS = (*TOTAL_FORMATS, *PICTURES)
PER_CELL_FORMATS = (*COUNT_FORMATS, *RASTERS)
STEP_FORMATS = PICTURES
STENCIL_FORMATS = (".svg", ".dxf", ".pdf", ".png")


def conefor_paths(prefix: str) -> tuple[str, str]:
    return f"{prefix}_nodes.txt", f"{prefix}_distances.txt"


def refuse_straight_links() -> NoReturn:
    raise InputError(
        "Conefor needs every pair of patches, and straight links miss those that share no row or "
        f"column; use {Option('route', 'euclidean')} or {Option('route', 'least-cost')}"
    )
