"""Keeping phones' serials out of a public repository's artifacts, which anyone can download.

A job measures under the serials, as everywhere else. Each becomes a pseudonym just before the
upload, and is a serial again for a later job that has the phone. So it makes no difference under
which of the two a baseline or a history was stored.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from devbench.devices.selection import PHONES, Inventory
from devbench.system.choices import IosTool

_PSEUDONYM = re.compile(r"phone-[0-9a-f]{8}")


@cache
def pseudonym(serial: str) -> str:
    """It is stored: never change its recipe. The hash is slow, as serials can be guessed."""
    return "phone-" + hashlib.pbkdf2_hmac("sha256", serial.encode(), b"devbench", 100_000).hex()[:8]


def has_pseudonyms(text: str) -> bool:
    return bool(_PSEUDONYM.search(text))


def attached(ios_tool: IosTool) -> list[str]:
    """The serial and the address of each phone that is here."""
    inventory = Inventory(ios_tool)
    phones = (phone for kind in PHONES for phone in inventory.attached(kind))
    return sorted({name for phone in phones for name in (phone.info.id, phone.address)})


def revealed(text: str, serials: Iterable[str]) -> str:
    known = {pseudonym(serial): json.dumps(serial)[1:-1] for serial in serials}
    return _PSEUDONYM.sub(lambda found: known.get(found[0], found[0]), text)


def conceal(folder: Path, serials: Iterable[str]) -> None:
    """Replace these, and those of the folder's results, in its files and in their names."""
    serials = set(serials)
    for path in folder.glob("*.json"):
        serials.update(_stored(json.loads(path.read_bytes())))
    # A log's name has a serial with its signs as hyphens.
    spellings = {
        spelling.encode(): pseudonym(serial).encode()
        for serial in serials
        for spelling in (serial, re.sub(r"[^\w.=-]+", "-", serial))
    }
    if not spellings:
        return
    either = b"|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    pattern = re.compile(rb"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:%b)(?![A-Za-z0-9])" % either)

    def concealed(data: bytes) -> bytes:
        return pattern.sub(lambda found: spellings[found[0]], data)

    for path in sorted(folder.rglob("*"), reverse=True):
        if path.is_file() and (safe := concealed(data := path.read_bytes())) != data:
            path.unlink()  # If the disk is full, it is better lost than published.
            path.write_bytes(safe)
        path.rename(path.with_name(os.fsdecode(concealed(os.fsencode(path.name)))))


def _stored(node: object) -> Iterator[str]:
    """The phones in a results file, those that only its baseline or its history knows included."""
    if isinstance(node, Mapping):
        name = node.get("id") if node.get("kind") in PHONES else node.get("device")
        # One with no model was asked for and not found, so its name is the config's.
        if isinstance(name, str) and node.get("model") and not name.startswith(("host-", "phone-")):
            yield name
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            if isinstance(child, (list, dict)):
                yield from _stored(child)
