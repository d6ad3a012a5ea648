"""Everything that the features read about one switch: its resources and its configuration."""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from railwright.api.fabric import FabricSpec
from railwright.api.platform import HeadroomRow, PlatformSpec
from railwright.api.switch import Port, SwitchSpec
from railwright.configdb import config
from railwright.configdb.config import Config, Edits, Entry, Key, Originals, Table
from railwright.configdb.facts import Facts
from railwright.configdb.limits import Gcu
from railwright.topology.cabling import PortId
from railwright.topology.chassis import System, asic_of
from railwright.topology.topology import Topology

METADATA = Key("DEVICE_METADATA", "localhost")
_MULTICAST = 8


def runs_frrcfgd(metadata: Entry) -> bool:
    """Whether the switch's routing daemon is frrcfgd, and not bgpcfgd."""
    return metadata.get("frr_mgmt_framework_config") == "true"


def keeps_frr_files(metadata: Entry) -> bool:
    """Whether the site writes FRR's configuration files itself, so CONFIG_DB has no effect."""
    return "split" in metadata.get("docker_routing_config_mode", "")


def gcu_of(topology: Topology, switch: str, facts: Facts) -> Gcu:
    """Returns the switch's GCU limits. Without a Platform, GCU is assumed not to know the ASIC."""
    release = facts.release(topology.switches[switch].spec.sonic_version)
    platform = topology.platform(switch)
    since = platform.known_to_updater_since if platform else None
    return Gcu(release, since is not None and since <= release)


