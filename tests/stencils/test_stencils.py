"""Stencils, measured on the files that are written."""

import io
import re
from pathlib import Path

import ezdxf
import matplotlib
import networkx as nx
import numpy as np
import pytest
import resvg_py
import shapely
import zxingcpp
from PIL import Image, ImageDraw
from scipy import ndimage

import skerry
from skerry.model.outlines import flatten, polygon
from skerry.stencils.engine.pieces import clearances_of
from skerry.stencils.engine.rasterize import rasterize

SERIF = Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSerif.ttf"
DOTS = 12  # To a millimetre.


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def drawn_again(stencil=None, path="again.svg"):
    """Return where the written SVG leaves sheet."""
    if stencil:
        stencil.save(path, overwrite=True)
    png = resvg_py.svg_to_bytes(svg_path=path, dpi=25.4 * DOTS, background="white")
    return np.array(Image.open(io.BytesIO(bytes(png))).convert("L")) > 127


def parts(mask, least):
    """Count the parts of over so many pixels. A sharp tip leaves stray ones in any drawing."""
    labels, _ = ndimage.label(mask, np.ones((3, 3)))
    return np.count_nonzero(np.bincount(labels.ravel())[1:] > least)


def check_holds(stencil, bridge_width=1.5):
    sheet, radius = drawn_again(stencil), bridge_width * DOTS / 2
    assert sheet.shape == pytest.approx((stencil.height * DOTS, stencil.width * DOTS), abs=1)
    assert parts(sheet, 12) == 1
    clearances = ndimage.distance_transform_edt(np.pad(sheet, 1))
    labels, _ = ndimage.label(clearances > radius - 0.8, np.ones((3, 3)))
    assert len(np.unique(labels[clearances > 1.15 * radius + 1.5])) == 1
    return sheet


def picture(draw, size=(400, 300), ground="white", mode="RGB", smooth=4):
    """`draw` takes a pen, and a function that scales its coordinates."""
    image = Image.new(mode, (size[0] * smooth, size[1] * smooth), ground)
    draw(ImageDraw.Draw(image), lambda *numbers: [smooth * each for each in numbers])
    return image.reduce(smooth)


def ring(colour="black", x=200, y=150, radius=100, thickness=30):
    box = x - radius, y - radius, x + radius, y + radius
    return lambda pen, at: pen.ellipse(at(*box), outline=colour, width=at(thickness)[0])


@pytest.mark.parametrize("smooth", [1, 4])
def test_a_ring_has_true_size_two_opposite_bridges_and_few_points(smooth):
    stencil = skerry.make_stencil(picture(ring(), smooth=smooth), "100mm", "2mm")
    sheet, text = check_holds(stencil, 2), Path("again.svg").read_text()
    assert 'width="120mm" height="95mm" viewBox="0 0 120 95"' in text
    assert text.count('Z"') == text.count("<path") == 2
    assert len(re.findall("[LC]", text)) <= 24
    rows, cols = np.indices(sheet.shape) / DOTS
    radii = np.hypot(cols - 60, rows - 47.5)
    assert sheet[(radii < 17.2) | (radii > 25.4)].all()
    assert sheet[(radii > 18) & (radii < 24.5)].sum() / DOTS**2 == pytest.approx(26, rel=0.07)
    assert stencil.bridges.mean(axis=(0, 1)) == pytest.approx([60, 47.5], abs=2)


