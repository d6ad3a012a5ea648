"""One fabric as this replica knows it, at the moment of a request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from railwright.api.base import Ref
from railwright.api.intent import FabricIntent
from railwright.counters.congestion import Congestion
from railwright.k8s.store import Stored
from railwright.operator.dashboard.wiring import Footprint, Wiring
from railwright.planner.planner import Planner
from railwright.telemetry.follower import SwitchTelemetry
from railwright.telemetry.monitor import Monitor
from railwright.topology.inventory import Inventory
from railwright.topology.port_holders import Want, wants_of
from railwright.topology.topology import Topology


class LeaderState(Protocol):
    """The state that only the leader of a fabric, or of one of its planes, has."""

    @property
    def planner(self) -> Planner: ...
    @property
    def monitor(self) -> Monitor: ...


class Claimant(NamedTuple):
    intent: FabricIntent
    tenant: str
    footprint: Footprint


@dataclass(frozen=True)
class Snapshot:
    fabric: Stored | None
    """None where intents name a Fabric that does not exist."""
    objects: Mapping[Ref, Stored]
    """Its Switches and FabricIntents."""
    inventory: Inventory
    led: Sequence[LeaderState]
    standby: Monitor | None
    stale: bool

    @property
    def live(self) -> bool:
        return bool(self.led)

    @property
    def planes(self) -> list[int] | None:
        """The planes that this replica leads, if the fabric is split."""
        parts = (led.planner.topology for led in self.led)
        return sorted(p for part in parts if part.whole is not part for p in part.planes) or None

    @property
    def monitors(self) -> list[Monitor]:
        return [*(led.monitor for led in self.led), *filter(None, [self.standby])]

    def leader_of(self, switch: str) -> LeaderState | None:
        return next((led for led in self.led if switch in led.planner.topology.switches), None)

    def telemetry(self, switch: str) -> SwitchTelemetry | None:
        return next(filter(None, (monitor.switches.get(switch) for monitor in self.monitors)), None)

    def tenant_of(self, namespace: str | None) -> str | None:
        tenant = self.inventory.tenants.get(namespace or "")
        return tenant.name if tenant else None

    def congestion(self, switch: str) -> Congestion | None:
        telemetry = self.telemetry(switch)
        return telemetry.congestion if telemetry and telemetry.state == "Streaming" else None

    def wants(self, topology: Topology) -> list[Want]:
        """Returns the ports that each intent wants. It is slow, but safe in another thread."""
        resources = (stored.resource for stored in self.objects.values())
        return wants_of((r for r in resources if isinstance(r, FabricIntent)), topology)

    async def claimants(self, wiring: Wiring) -> list[Claimant]:
        """Returns the intents of jobs and dedicated nodes. Idle nodes belong to no tenant."""
        tenants = [
            (intent, tenant)
            for stored in self.objects.values()
            if isinstance(intent := stored.resource, FabricIntent)
            and intent.spec.standing != "Idle"
            and (tenant := self.tenant_of(stored.ref.namespace))
        ]
        footprints = await wiring.footprints([intent for intent, _ in tenants])
        return [Claimant(*pair, ports) for pair, ports in zip(tenants, footprints, strict=True)]
