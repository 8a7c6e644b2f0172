"""From a command's options to its map."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from skerry.api.checks import worker_pool
from skerry.api.land_map import LandOptions, land_map_of, picked
from skerry.api.routes import LinkOptions
from skerry.cli.console import watching
from skerry.cli.inputs import read_map, read_pairs, reading_of
from skerry.errors import InputError, require, warn
from skerry.io.reading import Reading
from skerry.labeling.labeling import Labeling
from skerry.model.grid import Grid
from skerry.runtime.threads import WorkerPool

_SECONDS_TO_CONNECT = 10


@contextmanager
def labeling_from(options: dict[str, Any]) -> Iterator[Labeling]:
    with working(options) as pool:
        yield land_map_of(map_from(options), land_options_from(options), pool).label()[0]


def land_options_from(options: dict[str, Any]) -> LandOptions:
    return picked(LandOptions, options | {"layer": None})  # The layer is picked in reading.


def link_options_from(options: dict[str, Any]) -> LinkOptions:
    return picked(LinkOptions, options | {"cost": cost_from(options)})


def warn_if_straight(options: dict[str, Any]) -> None:
    if options["route"] == "straight":
        warn(
            "straight links miss the pairs of patches that share no row or column; for Conefor, "
            "use --route euclidean or --route least-cost"
        )


def cost_from(options: dict[str, Any]) -> Any:
    raster, table = options["cost"], options["cost_table"]
    if raster and table:
        raise InputError("--cost and --cost-table each give the costs; give one of them")
    if table:
        return read_pairs(table, "class", "cost")
    return read_map(raster, Reading(stream=True)) if raster else None


def map_from(options: dict[str, Any]) -> Any:
    """With a scheduler, a grid is a Dask array whose strips the cluster's workers read."""
    reading = reading_of(dict(options))._replace(stream=True, takes_polygons=True)
    source = read_map(options["source"], reading)
    if options["scheduler"] is None or not isinstance(source, Grid) or source.provenance.shading:
        return source
    from skerry.labeling.dask_strips import as_dask

    return replace(source, values=as_dask(source.values))


@contextmanager
def working(options: dict[str, Any]) -> Iterator[WorkerPool]:
    """Yield the threads for a job, with its progress shown and any cluster connected."""
    with ExitStack() as stack:
        if options["scheduler"] is not None:
            stack.enter_context(_cluster(options["scheduler"]))
        yield worker_pool(options["workers"], stack.enter_context(watching()))


def _cluster(address: str) -> Any:
    distributed = require("distributed", "dask", "--scheduler")
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler at {address}: {error}") from error
    if not client.nthreads():
        warn(f"the cluster at {address} has no workers yet; waiting for one")
    return client
