import io
import pickle
import struct
import sys
import zlib

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

import skerry

MASK = np.kron([[1, 0, 0, 1], [0, 0, 0, 1], [1, 1, 0, 0]], np.ones((8, 8))).astype(bool)
GREEN, NAVY = (0x2E, 0x8B, 0x57), (0, 0, 0x80)


def land_of(source, **options):
    return skerry.find_islands(source, **options).labels() > 0


def painted(land, water, dtype="u1"):
    return Image.fromarray(np.array([water, land], dtype)[MASK.astype(int)])


def with_hidden_colours():
    pixels = np.random.default_rng(24).integers(0, 256, (*MASK.shape, 4), "u1")
    pixels[..., 3], pixels[MASK] = 0, (0, 0, 0, 255)
    return Image.fromarray(pixels)


IMAGES = {
    "1-bit.png": Image.fromarray(MASK),
    "1-bit.pbm": Image.fromarray(MASK),
    "1-bit.tif": Image.fromarray(MASK),
    "grey.bmp": painted(255, 0),
    "grey.jpg": painted(255, 0),
    "zero-and-one.png": painted(1, 0),
    "both-light.tif": painted(250, 200),
    "16-bit.png": painted(300, 2, "u2"),
    "palette.gif": painted(GREEN, NAVY).quantize(2),
    "palette.png": painted(GREEN, NAVY).quantize(2),
    "colour.png": painted(GREEN, NAVY),
    "colour.tif": painted(GREEN, NAVY),
    "artwork.png": with_hidden_colours(),
    "grey-and-alpha.png": painted((0, 255), (255, 0)),
}


@pytest.mark.parametrize("name", IMAGES)
def test_images(tmp_path, run, name):
    IMAGES[name].save(tmp_path / name, quality=100) if "jpg" in name else IMAGES[name].save(
        tmp_path / name
    )
    np.testing.assert_array_equal(land_of(tmp_path / name), MASK)
    assert (
        run("islands", "-", "--json", stdin=(tmp_path / name).read_bytes()).json["island_count"]
        == 3
    )


def test_a_few_shades_need_an_option(tmp_path):
    Image.fromarray(np.array([[0, 127, 128, 255]], "u1")).save(path := tmp_path / "shades.png")
    with pytest.raises(skerry.InputError, match="among 0, 127, 128, 255; name it with land="):
        land_of(path)
    assert land_of(path, threshold=100, invert=True).tolist() == [[1, 0, 0, 0]]
    assert land_of(path, land="#808080").tolist() == [[0, 0, 1, 0]]


def test_colours_are_values_and_classes(tmp_path):
    painted(NAVY, GREEN).save(path := tmp_path / "map.png")
    np.testing.assert_array_equal(land_of(path, land="#2E8B57"), ~MASK)
    assert skerry.Groups(path, size=1, at_least={"#000080": 1}).count() == MASK.sum()


def test_a_transparent_palette_entry_is_water(tmp_path):
    image = painted(NAVY, (255, 255, 255)).quantize(2)
    image.save(tmp_path / "art.gif", transparency=image.getpixel((10, 0)))
    np.testing.assert_array_equal(land_of(tmp_path / "art.gif"), MASK)


@pytest.mark.slow
def test_a_260_megapixel_mask_opens(tmp_path):
    image = Image.new("1", (20_000, 13_000))
    image.putpixel((5, 5), 1), image.putpixel((5, 12_000), 1)
    image.save(tmp_path / "large.png", compress_level=1)
    assert skerry.connect(tmp_path / "large.png").total == 11_994


def spreadsheet(path, rows, top=1, left=1):
    book = openpyxl.Workbook()
    for row, cells in enumerate(rows, top):
        for col, cell in enumerate(cells, left):
            book.active.cell(row, col, cell)
    book.active = book.create_sheet("notes")
    book.save(path)
    return path


def test_spreadsheets(tmp_path):
    path = spreadsheet(tmp_path / "a.xlsx", [[1, 0, "1"], [1.0, None, True]], top=4, left=3)
    np.testing.assert_array_equal(skerry.read(path).values, [[1, 0, 1], [1, np.nan, 1]])
    pd.DataFrame(MASK).to_excel(path)
    np.testing.assert_array_equal(skerry.read(path).values, MASK)
    with pytest.raises(skerry.InputError, match="row 1, column 2 has no stored result"):
        skerry.read(spreadsheet(path, [[1, "=A1"]]))
    with pytest.raises(skerry.InputError, match="claims 1,000,000 x 16,000"):
        skerry.read(spreadsheet(path, [[1]], top=1_000_000, left=16_000))


def test_arrays(tmp_path):
    np.save(tmp_path / "band.npy", MASK[None])
    np.savez_compressed(tmp_path / "map.npz", anything=MASK)
    mixed = pd.DataFrame(MASK.astype(int)).astype({0: str, 1: float, 9: "Int64"})
    mixed.loc[0, 9] = pd.NA
    masked = np.ma.masked_array(np.ones(MASK.shape), ~MASK)
    for source in (
        tmp_path / "band.npy",
        tmp_path / "map.npz",
        MASK[None],
        pd.DataFrame(MASK),
        mixed,
        masked,
    ):
        np.testing.assert_array_equal(land_of(source), MASK)


def saved(save, *arguments, **options):
    save(buffer := io.BytesIO(), *arguments, **options)
    return buffer.getvalue()


def png_claiming(side):
    data = saved(Image.fromarray(MASK).save, "png")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


HUGE_HEADER = {"descr": "|u1", "fortran_order": False, "shape": (10**6, 10**6)}
BAD_FILES = {
    "empty.txt": (b"", "empty"),
    "cube.npy": (saved(np.save, np.zeros((2, 2, 2))), "3-D"),
    "objects.npy": (saved(np.save, np.array([[None]])), "pickled"),
    "pickle.npy": (pickle.dumps([[1]]), "pickle"),
    "cut.npy": (saved(np.save, MASK)[:-5], "truncated"),
    "cut-header.npy": (saved(np.save, MASK)[:20], "header"),
    "huge.npy": (saved(np.lib.format.write_array_header_1_0, HUGE_HEADER), "truncated"),
    "two.npz": (saved(np.savez, a=MASK, b=MASK), "2 arrays"),
    "cut.npz": (saved(np.savez, a=MASK)[:-30], "truncated"),
    "cut.png": (saved(painted(GREEN, NAVY).save, "png")[:70], "truncated"),
    "huge.png": (png_claiming(100_000), "claims 100,000 x 100,000"),
    "old.xls": (b"\xd0\xcf\x11\xe0" + bytes(20), "save it as .xlsx"),
    "noise.dat": (bytes(range(256)), "."),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_files_are_named_with_the_cause(tmp_path, name):
    data, cause = BAD_FILES[name]
    (tmp_path / name).write_bytes(data)
    with pytest.raises(skerry.InputError, match=f"{name}: .*{cause}"):
        skerry.read(tmp_path / name)


def test_a_missing_extra_gives_the_install_command(monkeypatch, examples):
    monkeypatch.setitem(sys.modules, "rasterio", None)
    with pytest.raises(skerry.InputError, match=r'pip install ".\[geo\]"'):
        skerry.read(examples / "korea.tif")
