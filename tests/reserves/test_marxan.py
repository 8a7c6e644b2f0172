"""Marxan's files, read as Marxan reads them."""

import csv

import pytest

import skerry

MARXAN = {
    "input.dat": "Input file\nBLM 0.5\nINPUTDIR input\nPUNAME pu.dat\nBOUNDNAME bound.dat\n",
    "input/pu.dat": "id,cost,status\n10,4,2\n20,1,0\n30,6,1\n40,1,3\n",
    "input/spec.dat": "id,prop,target,name\n1,0.5,0,owl\n2,0,0.3,=newt\n",
    "input/puvspr.dat": "species,pu,amount\n2,10,0.1\n1,30,5\n2,30,0.2\n1,40,5\n",
    "input/bound.dat": "id1,id2,boundary\n10,20,2\n20,30,4\n30,40,8\n10,10,1\n",
}


def write_marxan(folder, old="", new=""):
    (folder / "input").mkdir()
    for name, text in MARXAN.items():
        (folder / name).write_text(text.replace(old, new) if old else text)


@pytest.mark.parametrize("separator", [",", "\t", " ", ";"])
def test_marxans_files(separator, run, tmp_path):
    write_marxan(tmp_path, ",", separator)
    facts = run("reserve", "input.dat", "--json", "-o", "units.csv", "--table", "held.csv").json
    assert (facts["units"], facts["cost"], facts["boundary"], facts["objective"]) == (
        [10, 20, 30],
        11,
        9,
        15.5,
    )
    with open(tmp_path / "units.csv") as file:
        assert [(x["id"], x["selected"]) for x in csv.DictReader(file)][2:] == [
            ("30", "1"),
            ("40", "0"),
        ]
    assert (tmp_path / "held.csv").read_text().splitlines()[1:] == [
        "owl,10.0,5.0,5.0",
        "'=newt,0.3,0.3,0.3",
    ]
    assert skerry.design_reserve(tmp_path, boundary_penalty=0).units == (10, 30)
    assert "no shapes" in run("reserve", ".", "-o", "a.gpkg").err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1,30,5", "1,31,5", "puvspr.dat: line 3 has the unit 31"),
        ("2,10,0.1", "NA,10,0.1", "puvspr.dat: line 2 has the species 'NA'"),
        ("species,pu", "pu,species", "reads its columns as species, pu, amount"),
        ("20,1,0", "20,NA,0", "pu.dat: line 3 has the cost 'NA'"),
        ("20,1,0", "10,1,0", "id 10 more than once"),
        ("1,0.5,0", "1,50,0", "prop 50"),
        ("1,0.5,0", "1,,", "line 2 has no prop or target"),
    ],
)
def test_marxans_damaged_files(old, new, message, tmp_path):
    write_marxan(tmp_path, old, new)
    with pytest.raises(skerry.InputError, match=message):
        skerry.design_reserve(tmp_path)


def project(folder, **files):
    """Write the usual project, with some files replaced."""
    write_marxan(folder)
    for name, text in files.items():
        (folder / ("input.dat" if name == "input" else f"input/{name}.dat")).write_text(text)
    return folder


SETTINGS = "INPUTDIR input\nPUNAME pu.dat\n"


@pytest.mark.parametrize(
    "files",
    [
        {"input": SETTINGS + "BLM 0.5 # tuned\nBOUNDNAME bound.dat  the sides\nMISSLEVEL 0.9"},
        {"input": SETTINGS + "CM 0.5\nCONNECTIONNAME bound.dat\nCOSTTHRESH 0.0E+0000"},
        {"bound": MARXAN["input/bound.dat"].replace("10,10,1", "20,10,7\n10,10,0.25\n10,10,0.75")},
        {"puvspr": "pu,2,1\n10,0.1,0\n30,0.2,5\n40,,5\n"},
        {"puvspr": "pu\t2\t1\n10\t0,1\t0\n30\t0,2\t5\n40\t0\t5\n"},
        {"spec": "id,prop,target,spf,sepnum,target2\n1,0.5,0,9,-1,0\n2,0,0.3,1,0,-1\n"},
        {
            "input": MARXAN["input.dat"] + "BLOCKDEFNAME blocks.dat",
            "spec": "id,type,target\n1,7,-1\n2,7,0.3\n",
            "blocks": "type,target,prop\n7,9,0.5\n",
        },
    ],
)
def test_other_ways_to_write_the_same_project(files, tmp_path):
    reserve = skerry.design_reserve(project(tmp_path, **files))
    assert (reserve.objective, reserve.targets["target"].tolist()) == (15.5, [5, 0.3])


@pytest.mark.parametrize(
    ("files", "objective", "message"),
    [
        ({"input": SETTINGS + "BLM 0.5"}, 10, "there is no BOUNDNAME"),
        ({"input": SETTINGS + "BLM 0.5\nBOUNDNAME gone.dat"}, 10, "BOUNDNAME is absent"),
        ({"input": "INPUTDIR C:\\my work\\Input\nBLM 0.5\nBOUNDNAME bound.dat"}, 15.5, "INPUTDIR"),
        ({"puvspr": MARXAN["input/puvspr.dat"] + "9,20,4\n"}, 15.5, "species 9 have no row"),
    ],
)
def test_what_marxan_passes_over_is_warned_of(files, objective, message, tmp_path):
    with pytest.warns(skerry.SkerryWarning, match=message):
        assert skerry.design_reserve(project(tmp_path, **files)).objective == objective


def test_a_species_must_occur_in_enough_units(tmp_path):
    project(tmp_path, spec="id,target,targetocc,name\n1,0,0,owl\n2,0.1,2,newt\n")
    reserve = skerry.design_reserve(tmp_path, boundary_penalty=0)
    assert (reserve.units, reserve.targets.tolist()[2]) == ((10, 30), ("newt occurrences", 2, 2, 2))
    assert skerry.design_reserve(tmp_path, boundary_penalty=0, ignore="targetocc").units == (10,)


@pytest.mark.parametrize(
    ("name", "files"),
    [
        *(
            (name, {"input": f"{MARXAN['input.dat']}{name} 1"})
            for name in ("COSTTHRESH", "CONNECTIVITYIN", "ASYMMETRICCONNECTIVITY", "ZONESNAME")
        ),
        ("prob", {"pu": "id,cost,status,prob\n10,4,2,0\n20,1,0,0.5\n30,6,1,0\n40,1,3,0\n"}),
        ("prob", {"puvspr": "species,pu,amount,prob\n2,10,0.1,1\n1,30,5,0.2\n2,30,0.2,1\n"}),
        ("target2", {"spec": "id,target,target2\n1,5,3\n2,0.3,0\n"}),
        ("sepnum", {"spec": "id,target,sepnum,sepdistance\n1,5,2,9\n2,0.3,0,0\n"}),
        ("targets", {"spec": "id,targets\n1,5\n2,0.3\n"}),
        ("price", {"pu": "id,price\n10,4\n20,1\n30,6\n40,1\n"}),
    ],
)
def test_what_is_not_modelled_is_refused_unless_ignored(name, files, run, tmp_path):
    project(tmp_path, **files)
    refusal = run("reserve", "input.dat")
    assert (refusal.status, f"--ignore {name}" in refusal.err) == (2, True)
    assert run("reserve", "input.dat", "--ignore", name.lower(), "--json").json["proven"]
