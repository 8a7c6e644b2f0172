"""What `Groups` and `Partitions` share: printing, saving and drawing what they find."""

import os
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from skerry.choices.best import BestChoice
from skerry.choices.counts import (
    BY_VALUE,
    PER_CELL,
    TOTAL,
    Counts,
    Report,
    check_count_files,
    count_facts,
    count_text,
    draw_counts,
    save_counts,
)
from skerry.choices.draw import CHOICES_ON_A_SHEET, draw_choices, sheet_title
from skerry.choices.places import Places
from skerry.choices.records import Choice, checked_choices, choice_facts, choice_of, is_one
from skerry.choices.text import Passage, is_spaced, passages_of_choices
from skerry.choices.write import check_choice_files, save_choices
from skerry.errors import InputError
from skerry.io.json_output import plain, write_json
from skerry.results.plots import shown_figure
from skerry.runtime.atomic import written_together
from skerry.sources.checks import whole_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Path = str | os.PathLike[str]

_SECONDS_BETWEEN_FLUSHES = 0.1


class Choices(ABC):
    """In these methods, `found` is what a question gave: a list of groups or partitions, one of
    them, or counts. It may also be this object itself, which stands for all of them.
    """

    _places: Places
    _known_count: int | None = None

    @abstractmethod
    def count(self) -> int:
        """Return the exact number."""

    @abstractmethod
    def __iter__(self) -> Iterator[Any]: ...

    def _report_of(self, found: object) -> Report | None:
        if isinstance(found, int):
            return Report(TOTAL, found, lambda: found)
        if isinstance(found, np.ndarray) and found.shape == self._places.cells.classes.shape:
            return Report(PER_CELL, found, self._total)
        if not isinstance(found, Mapping):
            return None
        question = found.question if isinstance(found, Counts) else BY_VALUE
        if question == PER_CELL:
            return Report(PER_CELL, found, self._total)
        return Report(question, found, lambda: sum(found.values()))

    def _total(self) -> int:
        return self.count() if self._known_count is None else self._known_count

    def _choices_of(self, found: object) -> Iterator[Choice]:
        if found is self:
            return (choice_of(self._places, each) for each in self)
        if isinstance(found, BestChoice):
            found = [found]
        if isinstance(found, list):
            found = [each.found if isinstance(each, BestChoice) else each for each in found]
        return checked_choices(self._places, found)

    def _passages(self, found: object, limit: int | None, as_json: bool) -> Iterator[Passage]:
        choices = islice(self._choices_of(found), limit)
        return passages_of_choices(self._places, choices, as_json)

    def to_dict(self, found: object) -> dict[str, Any]:
        """Return what `--json` prints for counts, or for one group or partition."""
        if counts := self._report_of(found):
            facts = count_facts(self._places, counts)
        elif is_one(self._places, found):
            facts = choice_facts(self._places, choice_of(self._places, found))
        else:
            raise InputError(f"to_dict takes counts or one {self._places.noun}, not {found!r:.60}")
        return dict(plain(facts))

    def plot(self, found: object) -> "Figure":
        """Draw up to 24 groups or partitions, or a chart of counts. Return the figure."""
        figure = shown_figure()
        if counts := self._report_of(found):
            draw_counts(figure, self._places, counts)
        else:
            choices = self._choices_of(found)
            first = list(islice(choices, CHOICES_ON_A_SHEET))
            count = self._total() if found is self else len(first) + sum(1 for _ in choices)
            draw_choices(figure, self._places, first, sheet_title(self._places, first, count))
        return figure

    def check_save(self, path: Path, counts: bool = False) -> None:
        """Before a long question, refuse a format that these cells cannot be written in."""
        self._places.check_fit(os.fspath(path), draws_cells=not counts)

    def save(self, found: object, path: Path, overwrite: bool = False) -> None:
        """Write groups or partitions as `.csv`, `.gpkg`, or a sheet of them as `.png` or `.svg`.

        Counts go to `.csv`, or as a chart to `.png` or `.svg`; a grid of them also to `.tif` or
        `.npy`. A failure leaves no part of a file, and an older one whole.
        """
        paths = [os.fspath(path)]
        if counts := self._report_of(found):
            self._save_counts(counts, paths, overwrite)
        else:
            check_choice_files(self._places, paths, overwrite)
            save_choices(self._places, self._choices_of(found), paths)

    def _save_counts(self, counts: Report, paths: Sequence[str], overwrite: bool) -> None:
        check_count_files(self._places, counts.question, paths, overwrite)
        with written_together():
            for path in paths:
                save_counts(self._places, counts, path)

    def write(
        self,
        found: object,
        file: TextIO | None = None,
        *,
        as_json: bool = False,
        limit: int | None = None,
        save_to: Iterable[Path] = (),
        overwrite: bool = False,
    ) -> int:
        """Print as the command line does, and return how many groups or partitions were printed.

        Args:
            file: A text stream. By default, standard output.
            as_json: Print a line of JSON for each.
            limit: Stop after so many.
            save_to: Files to `save` as well, in the same pass.
        """
        file = file or sys.stdout
        paths = [os.fspath(path) for path in save_to]
        if counts := self._report_of(found):
            self._save_counts(counts, paths, overwrite)
            if as_json:
                write_json(file, count_facts(self._places, counts))
            else:
                print(count_text(self._places, counts), file=file)
            return 0
        check_choice_files(self._places, paths, overwrite)
        if limit is not None:
            limit = min(whole_number(limit, "limit", 0), sys.maxsize)
        printer = _Printer(file, is_spaced(self._places, as_json))
        passages = map(printer.printed, self._passages(found, limit, as_json))
        save_choices(self._places, (x for each in passages if paths for x in each.choices), paths)
        return printer.count


class _Printer:
    """Prints passages, and flushes now and then so that a slow listing shows as it goes."""

    def __init__(self, file: TextIO, is_spaced: bool) -> None:
        self.count = 0
        self._file = file
        self._is_spaced = is_spaced
        self._flushed = 0.0

    def printed(self, passage: Passage) -> Passage:
        if self._is_spaced and self.count:
            self._file.write("\n")
        print(passage.text, file=self._file)
        self.count += passage.size
        if time.monotonic() - self._flushed > _SECONDS_BETWEEN_FLUSHES:
            self._file.flush()
            self._flushed = time.monotonic()
        return passage
