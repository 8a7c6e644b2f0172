"""`skerry stencil`."""

from typing import Any

import click

from skerry.cli.options import json_option, output_options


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
@json_option
def stencil(
    source: str | None,
    outputs: tuple[str, ...],
    preview: str | None,
    edge: bool,
    overwrite: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Make a stencil to cut, from a PNG, JPEG, WebP or SVG, or from words. IMAGE may be -.

    \b
    Examples:
      skerry stencil logo.png --width 120mm -o logo.svg --preview preview.png
      skerry stencil --text "NO PARKING" --font Serif.ttf --width 12in -o sign.dxf
    """
    from skerry.api.stencil import STENCIL_FORMATS, make_stencil, write_preview
    from skerry.cli.console import note, watching
    from skerry.cli.inputs import read_all
    from skerry.io.atomic import replacing
    from skerry.io.json_output import json_line
    from skerry.io.targets import PICTURES, check_targets

    targets: list[tuple[str, tuple[str, ...]]] = [(path, STENCIL_FORMATS) for path in outputs]
    check_targets(targets + ([(preview, PICTURES)] if preview else []), overwrite)
    options["text"] = options["text"] and options["text"].replace("\\n", "\n")
    with watching(bar=False):
        made = make_stencil(read_all(source) if source == "-" else source, **options)
        for path in outputs:
            made.save(path, overwrite, edge)
    if preview:
        with replacing(preview) as draft:
            write_preview(draft, draft[-3:], made)
    facts = ("width", "height", "bridges", "pieces", "lacking", "specks")
    print(json_line({"unit": "mm"} | {x: getattr(made, x) for x in facts}) if as_json else made)
    if not (outputs or preview or as_json):
        note("nothing was written; -o FILE writes the stencil")
