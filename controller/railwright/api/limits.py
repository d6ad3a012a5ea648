"""The most that Railwright accepts. Each is well above what a fabric of 131,072 GPUs takes."""

import errno
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

FILE_BYTES = 512 << 20
RESOURCE_BYTES = 2 << 30
"""Of all the files that `-f` names."""
SWITCH_BYTES = 64 << 20
"""Of one switch's configuration, an answer from it, or a file of its hwsku."""
NESTING = 100
OBJECT_VALUES = 1_000_000
"""The API server would store no such object. Each item of a List is an object."""
ALIASED_VALUES = 1_000_000
"""What one file's aliases may stand for, in all."""
ERRORS = 1_000
"""In one file, before the rest of it goes unread."""
REQUEST_BYTES = 8 << 20
"""The API server takes 3 MiB, and a review may hold an object twice."""
PORTS = 8_000_000
"""In one fabric."""
_CHUNK = 1 << 20


def read_file(path: Path, most: int | None = None) -> bytes:
    """Raises OSError, also for a pipe or device that would never end."""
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
