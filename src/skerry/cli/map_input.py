"""From a command's options to its labelled map or its route."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from skerry.api.checks import worker_pool
from skerry.api.land_map import LandOptions, land_map_of
from skerry.api.routes import LinkOptions, route_over
from skerry.bridges.route import Route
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
    with _map_and_pool(options) as (grid, pool):
        yield land_map_of(grid, _picked(LandOptions, options), pool).label()[0]


@contextmanager
def route_from(options: dict[str, Any]) -> Iterator[Route]:
    cost = _cost(options["cost"], options["cost_table"])
    links = _picked(LinkOptions, options | {"cost": cost})
    with _map_and_pool(options) as (grid, pool):
        yield route_over(grid, _picked(LandOptions, options), links, pool)


def _picked(record: Any, options: dict[str, Any]) -> Any:
    return record(*(options[name] for name in record._fields))


def _cost(raster: str | None, table: str | None) -> Any:
    if raster and table:
        raise InputError("--cost and --cost-table each give the costs; give one of them")
    if table:
        return read_pairs(table, "class", "cost")
    return read_map(raster, Reading(stream=True)) if raster else None


@contextmanager
def _map_and_pool(options: dict[str, Any]) -> Iterator[tuple[Grid, WorkerPool]]:
    """With a scheduler, the map is a Dask array whose strips the cluster's workers read."""
    grid = read_map(options["source"], reading_of(options)._replace(stream=True))
    with ExitStack() as stack:
        if options["scheduler"] is not None:
            stack.enter_context(_cluster(options["scheduler"]))
            from skerry.labeling.dask_strips import as_dask

            grid = grid if grid.provenance.shading else replace(grid, values=as_dask(grid.values))
        yield grid, worker_pool(options["workers"], stack.enter_context(watching()))


def _cluster(address: str) -> Any:
    distributed = require("distributed", "dask", "--scheduler")
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler at {address}: {error}") from error
    if not client.nthreads():
        warn(f"the cluster at {address} has no workers yet; waiting for one")
    return client
