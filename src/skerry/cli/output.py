"""A command's outputs: checking them before the work, and printing and saving after it."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO, cast

from skerry.errors import InputError

if TYPE_CHECKING:
    import skerry
    from skerry.front_ends.support import Result

Target = tuple[str, tuple[str, ...]]
"""A path, and the formats that it may have."""


class _Patient:
    """Standard output that keeps its first error for later, and then takes no more."""

    def __init__(self) -> None:
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        if name not in ("write", "writelines", "flush"):
            return getattr(sys.stdout, name)

        def attempt(*arguments: object) -> None:
            try:
                if self.error is None:
                    getattr(sys.stdout, name)(*arguments)
            except OSError as error:
                self.error = error

        return attempt


class Output(NamedTuple):
    paths: tuple[str, ...]
    overwrite: bool
    as_json: bool

    @contextmanager
    def opened(self, formats: tuple[str, ...], others: Iterable[Target] = ()) -> Iterator[TextIO]:
        """Check the files, and yield the stream to print to. Then put all the files in place.

        They are finished even if printing fails, as when nobody reads on.
        """
        from skerry.front_ends.support import check_targets, written_together

        targets = [*((path, formats) for path in self.paths), *others]
        if not targets:
            yield sys.stdout
            return
        check_targets(targets, self.overwrite)
        stream = _Patient()
        with written_together():
            yield cast(TextIO, stream)
        if stream.error:
            raise stream.error

    def save(self, result: Any) -> None:
        for path in self.paths:
            result.save(path, self.overwrite)

    def show(self, result: "Result", stream: TextIO) -> None:
        if self.as_json:
            result.write_json(stream)
        else:
            print(result, file=stream)


def conefor_targets(prefix: str | None, route: str) -> list[Target]:
    from skerry.front_ends.support import formats

    if prefix and route == "straight":
        formats.refuse_straight_links()
    return [(path, (".txt",)) for path in formats.conefor_paths(prefix)] if prefix else []


class Carving(NamedTuple):
    """How `connect` and `steiner` show the joined map: in a file, and in the terminal."""

    carved: str | None
    fill: str | None
    fill_small: str | None
    bridge_width: int | None
    no_map: bool

    def targets(self) -> list[Target]:
        from skerry.front_ends.support import formats, suffix_of

        for flag, value in (("--bridge-width", self.bridge_width), ("--fill", self.fill)):
            if value is not None and not self.carved:
                raise InputError(f"{flag} has no meaning without --carved")
        if self.fill_small is not None and self.fill is None:
            raise InputError("--fill-small has no meaning without --fill")
        if not self.carved:
            return []
        own_format = (suffix_of(self.carved),)
        return [(self.carved, formats.MASK_FORMATS if self.fill is None else own_format)]

    def check(self, source: object, unscale: bool) -> None:
        """Refuse a fill that the map cannot take, before the work."""
        from skerry.front_ends.support import check_fill

        if self.carved and self.fill is not None:
            check_fill(source, unscale, self.carved, self.fill, self.fill_small)

    def save(self, joined: "skerry.Plan | skerry.SteinerTree", output: Output) -> None:
        if self.carved:
            width = self.bridge_width or 1
            joined.save_map(
                self.carved,
                self.fill,
                width,
                fill_small=self.fill_small,
                overwrite=output.overwrite,
            )

    def show(
        self, joined: "skerry.Plan | skerry.SteinerTree", output: Output, stream: TextIO
    ) -> None:
        if not (output.as_json or self.no_map):
            print(joined.to_text(stream), file=stream)


class Assignments(NamedTuple):
    """The table of partitions that has a row for each node."""

    assignments: str | None
    key: str | None

    def targets(self, parts: int | None) -> list[Target]:
        if self.key is not None and not self.assignments:
            raise InputError("--key has no meaning without --assignments")
        if self.assignments and parts is None:
            raise InputError("--assignments needs --parts")
        return [(self.assignments, (".csv",))] if self.assignments else []

    def save(self, choices: "skerry.Partitions", found: object, output: Output) -> None:
        if self.assignments:
            choices.save_assignments(found, self.assignments, self.key, output.overwrite)
