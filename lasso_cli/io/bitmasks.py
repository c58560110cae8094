"""Masks with one bit per byte of a text. They fit in the CPU cache, unlike boolean arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lasso_cli.array_types import Indices, Mask

_WORD_BITS = 64
_SLICE_BYTES = 128 << 10  # a multiple of _WORD_BITS


@dataclass(frozen=True, eq=False)
class BitMask:
    """Offset i is bit i % 64 of word i // 64. There is at least one spare bit after the text."""

    words: NDArray[np.uint64]

    @classmethod
    def from_comparison(cls, array: NDArray[np.uint8], compare: np.ufunc, value: int) -> BitMask:
        words = np.zeros(len(array) // _WORD_BITS + 1, "<u8")
        for start in range(0, len(array), _SLICE_BYTES):
            matches = compare(array[start : start + _SLICE_BYTES], value)
            packed = np.packbits(matches, bitorder="little")
            words.view(np.uint8)[start // 8 : start // 8 + len(packed)] = packed
        return cls(words)

    @classmethod
    def from_offsets(cls, offsets: Indices, size: int) -> BitMask:
        flags = np.zeros(size, np.uint8)
        flags[offsets] = 1
        return cls.from_comparison(flags, np.equal, 1)

    def __and__(self, other: BitMask) -> BitMask:
        return BitMask(self.words & other.words)

    def __or__(self, other: BitMask) -> BitMask:
        return BitMask(self.words | other.words)

    def __invert__(self) -> BitMask:
        return BitMask(~self.words)

    def __getitem__(self, offsets: Indices) -> Mask:
        packed_bytes = self.words.view(np.uint8)[offsets >> 3]
        return np.asarray((packed_bytes >> (offsets & 7)) & 1, bool)

    def shift_forward(self) -> BitMask:
        """Mark the offsets that follow a marked one, and offset 0."""
        words = self.words << 1
        words[1:] |= self.words[:-1] >> (_WORD_BITS - 1)
        words[0] |= 1
        return BitMask(words)

    def shift_backward(self) -> BitMask:
        """Mark the offsets that precede a marked one."""
        words = self.words >> 1
        words[:-1] |= self.words[1:] << (_WORD_BITS - 1)
        return BitMask(words)

    def accumulate_xor(self) -> BitMask:
        """Mark the offsets up to which the number of marked ones is odd."""
        words = self.words.copy()
        for distance in (1, 2, 4, 8, 16, 32):
            words ^= words << distance
        starts_odd = (self._preceding_counts & 1).astype(bool)
        return BitMask(np.where(starts_odd, ~words, words))

    def find_offsets(self) -> Indices:
        packed_bytes = self.words.view(np.uint8)
        byte_indices = np.flatnonzero(packed_bytes != 0)
        bits = np.unpackbits(packed_bytes[byte_indices], bitorder="little")
        bit_indices = np.flatnonzero(bits.view(bool))
        return np.asarray(byte_indices[bit_indices >> 3] * 8 + (bit_indices & 7))

    def count_before(self, offsets: Indices) -> Indices:
        """Count the marked offsets that are less than each of the `offsets`."""
        word_indices = offsets >> 6
        lower_bits = (np.uint64(1) << (offsets & 63).astype(np.uint64)) - np.uint64(1)
        partial_counts = np.bitwise_count(self.words[word_indices] & lower_bits)
        return np.asarray(self._preceding_counts[word_indices] + partial_counts)

    @cached_property
    def _preceding_counts(self) -> Indices:
        counts = np.bitwise_count(self.words)
        return np.cumsum(counts, dtype=np.intp) - counts
