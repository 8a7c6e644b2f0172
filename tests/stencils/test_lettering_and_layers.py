"""Slanted letters, spacing, and a layer for each colour."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFont
from scipy import ndimage

import skerry
from skerry.io.artwork.fonts import default_font


def cut_outs(stencil):
    """Return the box of each, in millimetres: top, left, bottom and right."""
    stencil.save("out.png", overwrite=True)
    is_cut = np.asarray(Image.open("out.png")) < 128
    boxes = [
        (y.start, x.start, y.stop, x.stop)
        for y, x in ndimage.find_objects(ndimage.label(is_cut)[0])
    ]
    return np.array(boxes) * stencil.width / is_cut.shape[1]


def test_slanted_bowls_are_crossed_and_upright_ones_split():
    def steepness(font):
        bridges = skerry.make_stencil(text="d a d", font=font, width=120).bridges
        east, down = np.abs(bridges[:, 1] - bridges[:, 0]).T
        return down > east

    assert steepness("DejaVu Serif Bold").all()
    assert steepness("DejaVu Serif Bold Italic").mean() <= 0.25


@pytest.mark.parametrize("size", [{"width": 100}, {"letter_height": 30}])
def test_letter_spacing_is_a_length(size, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plain = cut_outs(skerry.make_stencil(text="HHH", **size))
    spaced = cut_outs(skerry.make_stencil(text="HHH", letter_spacing="1cm", **size))
    scale = (spaced[0, 2] - spaced[0, 0]) / (plain[0, 2] - plain[0, 0])
    assert np.diff(spaced[:, 1]) == pytest.approx(scale * np.diff(plain[:, 1]) + 10, abs=0.5)
    with pytest.raises(skerry.InputError, match="alone are wider"):
        skerry.make_stencil(text="HHH", width=20, letter_spacing=10)


def test_line_spacing_is_in_the_fonts_own_lines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    font = ImageFont.truetype(default_font(), 1000)
    line = 30 * sum(font.getmetrics()) / -font.getbbox("H", anchor="ls")[1]
    first, second = cut_outs(skerry.make_stencil(text="H\nH", letter_height=30, line_spacing=1.5))
    assert second[0] - first[0] == pytest.approx(1.5 * line, abs=0.3)


def test_each_colour_has_a_file_with_the_same_marks(run):
    picture = np.full((100, 200, 3), 255, np.uint8)
    picture[20:80, 20:100] = 0, 0, 90
    picture[20:80, 100:160] = 255, 200, 0
    Image.fromarray(picture).save("flag.png")
    flags = "--color", "all", "--marks", "--width", 200, "--preview", "sprayed.png"
    done = run("stencil", "flag.png", *flags, "-o", "layer.png", "--json")
    assert [each["color"] for each in done.json["layers"]] == ["#ffc800", "#00005a"]
    layers = skerry.make_layers("flag.png", 200, marks=True).stencils.values()
    for number, (stencil, left, right) in enumerate(
        zip(layers, (110, 30), (170, 110), strict=True)
    ):
        marks = [(2.5, 2.5, 7.5, 7.5), (2.5, 212.5, 7.5, 217.5), (112.5, 2.5, 117.5, 7.5)]
        expected = [*marks[:2], (30, left, 90, right), marks[2]]
        assert cut_outs(stencil) == pytest.approx(np.array(expected), abs=0.7)
        assert Path(f"layer-{number + 1}.png").read_bytes() == Path("out.png").read_bytes()
    assert "layer-1.png: it exists" in run("stencil", "flag.png", *flags[:5], "-o", "layer.png").err
    assert "margin" in run("stencil", "flag.png", "--color", "all", "--marks", "--margin", 2).err
