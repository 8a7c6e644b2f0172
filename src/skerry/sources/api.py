"""`read`, `parse` and `read_costs`."""

import os
from typing import Any, cast

from skerry.errors import InputError, naming
from skerry.io.detect_text import read_encoded, read_text
from skerry.model.grid import Grid, Origin, with_provenance
from skerry.model.reading import Reading
from skerry.model.views import apply_scale
from skerry.sources.file import (
    File,
    as_file,
    contents_of,
    is_file,
    name_of,
    reading_for,
    text_of,
    with_options,
)


def read(
    path: str | os.PathLike[str] | File,
    band: int | str | None = None,
    *,
    layer: str | int | None = None,
    level: str | int | None = None,
    header: int | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    crs: object = None,
    unscale: bool = True,
) -> Grid:
    """Read a whole map into memory from text, a spreadsheet, a game map, an image or a raster.

    Args:
        path: A local file. Its kind is told from its contents.
        band: Which band of a raster: by description, or number from 1. With several, name one,
            unless they are a picture's colours.
        layer: Which layer, sheet, NetCDF variable or `.npz` array: by name, or number from 1.
        level: Likewise, which level of an LDtk project.
        header: How many lines to skip. All the others are then rows: nothing is guessed.
        sep: The character between cells: `" "` for any spaces, `""` for none.
        encoding: Of a text, such as `"cp949"`. By default it is guessed.
        crs: The CRS of a file that names none, or a wrong one, such as `"EPSG:4326"`. No
            coordinate changes.
        unscale: Apply a band's scale and offset, and then nodata is NaN. `False` gives the numbers
            as they are stored.

    Time and memory are in proportion to the cells, of which there may be 2**32. To plan a
    larger raster, give `connect` its path instead.

    >>> skerry.read("examples/17472.txt").shape
    (8, 9)
    """
    if not is_file(path):
        raise InputError(f"read takes a path, not {path!r:.60}")
    file = with_options(
        path, band=band, layer=layer, level=level, header=header, sep=sep, encoding=encoding
    )
    grid = cast(Grid, contents_of(as_file(with_options(file, crs=crs)), Reading()))
    return apply_scale(grid, unscale)


def parse(
    text: str | bytes,
    *,
    layer: str | int | None = None,
    level: str | int | None = None,
    header: int | None = None,
    sep: str | None = None,
    encoding: str | None = None,
) -> Grid:
    """Read a map from text, or from the bytes of a text file, in linear time.

    Cells may be separated, packed a character each, or in nested brackets. The options are as in
    `read`. Any input gives a `Grid` or an `InputError`.

    >>> skerry.parse("1;0\\n0;1").values.tolist()
    [[1, 0], [0, 1]]
    """
    if not isinstance(text, str | bytes):
        raise InputError(f"parse takes text, not {type(text).__name__}")
    file = File("", layer=layer, level=level, header=header, sep=sep, encoding=encoding)
    reading = reading_for(file, Reading())
    if isinstance(text, bytes):
        grid = read_encoded(text, reading)
        origin = Origin("", reading, text)
    else:
        grid = read_text(text, reading)
        origin = Origin("", reading._replace(encoding="utf-8"), text.encode(errors="replace"))
    return with_provenance(cast(Grid, grid), origin=origin, runs=())


def read_costs(
    path: str | os.PathLike[str] | File, *, encoding: str | None = None
) -> dict[Any, Any]:
    """Read a table of classes and their costs as `{class: cost}`, which `cost=` takes.

    The table has two columns, or a header that names `class` and `cost` among others. An empty cost
    is NaN, which makes the class impassable.

    >>> skerry.read_costs("examples/costs.csv")[3]
    8
    """
    from skerry.io.text.pairs import parse_pairs

    if not is_file(path):
        raise InputError(f"read_costs takes a path, not {path!r:.60}")
    file = as_file(with_options(path, encoding=encoding))
    with naming(name_of(file)):
        return parse_pairs(text_of(file), ["class"], "cost")