def test_edges_fall_between_pixels_and_corners_stay_sharp():
    corners = np.array([(20.3, 15.6), (80.7, 24.2), (71.4, 70.9), (50.2, 45.5), (14.8, 66.1)])
    image = 255 - rasterize([corners], (90, 100))
    skerry.make_stencil(image, 100, margin=0).save("a.svg")
    (path,) = re.findall(r' d="([^"]*)"', Path("a.svg").read_text())
    points = np.array(re.findall(r"[\d.]+", path), float).reshape(-1, 2)
    assert len(points) == 5
    assert np.linalg.norm(points[:, None] - corners, axis=2).min(axis=0).max() < 0.25


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ground", "mode", "colours", "suffix"),
    [
        ((0, 0, 0, 0), "RGBA", ("red", "blue"), "png"),
        ((0, 0, 0, 0), "RGBA", ("white", "white"), "webp"),
        ("white", "RGB", ("yellow", "black"), "png"),
        ("white", "RGB", ("yellow", "#cccccc"), "jpg"),
        ("navy", "RGB", ("white", "maroon"), "webp"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*too small to cut")
def test_the_artwork_is_whatever_differs_from_the_ground(ground, mode, colours, suffix):
    def draw(pen, at):
        for colour, x in zip(colours, (100, 300), strict=True):
            ring(colour, x, radius=80)(pen, at)

    picture(draw, ground=ground, mode=mode).save(f"a.{suffix}")
    stencil = skerry.make_stencil(f"a.{suffix}", 100)
    assert (len(stencil.pieces), len(stencil.bridges)) == (2, 4)
    cut = np.count_nonzero(~check_holds(stencil)) / DOTS**2
    assert cut == pytest.approx(2 * np.pi * (20**2 - 12.5**2) - 4 * 1.5 * 7.5, rel=0.06)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_nested_pieces_have_that_many_separate_ways_to_the_sheet(count):
    def draw(pen, at):
        for radius in (140, 100, 60):
            ring(radius=radius, thickness=15)(pen, at)

    stencil = skerry.make_stencil(picture(draw), 100, bridges=count)
    check_holds(stencil)
    offsets = stencil.bridges - (60, 47.5)
    depths = np.digitize(np.linalg.norm(offsets, axis=2), [13, 23, 33])
    assert sorted(map(sorted, depths.tolist())) == sorted([[0, 1], [1, 2], [2, 3]] * count)
    for depth in range(3):
        angles = np.sort(np.arctan2(*offsets[depths.min(axis=1) == depth, 0].T))
        assert np.diff(angles, append=angles[0] + 2 * np.pi).max() < 1.3 * 2 * np.pi / count


def test_a_grid_of_pieces_survives_the_loss_of_any_bridge():
    ink = np.pad((np.indices((165, 165)) % 40 < 5).any(axis=0), 10)
    stencil, labels = skerry.make_stencil(ink, 92.5, margin=0), ndimage.label(~ink)[0]
    cols, rows = (2 * stencil.bridges).astype(int).T
    graph = nx.MultiGraph(labels[rows, cols].T.tolist())
    assert len(graph) == 17
    assert nx.is_connected(graph)
    assert not nx.has_bridges(graph)


@pytest.mark.slow
def test_bridges_change_only_their_own_strips_and_cross_strokes_whole():
    stencil = skerry.make_stencil(text="BR", font=SERIF, width=80, bridge_width=3)
    sheet = check_holds(stencil, 3)
    assert (len(stencil.pieces), len(stencil.bridges)) == (3, 5)
    plain = drawn_again(skerry.make_stencil(text="BR", font=SERIF, width=80, bridge_width=0.3))
    rows, cols = np.nonzero(ndimage.binary_opening(sheet & ~plain, np.ones((3, 3))))
    strips = shapely.multilinestrings(shapely.linestrings(stencil.bridges))
    assert shapely.distance(shapely.points(cols / DOTS, rows / DOTS), strips).max() < 1.65
    for start, end in stencil.bridges:  # The artwork beside a bridge is parted, and not notched.
        cols, rows = (np.linspace(start, end, 50) * DOTS).astype(int).T
        assert sheet[rows, cols].all()
        assert ndimage.label(~plain[rows, cols])[1] <= 2


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_random_artwork_holds_together_compiled():
    rng = np.random.default_rng(0)
    for case in range(6):
        noise = ndimage.gaussian_filter(rng.normal(size=(150, 200)), 3 + case)
        image = np.clip(0.5 + (noise / noise.std() + 0.3) * (3 + case), 0, 1)
        image = np.pad(1 - (image > 0.5 if case % 2 else image), 3, constant_values=1)
        check_holds(
            skerry.make_stencil(image.astype(float), 60, 1 + case % 3, margin=4), 1 + case % 3
        )


@pytest.mark.slow
def test_a_thin_join_does_not_hold_and_a_wide_one_does():
    for gap, expected in ((3, 2), (12, 0)):
        ink = np.array(picture(ring()).convert("L"))
        ink[150 : 150 + gap, :200] = 255
        stencil = skerry.make_stencil(ink, 100)
        assert len(stencil.bridges) == expected
        check_holds(stencil)


def test_artwork_at_the_edge_gets_a_margin_or_an_error():
    image = picture(ring(radius=150))
    check_holds(skerry.make_stencil(image, 80))
    with pytest.raises(skerry.InputError, match="margin of at least 1.5 mm"):
        skerry.make_stencil(image, 80, margin=0.5)
    assert len(skerry.make_stencil(picture(ring()), 80, invert=True).pieces) == 1


def test_specks_and_crowded_pieces_are_named():
    ink = np.pad(np.ones((100, 200), bool), 20)
    ink[60:63, 60:63] = ink[60:72, 150:162] = False
    with pytest.warns(skerry.SkerryWarning) as notes:
        stencil = skerry.make_stencil(ink, 48, bridges=60, margin=0)
    assert [str(note.message).split(" mm")[0] for note in (notes[0], notes[-1])] == [
        "dropped 1 speck of sheet too small to hold, at (12.3, 12.3)",
        "there is no room for 60 bridges on 1 piece, at (31.2, 13.2)",
    ]
    assert (len(stencil.specks), len(stencil.lacking)) == (1, 1)


@pytest.mark.slow
@pytest.mark.parametrize(("pixels", "suffix"), [(1, "png"), (9, "png"), (9, "jpg")])
@pytest.mark.filterwarnings("ignore")
def test_a_qr_code_still_scans(pixels, suffix):
    words = "Skerry joins islands, and makes stencils"
    code = zxingcpp.create_barcode(words, zxingcpp.BarcodeFormat.QRCode)
    Image.fromarray(np.array(zxingcpp.write_barcode_to_image(code, pixels))).save(f"a.{suffix}")
    sheet = check_holds(skerry.make_stencil(f"a.{suffix}", 130))
    assert [each.text for each in zxingcpp.read_barcodes(sheet * np.uint8(255))] == [words]


@pytest.mark.slow
def test_the_command_writes_the_same_shapes_in_every_format(run):
    picture(ring(y=120)).save("a.png", dpi=(100, 100))
    files = ["-o", "b.svg", "-o", "b.dxf", "-o", "b.png", "--preview", "p.png"]
    result = run(
        "stencil", "a.png", "--margin", "0.5in", "--bridge-width", "1/16in", "--json", *files
    ).json
    assert (result["width"], result["height"]) == pytest.approx((127, 101.6))
    assert len(result["bridges"]) == 2
    sheet, png, dxf = drawn_again(path="b.svg"), Image.open("b.png"), ezdxf.readfile("b.dxf")
    assert (png.size, png.info["dpi"]) == ((1500, 1200), pytest.approx((300, 300), abs=0.01))
    assert np.mean((np.array(png.resize(sheet.shape[::-1])) > 127) != sheet) < 0.002
    assert (dxf.units, dxf.header["$EXTMAX"]) == (ezdxf.units.MM, pytest.approx((127, 101.6, 0)))
    assert all(each.closed for each in dxf.modelspace())
    cuts = shapely.MultiPolygon([shapely.Polygon(x.get_points("xy")) for x in dxf.modelspace()])
    assert cuts.area == pytest.approx(np.count_nonzero(~sheet) / DOTS**2, rel=0.005)
    assert cuts.centroid.coords[0] == pytest.approx((63.5, 101.6 - 12.7 - 30.48), abs=0.2)
    assert Image.open("p.png").width > 500
    assert run("stencil", "--text", "O\\nO", "--edge", "-o", "c.dxf").status == 0
    assert [x.dxf.layer for x in ezdxf.readfile("c.dxf").modelspace()] == ["CUT"] * 4 + ["SHEET"]


SVG = '<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink" {}>{}</svg>'
CIRCLE = '<circle cx="96" cy="48" r="30" fill="none" stroke="gold" stroke-width="10"/>'


@pytest.mark.parametrize(
    "size",
    ['width="2in" height="1in"', 'viewBox="0 0 192 96"', 'width="5.08cm" viewBox="0,0,192,96"'],
)
def test_an_svg_keeps_its_own_size(size):
    stencil = skerry.make_stencil(SVG.format(size, CIRCLE).encode())
    assert (stencil.width, stencil.height) == pytest.approx((70.8, 45.4), abs=0.02)
    assert stencil.pieces.tolist() == [pytest.approx([35.4, 22.7], abs=0.1)]


def test_an_svg_reads_no_other_file():
    picture(ring()).save("secret.png")
    Path("secret.txt").write_text(CIRCLE)
    box, path = 'viewBox="0 0 192 96"', Path("secret.png").absolute()
    for link in (f'href="{path}"', 'x:href="secret.png"', f'href="data:/../{path}"'):
        with pytest.raises(skerry.InputError, match="links to .* does not open"):
            skerry.make_stencil(SVG.format(box, f'<image {link} width="99" height="99"/>').encode())
    with pytest.raises(skerry.InputError, match="damaged"):
        skerry.make_stencil(
            ('<!DOCTYPE svg [<!ENTITY e SYSTEM "secret.txt">]>' + SVG.format(box, "&e;")).encode()
        )
    inner = SVG.format(box, f'<image href="{path}" width="99" height="99"/>').encode().hex("%")
    with pytest.raises(skerry.InputError, match="no artwork"):
        skerry.make_stencil(
            SVG.format(
                box, f'<image href="data:image/svg+xml,%{inner}" width="99" height="99"/>'
            ).encode()
        )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give a picture or text"),
        ({"source": np.zeros((9, 9)), "width": 9}, "no artwork"),
        ({"source": "missing.png"}, "missing.png: cannot read it"),
        ({"source": b"0 1\n1 0"}, "not a picture"),
        ({"source": b"\x89PNG\r\n"}, "damaged"),
        ({"text": "O", "width": "3 furlongs"}, "width is a length"),
        ({"text": "O", "bridge_width": 0}, "bridge_width is a length"),
        ({"text": "O", "bridges": 0}, "bridges must be"),
        ({"text": "O", "width": "9m", "bridge_width": 0.01}, "too thin"),
        ({"text": " "}, "blank"),
        ({"text": "섬"}, "the font has no '섬'"),
        ({"text": "O", "font": __file__}, "not a TrueType"),
    ],
)
def test_bad_input(options, cause):
    with pytest.raises(skerry.InputError, match=cause):
        skerry.make_stencil(**options)


