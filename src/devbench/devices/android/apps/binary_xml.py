"""Android's compiled XML, as libandroidfw's `ResourceTypes.h` lays it out.

The libraries that read it either need lxml or take over the process's logging.
"""

import struct
from collections.abc import Iterator
from xml.etree.ElementTree import Element

_CHUNK = struct.Struct("<HHI")
"""Its type, the size of its header, and its whole size."""
_STRINGS, _DOCUMENT, _START, _END, _IDS = 0x0001, 0x0003, 0x0102, 0x0103, 0x0180
_UTF8 = 0x100
_STRING, _BOOLEAN = 0x03, 0x12


def parse(data: bytes) -> Element:
    """The root element, with those attributes that are text or truth values.

    One of Android's own attributes goes by its id, such as `0x01010003`, as it does for Android:
    shrinkers blank the names. Raises `ValueError` for damaged data.
    """
    try:
        return _root(memoryview(data))
    except (struct.error, IndexError) as error:
        raise ValueError("it is cut short or damaged") from error


def _root(data: memoryview) -> Element:
    kind, header, size = _CHUNK.unpack_from(data)
    if kind != _DOCUMENT:
        raise ValueError("it is not compiled XML")
    if size > len(data):
        raise IndexError
    strings = data[:0]
    ids: tuple[int, ...] = ()
    document = Element("")
    open_elements = [document]
    for kind, body, chunk in _chunks(data[header:size]):
        if kind == _STRINGS:
            strings = chunk
        elif kind == _IDS:
            ids = struct.unpack_from(f"<{len(body) // 4}I", body)
        elif kind == _START:
            element = _element(body, strings, ids)
            open_elements[-1].append(element)
            open_elements.append(element)
        elif kind == _END:
            open_elements.pop()
    return document[0]


def _chunks(data: memoryview) -> Iterator[tuple[int, memoryview, memoryview]]:
    """The type of each, what follows its header, and all of it."""
    while data:
        kind, header, size = _CHUNK.unpack_from(data)
        if not _CHUNK.size <= header <= size <= len(data):
            raise IndexError
        yield kind, data[header:size], data[:size]
        data = data[size:]


def _element(body: memoryview, strings: memoryview, ids: tuple[int, ...]) -> Element:
    tag, first, width, count = struct.unpack_from("<4xIHHH", body)
    element = Element(_string(strings, tag))
    for number in range(count):
        name, kind, value = struct.unpack_from("<4xI7xBI", body, first + number * width)
        key = f"{ids[name]:#010x}" if name < len(ids) and ids[name] else _string(strings, name)
        if kind == _STRING:
            element.set(key, _string(strings, value))
        elif kind == _BOOLEAN:
            element.set(key, "true" if value else "false")
    return element


def _string(pool: memoryview, index: int) -> str:
    header, count, flags, start = struct.unpack_from("<2xH4xI4xII", pool)
    if index >= count:
        raise IndexError
    at = start + struct.unpack_from("<I", pool, header + 4 * index)[0]
    if flags & _UTF8:
        _characters, at = _length(pool, at, "B")
        size, at = _length(pool, at, "B")
        return str(pool[at : at + size], "utf-8", "replace")
    units, at = _length(pool, at, "H")
    return str(pool[at : at + 2 * units], "utf-16-le", "replace")


def _length(pool: memoryview, at: int, unit: str) -> tuple[int, int]:
    """A length, and where it ends. It takes a second unit if the first has its top bit set."""
    width = struct.calcsize(unit)
    top = 1 << (8 * width - 1)
    (high,) = struct.unpack_from(f"<{unit}", pool, at)
    if high < top:
        return high, at + width
    (low,) = struct.unpack_from(f"<{unit}", pool, at + width)
    return (high - top) << (8 * width) | low, at + 2 * width
