"""Resolves a fabric's intents to claims, and tells one shard's ports from the others'."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent
from railwright.k8s.kinds import Json
from railwright.k8s.store import INTENT, Store
from railwright.operator.shards.shard import Shard
from railwright.planner.model import Record
from railwright.planner.planner import Planner
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim, Resolution, as_holdings
from railwright.topology.inventory import Inventory
from railwright.topology.owners import NO_OWNER
from railwright.topology.topology import Topology


class Resolved(NamedTuple):
    inventory: Inventory
    intent: FabricIntent
    resolution: Resolution


@dataclass(eq=False)
class IntentClaims:
    shard: Shard
    store: Store
    inventory: Inventory
    planner: Planner
    wake: Callable[[set[str]], None]
    resolved: dict[str, Resolved] = field(default_factory=dict)

    @property
    def whole(self) -> Topology:
        return self.inventory.topologies[self.shard.fabric]

    def intent(self, key: str) -> FabricIntent | None:
        intent = self.store.intent(Ref.from_key(INTENT.kind, key))
        return intent if intent and intent.spec.fabric == self.shard.fabric else None

    def claim_of(self, key: str) -> Claim | None:
        """Returns an intent's claim in every plane."""
        found = self.resolved.get(key)
        return found.resolution.claim if found and not found.intent.has_ended else None

    def follow(self, inventory: Inventory, affected: list[str]) -> None:
        """Takes a new inventory. Only the `affected` intents may resolve differently under it."""
        self.inventory = inventory
        for key in self.resolved.keys() - affected:
            self.resolved[key] = self.resolved[key]._replace(inventory=inventory)

    def resolve(self, key: str) -> bool:
        """Returns whether the intent is new, since its ports are read from its status only then."""
        intent, last = self.intent(key), self.resolved.pop(key, None)
        is_new = (last and last.intent.metadata.uid) != (intent and intent.metadata.uid)
        if is_new:
            held = self.own(self.inventory.held_ports(intent)) if intent else None
            self.set_record(key, Record(intent.status.owner, held) if intent and held else None)
        if intent:
            is_same = last and not is_new and self._resolves_as(last, intent)
            resolution = last.resolution if last and is_same else self.inventory.resolve(intent)
            self.resolved[key] = Resolved(self.inventory, intent, resolution)
        return is_new

    def _resolves_as(self, last: Resolved, intent: FabricIntent) -> bool:
        """Whether only the status has changed, in a way that cannot change the resolution.

        The status matters to an intent that has errors, or that holds other ports than it claims.
        """
        claim, status, before = last.resolution.claim, intent.status, last.intent.status
        if last.inventory is not self.inventory or last.intent.spec is not intent.spec:
            return False
        if not claim or last.resolution.errors or claim.keeps_addresses:
            return False
        if status.owner != claim.owner:
            return False
        return status.holdings == before.holdings or (
            self.inventory.held_ports(intent) == claim.ports
        )

    def set_record(self, key: str, record: Record | None) -> None:
        self.wake(self.planner.set_record(key, record))

    def own(self, ports: frozenset[PortId]) -> frozenset[PortId]:
        """Leaves out other planes' ports. A switch that has no Switch may be in any plane."""
        if not self.shard.is_split:
            return ports
        switches, plane = self.whole.switches, self.shard.plane_in(self.whole)
        leaves = {port.switch for port in ports} & switches.keys()
        others = {leaf for leaf in leaves if switches[leaf].spec.plane != plane}
        return frozenset(port for port in ports if port.switch not in others)

    def own_part(self, claim: Claim) -> Claim | None:
        if len(ports := self.own(claim.ports)) == len(claim.ports):
            return claim
        return replace(claim, ports=ports) if ports else None

    def as_status(self, intent: FabricIntent, record: Record | None, known: Record | None) -> Json:
        """Returns `owner` and `holdings`, with `record` in place of the `known` one."""
        theirs = frozenset[PortId]()
        if self.shard.is_split:
            held, switches = self.inventory.held_ports(intent), self.whole.switches
            own = self.own(held)
            # A switch that is unknown here may be one that another shard has just recorded.
            ours = {port for port in own if port.switch in switches}
            theirs = held.difference(ours, known.ports & own if known else ())
        owned = record or self.claim_of(intent.ref.key)
        owner = owned.owner if owned else None
        if theirs and not (record and intent.status.owner == NO_OWNER):
            owner = intent.status.owner
        ports = theirs | record.ports if record else theirs
        return {"owner": owner, "holdings": as_holdings(ports) if ports else None}
