"""`make_layers` and `Layers`: a stencil for each colour of a picture."""

import os
from typing import TYPE_CHECKING, Any

from skerry.errors import InputError, naming
from skerry.io.targets import PICTURES, check_targets
from skerry.options import Option
from skerry.results.files import saving
from skerry.results.formats import STENCIL_FORMATS
from skerry.results.plots import new_axes, write_plot
from skerry.results.result import Result
from skerry.runtime.atomic import written_together
from skerry.sources.file import as_file, is_file, name_of
from skerry.stencils.api.stencil import Stencil, make_stencil
from skerry.stencils.read.artwork import colours_from_light

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Layers(Result):
    """Stencils of one size, to be sprayed in turn, as `make_layers` returns them.

    Attributes:
        stencils: A `Stencil` for each colour, such as `"#ffcc44"`, from light to dark.

    >>> print(skerry.make_layers("examples/stencil.png", "12cm"))
    layer 1, #...: 140 x ... mm, ...
    """

    def __init__(self, stencils: dict[str, Stencil]) -> None:
        self.stencils = stencils

    def save(
        self, path: str | os.PathLike[str], overwrite: bool = False, edge: bool = False
    ) -> None:
        """Write each as `Stencil.save` does. For `layer.svg` they are `layer-1.svg` and so on."""
        stem, suffix = os.path.splitext(path)
        paths = [f"{stem}-{number + 1}{suffix}" for number in range(len(self.stencils))]
        check_targets([(each, STENCIL_FORMATS) for each in paths], overwrite)
        with written_together():
            for each, stencil in zip(paths, self.stencils.values(), strict=True):
                stencil.save(each, overwrite, edge)

    def save_preview(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write what `plot` draws, as `.png` or `.svg`."""
        first = next(iter(self.stencils.values()))
        with saving(path, PICTURES, overwrite) as (draft, suffix):
            write_plot(draft, suffix[1:], first.height / first.width, self.plot)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the layers sprayed in order, on Matplotlib axes or new ones. Return them."""
        from skerry.stencils.draw import draw_sprayed

        axes = ax or new_axes()
        sheets = {x: each._sheet for x, each in self.stencils.items()}  # noqa: SLF001
        draw_sprayed(axes, sheets)
        return axes

    def _facts(self) -> dict[str, Any]:
        return {"layers": [{"color": x} | each.to_dict() for x, each in self.stencils.items()]}

    def __str__(self) -> str:
        layers = enumerate(self.stencils.items(), 1)
        return "\n".join(f"layer {n}, {colour}: {stencil}" for n, (colour, stencil) in layers)

    def __repr__(self) -> str:
        return f"<Layers: {', '.join(self.stencils)}>"


def make_layers(source: object, width: float | str | None = None, **options: Any) -> Layers:
    """Make a stencil for each flat colour of a picture, but for its ground.

    The options are those of `make_stencil`, such as `marks=True`.

    >>> len(skerry.make_layers("examples/stencil.png", "12cm", marks=True).stencils)
    1
    """
    for name in ("text", "color", "threshold", "invert", "bridges_from"):
        if options.pop(name, None) not in (None, False):
            raise InputError(f"{Option(name)} has no meaning with a layer for each colour")
    if source is None:
        raise InputError("a layer for each colour needs a picture")
    if is_file(source):
        source = as_file(source)
    with naming(name_of(as_file(source)) if is_file(source) else ""):
        colours = colours_from_light(source, options.get("font"))
    return Layers({x: make_stencil(source, width, color=x, **options) for x in colours})
