"""`skerry serve`."""

import click

from skerry.cli.parsing import parse_with
from skerry.errors import require
from skerry.formatting import byte_count


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: a free one]")
@click.option("--no-browser", is_flag=True, help="Print the address without opening it.")
@click.option(
    "--memory",
    metavar="BYTES",
    callback=parse_with(byte_count, "a size such as 2GB"),
    help="The memory limit of each job, such as 2GB.",
)
def serve(port: int, no_browser: bool, memory: int | None) -> None:
    """Open a page on which to draw or drop a map, see the answer, and take the file.

    It serves only this computer, until Ctrl-C.

    \b
    Examples:
      skerry serve
      skerry serve --port 8080 --no-browser
    """
    require("nicegui", "web", "the page")
    from skerry.web.server import serve_page

    serve_page(port, not no_browser, memory)
