"""Dictionary-encoded columns of text, which hold a large file without a Python object per cell."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, overload

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from akaike.arrays import BoolArray, FloatArray, IndexArray
from akaike.parsing.cells import Cell

_ITERATION_CHUNK_SIZE = 4096


@dataclass(frozen=True, eq=False)
class EncodedCells(Sequence[Cell | None]):
    # Arrays cross to and from Arrow as buffers, because its converters import pandas wherever that is installed.
    dictionary: Any
    """An Arrow array of distinct texts. The first is empty, and stands for a blank cell."""
    codes: np.ndarray
    """Each cell's index into `dictionary`."""

    @classmethod
    def from_parts(cls, head: Sequence[str], body: Sequence[Any], tail: Sequence[str]) -> Self:
        """Join and strip three runs of texts, of which `body` is in Arrow arrays."""
        chunks = [build_text_array(["", *head]), *body, build_text_array(tail)]
        encoded = pa.concat_arrays(chunks).dictionary_encode()
        dictionary, codes = pc.utf8_trim_whitespace(encoded.dictionary), np.from_dlpack(encoded.indices)[1:]
        if not dictionary.equals(encoded.dictionary):
            encoded = dictionary.dictionary_encode()
            dictionary, codes = encoded.dictionary, np.from_dlpack(encoded.indices)[codes]
        return cls(dictionary, codes)

    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, index: int) -> Cell | None: ...
    @overload
    def __getitem__(self, index: slice) -> list[Cell | None]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self.decode_values(self.codes[index])
        return self.dictionary[int(self.codes[index])].as_py() or None

    def __iter__(self) -> Iterator[Cell | None]:
        for start in range(0, len(self), _ITERATION_CHUNK_SIZE):
            yield from self[start : start + _ITERATION_CHUNK_SIZE]

    def count(self, value: Any) -> int:
        return len(self) - int(np.count_nonzero(self.codes)) if value is None else super().count(value)

    def select_cells(self, indices: IndexArray | slice) -> Self:
        return replace(self, codes=self.codes[indices])

    def decode_values(self, codes: np.ndarray) -> list[Cell | None]:
        indices = pa.Array.from_buffers(pa.int32(), len(codes), [None, pa.py_buffer(codes.astype(np.int32))])
        return [text or None for text in self.dictionary.take(indices).to_pylist()]

    def flag_occurring_values(self) -> BoolArray:
        is_present = np.zeros(len(self.dictionary), dtype=bool)
        is_present[self.codes] = True
        return is_present

    def find_texts(self, pattern: str) -> list[Any]:
        """Return the distinct cells in which the RE2 `pattern` matches."""
        is_match = _convert_mask(pc.match_substring_regex(self.dictionary, pattern))
        is_match[0] = False
        return self.decode_values(np.flatnonzero(is_match & self.flag_occurring_values()))

    def find_codes(self, texts: Sequence[Any]) -> np.ndarray:
        return np.flatnonzero(_convert_mask(pc.is_in(self.dictionary, build_text_array(texts))))

    def cast_numbers(self, pattern: str, decimal_character: str) -> FloatArray:
        """Return the values of the cells that match `pattern`, and NaN for the others."""
        is_match = pc.match_substring_regex(self.dictionary, pattern)
        texts, values = self.dictionary.filter(is_match), np.full(len(self.dictionary), np.nan)
        texts = texts if decimal_character == "." else pc.replace_substring(texts, decimal_character, ".")
        if len(texts):
            values[_convert_mask(is_match)] = np.from_dlpack(texts.cast(pa.float64()))
        return np.asarray(values[self.codes])


@dataclass(frozen=True, eq=False)
class EncodedColumn(Mapping[int, Cell]):
    """The non-blank `cells` by row, as a grid holds them."""

    cells: EncodedCells

    @cached_property
    def is_filled(self) -> BoolArray:
        return np.asarray(self.cells.codes != 0)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.is_filled))

    def __iter__(self) -> Iterator[int]:
        return iter(np.flatnonzero(self.is_filled).tolist())

    def __getitem__(self, row: int) -> Cell:
        if not 0 <= row < len(self.cells) or (cell := self.cells[row]) is None:
            raise KeyError(row)
        return cell


def build_text_array(texts: Sequence[str]) -> Any:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def _convert_mask(mask: Any) -> BoolArray:
    return np.from_dlpack(mask.cast(pa.uint8())).astype(bool)
