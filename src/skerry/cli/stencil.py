"""`skerry stencil`."""

from typing import Any

import click

import skerry
from skerry.cli.console import note, watching
from skerry.cli.files import open_file
from skerry.cli.options import output_options
from skerry.cli.output import Output, Target
from skerry.cli.parsing import parse_with


def _threshold(text: str) -> float | str:
    return text if text == "auto" else float(text)


@click.command()
@click.argument("source", metavar="[IMAGE]", required=False)
@click.option("--text", metavar="WORDS", help="Cut these in place of an image. \\n starts a line.")
@click.option(
    "--font", metavar="FILE|NAME", help="A .ttf, an .otf or a family.  [default: DejaVu Sans Bold]"
)
@click.option("--letter-height", metavar="LENGTH", help="Of the capitals, in place of --width.")
@click.option("--align", type=click.Choice(["left", "center", "right"]), help="Of the lines.")
@click.option("--letter-spacing", metavar="LENGTH", help="Add this between the letters.")
@click.option("--line-spacing", type=float, metavar="N", help="Times the font's own line height.")
@click.option(
    "--color",
    metavar="COLOUR|all",
    help="Cut only this, such as black or '#ffcc44'. With all, write a numbered file for each.",
)
@click.option("--marks", is_flag=True, help="Cut registration marks in the margin.")
@click.option(
    "--threshold",
    metavar="N|auto",
    callback=parse_with(_threshold, "auto or a number"),
    help="Cut what is darker than this, from 0 to 255.",
)
@click.option("--smooth", metavar="LENGTH", help="Blur this much before the threshold.")
@click.option("--min-size", metavar="LENGTH", help="Drop cut-outs and fill holes under this.")
@click.option("--width", metavar="LENGTH", help="Such as 120mm or 5in.  [default: the image's own]")
@click.option("--bridge-width", metavar="LENGTH", default="1.5mm", show_default=True)
@click.option("--bridges", type=int, default=2, show_default=True, help="For each loose piece.")
@click.option(
    "--direction",
    type=click.Choice(["auto", "vertical", "horizontal"]),
    default="auto",
    help="In which the bridges run.",
)
@click.option("--bridges-from", metavar="FILE", help="Take the bridges from an edited --json.")
@click.option("--margin", metavar="LENGTH", default="10mm", show_default=True)
@click.option("--invert", is_flag=True, help="Cut out the ground, and keep the artwork.")
@click.option("--edge", is_flag=True, help="Add the sheet's own outline to all but a PNG.")
@click.option("--preview", metavar="FILE", help="Draw the sheet with its bridges marked.")
@output_options("the stencil at true size, as .svg, .dxf, .pdf or .png")
def stencil(
    source: str | None,
    output: Output,
    text: str | None,
    preview: str | None,
    edge: bool,
    bridges_from: str | None,
    **options: Any,
) -> None:
    """Make a stencil to cut, from a PNG, JPEG, WebP or SVG, or from words. IMAGE may be -.

    \b
    Examples:
      skerry stencil logo.png --width 120mm -o logo.svg --preview preview.png
      skerry stencil --text "NO PARKING" --font "DejaVu Serif" --letter-height 2in -o sign.dxf
      skerry stencil face.jpg --width 20cm --threshold auto --smooth 1mm --min-size 4mm -o face.pdf
      skerry stencil logo.svg --color all --marks -o layer.svg --preview sprayed.png
    """
    from skerry.front_ends.support import PICTURES, formats

    others: list[Target] = [(preview, PICTURES)] if preview else []
    text = text and text.replace("\\n", "\n")
    with output.opened(formats.STENCIL_FORMATS, others) as stream, watching(bar=False):
        picture = open_file(source) if source else source
        given = None if bridges_from is None else open_file(bridges_from)
        options |= {"text": text, "bridges_from": given}
        made: skerry.Stencil | skerry.Layers
        if options["color"] == "all":
            made = skerry.make_layers(picture, **options | {"color": None})
        else:
            made = skerry.make_stencil(picture, **options)
        for path in output.paths:
            made.save(path, output.overwrite, edge)
        if preview:
            made.save_preview(preview, output.overwrite)
        output.show(made, stream)
    if not (output.paths or preview or output.as_json):
        note("nothing was written; -o FILE writes the stencil")
