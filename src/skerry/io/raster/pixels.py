"""From a picture's channels to a map's values: a grey level, or a colour as 0xRRGGBB."""

from dataclasses import replace

import numpy as np

from skerry.model.grid import Grid, Provenance, Shading, with_provenance
from skerry.runtime.arrays import Array

TRANSPARENT = -1
CHANNELS_CUT = "the image's 16-bit channels were read to 8 bits; plain grey keeps all 16"
COLOUR = Shading(True, 255)


def pack_colours(red: Array, green: Array, blue: Array) -> Array:
    values = red.astype(np.int32)
    for channel in (green, blue):
        values <<= 8
        values |= channel
    return values


def picture_grid(values: Array, alpha: Array | None, shading: Shading) -> Grid:
    """Transparent pixels are nodata. The cut-off is half of the picture's highest opacity."""
    if alpha is None or (opaque := alpha > alpha.max() // 2).all():
        return Grid(values, provenance=Provenance(shading=shading))
    signed = values.astype(np.promote_types(values.dtype, np.int8), copy=False)
    signed[~opaque] = TRANSPARENT
    return Grid(signed, nodata=TRANSPARENT, provenance=Provenance(shading=shading))


def with_palette(grid: Grid, indices: Array) -> Grid:
    """Note the value of each index that a picture with a palette uses."""
    values = np.zeros(int(indices.max()) + 1, np.int64)
    values[indices] = grid.values
    used = np.flatnonzero(np.bincount(indices.ravel()))
    return with_provenance(
        grid, palette=dict(zip(used.tolist(), values[used].tolist(), strict=True))
    )


def as_grey_if_possible(grid: Grid) -> Grid:
    """Return a colour raster whose colours are all grey as one of grey levels."""
    if grid.provenance.shading != COLOUR:
        return grid
    levels = grid.values & 255
    if np.ma.filled(levels * 0x010101 != grid.values, False).any():
        return grid
    provenance = grid.provenance._replace(shading=Shading(False, 255))
    return replace(grid, values=levels.astype(np.uint8), provenance=provenance)
