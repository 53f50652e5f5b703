"""What a lane wrote or read: a number, or else a length and a checksum.

None of the program's own code is run to describe a value, and of a large one only the two ends are looked at.
"""

from __future__ import annotations

import sys
from struct import Struct, pack
from zlib import crc32

from .. import is_the_programs
from .stream import READ, WRITE, head, now, pack_digest, pack_number, stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .lanes import Lane

# An event's flags.
IS_DIGEST, HAS_NO_DATA, IS_LIBRARYS_NOTHING, IS_SET_BY_CALLER = 1, 2, 4, 8
# How much is looked at, at each end.
END_BYTES = 32_768
END_NUMBERS = END_BYTES // 8
# In all, of a value that has others nested in it.
PARTS_LOOKED_AT = 2_000
DEEPEST = 8
LARGEST_EXACT = 2**53

_pack_float = Struct("<d").pack
_PLAIN_NUMBERS = {float, int, bool}


class Digest(int):
    """A length in the high 32 bits, and a CRC-32."""


def _digest(length: int, checksum: int) -> Digest:
    return Digest(min(length, 0xFFFF_FFFF) << 32 | checksum)


def of_bytes(data: Any) -> Digest:
    if len(data) <= 2 * END_BYTES:
        return _digest(len(data), crc32(data))
    view = memoryview(data)
    return _digest(len(view), crc32(view[-END_BYTES:], crc32(view[:END_BYTES])))


def _of_text(text: str) -> Digest:
    if len(text) <= 2 * END_BYTES:
        return of_bytes(text.encode(errors="replace"))
    first, last = (end.encode(errors="replace") for end in (text[:END_BYTES], text[-END_BYTES:]))
    return _digest(len(text), crc32(last, crc32(first)))


def _ends(items: Any, length: int) -> Any:
    return items[:] if length <= 2 * END_NUMBERS else [*items[:END_NUMBERS], *items[length - END_NUMBERS :]]


def _of_numbers(numbers: Any, length: int) -> float | Digest:
    """One that is not finite stands for them all, since it is what the user will look for."""
    total = sum(numbers)
    if total - total != 0:
        for number in numbers:
            if number - number != 0:
                return float(number)
    return _digest(8 * length, crc32(pack(f"<{len(numbers)}d", *numbers)))


def _of_array(array: Any, numpy: Any) -> float | Digest | None:
    array = numpy.ndarray.view(array, numpy.ndarray)
    if array.dtype.hasobject:
        return None
    size, flat = array.size, array.flat
    ends = flat[:] if size <= 2 * END_NUMBERS else numpy.concatenate([flat[:END_NUMBERS], flat[size - END_NUMBERS :]])
    if array.dtype.kind not in "biuf":
        return _digest(array.nbytes, crc32(ends.tobytes()))
    numbers = ends.astype("<f8", copy=False)
    is_finite = numpy.isfinite(numbers)
    if array.ndim == 0 or not is_finite.all():
        return float(numbers[is_finite.argmin()])
    return _digest(8 * size, crc32(numbers))


def _of_parts(parts: Any, length: int, budget: list[int], depth: int) -> float | Digest | None:
    checksum = 0
    for part in parts:
        budget[0] -= 1
        if budget[0] < 0:
            break
        told = Digest(0) if part is None else _describe(part, budget, depth + 1)
        if told is None or (type(told) is float and told - told != 0):
            return told
        checksum = crc32(_pack_float(told) if type(told) is float else pack("<Q", told), checksum)
    return _digest(length, checksum)


def _describe(value: Any, budget: list[int], depth: int) -> float | Digest | None:
    kind = type(value)
    # A subclass may have methods of the program's, so those of the builtin type are used.
    if issubclass(kind, float):
        return float.__float__(value)
    if issubclass(kind, int):
        if int.__abs__(value) <= LARGEST_EXACT:
            return int.__float__(value)
        return of_bytes(int.to_bytes(value, int.bit_length(value) // 8 + 1, "little", signed=True))
    if kind is str:
        return _of_text(value)
    if kind is bytes or kind is bytearray:
        return of_bytes(value)
    if kind is complex:
        return _of_numbers((value.real, value.imag), 2)
    if depth > DEEPEST:
        return None
    if kind is list or kind is tuple:
        ends = _ends(value, len(value))
        if _PLAIN_NUMBERS.issuperset(map(type, ends)):
            budget[0] -= len(ends) // 16
            return _of_numbers(ends, len(value))
        return _of_parts(ends, len(value), budget, depth)
    if kind is dict:
        return _of_parts(value.items(), len(value), budget, depth)
    numpy = sys.modules.get("numpy")
    if numpy is not None and issubclass(kind, numpy.ndarray):
        return _of_array(value, numpy)
    if numpy is not None and issubclass(kind, numpy.generic):
        return _of_array(numpy.generic.__array__(value), numpy)
    return None


def describe(value: object) -> float | Digest | None:
    """None if it cannot be described without running its own code."""
    try:
        return _describe(value, [PARTS_LOOKED_AT], 0)
    except (OverflowError, RuntimeError) as error:
        if is_the_programs(error):
            raise
        # An integer that no float can hold, or a dictionary that another thread is changing.
        return None


def are_left_out() -> bool:
    return bool(stream.control[2])


class Port:
    """An input or an output of a lane, by the name that both ends of its connection use."""

    __slots__ = ("_head", "_word", "lane", "name")

    def __init__(self, lane: Lane, name: str, *, is_output: bool, flags: int = 0) -> None:
        self.lane, self.name = lane, name
        self._head = head(WRITE if is_output else READ, 4, lane.number, flags)
        self._word = stream.word(name)

    def tell(self, value: object) -> None:
        if type(value) is not float or stream.control[2]:
            return self.tell_flagged(value, 0)
        if self.lane.is_open:
            event = pack_number(self._head, self._word, value, now())
            try:
                stream.put(event)
            except ValueError:
                stream.write_when_full(event)

    def tell_flagged(self, value: object, flags: int) -> None:
        if not self.lane.is_open:
            return
        told = None if stream.control[2] else describe(value)
        if told is None:
            stream.write(pack_digest(self._head | (flags | HAS_NO_DATA) << 8, self._word, 0, now()))
        elif type(told) is float:
            stream.write(pack_number(self._head | flags << 8, self._word, told, now()))
        else:
            stream.write(pack_digest(self._head | (flags | IS_DIGEST) << 8, self._word, told, now()))
