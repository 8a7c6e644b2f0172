"""The order in which groups of tiles are searched: nearest first."""

import heapq
import math
from collections.abc import Iterable


class TileQueue:
    """Groups by the least distance that they were offered. Only admitted, idle ones are taken."""

    def __init__(self) -> None:
        self._offers: dict[int, float] = {}
        self._heap: list[tuple[float, int]] = []
        self._idle = set[int]()
        self._ready = set[int]()
        self._admitted = set[int]()

    @property
    def waiting(self) -> int:
        return len(self._ready)

    def _push(self, number: int) -> None:
        if number in self._offers and number in self._idle:
            self._ready.add(number)
            heapq.heappush(self._heap, (self._offers[number], number))

    def offer(self, number: int, distance: float) -> None:
        if distance < self._offers.get(number, math.inf):
            self._offers[number] = distance
            self._push(number)

    def admit(self, numbers: Iterable[int]) -> None:
        for number in set(numbers) - self._admitted:
            self._admitted.add(number)
            self.release(number)

    def release(self, number: int) -> None:
        self._idle.add(number)
        self._push(number)

    def take(self) -> int | None:
        while self._heap:
            distance, number = heapq.heappop(self._heap)
            if number in self._ready and self._offers[number] == distance:
                self._ready.remove(number)
                self._idle.remove(number)
                del self._offers[number]
                return number
        return None