@dataclass(frozen=True)
class Device:
    """A switch whose resources are valid, so that none of these look-ups can fail."""

    topology: Topology
    name: str
    found: Config
    originals: Originals = field(default_factory=dict)
    facts: Facts = field(default_factory=Facts)
    _headroom: dict[str, HeadroomRow] = field(default_factory=dict)

    @property
    def fabric(self) -> FabricSpec:
        return self.topology.fabric.spec

    @cached_property
    def spec(self) -> SwitchSpec:
        return self.topology.switches[self.name].spec

    @cached_property
    def platform(self) -> PlatformSpec:
        platform = self.topology.platform(self.name)
        assert platform, "an unknown hwsku fails validation"
        return platform.of_asic(asic_of(self.spec))

    @cached_property
    def system(self) -> System:
        topology = self.topology
        if self.spec.chassis:
            return topology.systems[self.spec.chassis.name]
        return System([topology.switches[self.name]], topology.platforms)

    @cached_property
    def gcu(self) -> Gcu:
        return gcu_of(self.topology, self.name, self.facts)

    def original(self, key: Key) -> Entry | None:
        """Returns the entry as it was before Railwright first changed it."""
        return self.originals.get(key, config.lookup(self.found, key))

    @property
    def metadata(self) -> Entry:
        return config.metadata_of(self.found)

    @property
    def is_dynamic(self) -> bool:
        return self.metadata.get("buffer_model") == "dynamic"

    @cached_property
    def pools(self) -> Table:
        """The buffer pools. The switch's own win, since vendors size them by role and release."""
        pools: Table = {}
        for pool in self.platform.buffers.pools:
            pools[pool.name] = {"type": pool.type, "mode": pool.mode, "size": str(pool.size)}
            pools[pool.name] |= {} if pool.xoff is None else {"xoff": str(pool.xoff)}
        buffers, found = self.platform.buffers, self.found.get("BUFFER_POOL", {})
        shares = (buffers.ingress_lossy, buffers.egress_lossy, buffers.egress_lossless)
        needed = {buffers.lossless_pool, *(share.pool for share in shares if share)}
        return {name: pool for name, pool in pools.items() if name in needed or not found} | found

    def pool_bytes(self, pool: str, which: str) -> int:
        """Returns a pool's `size` or `xoff`, or zero if the dynamic model computes it."""
        return config.whole(self.pools.get(pool, {}).get(which)) or 0

    @cached_property
    def shares_headroom(self) -> bool:
        settings = self.found.get("DEFAULT_LOSSLESS_BUFFER_PARAMETER", {}).values()
        by_ratio = any(entry.get("over_subscribe_ratio", "0") != "0" for entry in settings)
        by_size = self.pool_bytes(self.platform.buffers.lossless_pool, "xoff") > 0
        return by_size or (self.is_dynamic and by_ratio)

    def headroom(self, port: str) -> HeadroomRow:
        if port not in self._headroom:
            row = self.topology.headroom(PortId(self.name, port), shared=self.shares_headroom)
            assert row, "a port without headroom fails validation"
            self._headroom[port] = row
        return self._headroom[port]

    @cached_property
    def asic_ports(self) -> dict[str, dict[str, str]]:
        """Each port's SYSTEM_PORT key, by `host|asic` in lower case, since the case varies."""
        asics: dict[str, dict[str, str]] = defaultdict(dict)
        for name in self.found.get("SYSTEM_PORT", {}):
            asic, _, port = name.rpartition("|")
            asics[asic.lower()][port] = name
        return dict(asics)

    @cached_property
    def prefixes(self) -> dict[str, str]:
        """The `host|asic` of each Switch in its chassis. Its own card's is as the switch says."""
        host = self.metadata.get("hostname")
        prefixes = {}
        if self.spec.chassis:
            asics = self.system.declared
            for name, asic in asics.items():
                is_here = asic.hostname == asics[self.name].hostname
                prefixes[name] = f"{host if is_here else asic.hostname}|{asic.name}".lower()
        return prefixes | {self.name: f"{host}|{self.metadata.get('asic_name', 'Asic0')}".lower()}

    @cached_property
    def system_ports(self) -> dict[str, str]:
        return self.asic_ports.get(self.prefixes[self.name], {})

    @cached_property
    def remote_ports(self) -> dict[str, dict[str, str]]:
        """The system ports of each other Switch of its chassis."""
        others = ((name, prefix) for name, prefix in self.prefixes.items() if name != self.name)
        return {name: self.asic_ports.get(prefix, {}) for name, prefix in others}

    @cached_property
    def declared_remotely(self) -> set[str]:
        """The declared ports of the other Switches in its chassis, as `port_of` names them."""
        switches = self.topology.switches
        return {
            known[port.name].lower()
            for name, known in self.remote_ports.items()
            for port in switches[name].spec.ports
            if port.name in known
        }

    def port_of(self, key: Key) -> str:
        """Returns an entry's port. Another ASIC's is `host|asic|port`, as cards repeat names."""
        parts = key.name.split("|")
        if len(parts) != 4:
            return parts[0]
        asic, port = "|".join(parts[:2]).lower(), parts[2]
        return port if asic == self.prefixes[self.name] else f"{asic}|{port.lower()}"

    def queue(self, port: str, index: int) -> str:
        return f"{self.system_ports[port] if self.platform.voq else port}|{index}"

    @cached_property
    def ports(self) -> dict[str, Port]:
        return self.topology.ports_on[self.name].by_name

    @cached_property
    def hardware(self) -> object:
        """Compares equal between switches with the same platform, ports in use and speeds."""
        speeds = [port.speed_gbps for port in self.ports.values()]
        return [*self.ports], speeds, asic_of(self.spec), self.topology.platform(self.name)

    def speed(self, port: str) -> int:
        speed = self.topology.speed(PortId(self.name, port))
        assert speed, "a port that its platform lacks fails validation"
        return speed

    def cable_meters(self, port: str) -> float:
        return self.topology.cable_meters(PortId(self.name, port))

    def is_lossy(self, port: str) -> bool:
        return self.topology.is_lossy(PortId(self.name, port))

    def is_long(self, port: str) -> bool:
        return self.topology.is_long(PortId(self.name, port))

    @property
    def pausing_ports(self) -> list[str]:
        return [port for port in self.ports if not self.is_lossy(port)]

    def cleared(self, *tables: str, ports: Container[str] | None = None) -> Edits:
        """Removes these ports' entries (by default the declared ports'), to be written afresh.

        SONiC treats `3` and `3-4` as different keys for the same queue, and the last write wins.
        Multicast queues, from 8 up, are kept.
        """
        edits, ports = Edits(), self.ports if ports is None else ports
        for key, entry in config.entries(self.found, *tables):
            if self.port_of(key) not in ports:
                continue
            head, first, last = _queue_range(key.name)
            if first < _MULTICAST:
                edits[key] = None
                if last >= _MULTICAST:
                    rest = f"{_MULTICAST}-{last}" if last > _MULTICAST else last
                    edits[Key(key.table, f"{head}|{rest}")] = entry
        return edits


@lru_cache(maxsize=1 << 14)
def _queue_range(name: str) -> tuple[str, int, int]:
    """Splits a key into its port and the ends of its range. Cached, as switches share keys."""
    if queues := re.fullmatch(r"(.+)\|(\d+)(?:-(\d+))?", name):
        return queues[1], int(queues[2]), int(queues[3] or queues[2])
    return name, 0, 0
