"""Works out which VRF each owner's ports are in across the fabric, and whose each VRF is.

A port is taken to be in its tenant's VRF, or in none if the Fabric's back end is `Acl`. Only the
exceptions are read from the switches, so that one switch can be checked without the others.
VRFs of one name count as one on all switches: `vrf_links.py` reports any other join.
"""

from collections.abc import Iterable, Iterator, Mapping

from railwright.common.grouping import multimap
from railwright.common.text import counted
from railwright.topology.cabling import PortId, in_order
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology
from railwright.verify.findings import Finding
from railwright.verify.isolation.places import Places

MOVE = "run `railwright apply`, which moves a port by removing its interface and adding it again"


class VrfMembers:
    def __init__(
        self,
        topology: Topology,
        owners: Mapping[PortId, str],
        switches: Mapping[str, Places],
        claims: Iterable[Claim],
    ) -> None:
        self._topology, self._owners = topology, owners
        self.strays = {
            PortId(switch, name): vrf
            for switch, places in switches.items()
            for name, vrf in places.strays.items()
        }
        """The owned ports that keep an earlier form of isolation, each with its VRF or ""."""
        self.stray_owners = {owners[port] for port in self.strays}
        self.holders = {vrf.name: owner for owner, vrf in topology.vrfs.items()}
        """The owner of each tenant's VRF. One that no Tenant declares is its first port's."""
        self.undeclared: dict[str, PortId] = {}
        for port in in_order(port for port, vrf in self.strays.items() if vrf):
            if (vrf := self.strays[port]) not in self.holders:
                self.holders[vrf], self.undeclared[vrf] = owners[port], port
        claims = claims if self.strays else ()
        jobs = (c for c in claims if c.owner in self.stray_owners and not c.standing)
        self._split = multimap((f.switch, f) for job in jobs for f in self._split_ports(job))

    def vrf_of(self, port: PortId) -> str:
        """Returns the tenant VRF of a host port, or "" if it is isolated by address."""
        if port in self.strays:
            return self.strays[port]
        return self._topology.vrf_of(self._owners.get(port, ""))

    def split_jobs(self, switch: str) -> list[Finding]:
        return self._split.get(switch, [])

    def _split_ports(self, job: Claim) -> Iterator[Finding]:
        """Reports the ports that are not in the VRF that has most of their job."""
        ports = in_order(port for port in job.ports if self._owners.get(port) == job.owner)
        by_vrf = multimap((self.vrf_of(port), port) for port in ports)
        declared = self._topology.vrf_of(job.owner)
        main = declared if declared in by_vrf else max(by_vrf, default="")
        for vrf in by_vrf.keys() - {main}:
            if self.holders.get(vrf, job.owner) == job.owner:  # Or else it is reported as a leak.
                where = f"it is in {_named(vrf)}, and {by_vrf[main][0]} in {_named(main)}"
                message = f"{where}, so two ports of one job of {job.owner} cannot reach each other"
                yield from (wrong_vrf(self._topology, port, vrf, message) for port in by_vrf[vrf])

    def exceptions(self) -> Iterator[str]:
        """Names the owners whose ports keep another form of isolation than the declared one."""
        kept = multimap(((self._owners[port], vrf), port) for port, vrf in self.strays.items())
        for (owner, vrf), ports in sorted(kept.items()):
            if vrf != (declared := self._topology.vrf_of(owner)):
                how = f"in {vrf}" if vrf else "isolated by address"
                others = f"any that it has in {_named(declared)}"
                yield f"{owner} keeps {counted(len(ports), 'port')} {how}, apart from {others}"


def wrong_vrf(topology: Topology, port: PortId, vrf: str, message: str) -> Finding:
    """Under the `Acl` back end no host port belongs in a VRF, whichever it is."""
    kind = "WrongVrf" if topology.fabric.spec.isolation.backend == "Vrf" else "NotRouted"
    return Finding(kind, port.switch, (port.name,), message, f"VRF|{vrf or 'default'}", MOVE)


def _named(vrf: str) -> str:
    return vrf or "the default VRF"
