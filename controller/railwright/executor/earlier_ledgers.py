"""Completes an operator's ledgers with those that `apply` kept before the operator took over."""

from dataclasses import replace

from railwright.executor.ledger import Ledgers, decode_ledger, encode_ledger
from railwright.executor.state_store import Document, StateStore
from railwright.planner.switches import originals


class WithEarlierLedgers:
    """A state store that merges in the ledgers of an earlier one, which it never writes."""

    def __init__(self, state_store: StateStore, earlier: StateStore) -> None:
        self._state_store = state_store
        self._earlier = Ledgers(earlier)

    def place(self, switch: str, document: Document) -> str:
        return self._state_store.place(switch, document)

    async def read(self, switch: str, document: Document) -> bytes | None:
        content = await self._state_store.read(switch, document)
        if document != "ledger" or content is None:
            return content
        ledger, saved = decode_ledger(content, self.place(switch, document))
        if not (saved.partial and await self._earlier.has(switch)):
            return content
        first, recalled = await self._earlier.load(switch)
        if recalled.partial or recalled.chassis not in ("", saved.chassis):
            return content
        ledger, fields = originals.joined(first, recalled.fields, ledger, saved.fields)
        prefixes = saved.prefixes | recalled.prefixes
        whole = replace(saved, fields=fields, prefixes=prefixes, partial=False)
        return encode_ledger(ledger, whole)

    async def write(self, switch: str, document: Document, content: bytes | None) -> None:
        await self._state_store.write(switch, document, content)
