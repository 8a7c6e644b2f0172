"""Tiled's tilesets and LDtk's projects, read and written back."""

import base64
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import pytmx
import zstandard

import skerry

TILES = """<tileset name="t" tilewidth="8" tileheight="8" {}>
<image source="t.png" width="32" height="16"/>
<tile id="1"><properties>
<property name="walkable" type="bool" value="true"/></properties></tile>
<tile id="2" class="lava"><properties>
<property name="walkable" type="bool" value="false"/></properties></tile>
<tile id="3"><properties>
<property name="walkable" type="bool" value="true"/></properties></tile>
</tileset>"""


def write_map(path, tileset, data='<data encoding="csv">2,1,3,4</data>'):
    Path(path).write_text(
        '<map orientation="orthogonal" width="4" height="1" tilewidth="8" tileheight="8">'
        f'{tileset}<layer name="a" width="4" height="1">{data}</layer></map>'
    )


def tiles_by_pytmx(path):
    level = pytmx.TiledMap(str(path))
    return [[level.tiledgidmap.get(gid, 0) for gid in row] for row in level.layers[0].data]


@pytest.fixture(params=["embedded", "tsx", "tsj"])
def level(request, run):
    tileset = f'<tileset firstgid="1" source="t.{request.param}"/>'
    if request.param == "embedded":
        tileset = TILES.format('firstgid="1"')
    Path("t.tsx").write_text(TILES.format('tilecount="8"'))
    tiles = [{"id": n, "properties": [{"name": "walkable", "value": n != 2}]} for n in (1, 2, 3)]
    tiles[1]["type"] = "lava"
    Path("t.tsj").write_text(json.dumps({"image": "t.png", "tilecount": 8, "tiles": tiles}))
    write_map("a.tmx", tileset)
    return request.param


@pytest.mark.parametrize(
    ("options", "land"),
    [
        (["--land-property", "walkable"], 2),
        (["--land-property", "walkable=false"], 1),
        (["--land-property", "class=lava"], 1),
        (["--land", "2..4"], 3),
        (["--water", "1..2,4"], 1),
        (["--land", "2..999"], 3),
    ],
)
def test_land_by_property_or_range(run, level, options, land):
    islands = run("islands", "a.tmx", *options, "--json").json["islands"]
    assert sum(each["cell_count"] for each in islands) == land


def test_a_fill_must_be_a_tile_and_paths_follow_the_map(run, level):
    Path("out").mkdir()
    command = ["connect", "a.tmx", "--land", "2,4", "--carved", "out/b.tmx", "--fill"]
    assert "no tile 9; it has 1 to 8" in run(*command, 9).err
    assert "they have 'class', 'walkable'" in run("islands", "a.tmx", "--land-property", "x").err
    assert run(*command, 8).status == 0
    assert run("islands", "out/b.tmx", "--land-property", "walkable").status == 0
    if level != "tsj":  # Which pytmx cannot read.
        assert tiles_by_pytmx("out/b.tmx") == [[2, 8, 8, 4]]
        assert pytmx.TiledMap("out/b.tmx").tilesets[0].source == "../t.png"


def test_zstandard_is_read_and_written(run):
    packed = base64.b64encode(zstandard.compress(np.array([2, 1, 1, 2], "<u4").tobytes())).decode()
    write_map("a.tmx", "", f'<data encoding="base64" compression="zstd">{packed}</data>')
    assert run("connect", "a.tmx", "--land", 2, "--carved", "b.tmx", "--fill", 5).status == 0
    written = Path("b.tmx").read_text().partition('"zstd">')[2].partition("<")[0]
    octets = zstandard.decompress(base64.b64decode(written))
    assert np.frombuffer(octets, "<u4").tolist() == [2, 5, 5, 2]


def test_sealed_rooms_are_named_or_walled_up(run):
    Path("a.txt").write_text("..#.#..\n#######\n#.#####\n")
    command = ["connect", "a.txt", "--land", ".", "--min-cells", 2, "--overwrite"]
    command += ["--carved", "b.txt", "--fill", "."]
    assert "1 sealed room that no tunnel reaches" in (note := run(*command).err)
    assert "(2, 1); --fill-small" in note
    assert run(*command, "--fill-small", "#").err == ""
    assert Path("b.txt").read_text() == ".......\n#######\n#######\n"


