"""What a pass needs of any layered states."""

from typing import Protocol

from skerry.frontier.table import Batch
from skerry.runtime.arrays import Array


class Builder(Protocol):
    """States as keys of equally many words. Only the start's first word may be -1."""

    layers: int
    start: Array
    batch_states: int
    settling: float
    """In about so many layers, the rate at which the layers grow halves."""

    def expand(self, layer: int, keys: Array) -> tuple[Batch, float]:
        """Return the transitions from some states, and about how many seconds that took."""
