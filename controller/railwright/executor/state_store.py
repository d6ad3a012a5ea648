"""The interface to where each switch's documents are stored: a folder, or Kubernetes Secrets."""

import json
from typing import Any, Literal, Protocol

from railwright.common.errors import UserError

FORMAT = 1
Document = Literal["ledger", "history", "jobs"]


class StateStore(Protocol):
    """Reads and writes raise UserError. A write is atomic, and is durable when it returns."""

    def place(self, switch: str, document: Document) -> str: ...

    async def read(self, switch: str, document: Document) -> bytes | None: ...

    async def write(self, switch: str, document: Document, content: bytes | None) -> None:
        """None removes the document."""


def encoded(fields: dict[str, Any]) -> bytes:
    return json.dumps({"format": FORMAT, **fields}).encode()


def decoded(content: bytes, place: str) -> dict[str, Any]:
    """Parses a stored document. Raises KeyError, TypeError or ValueError if it is malformed."""
    fields: dict[str, Any] = json.loads(content)
    if fields["format"] != FORMAT:
        raise UserError(f"{place} is from a newer Railwright; upgrade")
    return fields
