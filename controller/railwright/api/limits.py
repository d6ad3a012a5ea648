"""Limits on the size of input. Each is well above what a fabric of 131,072 GPUs needs."""

import errno
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

FILE_BYTES = 512 << 20
RESOURCE_BYTES = 2 << 30
"""The total size of the files that `-f` names."""
SWITCH_BYTES = 64 << 20
"""The size of one switch's configuration, a reply from it, or a file of its hwsku."""
NESTING = 100
OBJECT_VALUES = 1_000_000
"""The values in one object or List item. The API server would store nothing larger."""
ALIASED_VALUES = 1_000_000
"""The values that one file's YAML aliases may expand to, in total."""
ERRORS = 1_000
"""The errors in one file after which the rest of it is not read."""
REQUEST_BYTES = 8 << 20
"""An admission request. The API server accepts 3 MiB, and a review may hold an object twice."""
PORTS = 8_000_000
"""The ports in one fabric."""
_CHUNK = 1 << 20


def read_file(path: Path, most: int | None = None) -> bytes:
    """Reads a file. Raises OSError if it is too large, as an endless pipe or device is."""
    _refuse_past(most, path.stat().st_size)
    with path.open("rb") as file:
        return read_stream(file, most)


def read_stream(stream: BinaryIO, most: int | None = None) -> bytes:
    content = BytesIO()
    while chunk := stream.read(_CHUNK):
        _refuse_past(most, content.tell() + len(chunk))
        content.write(chunk)
    return content.getvalue()


def _refuse_past(most: int | None, size: int) -> None:
    if size > (most := most or FILE_BYTES):
        raise OSError(errno.EFBIG, f"it is over {most >> 20} MiB")
