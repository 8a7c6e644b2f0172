"""A tree on the graph that it is part of."""

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from skerry.draw import palette
from skerry.draw.figures import legend_below, plain
from skerry.model.positions import stretch_of
from skerry.runtime.arrays import Array


def plot_tree(
    axes: Axes, positions: Array, edges: Array, chosen: Array, terminals: Array, title: str
) -> None:
    others = LineCollection(list(positions[edges]), colors="0.82", linewidths=0.5)
    tree = LineCollection(list(positions[edges[chosen]]), colors=palette.BRIDGE, linewidths=1.8)
    axes.add_collection(others)
    axes.add_collection(tree)
    size = min(45, 3000 / max(len(terminals), 1) + 2)
    x, y = positions[terminals].T
    dots = axes.scatter(x, y, s=size, c=palette.BAR, zorder=3, linewidths=0)
    axes.autoscale_view()
    axes.set_aspect(stretch_of(positions))
    axes.set_axis_off()
    axes.set_title("\n".join(map(plain, title.splitlines())))
    legend_below(axes, [dots, tree, others], ["terminal", "tree", "other edges"])
