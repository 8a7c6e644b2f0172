import numpy as np
import pytest

import skerry


def land_of(source, **options):
    return (skerry.find_islands(source, **options).labels() > 0).astype(int).tolist()


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ([[True, False, True]], {}),
        (["#.#"], {}),
        ([[7, 0, 7]], {}),
        (np.array([[255, 0, 255]], "u1"), {}),
        (np.array([[-1, 0, -1]], "i1"), {}),
        (np.array([[2, 0, 2]], ">i4"), {}),
        (np.array([[2, 9, 0, 9, 2]], "f2")[:, ::2], {}),
        (np.array([[b"#", b".", b"#"]]), {}),
        ([["1", "0", "1.0"]], {}),
        ([[1.5, np.nan, 1.5]], {}),
        ([[1, 2, 3]], {"land": [1, 3]}),
        ([[1.0, 2.0, 1.0]], {"land": "1"}),
        ([["1", "x", "1.0"]], {"land": 1}),
        (np.array([[0.1, 0.2, 0.1]], "f4"), {"land": 0.1}),
        (np.array([[1, 44, 1]], "u1"), {"land": [1, 300, -1]}),
        ([[1, 2, 3]], {"water": 2}),
        ([[5, 4, 6]], {"threshold": 5}),
        ([".#."], {"invert": True}),
        ([[0, np.nan, 0]], {"invert": True}),
        (skerry.Grid(np.array([[4, -9, 4]]), nodata=-9), {}),
        (np.ma.masked_equal([[4, 3, 4]], 3), {"water": 0}),
        ([[1, 2, 1]], {"barrier": 2}),
        (["#X#"], {"barrier": "X"}),
        ([[1, 1, 1]], {"barrier": [[0, 1, 0]]}),
        (["SyS"], {"land": "s"}),
    ],
)
def test_land_rules(source, options):
    assert land_of(source, **options) == [[1, 0, 1]]


@pytest.mark.filterwarnings("ignore:a bridge crosses nodata")
def test_nodata_is_water_unless_it_is_a_barrier():
    assert skerry.connect([[1, np.nan, 1]]).connected
    assert not skerry.connect([[1, np.nan, 1]], barrier="nodata").connected


def test_values_in_different_strips_are_compared(set_strip_height):
    set_strip_height(1)
    with pytest.raises(skerry.InputError, match="1, 2.*land="):
        skerry.connect([[1, 0], [0, 2]])


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([[0, 1, 2]], {}, "0, 1, 2.*land="),
        (["SY"], {}, "'S', 'Y'"),
        ([[0, 1], [1]], {}, "row 1 has 1 cells"),
        (np.zeros((2, 2, 2)), {}, "3-D"),
        (np.zeros((0, 2)), {}, "empty"),
        (np.zeros((2, 2), complex), {}, "real numbers"),
        ("#.\n.#", {}, "skerry.parse"),
        ([[1]], {"land": 1, "water": 0}, "land= and water="),
        (["#."], {"threshold": 1}, "numbers"),
        ([[1]], {"adjacency": 5}, "adjacency"),
        ([[1]], {"adjacency": 6}, "hexagonal.*least-cost"),
        ([[1]], {"cost": [[1]]}, "cost= has no meaning"),
        ([[1]], {"moves": 8}, "moves= has no meaning"),
        ([[1]], {"route": "euclidean", "barrier": 2}, "barrier= has no meaning"),
        ([[1]], {"route": "least-cost", "min_length": 1}, "min_length= has no meaning"),
        ([[1]], {"min_length": 3, "max_length": 2}, "above"),
        ([[1]], {"max_length": float("nan")}, "max_length"),
        ([[1]], {"cell_size": 0}, "cell_size"),
        ([[1]], {"workers": 0}, "workers"),
        ([[1]], {"barrier": np.zeros((2, 2))}, "shape 2 x 2"),
    ],
)
def test_refusals(source, options, message):
    with pytest.raises(skerry.InputError, match=message):
        skerry.connect(source, **options)


def test_a_masks_name_is_not_taken_for_a_value(examples):
    with pytest.raises(skerry.InputError, match="Path"):
        skerry.connect(examples / "cave.txt", barrier=str(examples / "cave.txt"))


def test_values_that_no_cell_holds_are_noted():
    for option in ("land", "water"):
        with pytest.raises(skerry.InputError, match="'see', but the map holds 'rock', 'sea'"):
            skerry.find_islands([["sea", "rock"]], **{option: "see"})
    assert skerry.find_islands([["rock", "rock"]], water="sea").count == 1
    for option in ("land", "water", "barrier"):
        with pytest.raises(skerry.InputError, match=f"{option} has '>0.5', but the map holds num"):
            skerry.connect([[1, 0, 1]], **{option: ">0.5"})
    with pytest.raises(skerry.InputError, match="exclude has 'road', but the map holds numbers"):
        skerry.Groups([[1, 0, 1]], exclude="road")
    with pytest.warns(skerry.SkerryWarning, match="no cell holds the land 3"):
        assert skerry.connect([[0, 1]], land=3).islands.count == 0
