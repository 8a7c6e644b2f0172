"""Counting groups with a checkpoint, by the general sweep."""

import math

from skerry.errors import TooLargeError
from skerry.frontier.checkpoint import Checkpoint, Method, count_in_folder
from skerry.frontier.disk_pass import count_on_disk
from skerry.frontier.forecast import Forecast, OverLimitError, refusal
from skerry.frontier.shapes import ShapeBuilder
from skerry.frontier.stored_sums import StoredSumBuilder
from skerry.frontier.sums import CUT, SHAPE_DOUBT, SumBuilder, binds_sums
from skerry.groups.engine.problem import Problem
from skerry.groups.engine.sweep.one_part import one_part, usable_order
from skerry.runtime.cluster import threads_anywhere
from skerry.runtime.limits import DAY, Budget


def stored_histogram(problem: Problem, budget: Budget) -> dict[int, int]:
    """Do as an engine's `histogram` does, with the layers in the budget's checkpoint."""

    def count(checkpoint: Checkpoint) -> dict[int, int]:
        threads = threads_anywhere(budget.pool)
        disk = checkpoint.free_bytes()
        forecast = Forecast(budget)
        if not budget.force:
            forecast = Forecast(budget, DAY * threads, budget.memory, disk)
        try:
            return _count(problem, checkpoint, forecast)
        except OverLimitError as error:
            if error.seconds == math.inf:
                raise TooLargeError(f"the map is too wide for a sweep; {budget.remedy}") from None
            raise refusal(error, budget, threads, disk) from None

    assert budget.checkpoint is not None
    return count_in_folder(budget.checkpoint, ["groups", one_part(problem, problem.usable)], count)


def _count(problem: Problem, checkpoint: Checkpoint, forecast: Forecast) -> dict[int, int]:
    method = checkpoint.method or Method("sums", usable_order(problem), [])
    checkpoint.begin(method)
    graph, rule, required, by = part = one_part(problem, problem.usable[method.order])
    builder: SumBuilder | ShapeBuilder
    if binds_sums(rule, 1):
        builder = StoredSumBuilder(checkpoint.folder, graph, 1, rule, CUT, forecast, set(required))
    else:
        builder = ShapeBuilder(graph, 1, (int(rule.low[0]), int(rule.high[0])), set(required))
        forecast.most_seconds *= SHAPE_DOUBT
        forecast.most_disk *= SHAPE_DOUBT
    return count_on_disk(part.scored(builder), forecast, by is not None, checkpoint)
