"""Each switch's record of what Railwright changed that is not named `RW_…`, and what was there."""

import json
from abc import ABC, abstractmethod

from railwright.api.faults import UserError
from railwright.configdb.config import Key, Ledger

FORMAT = 1


class Ledgers(ABC):
    """Both methods raise UserError. A subclass says where the bytes are kept."""

    def __init__(self) -> None:
        self._loaded: dict[str, Ledger] = {}

    async def load(self, switch: str) -> Ledger:
        if switch not in self._loaded:
            content = await self._read(switch)
            self._loaded[switch] = {} if content is None else self._decode(switch, content)
        return self._loaded[switch]

    async def extend(self, switch: str, originals: Ledger) -> None:
        """Returns once the originals are durable. The first value seen of a key is kept."""
        ledger = await self.load(switch)
        if originals.keys() - ledger.keys():
            ledger = {**originals, **ledger}
            entries = {str(key): ledger[key] for key in sorted(ledger)}
            await self._write(switch, json.dumps({"format": FORMAT, "originals": entries}).encode())
            self._loaded[switch] = ledger

    def _decode(self, switch: str, content: bytes) -> Ledger:
        try:
            data = json.loads(content)
            if data["format"] != FORMAT:
                raise UserError(f"{self._place(switch)} is from a newer Railwright; upgrade")
            return {Key(*key.split("|", 1)): was for key, was in data["originals"].items()}
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            remedy = "restore it, or delete it and lose the record of the original values"
            raise UserError(f"{self._place(switch)} is not a ledger; {remedy}") from error

    @abstractmethod
    def _place(self, switch: str) -> str: ...

    @abstractmethod
    async def _read(self, switch: str) -> bytes | None: ...

    @abstractmethod
    async def _write(self, switch: str, content: bytes) -> None: ...
