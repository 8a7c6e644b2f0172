"""Planning units, what they hold, and what a reserve of them costs."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Annotated, Any, NamedTuple

import numpy as np

from skerry.model.sums import as_written
from skerry.runtime.arrays import Array, Floats, Int32s, Int64s
from skerry.runtime.kernels import entry
from skerry.runtime.lazy import cached_property
from skerry.steiner.graph import Graph
from skerry.steiner.network import Network
from skerry.steiner.precision import EXACT_SUMS, Precision, common_step, precision_of

_MOST_DECIMALS = 6
_MANTISSA_BITS = 53
_LOW_BITS = 26
DOUBT = 1e-9  # A sum of doubles this near to its target is added up again exactly.


def exact_sum(values: Array) -> Fraction:
    """Add doubles with no rounding, by adding the halves of their mantissas for each exponent."""
    mantissas, exponents = np.frexp(values)
    lowest = int(exponents.min(initial=0))
    high, low = np.divmod(np.ldexp(mantissas, _MANTISSA_BITS).astype(np.int64), 1 << _LOW_BITS)
    total = 0
    for half, shift in ((high, _LOW_BITS), (low, 0)):
        sums = np.zeros(exponents.max(initial=0) - lowest + 1, np.int64)
        np.add.at(sums, exponents - lowest, half)
        total += sum(part << (place + shift) for place, part in enumerate(sums.tolist()))
    return total * Fraction(2) ** (lowest - _MANTISSA_BITS)


class Feature(NamedTuple):
    """Unit `units[i]` holds `amounts[i] / scale`. Short decimals are scaled to whole numbers."""

    name: str
    units: Array
    amounts: Array
    scale: int

    def held(self, chosen: Array) -> Fraction:
        return exact_sum(self.amounts[chosen[self.units]]) / self.scale

    def meets(self, target: Fraction, chosen: Array) -> bool:
        rough = float(self.amounts[chosen[self.units]].sum()) / self.scale
        is_plain = abs(rough - float(target)) > DOUBT * rough
        return rough >= target if is_plain else self.held(chosen) >= target

    @property
    def total(self) -> Fraction:
        return exact_sum(self.amounts) / self.scale

    @property
    def is_whole(self) -> bool:
        return bool((self.amounts == np.rint(self.amounts)).all())

    def need(self, target: Fraction) -> float:
        """Return what the `amounts` must add up to."""
        return float(math.ceil(target * self.scale) if self.is_whole else target * self.scale)

    def shortfall(self, target: Fraction, chosen: Array) -> Fraction:
        """Return the share of a target that some units leave unmet."""
        return max(1 - self.held(chosen) / target, Fraction(0)) if target else Fraction(0)

    def shortfall_step(self, target: Fraction) -> Fraction:
        """Return a number that every shortfall is a multiple of, or 0."""
        return Fraction(1, (target * self.scale).numerator) if self.is_whole else Fraction(0)


def feature_of(name: str, units: Array, amounts: Array) -> Feature:
    units = units[amounts > 0].astype(np.int32)
    amounts = amounts[amounts > 0]
    for places in range(_MOST_DECIMALS + 1):
        whole = np.rint(amounts * 10**places)
        if whole.sum() < EXACT_SUMS and (whole / 10**places == amounts).all():
            return Feature(name, units, whole, 10**places)
    return Feature(name, units, amounts, 1)


class Boundaries(NamedTuple):
    """Units `a[e]` and `b[e]` share a side of `lengths[e]`. `exposed` is shared with no unit."""

    a: Array
    b: Array
    lengths: Array
    exposed: Array

    def length_around(self, chosen: Array) -> float:
        is_cut = chosen[self.a] != chosen[self.b]
        return math.fsum(np.append(self.lengths[is_cut], self.exposed[chosen]))

    def by_unit(self, at_a: Array, at_b: Array) -> Array:
        """Add up a number for each end of each side."""
        count = len(self.exposed)
        totals: Array = np.bincount(self.a, at_a, count) + np.bincount(self.b, at_b, count)
        return totals


class Holdings(NamedTuple):
    """What each unit holds, as a sparse matrix by rows."""

    starts: Int64s
    features: Annotated[Int32s, "entries"]
    amounts: Annotated[Floats, "entries"]


@dataclass(frozen=True, eq=False)
class Problem:
    """A reserve is a mask of the units. `pieces` is `None` if it may have any number.

    With no `budget`, a reserve meets every target, and its cost counts in the objective. With one,
    it keeps within that, and its shortfall counts. The methods see the budget as one more feature,
    the last, whose amounts and need are negative.
    """

    costs: Array
    boundaries: Boundaries
    features: list[Feature]
    targets: list[Fraction]
    penalty: float
    pieces: int | None
    locked_in: Array
    allowed: Array
    budget: Fraction | None = None

    @cached_property
    def _network(self) -> Network:
        a, b, *_ = self.boundaries
        return Network(a, b, self.side_costs, self.locked_in)

    def with_units(self, **changes: Any) -> "Problem":
        """Return the problem with other costs or locks. It keeps the graph, to save time."""
        other = replace(self, **changes)
        vars(other)["_network"] = self._network
        return other

    @property
    def graph(self) -> Graph:
        return self._network.graph

    @cached_property
    def side_costs(self) -> Array:
        costs: Array = self.penalty * self.boundaries.lengths
        return costs

    @property
    def arc_costs(self) -> Array:
        return self._network.instance.lengths

    @cached_property
    def own_costs(self) -> Array:
        """What each unit adds to the objective by its cost and its sides on the map's edge."""
        edges: Array = self.penalty * self.boundaries.exposed
        return edges + self.costs if self.budget is None else edges

    @cached_property
    def lone_costs(self) -> Array:
        """What each unit adds to the objective if no neighbour is in the reserve."""
        sides = self.boundaries.by_unit(self.side_costs, self.side_costs)
        costs: Array = self.own_costs + sides
        return costs

    @cached_property
    def precision(self) -> Precision:
        """How finely the objectives of reserves can differ."""
        lengths = np.append(self.boundaries.lengths, self.boundaries.exposed)
        steps = [common_step(self.costs)] if self.costs.any() else []
        terms = self.costs
        if self.budget is not None:
            steps = [each.shortfall_step(target) for each, target in self.open_features]
            _, features, amounts = self.holdings
            terms = (amounts / self.needs[features])[amounts > 0]
        if self.penalty and lengths.any():
            steps.append(common_step(lengths) * (as_written(self.penalty) or 0))
        numerator = math.gcd(*(step.numerator for step in steps)) if all(steps) else 0
        step = Fraction(numerator, math.lcm(*(step.denominator for step in steps)))
        return precision_of(np.append(terms, self.penalty * lengths), float(step))

    @cached_property
    def open_features(self) -> list[tuple[Feature, Fraction]]:
        """The features whose targets the locked-in units do not meet, with those targets."""
        pairs = zip(self.features, self.targets, strict=True)
        return [(each, target) for each, target in pairs if not each.meets(target, self.locked_in)]

    def _need(self, feature: Feature, target: Fraction) -> float:
        return feature.need(target) if self.budget is None else float(target * feature.scale)

    @cached_property
    def spending(self) -> Feature:
        """The costs, to be added up as exactly as amounts are."""
        return feature_of("cost", np.arange(len(self.costs)), self.costs)

    @cached_property
    def _has_budget_row(self) -> bool:
        return self.budget is not None and bool(self.costs.any())

    @cached_property
    def needs(self) -> Array:
        needs = [self._need(each, target) for each, target in self.open_features]
        if self._has_budget_row:
            most = min(self.budget or 0, self.spending.total) * self.spending.scale
            needs.append(-float(math.floor(most) if self.spending.is_whole else most))
        return np.array(needs, float)

    @cached_property
    def price_caps(self) -> Array:
        """What it costs to lack one of each need. That is infinite where it must be met."""
        caps = np.full(len(self.needs), np.inf)
        if self.budget is not None:
            count = len(self.open_features)
            caps[:count] = 1 / self.needs[:count]
        return caps

    @cached_property
    def holdings(self) -> Holdings:
        """Of the open features. More than a whole need is of no use, so amounts stop there."""
        columns = [
            (each.units, np.minimum(each.amounts, need))
            for (each, _), need in zip(self.open_features, self.needs, strict=False)
        ]
        if self._has_budget_row:
            columns.append((self.spending.units, -self.spending.amounts))
        counts = np.zeros(len(self.costs) + 1, np.int64)
        for units, _ in columns:
            counts[1:][units] += 1
        starts = np.cumsum(counts)
        holdings = Holdings(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1]))
        filled = starts[:-1].copy()
        for number, (units, amounts) in enumerate(columns):
            holdings.features[filled[units]] = number
            holdings.amounts[filled[units]] = amounts
            filled[units] += 1
        return holdings

    @cached_property
    def usual_amounts(self) -> Array:
        """The root mean square of each open feature's amounts, or 1 if it has none."""
        _, features, amounts = self.holdings
        squares = np.bincount(features, amounts**2, len(self.needs))
        counts = np.bincount(features, minlength=len(self.needs))
        return np.where(squares > 0, np.sqrt(squares / counts.clip(1)), 1.0)

    def worth(self, prices: Array, caps: Array | None = None) -> Array:
        """Return what each unit's holdings are worth, with each feature counted up to its cap."""
        worth = np.zeros(len(self.costs))
        _add_worth(self.holdings, prices, np.abs(self.needs) if caps is None else caps, worth)
        return worth

    def sizes(self, weights: Array) -> Array:
        """Return each unit's weighted sum of its amounts, with its cost as a positive one."""
        return self.worth(
            np.where(np.arange(len(weights)) < len(self.open_features), weights, -weights)
        )

    def full_costs(self, prices: Array) -> Array:
        """Return what each unit adds to the objective alone, with what it takes from a budget."""
        if not self._has_budget_row:
            return self.lone_costs
        return np.asarray(self.lone_costs + prices[-1] * self.spending.scale * self.costs)

    def usual_cost(self, prices: Array, units: Array) -> float:
        """Return the mean full cost of some units, or what stands for it where that is 0."""
        if cost := float(self.full_costs(prices)[units].mean()):
            return cost
        caps = np.where(self.price_caps < np.inf, self.price_caps, 0)
        return float(self.worth(caps)[units].mean()) or 1.0

    def sums(self, taken: Array) -> Array:
        """Return each feature's sum over a mask of the units, or over a share of each."""
        sums = np.zeros(len(self.needs))
        _add_sums(self.holdings, taken.astype(float, copy=False), sums)
        return sums

    def lacking(self, chosen: Array) -> Array:
        """Return how far each open feature falls short. That is 0 only if its target is met."""
        lacking: Array = (self.needs - self.sums(chosen))[: len(self.open_features)]
        for index in np.flatnonzero(np.abs(lacking) <= DOUBT * self.needs[: len(lacking)]):
            feature, target = self.open_features[index]
            lacking[index] = 0 if feature.held(chosen) >= target else DOUBT * self.needs[index]
        return lacking.clip(0)

    def exact_lacking(self, chosen: Array) -> Array:
        """Do as `lacking` does, more slowly, but to the last digit of what is lacking."""
        pairs = self.open_features
        lacking = [self._need(each, target - each.held(chosen)) for each, target in pairs]
        return np.array(lacking, float).clip(0)

    def shortfall(self, chosen: Array) -> float:
        pairs = zip(self.features, self.targets, strict=True)
        return math.fsum(each.shortfall(target, chosen) for each, target in pairs)

    def objective(self, chosen: Array) -> float:
        first = math.fsum(self.costs[chosen]) if self.budget is None else self.shortfall(chosen)
        return first + (self.penalty and self.penalty * self.boundaries.length_around(chosen))

    def is_affordable(self, chosen: Array) -> bool:
        return self.budget is None or self.spending.held(chosen) <= self.budget

    def has_few_pieces(self, chosen: Array) -> bool:
        return self.pieces is None or self.graph.components(chosen)[1] <= self.pieces

    def meets_targets(self, chosen: Array) -> bool:
        pairs = zip(self.features, self.targets, strict=True)
        return all(feature.meets(target, chosen) for feature, target in pairs)

    def is_reserve(self, chosen: Array) -> bool:
        keeps_locks = chosen[self.locked_in].all() and self.allowed[chosen].all()
        if not (keeps_locks and self.has_few_pieces(chosen)):
            return False
        return self.meets_targets(chosen) if self.budget is None else self.is_affordable(chosen)


@entry("worth")
def _add_worth(holdings: Holdings, prices: Floats, caps: Floats, worth: Floats) -> None:
    for unit in range(len(worth)):
        total = 0.0
        for place in range(holdings.starts[unit], holdings.starts[unit + 1]):
            feature = holdings.features[place]
            total += prices[feature] * min(holdings.amounts[place], caps[feature])
        worth[unit] += total


@entry("sums")
def _add_sums(holdings: Holdings, taken: Floats, sums: Floats) -> None:
    for unit in range(len(taken)):
        if taken[unit]:
            for place in range(holdings.starts[unit], holdings.starts[unit + 1]):
                sums[holdings.features[place]] += taken[unit] * holdings.amounts[place]
