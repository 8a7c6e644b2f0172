"""What is lost or assumed in reading artwork is said, and no drawing takes the process down."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import skerry
from skerry import SkerryWarning
from skerry.io.artwork import fonts, renderer, text
from skerry.stencils.crossings import Surveyor
from skerry.stencils.pieces import find_pieces
from skerry.stencils.placement import Placement
from skerry.stencils.shapes import Shapes

DISC = '<circle cx="20" cy="20" r="9"/>'


def svg(body, size='width="40mm" height="40mm"', comment=""):
    root = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 40 40">'
    return f"{comment}{root}{body}</svg>".encode()


@pytest.mark.parametrize("stroke", [0.001, 0.025, 0.1])
def test_hairlines_are_cuts(stroke):
    rings = "".join(f'<circle cx="20" cy="20" r="{radius}"/>' for radius in (8, 17))
    drawing = svg(f'<g fill="none" stroke="red" stroke-width="{stroke}">{rings}</g>')
    stencil = skerry.make_stencil(drawing, "90mm")
    assert (len(stencil.pieces), len(stencil.bridges), len(stencil.specks)) == (2, 4, 0)


def test_a_hairline_in_a_picture_is_a_cut():
    image = Image.new("L", (1500, 1500), 255)
    ImageDraw.Draw(image).ellipse((300, 300, 1200, 1200), outline=0)
    stencil = skerry.make_stencil(image, "60mm")
    assert (len(stencil.pieces), len(stencil.bridges), len(stencil.specks)) == (1, 2, 0)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<circle cx="20" cy="26" r="18"/>', "outside its viewBox"),
        (DISC + '<rect x="-30" width="9" height="9"/>', "outside its viewBox"),
        (DISC + '<text y="8" font-size="6">한</text>', "the font has no '한'"),
        (DISC + "<flowRoot><flowPara>a</flowPara></flowRoot>", "flowRoot"),
        (DISC + '<foreignObject width="9" height="9"/>', "foreignObject"),
    ],
)
def test_what_is_lost_is_named(body, message):
    with pytest.warns(SkerryWarning) as caught:
        skerry.make_stencil(svg(body))
    assert any(message in str(each.message) for each in caught)


@pytest.mark.parametrize(
    ("size", "width"),
    [
        ('width="4IN" height="4IN"', 101.6),
        ('width="100MM" height="100MM"', 100),
        ('style="width: 8cm; height: 8cm"', 80),
    ],
)
def test_sizes(size, width):
    assert skerry.make_stencil(svg(DISC, size), margin=0).width == pytest.approx(width)


def test_assumed_sizes_are_named():
    drawing = svg(DISC, 'width="144px" height="144px"', "<!-- Generator: Adobe Illustrator 27 -->")
    with pytest.warns(SkerryWarning, match="72 units"):
        assert skerry.make_stencil(drawing, margin=0).width == pytest.approx(50.8)
    image = Image.new("L", (96, 96), 255)
    ImageDraw.Draw(image).rectangle((32, 32, 63, 63), 0)
    exif = Image.Exif()
    exif[0x010F] = "a camera"
    image.save(photo := io.BytesIO(), "JPEG", exif=exif)
    with pytest.warns(SkerryWarning, match="no dpi"):
        assert skerry.make_stencil(photo.getvalue(), margin=0).width == pytest.approx(25.4)


def test_deep_groups_are_drawn():
    assert skerry.make_stencil(svg("<g>" * 250 + DISC + "</g>" * 250)).width == 60


def test_a_drawing_that_takes_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(renderer, "MOST_SECONDS", 0.01)
    with pytest.raises(skerry.TooLargeError, match="takes over"):
        skerry.make_stencil(svg(DISC))


def test_a_drawing_that_takes_too_much_memory_is_refused(faults):
    with pytest.raises(skerry.TooLargeError, match="2 GB"):
        skerry.make_stencil(faults / "pattern2k.svg")


def test_text_that_cannot_be_set_right_is_refused(monkeypatch):
    assert skerry.make_stencil(text="I\r\nI").height == skerry.make_stencil(text="I\nI").height
    with pytest.raises(skerry.InputError, match="20,000 characters"):
        skerry.make_stencil(text="I" * 20_000, width=300)
    basic = ImageFont.truetype(fonts.default_font(), 100, layout_engine=ImageFont.Layout.BASIC)
    monkeypatch.setattr(text, "loaded_font", lambda *_: basic)
    with pytest.raises(skerry.InputError, match="Raqm"):
        skerry.make_stencil(text="سلام")


def test_a_dot_too_small_to_cut_is_left_out(tmp_path):
    with pytest.warns(SkerryWarning, match="left out 1 dot"):
        stencil = skerry.make_stencil(svg(DISC + '<circle cx="4" cy="4" r="0.1"/>'))
    stencil.save(tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_text().count("<path") == 1


def test_a_bridge_to_a_thin_piece_does_not_hold():
    """The disc's bridges go to the ring of sheet around it, which is then marked as thin."""
    radii = np.hypot(*(np.indices((300, 300)) - 150))
    is_ink = (abs(radii - 50) < 8) | (abs(radii - 110) < 8)
    pieces = find_pieces(is_ink, 10)
    ink = is_ink * np.uint8(255)
    surveyor, shapes = Surveyor(ink, pieces, 10), Shapes(ink, pieces, 10)
    ring, disc = pieces.cores[150, 230], pieces.cores[150, 150]
    wanted = np.full(len(pieces.is_thin), 2)
    assert Placement(surveyor, shapes, wanted).place()[1][disc] == 2
    pieces.is_thin[ring] = True
    assert Placement(surveyor, shapes, wanted).place()[1][disc] == 0
