"""A view's settings with those before and after them, for undo."""

from dataclasses import dataclass
from typing import Generic, TypeVar

S = TypeVar("S")

_MOST_STEPS = 200


@dataclass(frozen=True)
class History(Generic[S]):
    """It never changes, so a copied tab can start from the same one."""

    now: S
    past: tuple[S, ...] = ()
    future: tuple[S, ...] = ()

    def then(self, settings: S) -> "History[S]":
        return History(settings, (*self.past[-_MOST_STEPS:], self.now))

    def amended(self, settings: S) -> "History[S]":
        """Return the history with its last step changed, as a stroke of the brush goes on."""
        return History(settings, self.past)

    def undone(self) -> "History[S]":
        if not self.past:
            return self
        return History(self.past[-1], self.past[:-1], (self.now, *self.future))

    def redone(self) -> "History[S]":
        if not self.future:
            return self
        return History(self.future[0], (*self.past, self.now), self.future[1:])
