import json
import warnings

import numpy as np
import pandas as pd
import pytest

import skerry
from skerry.io.text import numbers, parse

MAP = [[1, 0, 0, 1], [0, 0, 0, 1], [1, 1, 0, 0]]
SEATS = [list("SYYS"), list("YYYS"), list("SSYY")]


def joined(sep, rows=MAP, cell="{}", end="\n"):
    return "".join(sep.join(map(cell.format, row)) + end for row in rows)


CLEAN = {
    "spaces": joined(" "),
    "aligned": joined("", cell="{:4}"),
    "tabs": joined("\t"),
    "tabs and spaces": "1\t0 0\t1\n0 0 0 1\n1\t1\t0\t0",
    "commas": joined(","),
    "commas and spaces": joined(", "),
    "semicolons": joined(";"),
    "bars": joined("|"),
    "decimal commas": joined(";", cell="{},0"),
    "decimal commas and spaces": joined(" ", cell="{},0"),
    "packed": joined(""),
    "packed and quoted": '"1001"\n"0001"\n"1100"',
    "packed with trailing commas": joined("", end=",\n"),
    "CRLF": joined(" ", end="\r\n"),
    "CR": joined(",", end="\r"),
    "blank lines": "\n \n" + joined(" ", end="\n\n"),
    "trailing spaces": joined("", end=" \t\n"),
    "trailing separators": joined(",", end=",,\n"),
    "some trailing separators": "1,0,0,1,\n0,0,0,1\n1,1,0,0,,",
    "rows of separators": ",,,\n" + joined(",", end="\n,,,\n"),
    "non-breaking spaces": joined("\xa0"),
    "quoted": joined(",", cell='"{}"'),
    "quoted with spaces": joined(" ", cell='"{}"'),
    "floats": joined(",", cell="{:.1f}"),
    "savetxt": joined(" ", cell="{:.18e}"),
    "truth values": joined(",", np.where(MAP, "TRUE", "FALSE")),
    "size line": "3 4\n" + joined(" "),
    "size line, packed": "3 4\n" + joined(""),
    "size line with spaces over commas": "3 4\n" + joined(","),
    "Excel's hint": "sep=;\n" + joined(";"),
    "JSON": json.dumps(MAP),
    "indented JSON": json.dumps(MAP, indent=2),
    "JSON truth values": json.dumps(np.array(MAP, bool).tolist()),
    "JSON rows": json.dumps(joined("").split()),
    "a list a line": "\n".join(map(str, MAP)),
    "tuples": "grid = " + repr(tuple(map(tuple, MAP))),
    "NumPy scalars": repr([list(row) for row in np.array(MAP)]),
    "NumPy str": str(np.array(MAP, float)),
    "NumPy repr": repr(np.array(MAP, "u1")),
    "NumPy band": repr(np.array([MAP], bool)),
    "Markdown": "```csv\n" + joined(",") + "```\n",
    "full width": joined(",").replace("1", "\uff11"),
    "BOM": joined(" ").encode("utf-8-sig"),
    "outer bars": joined("|", end="|\n|").join("|\n")[:-2],
    "Markdown rows": "".join(f"| {line} |\n" for line in joined(" | ").splitlines()),
    "Markdown, empty header": "|||||\n|-|--|:-:|--|\n"
    + "".join(f"|{x}|\n" for x in joined("|").split()),
    "boxed": "+---+---+\n".join(["", *(f"| {x} |\n" for x in joined(" | ").splitlines()), ""]),
    "framed": "".join(f"|{line}|\n" for line in joined(" ").splitlines()),
    "MATLAB": "A = [" + joined(" ", end="; ")[:-2] + "];",
    "MATLAB, commas and lines": "[\n" + joined(", ", end="; % a row\n") + "]",
    "row semicolons": joined(" ", end=";\n"),
    "commas and row semicolons": joined(",", end=";\n")[:-2],
    "C rows": "".join(f"{{{line}}},\n" for line in joined(",").split()),
    "C": "static const int map[3][4] = { // rooms\n"
    + json.dumps(MAP)[1:].translate({91: 123, 93: 125})
    + ";",
    "Java": "int[][] m = new int[][] " + json.dumps(MAP).translate({91: 123, 93: 125}) + ";",
    "JavaScript": f"const map = {MAP};",
    "two CRs": joined(",", end="\r\r\n"),
    "UTF-16": joined("\t", end="\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("form", CLEAN)
def test_forms_read_as_the_clean_file(form):
    assert skerry.parse(CLEAN[form]).values.tolist() == MAP


ONE_READING = {
    "title": ("My map\n" + joined(" "), MAP),
    "titles and a size": ("My map, 2024\nby me\n\n3 4\n" + joined(","), MAP),
    "title with a year": ("2024 survey\n" + joined(" "), MAP),
    "drawn on spaces": ("#  #\n    \n#  #", [list("#  #"), list("    "), list("#  #")]),
    "padded title": ("My map,,,\n,,,\n" + joined(","), MAP),
    "title over packed": ("Class seats\n" + joined("", SEATS), SEATS),
    "title over letters": ("Seats;;;\n" + joined(";", SEATS), SEATS),
    "title over JSON": ("My map\n" + json.dumps(MAP), MAP),
    "comment": ("# land mask\n" + joined(" "), MAP),
    "header": ("a,b,c,d\n" + joined(","), MAP),
    "pandas": (pd.DataFrame(MAP).to_csv(), MAP),
    "pandas, tabs": (pd.DataFrame(MAP).to_csv(sep="\t"), MAP),
    "pandas, named": (pd.DataFrame(MAP, list("xyz"), list("abcd")).to_csv(), MAP),
    "pandas, printed": (str(pd.DataFrame(MAP)), MAP),
    "pandas, letters": (pd.DataFrame(SEATS).to_csv(), SEATS),
    "pandas, letters, no index": (pd.DataFrame(SEATS).to_csv(index=False), SEATS),
    "pandas, no index": (pd.DataFrame(MAP).to_csv(index=False), MAP),
    "R": ('"V1" "V2"\n"1" 0 1\n"2" 0 1', [[0, 1], [0, 1]]),
    "R, printed": ("  V1 V2\n1  0  1\n2  0  1", [[0, 1], [0, 1]]),
    "R, letters": ('"V1" "V2"\n"1" "S" "Y"\n"2" "Y" "Y"', [list("SY"), list("YY")]),
    "R, CSV": ('"","V1","V2"\n"1",0,1\n"2",0,1', [[0, 1], [0, 1]]),
    "index from 1": ("row,A,B\n1,0,1\n2,0,1", [[0, 1], [0, 1]]),
    "index of any name": ("k,A,B\n1,0,1\n2,0,1\n3,1,1", [[0, 1], [0, 1], [1, 1]]),
    "index of words": ("site,A,B\nup,0,1\ndown,0,1", [[0, 1], [0, 1]]),
    "Markdown table": (
        "| | a | b |\n|--|--|--|\n| 0 | 1 | 0 |\n| 1 | 0 | 1 |",
        [[1, 0], [0, 1]],
    ),
    "names over words": ("V1,V2,V3,V4\n" + joined(",", SEATS), SEATS),
    "flat list in lines": ("{\n" + joined(",", end=",\n") + "}", MAP),
    "drawn, trimmed": ("# #\n\n#", [list("# #"), list("   "), list("#  ")]),
    "drawn evenly": ("# #\n# #", [list("# #")] * 2),
    "drawn, two symbols": ("#.# #\n#   #", [list("#.# #"), list("#   #")]),
    "drawn in a letter": ("XX X\nX  X", [list("XX X"), list("X  X")]),
    "drawn below a title": ("My cave\n2 3\n# #\n#", [list("# #"), list("#  ")]),
    "padded size": ("3,4,,\n" + joined(","), MAP),
    "size or data": ("2 2\n1 0\n0 1", [[1, 0], [0, 1]]),
    "one column": ("1.5\n-2", [[1.5], [-2]]),
    "pandas, no header": (pd.DataFrame([*MAP, *MAP]).to_csv(header=False), [*MAP, *MAP]),
    "thousands among commas": ('"1,234",2\n"3,000,000.5",4', [[1234, 2], [3000000.5, 4]]),
    "thousands beside a point": ("1,234\t2.5\n3\t4", [[1234, 2.5], [3, 4]]),
    "a decimal comma among commas": ('"0,5",2\n3,4', [[0.5, 2], [3, 4]]),
    "commas as cells": ("#,,#\n#..#\n##,#", [list("#,,#"), list("#..#"), list("##,#")]),
    "a decimal comma among semicolons": ("1,234;2\n3;4", [[1.234, 2], [3, 4]]),
}


@pytest.mark.parametrize("form", ONE_READING)
def test_one_sensible_reading_is_used_without_a_word(form):
    source, expected = ONE_READING[form]
    assert skerry.parse(source).values.tolist() == expected


@pytest.mark.parametrize(
    ("source", "expected", "message"),
    [
        ("##\n  \n##", [list("##"), list("  "), list("##")], "empty rows"),
        ("##\n\n##", [list("##"), list("  "), list("##")], "empty rows"),
        ("S,Y\n,\nY,S", [list("SY"), list("YS")], "header=0 keeps"),
        (joined(" ").encode("utf-16-be"), MAP, "UTF-16"),
    ],
)
def test_what_the_user_would_want_to_know_is_warned_of(source, expected, message):
    with pytest.warns(skerry.SkerryWarning, match=message):
        assert skerry.parse(source).values.tolist() == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("0,1,2\n7,9,8\n5,4,9", "could be a header; header=1"),
        ("0,1,2\n" + "7,9,8\n" * 20_000, "could be a header; header=1"),
        ("1,0,1\n2,0,1\n3,0,1", "could be an index"),
        ("w,x,y,z\n" + joined(",", SEATS), "header=1 skips it"),
        ("1,200\t2\n3\t4", "write 1200 or 1.200"),
        ('"1,200","0,5"\n3,4', "different decimal marks"),
        ("X X X\nX X X", "could be cells or separators"),
    ],
    ids=lambda value: value[:20],
)
def test_two_readings_are_refused(source, message):
    with pytest.raises(skerry.InputError, match=message):
        skerry.parse(source)


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [
        ("3\n101\n000\n111", {}, [[1, 0, 1], [0, 0, 0], [1, 1, 1]]),
        ("3 2\n1 0\n0 1", {}, [[3, 2], [1, 0], [0, 1]]),
        ("2 2\n1 0\n0 1", {"header": 0}, [[2, 2], [1, 0], [0, 1]]),
        ("0,1,2\n1,0,1", {"header": 1}, [[1, 0, 1]]),
        ("B,B,B\n1,0,1", {}, [["B", "B", "B"], ["1", "0", "1"]]),
        ("a,b,c\nd,e,f", {}, [["a", "b", "c"], ["d", "e", "f"]]),
        ("open water,forest\nforest,forest", {}, [["open water", "forest"], ["forest"] * 2]),
        ('"a,b",c\nc,c', {}, [["a,b", "c"], ["c", "c"]]),
        ("땅물\n물물", {}, [["땅", "물"], ["물", "물"]]),
        ("# #\n  #", {"sep": ""}, [["#", " ", "#"], [" ", " ", "#"]]),
        ("# #\n# #", {"sep": " "}, [["#", "#"]] * 2),
        ("S,Y\n,\nY,S", {"header": 0}, [["S", "Y"], ["", ""], ["Y", "S"]]),
        ("2 3\n1 1 1\n\n1 1 1", {}, [[1, 1, 1]] * 2),
        ("#|.\n.|#", {}, [["#", "."], [".", "#"]]),
        ("|..|\n|@.|", {}, [list("|..|"), list("|@.|")]),
        (
            "\u2b1b\ufe0f\u2b1c\n\u2b1c\ufe0f\u2b1b",
            {},
            [list("\u2b1b\u2b1c"), list("\u2b1c\u2b1b")],
        ),
        ("🇰🇷👍🏽\n👩\u200d🌾.", {}, [["🇰🇷", "👍🏽"], ["👩\u200d🌾", "."]]),
        ("10\n20", {"sep": " ", "header": 0}, [[10], [20]]),
        ("1\n0", {"header": 0}, [[1], [0]]),
        (f"{2**64 + 1} 0\n0 0", {}, [[str(2**64 + 1), "0"], ["0", "0"]]),
    ],
)
def test_what_could_be_data_is_data(source, options, expected):
    assert skerry.parse(source, **options).values.tolist() == expected