def ldtk_level(name, cells):
    grid = {"__type": "IntGrid", "__cWid": len(cells), "__cHei": 1, "layerDefUid": 7}
    layers = [
        {"__identifier": "Things", "__type": "Entities", "intGridCsv": []},
        grid | {"__identifier": "Walls", "intGridCsv": cells, "autoLayerTiles": [{"t": 1}]},
    ]
    return {"identifier": name, "bgRelPath": "sky.png", "layerInstances": layers}


def write_project(form):
    levels = [ldtk_level("Cave", [0, 1, 0]), ldtk_level("Pit", [0, 1, 1, 0])]
    if form == "separate":
        Path("a").mkdir()
        for level in levels:
            name = f"a/{level['identifier']}.ldtkl"
            Path(name).write_text(json.dumps(level, indent="\t"))
            level |= {"layerInstances": None, "externalRelPath": name}
    project = {"defs": {"layers": [{"uid": 7, "intGridValues": [{"value": 1}, {"value": 3}]}]}}
    project |= (
        {"levels": [], "worlds": [{"levels": levels}]} if form == "worlds" else {"levels": levels}
    )
    Path("a.ldtk").write_text(json.dumps(project, indent="\t"))


@pytest.mark.parametrize("form", ["whole", "worlds", "separate"])
@pytest.mark.parametrize("target", ["a.ldtk", "b.ldtk", "out/a.ldtk"])
def test_ldtk_is_written_back(run, form, target):
    write_project(form)
    Path("out").mkdir()
    assert "it has the levels 'Cave', 'Pit'" in run("islands", "a.ldtk", "--land", 0).err
    command = [
        "connect",
        "a.ldtk",
        "--level",
        "Pit",
        "--land",
        0,
        "--overwrite",
        "--carved",
        target,
    ]
    assert "no tile 2; it has 1, 3" in run(*command, "--fill", 2).err
    assert "LDtk redraws" in run(*command, "--fill", 3).err
    project, folder = json.loads(Path(target).read_text()), Path(target).parent
    levels = project["levels"] or project["worlds"][0]["levels"]
    if form == "separate":
        levels = [json.loads((folder / each["externalRelPath"]).read_text()) for each in levels]
    assert [x["layerInstances"][1]["intGridCsv"] for x in levels] == [[0, 1, 0], [0, 3, 3, 0]]
    assert (folder / levels[0]["bgRelPath"]).resolve() == Path("sky.png").resolve()
    assert (3 in skerry.read("a.ldtk", level=2).values) == (target == "a.ldtk")


def test_a_level_may_be_given_by_its_own_file(run):
    write_project("separate")
    assert (
        run("connect", "a/Pit.ldtkl", "--land", 0, "--carved", "b.ldtkl", "--fill", 0).status == 0
    )
    assert skerry.read("b.ldtkl").values.tolist() == [[0, 0, 0, 0]]
    assert (
        "give the project's path"
        in run("islands", "-", "--level", 1, stdin=Path("a.ldtk").read_text()).err
    )
    shutil.rmtree("a")
    assert "cannot read its level 'a/Cave.ldtkl'" in run("islands", "a.ldtk", "--level", 1).err


def test_the_editors_own_examples(run, shared_folder):
    project = shared_folder / "games/ldtk/Typical_TopDown_example.ldtk"
    counts = [skerry.find_islands(project, land=0, level=n).count for n in (1, 2, 3)]
    assert counts == [3, 2, 2]
    dig = ["--route", "least-cost", "--carved"]
    assert (
        run("connect", project, "--level", 1, "--land", 0, *dig, "a.ldtk", "--fill", 0).status == 0
    )
    assert skerry.find_islands("a.ldtk", land=0, level=1, layer="Collisions").count == 1
    for name, land in (("desert.tmx", 10), ("hexagonal-mini.tmx", 2)):
        source = shared_folder / "games/tiled" / name
        assert run("connect", source, "--land", land, *dig, name, "--fill", 9999).status == 2
        assert run("connect", source, "--land", land, *dig, name, "--fill", land).status == 0
        assert tiles_by_pytmx(name) == skerry.read(name).values.tolist()
        assert skerry.find_islands(name, land=land).count == 1