def test_the_kernels_match_plain_geometry(both_ways):
    rng = np.random.default_rng(0)
    for _ in range(2 * both_ways):
        corners = rng.uniform(-2, 9, (3, 2))
        rows, cols = np.indices((6, 7))
        exact = shapely.area(
            shapely.intersection(
                shapely.box(cols, rows, cols + 1, rows + 1), shapely.Polygon(corners)
            )
        )
        np.testing.assert_allclose(
            rasterize([flatten(polygon(corners), 1)], (6, 7)), 255 * exact, atol=0.51
        )
        ink = rng.random((20, 20)) < 0.03
        expected = np.minimum(ndimage.distance_transform_edt(~ink), 5) - 0.5
        np.testing.assert_allclose(clearances_of(ink, 5), expected, atol=1e-5)


def test_the_published_faults(shared_folder):
    stencil = skerry.make_stencil(shared_folder / "misread/transparent_O.png", 40)
    assert len(stencil.bridges) == 2
    check_holds(stencil)
    carved = skerry.connect(shared_folder / "misread/corner.png", "euclidean").carved(8)
    assert ndimage.label(ndimage.binary_erosion(carved, np.ones((8, 8))))[1] == 1


@pytest.mark.filterwarnings("ignore:dropped", "ignore:left out")
@pytest.mark.parametrize("kind", ["stepped", "rough"])
def test_an_uneven_edge_beside_smooth_ones_still_takes_few_points(kind):
    image = picture(ring(x=800, y=800, radius=600, thickness=90), (1600, 1600), smooth=1).convert(
        "L"
    )
    if kind == "rough":
        noise = np.random.default_rng(0).normal(0, 30, (1600, 1600))
        blurred = ndimage.gaussian_filter(np.array(image, float), 1)
        image = Image.fromarray(
            np.clip(blurred + noise * (abs(blurred - 128) < 90), 0, 255).astype("u1")
        )
    image.paste(picture(ring()), (600, 650))
    skerry.make_stencil(image, 150).save("a.svg")
    assert len(re.findall("[LC]", Path("a.svg").read_text())) < 120
