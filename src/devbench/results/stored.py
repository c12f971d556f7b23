"""What every stored file has in common: a format number, careful reading, atomic writing."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Final, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from devbench.system.errors import DevbenchError
from devbench.system.masking import masked_json

FORMAT: Final = 3
MAX_BYTES: Final = 256 * 2**20
"""Of a stored file, which is read into memory whole."""
_SPLIT = "Measure the suite again in several parts, with --shard or --only."


class Stored(BaseModel):
    """A part of a stored file."""

    model_config = ConfigDict(
        allow_inf_nan=False, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    @classmethod
    def migrate(cls, document: dict[str, Any]) -> None:
        """Rewrite a file of an older format in place, where this kind of file has changed since."""


_File = TypeVar("_File", bound=Stored)


def parse(model: type[_File], data: bytes | str, source: str) -> _File:
    """Validate JSON from anywhere, a fork included. `source` names it in errors."""
    try:
        return _parse(model, data, source)
    except MemoryError:
        raise DevbenchError(f"There is not enough memory to read {source}. {_SPLIT}") from None


def _parse(model: type[_File], data: bytes | str, source: str) -> _File:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise DevbenchError(
            f"{source} is not valid JSON ({error}). If it was cut short, fetch or write it again."
        ) from None
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, str) and version.isdecimal() and len(version) < 10:
        version = document["format"] = int(version)
    if type(version) is not int or version < 1:
        raise DevbenchError(f'{source} is not a devbench file: it has no "format": {FORMAT}.')
    if version > FORMAT:
        raise DevbenchError(
            f"{source} has format {version}, and this devbench reads up to format {FORMAT}. "
            "Upgrade devbench to open it."
        )
    try:
        if version < FORMAT:
            model.migrate(document)
    except (AttributeError, LookupError, TypeError) as error:
        raise DevbenchError(
            f"{source} is not a valid file of format {version}: a key is missing, or of another "
            f"type ({error}). Correct it, or write it again."
        ) from None
    try:
        return model.model_validate(document | {"format": FORMAT})
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(step) for step in first["loc"]) or "the top level"
        problem = first["msg"].removeprefix("Value error, ")
        raise DevbenchError(
            f"{source} is not valid at {where}: {problem}. Correct it, or write it again."
        ) from None


def load(model: type[_File], path: Path) -> _File:
    try:
        with path.open("rb") as file:
            data = within_limit(file.read(MAX_BYTES + 1), path)
    except OSError as error:
        raise DevbenchError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return parse(model, data, str(path))


def within_limit(data: bytes, path: Path) -> bytes:
    """Raise if this much of a stored file is already too much."""
    if len(data) > MAX_BYTES:
        raise DevbenchError(
            f"{path} is over {MAX_BYTES >> 20} MiB, which is the limit for a stored file. {_SPLIT}"
        )
    return data


def dump(document: Stored) -> str:
    """Defaults are written out, so that a later change to one cannot change an old verdict."""
    return masked_json(document.model_dump_json(exclude_none=True)) + "\n"


def save(document: Stored, path: Path) -> None:
    write_text(dump(document), path)


def write_text(text: str, path: Path) -> None:
    """Replace `path` in one step, so that neither a kill nor a full disk leaves half a file."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(text, encoding="utf-8", errors="replace")
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise DevbenchError(
            f"Cannot write {path}: {error.strerror}. Choose a folder that is writable and has room."
        ) from None
