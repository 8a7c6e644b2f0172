"""Letters get the bridges of a stencil typeface."""

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw

import skerry
from skerry.model.outlines import flatten
from skerry.stencils.engine.validity import is_simple


def cut_outs(stencil):
    return [shapely.Polygon(flatten(each, 0.01)) for each in stencil._sheet.outlines]


def is_upright(bridges):
    return np.allclose(bridges[:, 0, 0], bridges[:, 1, 0])


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("letter", "8Bg&")
def test_a_letter_always_gets_the_same_bridges(letter, count):
    stencil = skerry.make_stencil(text=letter * 4, bridges=count)
    bridges = stencil.bridges[np.argsort(stencil.bridges[:, :, 0].mean(axis=1), kind="stable")]
    by_letter = bridges.reshape(4, -1, 2, 2)
    by_letter -= by_letter.mean(axis=(1, 2), keepdims=True)
    shapes = [shapely.multilinestrings(shapely.linestrings(each)) for each in by_letter]
    assert shapely.hausdorff_distance(shapes[0], shapes).max() < 0.02


@pytest.mark.parametrize(("letter", "count"), [("8", 3), ("O", 2), ("A", 2), ("0", 2)])
def test_a_symmetric_letter_is_split_on_its_axis(letter, count):
    stencil = skerry.make_stencil(text=letter)
    assert len(stencil.bridges) == count
    np.testing.assert_allclose(stencil.bridges[:, :, 0], stencil.width / 2, atol=0.15)


@pytest.mark.parametrize("font", ["DejaVu Serif", "dejavu serif bold", "DejaVu Sans Bold"])
@pytest.mark.parametrize("letter", "BRDP")
def test_bridges_lie_flush_with_the_stem(letter, font):
    stencil = skerry.make_stencil(text=letter, font=font)
    stem, _ = sorted(cut_outs(stencil), key=lambda shape: shape.bounds[0])[:2]
    assert is_upright(stencil.bridges)
    assert np.ptp(stencil.bridges[:, :, 0]) < 0.01
    edge = stencil.bridges[0, 0, 0] - 0.75
    for y in np.linspace(10.5, 25, 20):  # No stub is left on it.
        across = stem & shapely.LineString([(0, y), (99, y)])
        assert across.bounds[2] == pytest.approx(edge, abs=0.12)


def test_a_narrow_loop_is_one_piece():
    image = Image.new("L", (600, 1200), 255)
    pen = ImageDraw.Draw(image)
    pen.ellipse((240, 100, 360, 1100), 0)
    rows = np.arange(200, 1000)
    halves = 14.5 + 2 * np.sin(rows / 25)
    pen.polygon(
        [*zip(300 - halves, rows, strict=True), *zip(300 + halves[::-1], rows[::-1], strict=True)],
        255,
    )
    stencil = skerry.make_stencil(image, 30)
    assert (len(stencil.pieces), len(stencil.bridges)) == (1, 2)


@pytest.mark.parametrize(("direction", "axis"), [("vertical", 0), ("horizontal", 1)])
@pytest.mark.parametrize("count", [2, 3])
def test_bridges_run_as_they_are_told(direction, axis, count):
    stencil = skerry.make_stencil(text="AB4e", direction=direction, bridges=count)
    assert not len(stencil.lacking)
    np.testing.assert_allclose(stencil.bridges[:, 0, axis], stencil.bridges[:, 1, axis])


def test_the_height_and_the_alignment_of_text():
    assert skerry.make_stencil(text="HE", letter_height="2in").height == pytest.approx(
        70.8, abs=0.2
    )
    for align, share in (("left", 0), ("center", 0.5), ("right", 1)):
        stencil = skerry.make_stencil(text="HHH\nH", align=align)
        *upper, lower = sorted(cut_outs(stencil), key=lambda shape: round(shape.centroid.y))
        left, right = np.sort([shape.centroid.x for shape in upper])[[0, -1]]
        assert lower.centroid.x == pytest.approx(left + share * (right - left), abs=0.3)


def test_an_unknown_family_names_the_nearest():
    with pytest.raises(skerry.InputError, match="nearest are 'DejaVu Serif'"):
        skerry.make_stencil(text="O", font="Deja Vu Serf")


def test_crossing_sides_are_found_compiled(both_ways):
    rng = np.random.default_rng(0)
    for _ in range(60 * both_ways):
        corners = rng.random((rng.integers(3, 7), 2))
        assert is_simple(corners) == shapely.Polygon(corners).is_valid
