"""Counts of groups or partitions as text, JSON, tables and charts."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skerry.choices.places import Places
from skerry.errors import InputError
from skerry.formatting import align_table
from skerry.io.raster.blocks import RasterBlocks
from skerry.io.raster.write import write_raster
from skerry.io.targets import PICTURES, RASTERS, check_targets
from skerry.io.text.write import write_table
from skerry.model.georeference import Georeference
from skerry.results.formats import COUNT_FORMATS, PER_CELL_FORMATS, TOTAL_FORMATS
from skerry.results.plots import write_figure
from skerry.runtime.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Question(NamedTuple):
    """What counts are by: their key in JSON, and the heading of their keys in a table."""

    key: str
    heading: str


TOTAL = Question("count", "")
PER_CELL = Question("per_cell", "node")
BY_VALUE = Question("by_value", "value")  # For a plain dict, which does not say.


class Counts(dict[Any, int]):
    """A `dict` of exact counts that knows what it counts by, so that files and charts can say.

    >>> counts = skerry.Groups([[1, 1]]).count_by_size()
    >>> counts, counts.by
    ({1: 2, 2: 1}, 'size')
    """

    def __init__(self, counts: Mapping[Any, int], question: Question) -> None:
        super().__init__(counts)
        self.question = question

    @property
    def by(self) -> str:
        """What the keys are, in words."""
        return self.question.heading


class Report(NamedTuple):
    """Any count, ready to be shown.

    `values` is a number, a dict or a grid. `total` is called only where it is shown.
    """

    question: Question
    values: Any
    total: Callable[[], int]


def check_count_files(
    places: Places, question: Question, paths: Sequence[str], overwrite: bool
) -> None:
    formats = {TOTAL: TOTAL_FORMATS, PER_CELL: PER_CELL_FORMATS}.get(question, COUNT_FORMATS)
    check_targets([(path, formats) for path in paths], overwrite)
    for path in paths:
        places.check_fit(path, draws_cells=False)


def count_facts(places: Places, counts: Report) -> dict[str, Any]:
    facts = {"count": counts.total(), counts.question.key: counts.values}
    if counts.question == PER_CELL and places.names:
        facts["names"] = places.names
    return facts


def _by_name(places: Places, counts: Report) -> dict[Any, int]:
    keys = places.named(counts.values) if counts.question == PER_CELL else counts.values
    return dict(zip(keys, counts.values.values(), strict=True))


def count_text(places: Places, counts: Report) -> str:
    if counts.question == TOTAL:
        return str(counts.values)
    if isinstance(counts.values, np.ndarray):
        return align_table(counts.values.tolist())
    header = counts.question.heading, f"{places.noun}s"
    return align_table([header, *_by_name(places, counts).items()])


def draw_counts(figure: "Figure", places: Places, counts: Report) -> None:
    from skerry.draw.groups import bar_chart, heat_map, short_count

    if counts.question == TOTAL:
        raise InputError("one number makes no chart; count by something, such as a class")
    noun = f"{places.noun}s"
    title = f"{short_count(counts.total())} {noun}"
    if isinstance(counts.values, np.ndarray):
        heat_map(figure, counts.values, places.stagger, f"{title}, by the cells that they hold")
    else:
        bar_chart(figure, _by_name(places, counts), counts.question.heading, title, noun)


def save_counts(places: Places, counts: Report, path: str) -> None:
    values = counts.values
    with replacing(path) as draft:
        if draft.endswith(PICTURES):
            write_figure(draft, lambda figure: draw_counts(figure, places, counts))
        elif draft.endswith(RASTERS):
            if values.max() >= 2**63:
                raise InputError(
                    f"{path}: the counts pass 64 bits, which it cannot hold; write .csv"
                )
            grid = places.cells.classes
            place = Georeference(grid.transform, grid.crs)
            write_raster(
                draft, RasterBlocks(values.shape, "int64", [values.astype(np.int64)], place)
            )
        elif counts.question == TOTAL:
            write_table(draft, ["count"], [[values]])
        elif isinstance(values, np.ndarray):
            write_table(draft, None, values.tolist())
        elif counts.question == PER_CELL and places.names:
            rows = zip(values, values.values(), places.named(values), strict=True)
            write_table(draft, ["node", "count", "name"], rows)
        else:
            write_table(draft, [counts.question.heading, "count"], values.items())
