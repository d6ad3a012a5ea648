"""One switch as the compiler's modules see it."""

from dataclasses import dataclass
from functools import cached_property

from railwright.api.fabric import FabricSpec
from railwright.api.platform import PlatformSpec
from railwright.api.switch import Port, SwitchSpec
from railwright.configdb.config import Config, Edits, Key, entries
from railwright.configdb.limits import Updater
from railwright.fabric.topology import PortId, Topology

METADATA = Key("DEVICE_METADATA", "localhost")


@dataclass(frozen=True)
class Device:
    """Only for a switch without faults, which is what lets these look-ups be total."""

    topology: Topology
    name: str
    found: Config

    @property
    def fabric(self) -> FabricSpec:
        return self.topology.fabric.spec

    @property
    def spec(self) -> SwitchSpec:
        return self.topology.switches[self.name].spec

    @property
    def platform(self) -> PlatformSpec:
        return self.topology.platforms[self.spec.hwsku]

    @property
    def updater(self) -> Updater:
        return Updater(self.spec.sonic_version, self.platform.known_to_updater)

    @cached_property
    def ports(self) -> dict[str, Port]:
        return {port.name: port for port in self.spec.ports}

    def speed(self, port: str) -> int:
        speed = self.topology.speed(PortId(self.name, port))
        assert speed, "a port that its platform lacks is a fault"
        return speed

    def cable_meters(self, port: str) -> float:
        return self.topology.cable_meters(PortId(self.name, port))

    def cleared(self, *tables: str) -> Edits:
        """Removes the declared ports' entries, for a module that then writes its own.

        SONiC takes `3` and `3-4` as different keys for the same queue, and the last write wins.
        """
        return {key: None for key, _ in entries(self.found, *tables) if key.head in self.ports}
