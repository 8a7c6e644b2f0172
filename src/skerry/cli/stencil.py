"""`skerry stencil`."""

from typing import Any

import click

import skerry
from skerry.cli.console import note, watching
from skerry.cli.files import opened
from skerry.cli.options import output_options
from skerry.cli.output import Output, Target


@click.command()
@click.argument("source", metavar="[IMAGE]", required=False)
@click.option("--text", metavar="WORDS", help="Cut these in place of an image. \\n starts a line.")
@click.option("--font", metavar="FILE", help="A .ttf or .otf.  [default: DejaVu Sans Bold]")
@click.option("--width", metavar="LENGTH", help="Such as 120mm or 5in.  [default: the image's own]")
@click.option("--bridge-width", metavar="LENGTH", default="1.5mm", show_default=True)
@click.option("--bridges", type=int, default=2, show_default=True, help="For each loose piece.")
@click.option("--margin", metavar="LENGTH", default="10mm", show_default=True)
@click.option("--invert", is_flag=True, help="Cut out the ground, and keep the artwork.")
@click.option("--edge", is_flag=True, help="Add the sheet's own outline to an SVG or a DXF.")
@click.option("--preview", metavar="FILE", help="Draw the sheet with its bridges marked.")
@output_options("the stencil at true size, as .svg, .dxf or .png")
def stencil(
    source: str | None,
    output: Output,
    text: str | None,
    preview: str | None,
    edge: bool,
    **options: Any,
) -> None:
    """Make a stencil to cut, from a PNG, JPEG, WebP or SVG, or from words. IMAGE may be -.

    \b
    Examples:
      skerry stencil logo.png --width 120mm -o logo.svg --preview preview.png
      skerry stencil --text "NO PARKING" --font Serif.ttf --width 12in -o sign.dxf
    """
    from skerry.api.front_ends import PICTURES, formats

    others: list[Target] = [(preview, PICTURES)] if preview else []
    text = text and text.replace("\\n", "\n")
    with output.opened(formats.STENCIL_FORMATS, others) as stream, watching(bar=False):
        made = skerry.make_stencil(opened(source) if source else source, text=text, **options)
        for path in output.paths:
            made.save(path, output.overwrite, edge)
        if preview:
            made.save_preview(preview, output.overwrite)
        output.show(made, stream)
    if not (output.paths or preview or output.as_json):
        note("nothing was written; -o FILE writes the stencil")
