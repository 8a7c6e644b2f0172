"""`skerry islands`."""

import sys
from typing import Any

import click

from skerry.cli.options import common_options, land_options
from skerry.formatting import counted

_ISLANDS_LISTED = 10


@click.command()
@land_options
@common_options("labels as .tif or .npy, outlines as .gpkg, a .csv, or .png or .svg")
def islands(outputs: tuple[str, ...], overwrite: bool, as_json: bool, **options: Any) -> None:
    """Number and measure a map's islands. MAP may be - for standard input.

    \b
    Examples:
      skerry islands map.txt
      skerry islands cover.tif --land 1,2 --min-cells 10 -o labels.tif -o patches.csv
    """
    import numpy as np

    from skerry.api.exports import ISLAND_FORMATS, save_islands
    from skerry.cli.map_input import labeling_from
    from skerry.draw.terminal import aligned
    from skerry.io.json_output import write_json
    from skerry.io.targets import check_targets
    from skerry.labeling.region_properties import sizes
    from skerry.model.tables import records_of

    check_targets([(path, ISLAND_FORMATS) for path in outputs], overwrite)
    with labeling_from(options) as labeling:
        table = records_of(sizes(labeling))
        for path in outputs:
            save_islands(labeling, path, overwrite)
    if as_json:
        write_json(sys.stdout, {"island_count": labeling.count}, islands=table)
        return
    only_some = f"; the {_ISLANDS_LISTED} largest:" * (labeling.count > _ISLANDS_LISTED)
    print(counted(labeling.count, "island") + only_some)
    names = ["id", "cell_count", "area"]
    largest = table[names][np.argsort(-table["area"], kind="stable")[:_ISLANDS_LISTED]].tolist()
    rows = [
        (number, f"{cells:,}", f"{area:,.15g}" if area < 1e4 else f"{area:,.0f}")
        for number, cells, area in largest
    ]
    if rows:
        print(aligned([names, *rows]))
