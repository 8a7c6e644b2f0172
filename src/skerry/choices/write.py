"""Writing groups and partitions, in the format that a file's extension names."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from skerry.choices.draw import CHOICES_ON_A_SHEET, draw_choices, sheet_title
from skerry.choices.places import Places
from skerry.choices.records import Choice
from skerry.io.targets import PICTURES, check_targets
from skerry.io.text.write import table_writer
from skerry.results.formats import CHOICE_FORMATS
from skerry.results.plots import write_figure
from skerry.runtime.atomic import replacing

Writer = Callable[[int, Choice], None]
"""Adds a choice to a file, with its number."""


def check_choice_files(places: Places, paths: Sequence[str], overwrite: bool) -> None:
    check_targets([(path, CHOICE_FORMATS) for path in paths], overwrite)
    for path in paths:
        places.check_fit(path, draws_cells=True)


def save_choices(
    places: Places, choices: Iterable[Choice], paths: Sequence[str], title: str | None = None
) -> None:
    """Go through the choices once: all of them into each table, the first ones onto each sheet."""
    first: list[Choice] = []
    count = 0
    with ExitStack() as stack:
        drafts = [stack.enter_context(replacing(path)) for path in paths]
        writers = [stack.enter_context(_csv(x, places)) for x in drafts if x.endswith(".csv")]
        writers += [stack.enter_context(_layer(x, places)) for x in drafts if x.endswith(".gpkg")]
        for count, choice in enumerate(choices, 1):
            if count <= CHOICES_ON_A_SHEET:
                first.append(choice)
            for write in writers:
                write(count, choice)
        heading = title or sheet_title(places, first, count)
        for draft in drafts:
            if draft.endswith(PICTURES):
                write_figure(draft, lambda figure: draw_choices(figure, places, first, heading))


@contextmanager
def _csv(path: str, places: Places) -> Iterator[Writer]:
    has_parts = places.noun == "partition"

    def rows(number: int, choice: Choice) -> Iterator[tuple[Any, ...]]:
        for part, cells in enumerate(choice.parts, 1):
            start = (number, part) if has_parts else (number,)
            yield from ((*start, *places.columns(cell)) for cell in cells)

    numbering = ["partition", "part"] if has_parts else ["group"]
    with table_writer(path, [*numbering, *places.header]) as write:
        yield lambda number, choice: write(rows(number, choice))


@contextmanager
def _layer(path: str, places: Places) -> Iterator[Writer]:
    from skerry.io.vector.parts import parts_writer

    with parts_writer(path, places.polygons or places.cells.classes, places.noun) as write:
        yield lambda number, choice: write(number, places.labels(choice.parts), choice.sums)
