"""The part of Universal Binary JSON that XGBoost writes."""

from typing import Any

import numpy as np

_NUMBERS = {b"i": "i1", b"U": "u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
_CONSTANTS = {b"T": True, b"F": False, b"Z": None}


class Decoder:
    """Reads one value. Raises ValueError on other markers, and on a file that is cut short."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def value(self) -> Any:
        marker = self._take(1)
        if marker in _NUMBERS:
            return self._numbers(marker, 1).item()
        if marker in _CONSTANTS:
            return _CONSTANTS[marker]
        if marker == b"S":
            return self._text()
        if marker == b"[":
            return self._array()
        if marker != b"{":
            raise ValueError(f"unknown marker {marker!r} at byte {self._at}")
        members = {}
        while not self._skips(b"}"):
            key = self._text()
            members[key] = self.value()
        return members

    def _array(self) -> Any:
        kind = self._take(1) if self._skips(b"$") else None
        if self._skips(b"#"):
            count = self._length()
            return self._numbers(kind, count) if kind else [self.value() for _ in range(count)]
        items = []
        while not self._skips(b"]"):
            items.append(self.value())
        return items

    def _numbers(self, marker: bytes, count: int) -> Any:
        if marker not in _NUMBERS:
            raise ValueError(f"no number has the marker {marker!r}, at byte {self._at}")
        kind = np.dtype(_NUMBERS[marker])
        return np.frombuffer(self._take(count * kind.itemsize), kind)

    def _length(self) -> int:
        return int(self._numbers(self._take(1), 1).item())

    def _text(self) -> str:
        return self._take(self._length()).decode()

    def _skips(self, marker: bytes) -> bool:
        """Whether the marker comes next. If so, move past it."""
        found = self._data.startswith(marker, self._at)
        self._at += found
        return found

    def _take(self, count: int) -> bytes:
        if not 0 <= count <= len(self._data) - self._at:
            raise ValueError("it is cut short")
        self._at += count
        return self._data[self._at - count : self._at]
