"""The `skerry` program. Commands import the library only when they run, so help comes at once."""

import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module

import click

from skerry import __version__
from skerry.cli.console import is_closed_pipe, note
from skerry.errors import InputError, SkerryError, SkerryWarning, TooLargeError
from skerry.options import as_flag, spell

FAILED = 1
BAD_INPUT = 2
TOO_LARGE = 3


# Each has a module of its name.
_COMMANDS = (
    *("best", "connect", "count", "islands", "judge", "list", "patches"),
    *("reserve", "sample", "score", "serve", "steiner", "stencil"),
)


class _Commands(Mapping[str, click.Command]):
    """The commands by name. Each is imported when it is asked for."""

    def __getitem__(self, name: str) -> click.Command:
        if name not in _COMMANDS:
            raise KeyError(name)
        function = "list_groups" if name == "list" else name
        command: click.Command = getattr(import_module(f"skerry.cli.{name}"), function)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)


@click.group(
    commands=_Commands(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="skerry", message="%(prog)s %(version)s")
def skerry() -> None:
    """Join a map's islands, or count and choose connected groups of its cells.

    \b
    Examples:
      skerry connect coast.tif --route euclidean -o bridges.geojson -o plan.png
      skerry patches habitat.tif --distance 1000 -o graph.gpkg
      skerry stencil logo.png --width 120mm -o logo.svg
      skerry count precincts.txt --size 20 --majority S
      skerry judge 17472 < input.txt
      skerry serve
    """


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. Each warning and each error is one line."""
    said: set[str] = set()

    def show_warning(message: object, *_: object, **__: object) -> None:
        text = _with_flags(message)
        if text not in said:
            said.add(text)
            note(f"warning: {text}")

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", SkerryWarning)
            warnings.showwarning = show_warning
            try:
                with skerry.make_context(
                    "skerry", list(sys.argv[1:] if arguments is None else arguments)
                ) as context:
                    skerry.invoke(context)
            finally:
                sys.stdout.flush()
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_INPUT
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except InputError as error:
        return _fail(error, BAD_INPUT)
    except TooLargeError as error:
        return _fail(error, TOO_LARGE)
    except SkerryError as error:
        return _fail(error, FAILED)
    except MemoryError:
        return _fail("out of memory; try a smaller map", TOO_LARGE)
    except OSError as error:
        if is_closed_pipe(error):
            return 0
        return _fail(error, BAD_INPUT)
    return 0


def _fail(message: object, status: int) -> int:
    note(f"error: {_with_flags(message)}")
    return status


def _with_flags(message: object) -> str:
    if isinstance(message, SkerryError | SkerryWarning):
        return spell(message.marked, as_flag)
    return str(message)
