"""Colours, photos and scans; thin ribs; bridges that a user gives; PDF."""

import json
from pathlib import Path

import numpy as np
import pypdf
import pytest
import shapely
import skimage.data
from PIL import Image

import skerry
from skerry import SkerryWarning
from skerry.model.outlines import flatten

SVG = '<svg width="60mm" height="60mm" viewBox="0 0 60 60">{}</svg>'
FACE = '<circle cx="30" cy="30" r="25" fill="#e33"/>'
FACE += '<rect x="20" y="20" width="20" height="8" fill="navy"/>'


def cut_outs(stencil):
    return [shapely.Polygon(flatten(each, 0.01)) for each in stencil._sheet.outlines]


@pytest.mark.parametrize("ground", ["", '<rect width="60" height="60" fill="white"/>'])
def test_colours_are_named_and_cut_one_at_a_time(ground):
    picture = SVG.format(ground + FACE).encode()
    with pytest.raises(skerry.InputError, match="colours #ee3333, #000080 touch.*color="):
        skerry.make_stencil(picture)
    blue, red = (skerry.make_stencil(picture, color=each) for each in ("000080", "red"))
    (bar,) = cut_outs(blue)
    assert bar.bounds == pytest.approx((30, 30, 50, 38), abs=0.05)
    assert (red.width, red.height) == (blue.width, blue.height)
    assert red.pieces.tolist() == [pytest.approx([40, 34], abs=0.1)]
    with pytest.raises(
        skerry.InputError, match="no colour in it is like #00ff00; it has .*#ee3333"
    ):
        skerry.make_stencil(picture, color="lime")


def test_a_threshold_cuts_what_is_darker():
    ramp = np.tile(np.arange(256, dtype=np.uint8), (40, 1))
    (cut,) = cut_outs(skerry.make_stencil(ramp, 256, threshold=100))
    assert cut.bounds == pytest.approx((10, 10, 110, 50), abs=0.1)


def test_the_shading_of_a_scan_is_evened_out():
    rows, cols = np.indices((300, 600))
    is_ink = (np.abs(rows - 150) < 40) & (cols % 100 > 70) & (cols % 100 < 91)
    scan = (70 + 0.3 * cols) * np.where(is_ink, 0.45, 1)
    stencil = skerry.make_stencil(scan.astype(np.uint8), 300, threshold="auto")
    assert [cut.area for cut in cut_outs(stencil)] == pytest.approx([10 * 39.5] * 6, rel=0.04)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_a_photo_has_valid_outlines_and_once_smoothed_few():
    photo = skimage.data.camera()
    assert all(
        cut.is_valid for cut in cut_outs(skerry.make_stencil(photo[200:400], 150, threshold=140))
    )
    stencil = skerry.make_stencil(photo, 200, threshold="auto", smooth=1, min_size="5mm")
    cuts = cut_outs(stencil)
    assert all(cut.is_valid for cut in cuts)
    assert 0.25 < sum(cut.area for cut in cuts) / 200**2 < 0.36
    assert len(stencil.bridges) < 20


def test_small_cut_outs_and_holes_go():
    ink = np.zeros((200, 400), bool)
    ink[20:180, 20:180] = ink[50:68, 250:268] = ink[120:142, 250:272] = True
    ink[90:108, 90:108] = False
    stencil = skerry.make_stencil(ink, 80, min_size=4)
    assert sorted(cut.area for cut in cut_outs(stencil)) == pytest.approx([4.4**2, 32**2], rel=0.02)


@pytest.mark.parametrize("gap", [0.08, 0.2, 0.5])
def test_a_long_thin_rib_is_named_and_drawn(gap):
    bars = f'<path d="M5 5H{30 - gap / 2}V55H5Z M{30 + gap / 2} 5H55V55H{30 + gap / 2}Z"/>'
    with pytest.warns(SkerryWarning, match=r"1 thin rib, under 0.75 mm wide"):
        stencil = skerry.make_stencil(SVG.format(bars).encode())
    assert stencil.to_dict()["ribs"] == [pytest.approx([40, 40], abs=0.5)]
    assert "thin rib" in [text.get_text() for text in stencil.plot().get_legend().get_texts()]


def test_given_bridges_are_laid_exactly(tmp_path):
    stencil = skerry.make_stencil(text="OO")
    again = stencil.with_bridges(stencil.bridges.tolist())
    assert shapely.equals(cut_outs(again), cut_outs(stencil)).all()
    assert not len(again.lacking)
    x, y = stencil.pieces[0]
    with pytest.warns(SkerryWarning, match="do not hold 1 piece"):
        moved = stencil.with_bridges([[(x, y), (8, y - 9)], [stencil.pieces[1], (x + 44, y)]])
    assert moved.lacking.tolist() == [stencil.pieces[1].tolist()]
    moved.save(tmp_path / "a.png")
    image = Image.open(tmp_path / "a.png")
    assert image.getpixel(tuple(stencil.pieces[1] * 300 / 25.4)) == 255  # It keeps its outline.


def test_the_command_takes_edited_bridges(run):
    found = run("stencil", "--text", "O", "--json").json
    found["bridges"] = [[[5, 25], [25, 25]]]
    Path("edited.json").write_text(json.dumps(found), "utf-16")
    result = run("stencil", "--text", "O", "--bridges-from", "edited.json", "--json").json
    assert (result["bridges"], result["lacking"]) == (found["bridges"], [])
    wider = run("stencil", "--text", "O", "--width", 99, "--bridges-from", "edited.json")
    assert "edited.json: its bridges are for a sheet of width" in wider.err


def test_a_pdf_is_at_true_size(tmp_path):
    stencil = skerry.make_stencil(text="I", letter_height="1in", margin="1in")
    stencil.save(tmp_path / "a.pdf")
    (page,) = pypdf.PdfReader(tmp_path / "a.pdf").pages
    assert page.mediabox.height == pytest.approx(216, abs=0.2)
    ends = [numbers[-2:] for numbers, name in page.get_contents().operations if name == b"c"]
    assert np.ptp(np.array(ends, float), axis=0) == pytest.approx([18.6, 72], abs=0.3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"text": "O", "width": 9, "letter_height": 9}, "each set the size"),
        ({"text": "O", "color": "red"}, "are for a picture"),
        ({"text": "O", "direction": "up"}, "direction must be"),
        ({"text": "O", "min_size": 99}, "smaller than min_size"),
        ({"text": "O", "bridges_from": [[1, 2]]}, "must be a list"),
        ({"text": "O", "bridges_from": [[[1, 2], [1, 2]]]}, "in the same place"),
        ({"text": "O", "bridges_from": [[[1, 2], [np.nan, 2]]]}, "off the sheet"),
        ({"source": np.eye(9), "align": "left"}, "are for text"),
        ({"source": np.eye(9), "threshold": 300}, "from 0 to 255"),
        ({"source": np.eye(9), "threshold": 0}, "on one side of the threshold"),
        ({"source": np.eye(9), "color": "reddish"}, "a name or a code"),
    ],
)
def test_bad_input(options, cause):
    with pytest.raises(skerry.InputError, match=cause):
        skerry.make_stencil(**options)


@pytest.mark.slow
def test_the_published_faults(faults):
    with pytest.raises(skerry.InputError, match="#ffcc44, #000000"):
        skerry.make_stencil(faults / "two_colours.svg")
    assert len(cut_outs(skerry.make_stencil(faults / "two_colours.svg", color="black"))) == 3
    with pytest.warns(SkerryWarning, match="thin rib"):
        skerry.make_stencil(faults / "slit.svg")
