"""Connecting to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from skerry.errors import InputError, SkerryError, require, warn

_SECONDS_TO_CONNECT = 10


@contextmanager
def cluster_at(address: str | None) -> Iterator[None]:
    """Connect to a scheduler, which the library then uses. With none, do nothing."""
    if address is None:
        yield
        return
    from concurrent.futures import CancelledError

    distributed = require("distributed", "dask", "--scheduler")
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler at {address}: {error}") from error
    with client:
        if not client.nthreads():
            warn(f"the cluster at {address} has no workers yet; waiting for one")
        try:
            yield
        except distributed.KilledWorker as error:
            raise SkerryError(
                f"the workers at {address} died again and again on one task, as they do when they "
                "run out of memory; give them more, or see their logs"
            ) from error
        except CancelledError as error:
            raise SkerryError(f"the scheduler at {address} went away during the job") from error