@pytest.mark.parametrize("sep", ",;\t")
def test_empty_cells_are_nodata(sep):
    grid = skerry.parse(",1,1\n,,\n1,,\n1,NA,1".replace(",", sep))
    assert np.isnan(grid.values).tolist() == [[1, 0, 0], [1, 1, 1], [0, 1, 1], [0, 1, 0]]
    assert skerry.Groups(skerry.parse("S,,Y".replace(",", sep))).count() == 2


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (" \n", "empty"),
        (",,\n,,", "empty"),
        ("1 0 1\n0 1\n1 1 1", "line 2 has 2 cells"),
        ("0 1\n1 0 1\n1 1 1\n1 1 1", "line 1"),
        ("011\n0110\n0110", "line 1"),
        ("SYS\nSYYS\nSYYS", "line 1 has 3 cells"),
        ("#..\n#...\n#...", "line 1 has 3 cells"),
        ("1 x\n1 0 1\n1 1 1", "line 1 has 2 cells"),
        ("3 3\n1 0 1\n1 1 1", "line 1 gives the size as 3 x 3, but 2 rows"),
        ("2 3\n1 0 1\n1 1", "line 3 has 2 cells"),
        ("0 3\n1 0 1", "size of 0"),
        ("1,0 1,0\n1,1,0", "line"),
        ('1,"0\n1,0', "line 1 has a quotation mark"),
        ("1,5;2.5\n1;1", "decimal marks"),
        ("1\x000\n", "control character"),
        (str(np.zeros((99, 99), int)), "did not print"),
        ("[[1, 0], [1]]", "row 1 has 1 cells"),
        ("[[1, 0], [1, 0]", "never closed"),
        ("[[1,, 0], [1, 0]]", "out of place"),
        ("[[[1], [0]], [[1], [0]]]", "three deep"),
        ("[" * 100_000, "nest deeper"),
        ("[[1, 0], 1]", "mix"),
        ('{"rows": [[1, 0]]}', "JSON object with the keys 'rows'"),
        ('// a note\n{"a": 1}', "JSON, but is damaged"),
        ('{"features": [{"type": "feature"}]}', "feature 1 is not an object"),
        ('[{"a": 1}]', "JSON list of records"),
        ('{"layers": [', "JSON, but is damaged"),
        ('<?xml version="1.0"?><svg width="1"/>', "an SVG drawing"),
        ("<report><a/></report>", "XML with the root <report>"),
        ("source,target\n1,2", "it is a graph.*header=1"),
        ("type octile\nheight 2\nwidth 2\nmap\n..", "height is 2, but 1 rows"),
        ("1,0\n1,#REF!", r"\(1, 1\) holds the formula error"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(source, message):
    with pytest.raises(skerry.InputError, match=message):
        skerry.parse(source)


@pytest.mark.parametrize("form", ["%d", "%.3f", "%.18e", "%+.2E", "%g", "%5d", "%r"])
def test_long_tables_equal_float(form):
    rng = np.random.default_rng(22)
    for sep in ", \t;":
        values = rng.normal(size=(40, 9)) * 10.0 ** rng.integers(-9, 9, 9)
        for table in (values, values.round(), np.abs(values) % 10):
            cells = [[form % value for value in row] for row in table.tolist()]
            parsed = numbers.parse_numbers([sep.join(row) for row in cells], sep)
            assert parsed.tolist() == [[float(cell) for cell in row] for row in cells]


@pytest.mark.parametrize(
    "text", ["1,1\n,\n,\n1,1", "1 1\n\n\n1 1", "11\n\n\n11", "S\tS\n\t\n\t\nS\tS"]
)
@pytest.mark.parametrize("long_text", [0, 10**9])
def test_empty_rows_are_water_where_nothing_else_is(monkeypatch, text, long_text):
    monkeypatch.setattr(parse, "_LONG_TEXT", long_text)
    with pytest.warns(skerry.SkerryWarning, match="empty rows were read as water, from line 3"):
        grid = skerry.parse(f"\n{text}\n\n")
    assert skerry.find_islands(grid).labels().tolist() == [[1, 1], [0, 0], [0, 0], [2, 2]]


@pytest.mark.filterwarnings("ignore:the spaces in this drawing")
def test_row_strings_keep_their_spaces():
    assert skerry.find_islands(["# #", "# #"]).count == 2
    assert skerry.find_islands(["", "##", " ", "#"]).labels().tolist() == [
        [0, 0],
        [1, 1],
        [0, 0],
        [2, 0],
    ]
    plan = skerry.connect(["##  #", "", "#   #"], land="#")
    assert (plan.islands.count, plan.total) == (4, 4)


@pytest.mark.parametrize("held", ["\u2b1b", "\u2b1b\ufe0f"])
@pytest.mark.parametrize("asked", ["\u2b1b", "\u2b1b\ufe0f"])
def test_a_variation_selector_makes_no_difference(held, asked):
    for source in ([f"{held}.{held}"], np.array([[held, ".", held]])):
        assert skerry.connect(source, land=asked).total == 1


def outcome(source):
    try:
        with warnings.catch_warnings(action="ignore", category=skerry.SkerryWarning):
            grid = skerry.parse(source)
    except skerry.InputError:
        return None
    assert grid.values.ndim == 2
    assert grid.values.size
    return repr((grid.values if grid.values.dtype.kind == "U" else grid.values + 0.0).tolist())


@pytest.mark.slow
def test_any_bytes_give_a_grid_or_an_input_error(monkeypatch):
    """Mutated files also read the same by the path for long tables as by the careful one."""
    rng = np.random.default_rng(23)
    seeds = [*CLEAN.values(), *(source for source, _ in ONE_READING.values())]
    seeds = [seed if isinstance(seed, bytes) else seed.encode() for seed in seeds]
    pieces = [
        *(bytes([code]) for code in b"0129 \t\n\r,;.\"'[]()-+eE#S\0\xff\xa0|_"),
        b"nan",
        b"9" * 30,
        b"",
    ]
    for case in range(5000):
        data = bytearray(seeds[rng.integers(len(seeds))] if case % 5 else rng.bytes(case % 7))
        for _ in range(rng.integers(1, 6)):
            at = rng.integers(len(data) + 1)
            data[at : at + rng.choice([0, 1, 1, 9])] = pieces[rng.integers(len(pieces))]
        monkeypatch.setattr(parse, "_LONG_TEXT", 10**9)
        careful = outcome(bytes(data))
        monkeypatch.setattr(parse, "_LONG_TEXT", 0)
        assert outcome(bytes(data)) == careful, data
