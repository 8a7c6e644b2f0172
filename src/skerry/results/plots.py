"""Where a picture goes: to a window or a notebook, or to a file. Matplotlib is imported at need."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, BinaryIO

from skerry.io.targets import suffix_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def new_axes() -> "Axes":
    """Return axes on a figure that pyplot shows."""
    return shown_figure().add_subplot()


def shown_figure() -> "Figure":
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained")


def write_plot(
    target: str | BinaryIO, kind: str, aspect: float, plot: Callable[[Any], object]
) -> None:
    """Write what `plot` draws on axes that are `aspect` times as tall as wide."""
    from skerry.draw.figures import new_figure, save_figure, size_for

    figure = new_figure()
    figure.set_size_inches(size_for(aspect))
    plot(figure.add_subplot())
    save_figure(figure, target, kind)


def write_figure(path: str, draw: Callable[[Any], object]) -> None:
    """Write what `draw` puts on a figure, whose size it sets."""
    from skerry.draw.figures import new_figure, save_figure

    figure = new_figure()
    draw(figure)
    save_figure(figure, path, suffix_of(path)[1:])
