"""What is lost or assumed in reading artwork is said, and no drawing takes the process down."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import skerry
from skerry import SkerryWarning
from skerry.io.artwork import fonts, renderer, text
from skerry.stencils.engine.crossings import Surveyor
from skerry.stencils.engine.pieces import find_pieces
from skerry.stencils.engine.placement import Placement
from skerry.stencils.engine.shapes import Shapes

DISC = '<circle cx="20" cy="20" r="9"/>'


def svg(body, size='width="40mm" height="40mm"', comment=""):
    root = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 40 40">'
    return f"{comment}{root}{body}</svg>".encode()


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<circle cx="20" cy="26" r="18"/>', "outside its viewBox"),
        (DISC + '<rect x="-30" width="9" height="9"/>', "outside its viewBox"),
    ],
)
def test_what_is_lost_is_named(body, message):
    with pytest.warns(SkerryWarning) as caught:
        skerry.make_stencil(svg(body))
    assert any(message in str(each.message) for each in caught)


@pytest.mark.slow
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


@pytest.mark.slow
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
    monkeypatch.setattr(text, "load_font", lambda *_: basic)
    with pytest.raises(skerry.InputError, match="Raqm"):
        skerry.make_stencil(text="سلام")


@pytest.mark.slow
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


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<text y="8" font-size="6">한</text>', "has no '한'"),
        ('<g font-family="Nowhere, serif"><text y="8">O</text></g>', "'Nowhere', which is not"),
        ('<style>.a{font:bold 9px "No Such"}</style><text class="a">O</text>', "'No Such', which"),
        ("<flowRoot><flowPara>a</flowPara></flowRoot>", "flowRoot"),
        ('<foreignObject width="9" height="9"><p>a</p></foreignObject>', "foreignObject"),
    ],
)
def test_text_that_cannot_be_drawn_is_refused(body, message):
    with pytest.raises(skerry.InputError, match=message):
        skerry.make_stencil(svg(DISC + body))


@pytest.mark.slow
def test_text_is_set_in_its_own_font_unless_one_is_given():
    art = svg('<flowRoot/><text x="8" y="24" font-size="36" font-family="STIXGeneral">g</text>')
    assert len(skerry.make_stencil(art, width=200).pieces) == 2
    assert len(skerry.make_stencil(art, width=200, font="DejaVu Sans Bold").pieces) == 1


@pytest.mark.slow
@pytest.mark.parametrize("radius", [1, 6])
def test_white_over_black_is_a_hole(radius):
    art = svg(f'<circle cx="20" cy="20" r="15"/><circle cx="20" cy="20" r="{radius}" fill="#fff"/>')
    assert len(skerry.make_stencil(art, width=200).pieces) == 1


def cut_width(art, width, path):
    skerry.make_stencil(art, width=width).save(path, overwrite=True)
    with Image.open(path) as image:
        is_cut = np.array(image.convert("L")) < 128
        return is_cut.sum(axis=0).max() * 25.4 / image.info["dpi"][0]


@pytest.mark.slow
def test_a_non_scaling_stroke_keeps_its_width(tmp_path):
    line = '<path d="M2 10H18" stroke="#000" stroke-width="3mm" class="a" transform="scale(2)"/>'
    art = svg("<style>.a{vector-effect:non-scaling-stroke}</style>" + line)
    widths = [cut_width(art, width, tmp_path / "a.png") for width in (50, 200)]
    assert widths == pytest.approx([3, 3], abs=0.15)


@pytest.mark.parametrize(("version", "inches"), [("0.48.4 r9939", 4), ("0.92.1", 3.75)])
def test_an_old_inkscape_has_90_units_to_the_inch(version, inches):
    art = (
        '<svg xmlns:i="http://www.inkscape.org/namespaces/inkscape" width="360" height="360" '
        f'i:version="{version}"><circle cx="99" cy="99" r="50"/></svg>'
    )
    assert skerry.make_stencil(art.encode(), margin=0).width == pytest.approx(25.4 * inches)
