"""The `slide` engine's estimates, and its blocks of positions."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from functools import reduce

import numpy as np

from skerry.graph.board import Lattice
from skerry.groups.engine.base import COUNTS, Engine, Estimate, Group
from skerry.groups.engine.ranks import sample_by_parts
from skerry.groups.engine.slide.planes import Block, Walk, Wanted, slide_block
from skerry.groups.engine.slide.program import ONES, Program, compile_program, counters_of
from skerry.options import Option
from skerry.runtime.arrays import Array
from skerry.runtime.lazy import cached_property
from skerry.runtime.threads import spans, stop_if_abandoned

_BLOCK_WORDS = 512
_SHAPES_AT_A_TIME = 1 << 15
_LARGEST_SHAPE = 500
_SECONDS_A_SHAPE = 70e-9
_SECONDS_A_WORD = 0.5e-9
_SECONDS_A_PLANE = 3e-6

# The shapes of n cells number about factor * growth**n / n.
_GROWTH = {4: (0.32, 4.06), 6: (0.27, 5.18), 8: (0.22, 6.65)}


class Slide(Engine):
    name = "slide"
    questions = (*COUNTS, "sample")

    def obstacle(self) -> str | None:
        board = self.problem.board
        if board.lattice is None:
            return "it needs a grid, not a graph"
        if len(board.required):
            return f"it does not take {Option('containing')}"
        if self.problem.has_amounts:
            return "it does not take amounts"
        return None

    @property
    def _lattice(self) -> Lattice:
        assert self.problem.board.lattice is not None
        return self.problem.board.lattice

    @property
    def _words(self) -> int:
        return -(-len(self.problem.board.kinds) // 64)

    @cached_property
    def _shapes(self) -> float:
        """About how many shapes fit on the board. A narrow one slows their growth."""
        lattice = self._lattice
        problem = self.problem
        factor, growth = _GROWTH[lattice.adjacency]
        width = min(lattice.rows, lattice.cols)
        growth **= 1 - width**-1.4
        sizes = range(1, min(problem.rule.largest, 100) + 1)
        shapes: float = sum(2 + factor * growth**size / min(size, width) for size in sizes)
        return min(shapes, 2.0 ** min(problem.cell_count, 1000))

    def seconds_to_estimate(self, question: str) -> float:
        return 0

    def estimate(self, question: str, to_beat: float = math.inf) -> Estimate:
        problem = self.problem
        largest = self.problem.rule.largest
        if largest > _LARGEST_SHAPE:
            return Estimate(math.inf, 0)
        counters = len(problem.binding_sums) + bool(problem.by)
        loops = 2 + 2.5 * counters + (2 * largest if problem.by else 0)
        planes = largest + counters * largest**2 / 2
        seconds = self._shapes * (_SECONDS_A_SHAPE + loops * self._words * _SECONDS_A_WORD)
        seconds = seconds * (2 if question == "sample" else 1) + planes * _SECONDS_A_PLANE
        memory = 8 * planes * min(self._words, _BLOCK_WORDS) + 4 * len(problem.board.kinds)
        return Estimate(seconds, memory)

    @cached_property
    def _setup(self) -> tuple[Program, Array, int]:
        """The program, each counter's clear cells as bits, and the planes needed."""
        kinds = self.problem.board.kinds
        largest = self.problem.rule.largest
        program, plane_count = compile_program(self.problem)
        counters = counters_of(self.problem)
        reach = largest * (self._lattice.stride + 1) // 64 + 2
        octets = np.zeros((len(counters), 8 * (self._words + reach)), np.uint8)
        for row, counted in zip(octets, counters, strict=True):
            is_clear = reduce(np.logical_and, (kinds != kind for kind in counted))
            packed = np.packbits(is_clear, bitorder="little")
            row[: len(packed)] = packed
        clear = octets.view("<i8").astype(np.int64, copy=False)
        return program, clear, plane_count

    @cached_property
    def _blocks(self) -> list[tuple[int, int]]:
        return spans(self._words, _BLOCK_WORDS)

    def _slide(self, index: int, ranks: Array) -> tuple[Array, Array]:
        """Return a block's totals by report, and the nodes of its groups of these ranks."""
        program, clear, plane_count = self._setup
        first, stop = self._blocks[index]
        largest = self.problem.rule.largest
        planes = np.zeros((plane_count, stop - first), np.int64)
        planes[ONES] = -1
        block = Block(first, clear, planes, np.zeros(len(program.reports), np.int64))
        moves = self.problem.board.adjacency.targets.astype(np.int64)
        met = np.zeros(largest * moves.max() + 1, bool)
        queue = np.zeros(largest * len(moves), int)
        walk = Walk(moves, met, queue, *np.zeros((2, largest), np.int64))
        wanted = Wanted(ranks, np.full((len(ranks), largest), -1, np.int64))
        position = (0, 0, 1, 0, 0)
        while position[2] and not 0 < len(ranks) == position[4]:
            stop_if_abandoned()
            position = slide_block(program, block, walk, wanted, position, _SHAPES_AT_A_TIME)
        return block.totals, wanted.nodes

    def _totals(self) -> Iterator[list[int]]:
        self._setup  # noqa: B018  (Made once, before the threads want it.)
        return self.budget.pool.map(
            lambda block: self._slide(block, np.empty(0, np.int64))[0].tolist(),
            range(len(self._blocks)),
        )

    def histogram(self) -> dict[int, int]:
        rule = self.problem.rule
        totals = iter([sum(column) for column in zip(*self._totals(), strict=True)])
        counts: Counter[int] = Counter()
        for size in range(rule.smallest, rule.largest + 1):
            below = 0
            for key in range(size + 1) if self.problem.by else [size]:
                at_most = next(totals)
                counts[key] += at_most - below
                below = at_most
        return {key: count for key, count in counts.items() if count}

    def sample(self, count: int, generator: random.Random) -> list[Group] | None:
        def select(block: int, ranks: Array) -> list[Group]:
            rows = self._slide(block, ranks)[1].tolist()
            return [[node for node in row if node >= 0] for row in rows]

        counts = list(map(sum, self._totals()))
        return sample_by_parts(counts, select, count, generator, self.budget.pool)
