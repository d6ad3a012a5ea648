"""Each switch's record of what Railwright changed that is not named `RW_…`, and what was there."""

from collections.abc import Iterable

from railwright.common.errors import UserError
from railwright.configdb.config import Key, Originals
from railwright.configdb.facts import Health
from railwright.executor.state_store import Document, StateStore, decoded, encoded
from railwright.isolation.acl.prefix_addresses import TenantPrefix
from railwright.planner.model import Memory
from railwright.topology.addresses import subnet


class Ledgers:
    """Raises UserError. A ledger that cannot be read is never overwritten."""

    def __init__(self, state_store: StateStore) -> None:
        self._state_store = state_store
        self._loaded: dict[str, tuple[Originals, Memory]] = {}

    async def load(self, switch: str, former: str = "") -> tuple[Originals, Memory]:
        """That of its `former` name stands in for its own, until `rename`."""
        if former and await self.has(former):
            return await self.peek(former)
        if switch not in self._loaded:
            self._loaded[switch] = await self.peek(switch)
        return self._loaded[switch]

    async def peek(self, switch: str) -> tuple[Originals, Memory]:
        """Afresh, as for a switch that is another writer's."""
        content = await self._state_store.read(switch, "ledger")
        place = self._state_store.place(switch, "ledger")
        return ({}, Memory()) if content is None else decode_ledger(content, place)

    async def has(self, switch: str) -> bool:
        return await self._state_store.read(switch, "ledger") is not None

    async def rename(self, former: str, switch: str) -> None:
        """With the history. The ledger goes last, so that this can be cut short and repeated."""
        documents: tuple[Document, ...] = ("history", "jobs", "ledger")
        for document in documents:
            if (content := await self._state_store.read(former, document)) is not None:
                await self._state_store.write(switch, document, content)
                self.evict(switch)
                await self._state_store.write(former, document, None)
        self.evict(former)

    def evict(self, switch: str) -> None:
        """For when another writer may have had the switch."""
        self._loaded.pop(switch, None)

    async def keep(self, switch: str, originals: Originals, memory: Memory) -> None:
        if await self.load(switch) != (originals, memory):
            await self._state_store.write(switch, "ledger", encode_ledger(originals, memory))
            self._loaded[switch] = originals, memory


def encode_ledger(originals: Originals, memory: Memory) -> bytes:
    fields = {
        "originals": {key.stored: originals[key] for key in sorted(originals)},
        "chassis": memory.chassis,
        "joined": memory.joined,
        "enforced": sorted(map(str, memory.enforced)),
        "flapped": sorted(memory.flapped),
        "converged": memory.converged,
        "lost": sorted(memory.lost),
        "fields": {key.stored: sorted(names) for key, names in sorted(memory.fields.items())},
        "prefixes": [[owner, str(span)] for owner, span in sorted(memory.prefixes)],
        "everUsed": [[owner, str(span)] for owner, span in sorted(memory.ever_used)],
        "counting": memory.counting,
        "open": memory.was_open,
        "names": sorted(memory.names),
        "partial": memory.partial,
    }
    if memory.to_put_back:
        fields["putBack"] = {key.stored: entry for key, entry in memory.to_put_back.items()}
    if due := memory.unchecked:
        fields["unchecked"] = {"links": sorted(due.links), "sessions": sorted(due.sessions)}
    return encoded(fields)


def _prefixes(pairs: Iterable[tuple[object, str]]) -> frozenset[TenantPrefix]:
    return frozenset(TenantPrefix(str(owner), subnet(prefix)) for owner, prefix in pairs)


def decode_ledger(content: bytes, place: str) -> tuple[Originals, Memory]:
    try:
        fields = decoded(content, place)
        originals = {Key.parse(key): was for key, was in fields["originals"].items()}
        due = fields.get("unchecked")
        return originals, Memory(
            fields.get("chassis", ""),
            fields.get("joined", False),
            frozenset(map(subnet, fields.get("enforced", ()))),
            frozenset(fields.get("flapped", ())),
            dict(fields.get("converged", ())),
            frozenset(fields.get("lost", ())),
            {Key.parse(k): frozenset(names) for k, names in fields.get("fields", {}).items()},
            _prefixes(fields.get("prefixes", ())),
            _prefixes(fields.get("everUsed", ())),
            # A ledger without it is from a release that had no final drop.
            counting=bool(fields.get("counting", fields.get("enforced"))),
            was_open=bool(fields.get("open")),
            names=frozenset(fields.get("names", ())),
            partial=bool(fields.get("partial")),
            unchecked=due and Health(frozenset(due["links"]), frozenset(due["sessions"])),
            to_put_back={Key.parse(k): dict(e) for k, e in fields.get("putBack", {}).items()},
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        hint = "restore it, or delete it and lose the record of the original values"
        raise UserError(f"{place} is not a ledger; {hint}") from error
