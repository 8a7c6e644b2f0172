import os
import subprocess
import sys

import numpy as np

import skerry
from skerry import jit
from skerry.jit import bit, count_bits, kernel, lowest_bit, nonzero_bits, shift_down


@kernel
def use_primitives(word, octets):
    return (
        bit(63),
        count_bits(word),
        lowest_bit(word),
        shift_down(word, 62),
        nonzero_bits(octets, 1),
    )


def test_primitives_treat_words_as_plain_bits(both_ways):
    octets = np.zeros(65, np.uint8)
    octets[[0, 2, 64]] = 9, 2, 255
    assert jit.sized(use_primitives, 1)(np.int64(-8), octets) == (-(2**63), 61, 3, 3, 2 - 2**63)


def test_kernels_compile_with_no_cache_folder():
    """Numba finds no folder when its only locator is the one for notebooks."""
    settings = {"SKERRY_JIT": "always", "NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    program = "import skerry; print(skerry.find_islands(['#.#']).count)"
    assert (
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | settings).strip()
        == b"2"
    )


def test_the_public_names_are_documented():
    assert dir(skerry) == sorted([*skerry.__all__, "__version__"])
    for name in skerry.__all__:
        public = getattr(skerry, name)
        members = [member for key, member in vars(public).items() if not key.startswith("_")]
        assert public.__doc__
        assert all(
            member.__doc__ for member in members if callable(member) or isinstance(member, property)
        )
