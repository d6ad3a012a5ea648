"""Loads and saves ledgers. A switch's ledger holds its original configuration and saved state.

The original configuration is the earlier value of each changed entry that is not named `RW_…`.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from railwright.common.errors import UserError
from railwright.configdb.config import Key, Originals
from railwright.configdb.facts import Health
from railwright.executor.state_store import Document, StateStore, decoded, encoded
from railwright.isolation.prefixes import TenantPrefix
from railwright.isolation.vrf.history import UsedVrf, VrfHistory
from railwright.planner.model import SavedState
from railwright.topology.addresses import subnet


class Ledgers:
    """A cache of ledgers. Its methods raise UserError, and never overwrite an unreadable ledger."""

    def __init__(self, state_store: StateStore) -> None:
        self._state_store = state_store
        self._loaded: dict[str, tuple[Originals, SavedState]] = {}

    async def load(self, switch: str, former: str = "") -> tuple[Originals, SavedState]:
        """Loads the switch's ledger. One under its `former` name comes first, until `rename`."""
        if former and await self.has(former):
            return await self.read(former)
        if switch not in self._loaded:
            self._loaded[switch] = await self.read(switch)
        return self._loaded[switch]

    async def read(self, switch: str) -> tuple[Originals, SavedState]:
        """Reads a ledger without the cache, as is needed for another writer's switch."""
        content = await self._state_store.read(switch, "ledger")
        place = self._state_store.place(switch, "ledger")
        return ({}, SavedState()) if content is None else decode_ledger(content, place)

    async def has(self, switch: str) -> bool:
        return await self._state_store.read(switch, "ledger") is not None

    async def rename(self, former: str, switch: str) -> None:
        """Moves the documents. The ledger goes last, so an interrupted move can be repeated."""
        documents: tuple[Document, ...] = ("history", "jobs", "ledger")
        for document in documents:
            if (content := await self._state_store.read(former, document)) is not None:
                await self._state_store.write(switch, document, content)
                self.evict(switch)
                await self._state_store.write(former, document, None)
        self.evict(former)

    def evict(self, switch: str) -> None:
        """Drops the cached ledger, because another writer may have changed it."""
        self._loaded.pop(switch, None)

    async def keep(self, switch: str, originals: Originals, saved: SavedState) -> None:
        if await self.load(switch) != (originals, saved):
            await self._state_store.write(switch, "ledger", encode_ledger(originals, saved))
            self._loaded[switch] = originals, saved


def encode_ledger(originals: Originals, saved: SavedState) -> bytes:
    fields = {
        "originals": {key.stored: originals[key] for key in sorted(originals)},
        "chassis": saved.chassis,
        "joined": saved.joined,
        "enforced": sorted(map(str, saved.enforced)),
        "flapped": sorted(saved.flapped),
        "converged": saved.converged,
        "lost": sorted(saved.lost),
        "fields": {key.stored: sorted(names) for key, names in sorted(saved.fields.items())},
        "prefixes": [[owner, str(span)] for owner, span in sorted(saved.prefixes)],
        "everUsed": [[owner, str(span)] for owner, span in sorted(saved.ever_used)],
        "counting": saved.counting,
        "open": saved.was_open,
        "names": sorted(saved.names),
        "partial": saved.partial,
    }
    if saved.to_put_back:
        fields["putBack"] = {key.stored: entry for key, entry in saved.to_put_back.items()}
    if history := saved.vrfs:
        fields["vrfs"] = {
            "owners": {
                name: [used.owner, sorted(map(str, used.prefixes))]
                for name, used in sorted(history.vrfs.items())
            },
            "interfaces": sorted(history.interfaces),
            "removed": {key.stored: entry for key, entry in sorted(history.removed.items())},
        }
    if due := saved.unchecked:
        fields["unchecked"] = {"links": sorted(due.links), "sessions": sorted(due.sessions)}
    return encoded(fields)


def _prefixes(pairs: Iterable[tuple[object, str]]) -> frozenset[TenantPrefix]:
    return frozenset(TenantPrefix(str(owner), subnet(prefix)) for owner, prefix in pairs)


def _vrf_history(fields: Mapping[str, Any]) -> VrfHistory:
    owners = fields["owners"].items()
    return VrfHistory(
        {name: UsedVrf(str(owner), frozenset(map(subnet, own))) for name, (owner, own) in owners},
        frozenset(fields["interfaces"]),
        {Key.parse(key): dict(entry) for key, entry in fields["removed"].items()},
    )


def decode_ledger(content: bytes, place: str) -> tuple[Originals, SavedState]:
    try:
        fields = decoded(content, place)
        originals = {Key.parse(key): was for key, was in fields["originals"].items()}
        due = fields.get("unchecked")
        return originals, SavedState(
            fields.get("chassis", ""),
            fields.get("joined", False),
            frozenset(map(subnet, fields.get("enforced", ()))),
            frozenset(fields.get("flapped", ())),
            dict(fields.get("converged", ())),
            frozenset(fields.get("lost", ())),
            {Key.parse(k): frozenset(names) for k, names in fields.get("fields", {}).items()},
            _prefixes(fields.get("prefixes", ())),
            _prefixes(fields.get("everUsed", ())),
            # A ledger without this key is from a release that had no final deny rule.
            counting=bool(fields.get("counting", fields.get("enforced"))),
            was_open=bool(fields.get("open")),
            names=frozenset(fields.get("names", ())),
            partial=bool(fields.get("partial")),
            unchecked=due and Health(frozenset(due["links"]), frozenset(due["sessions"])),
            to_put_back={Key.parse(k): dict(e) for k, e in fields.get("putBack", {}).items()},
            vrfs=_vrf_history(fields["vrfs"]) if "vrfs" in fields else VrfHistory(),
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        hint = "restore it, or delete it and lose the record of the original values"
        raise UserError(f"{place} is not a ledger; {hint}") from error
