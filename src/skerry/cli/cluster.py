"""Connecting to a Dask cluster."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from skerry.errors import InputError, require, warn

_SECONDS_TO_CONNECT = 10


def cluster_at(address: str | None) -> AbstractContextManager[Any]:
    """Return the client of a scheduler, which the library then uses. With none, do nothing."""
    if address is None:
        return nullcontext()
    distributed = require("distributed", "dask", "--scheduler")
    try:
        client: AbstractContextManager[Any] = distributed.Client(
            address, timeout=_SECONDS_TO_CONNECT
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler at {address}: {error}") from error
    if not distributed.get_client().nthreads():
        warn(f"the cluster at {address} has no workers yet; waiting for one")
    return client
