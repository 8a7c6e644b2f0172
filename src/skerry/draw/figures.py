"""Making and saving Matplotlib figures, with no window and no global state."""

import warnings
from typing import Any

from matplotlib.figure import Figure

from skerry.formatting import printable

DOTS_AN_INCH = 150


def new_figure(width: float, height: float) -> Any:
    return Figure((width, height), dpi=DOTS_AN_INCH, layout="constrained")


def figure_for(aspect: float) -> Any:
    """Return a figure for a picture that is `aspect` times as tall as wide."""
    width = min(11.0, max(5.5, 6.5 / aspect + 1))
    return new_figure(width, min(8.0, max(1.0, (width - 1) * aspect) + 1.3))


def plain(text: object) -> str:
    """Return a user's text in a form that Matplotlib does not take for mathematics."""
    return printable(text).replace("$", r"\$")


def legend_above(axes: Any, handles: list[Any]) -> None:
    axes.legend(
        handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False,
        fontsize=9, borderaxespad=0,
    )  # fmt: skip


def save_figure(figure: Any, target: Any, kind: str) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        metadata = {"Date": None} if kind == "svg" else None
        figure.savefig(target, format=kind, metadata=metadata, bbox_inches="tight")
