"""Making and saving Matplotlib figures, with no window and no global state."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skerry.formatting import printable

DOTS_AN_INCH = 150
_PANELS_ACROSS = 4
_PANEL_INCHES = 2.4
_LONE_PANEL_INCHES = 5.5


def new_figure() -> Figure:
    return Figure(dpi=DOTS_AN_INCH, layout="constrained")


def size_for(aspect: float) -> tuple[float, float]:
    """Return the inches of a figure for a picture that is `aspect` times as tall as wide."""
    width = min(11.0, max(5.5, 6.5 / aspect + 1))
    return width, min(8.0, max(1.0, (width - 1) * aspect) + 1.3)


def plain(text: object) -> str:
    """Return a user's text in a form that Matplotlib does not take for mathematics."""
    return printable(text).replace("$", r"\$")


def legend_above(axes: Axes, handles: list[Any]) -> None:
    axes.legend(
        handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False,
        fontsize=9, borderaxespad=0,
    )  # fmt: skip


@contextmanager
def quiet_fonts() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def save_figure(figure: Figure, target: str | BinaryIO, kind: str) -> None:
    with quiet_fonts():
        metadata = {"Date": None} if kind == "svg" else None
        figure.savefig(target, format=kind, metadata=metadata, bbox_inches="tight")


def panels(target: Axes | Figure, count: int, aspect: float, title: str) -> list[Any]:
    """Return axes for so many pictures of one shape, under a title.

    `target` is a figure, whose size is set to fit them, or the axes for a single picture.
    """
    if isinstance(target, Axes):
        target.set_title(plain(title))
        return [target]
    across = max(1, min(count, _PANELS_ACROSS))
    down = max(1, math.ceil(count / across))
    width = _LONE_PANEL_INCHES if count < 2 else _PANEL_INCHES
    height = width * min(max(aspect, 0.3), 1.5)
    target.set_size_inches(max(5.0, across * width), down * height + 0.8)
    target.suptitle(plain(title))
    return [target.add_subplot(down, across, index + 1) for index in range(count)]


def legend_below(target: Axes | Figure, handles: list[Any], labels: list[str]) -> None:
    style: dict[str, Any] = {"ncols": 4, "frameon": False}
    if isinstance(target, Axes):
        target.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, -0.05), **style)
    else:
        target.legend(handles, labels, loc="outside lower center", **style)
