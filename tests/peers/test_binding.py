"""The binding moves arrays as they are, so that a difference from a peer is an operation's."""

import numpy as np
import pytest
from binding import KINDS, TYPES, Error, open_device, wrap


@pytest.mark.parametrize("name", TYPES)
def test_arrays_come_back_from_the_device(name, rng):
    for shape, color in [((5, 7), False), ((3, 5, 7), False), ((5, 7, 3), True)]:
        array = rng.integers(0, 200, shape).astype(TYPES[name])[:, ::-1]
        image = wrap(array, color).copy_to(open_device())
        np.testing.assert_array_equal(image.to_array(), array, strict=True)


def test_descriptions_reach_the_library():
    about = wrap(np.zeros((2, 3, 4), bool), pixel_size=(0.5, 1, 2), unit="µm").describe()
    assert (about.width, about.height, about.depth, KINDS[about.kind]) == (4, 3, 2, "mask")
    assert (list(about.pixel_size), about.unit.decode()) == ([0.5, 1, 2], "µm")


def test_failures_carry_their_message(pixlane):
    with pytest.raises(Error, match="abacus"):
        open_device("abacus")
    assert "abacus" in pixlane("abacus", status=2).stderr
