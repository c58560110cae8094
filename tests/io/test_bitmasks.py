import numpy as np
import pytest

from lasso_cli.io.bitmasks import BitMask


@pytest.mark.parametrize("size", [1, 63, 64, 65, 1000, 300_000])
def test_operations_match_boolean_arrays(size):
    array = np.random.default_rng(size).integers(0, 5, size, np.uint8)
    expected = array == 0
    offsets = np.arange(size)
    mask = BitMask.from_comparison(array, np.equal, 0)
    assert np.array_equal(mask[offsets], expected)
    assert np.array_equal(mask.find_offsets(), np.flatnonzero(expected))
    assert np.array_equal(BitMask.from_offsets(np.flatnonzero(expected), size).words, mask.words)
    assert np.array_equal(mask.count_before(offsets + 1), np.cumsum(expected))
    assert np.array_equal(mask.accumulate_xor()[offsets], np.cumsum(expected) % 2 == 1)
    assert np.array_equal(mask.shift_forward()[offsets], np.append(True, expected[:-1]))
    assert np.array_equal(mask.shift_backward()[offsets], np.append(expected[1:], False))
