"""`skerry islands`."""

from typing import Any

import click

import skerry
from skerry.cli.cluster import cluster_at
from skerry.cli.console import watching
from skerry.cli.files import Source
from skerry.cli.options import common_options, land_options
from skerry.cli.output import Output


@click.command()
@land_options
@common_options("labels as .tif or .npy, outlines as .gpkg, a .csv, or .png or .svg")
def islands(source: Source, output: Output, scheduler: str | None, **options: Any) -> None:
    """Number and measure a map's islands. MAP may be - for standard input.

    \b
    Examples:
      skerry islands map.txt
      skerry islands cover.tif --land 1,2 --min-cells 10 -o labels.tif -o patches.csv
    """
    from skerry.front_ends.support import formats

    with output.opened(formats.ISLAND_FORMATS) as stream, cluster_at(scheduler):
        with watching() as progress:
            file = source.file(dask=scheduler is not None)
            found = skerry.find_islands(file, progress=progress, **options)
            output.save(found)
        output.show(found, stream)
