"""Adapts a fabric's resources to the virtual switch: its ports, and only what it can do."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from ipaddress import ip_interface
from typing import Any

from railwright.api.base import Resource
from railwright.api.intent import FabricIntent
from railwright.api.kinds import Resources
from railwright.api.profile import TrafficProfile
from railwright.api.switch import Switch
from railwright.api.tenant import Tenant
from railwright.common.text import listed
from railwright.configdb.config import natural
from railwright.lab.containers.kinds import HWSKU, VM, VM_ADDRESS, Kind, container_name
from railwright.topology.addresses import subnet
from railwright.topology.cabling import PortId
from railwright.topology.platforms import built_in
from railwright.topology.topology import Topology

Manifest = dict[str, Any]

_SWAPPED = {10: 11, 11: 10}


class LabResources:
    def __init__(
        self, resources: Resources, topologies: Collection[Topology], name: str, kind: Kind
    ) -> None:
        self._name, self._kind = name, kind
        platform = built_in()[HWSKU]
        self._most_meters = max(row.cable_meters for row in platform.buffers.headroom)
        self._omitted: dict[str, dict[str, None]] = defaultdict(dict)
        self.ports: dict[PortId, str] = {}
        """Each port's name in the lab. Ports keep their order."""
        for switch in (switch for topology in topologies for switch in topology.switches.values()):
            names = sorted((port.name for port in switch.spec.ports), key=natural)
            for own, virtual in zip(names, platform.ports, strict=False):
                self.ports[PortId(switch.name, own)] = virtual.name
        self._renumbers = kind is VM and any(map(_meets_vm_management, topologies))
        self.manifests: list[Manifest] = []
        for topology in topologies:
            self.manifests.append(self._fabric(topology))
            self.manifests += (self._switch(topology, s) for s in topology.switches.values())
        self.manifests += map(_manifest, resources.all(TrafficProfile))
        self.manifests += map(self._tenant, resources.all(Tenant))
        self.manifests += (_intent(i) for i in resources.all(FabricIntent) if not i.has_ended)

    @property
    def omissions(self) -> list[str]:
        """The ways in which the lab differs from the fabric."""
        return [
            *_limits_of(self._kind),
            *(f"{what}: {listed(names)}" for what, names in self._omitted.items()),
        ]

    def _omit(self, what: str, name: object) -> None:
        self._omitted[what][str(name)] = None

    def _fabric(self, topology: Topology) -> Manifest:
        fabric, data = topology.fabric, _manifest(topology.fabric)
        spec, where = data["spec"], f"Fabric {fabric.name}"
        spec.pop("credentials", None)
        if spec.pop("longHaul", {}).get("macsec"):
            self._omit("MACsec", where)
        if spec.get("balancing", {}).pop("trimming", None):
            self._omit("Packet trimming", where)
        for extension in spec.get("balancing", {}).pop("dialects", ()):
            self._omit("Vendors' load balancing", extension)
        is_uneven = len({topology.speed(port) for port in topology.ports}) > 1
        if is_uneven and spec.get("layout", {}).pop("oversubscription", None):
            self._omit("Limits on oversubscription, since all links have one speed", where)
        if fabric.spec.qos == "Adopt":
            self._omit("QoS and buffers, which `qos: Adopt` leaves to the site", where)
        if fabric.spec.underlay == "External":
            self._omit("BGP, which `underlay: External` leaves to the site", where)
        if self._renumbers:
            what = f"Addresses in 10.0.0.0/8 are in 11.0.0.0/8, since a VM has {VM_ADDRESS}"
            self._omit(what, where)
        self._renumber(spec["isolation"], "protectedPrefixes")
        return data

    def _switch(self, topology: Topology, switch: Switch) -> Manifest:
        data = _manifest(switch)
        spec = data["spec"]
        if switch.spec.hwsku != HWSKU:
            self._omit(f"Hardware, since every switch is a {HWSKU} at 40G", switch.spec.hwsku)
        if spec.pop("breakout", 1) > 1:
            self._omit("Breakout", switch.name)
        if chassis := spec.pop("chassis", None):
            what = "Chassis, whose ASICs are separate switches with no fabric or VOQs between them"
            self._omit(what, chassis["name"])
        is_vm = self._kind is VM
        access = {"transport": "InsecurePlaintext"} if is_vm else {"protocol": "Container"}
        spec["management"] = {"address": container_name(self._name, switch.name), **access}
        spec["hwsku"] = HWSKU
        self._renumber(spec, "loopbacks")
        for port in spec.get("ports", ()):
            self._move_port(topology, PortId(switch.name, port["name"]), port)
        return data

    def _move_port(self, topology: Topology, port: PortId, data: Manifest) -> None:
        data["name"] = self.ports[port]
        data.pop("speedGbps", None)
        self._renumber(data, "addresses")
        if far := topology.far_end(port):
            data["peer"]["port"] = self.ports[far]
        if data.get("cableMeters", 0) > self._most_meters:
            what = f"Long-haul headroom and delay, since no cable is over {self._most_meters} m"
            self._omit(what, min(port, far or port))
            data["cableMeters"] = self._most_meters

    def _tenant(self, tenant: Tenant) -> Manifest:
        data = _manifest(tenant)
        for own in data["spec"].get("fabrics", ()):
            self._renumber(own, "prefixes")
            if own.get("prefixes"):
                self._omit("Hosts' addresses in tenants' prefixes", tenant.name)
        return data

    def _renumber(self, data: Manifest, field: str) -> None:
        if self._renumbers and field in data:
            data[field] = [_swapped(address) for address in data[field]]


def _limits_of(kind: Kind) -> Iterator[str]:
    yield "The ASIC: the kernel forwards, so ACLs, buffers, PFC and ECN are set but do not act"
    yield "RDMA, NICs' settings and Kubernetes: hosts are plain Linux containers"
    if kind is VM:
        yield "TLS and logins: gNMI is in plaintext, where SONiC checks no login"
    else:
        yield f"gNMI, and routes between switches: {kind.name} runs no daemon that sets up BGP"


def _meets_vm_management(topology: Topology) -> bool:
    used = [span for spans in topology.prefixes.values() for span in spans]
    for switch in topology.switches.values():
        ports = (address for port in switch.spec.ports for address in port.addresses)
        used += map(subnet, (*switch.spec.loopbacks, *ports))
    return any(span.overlaps(subnet(VM_ADDRESS)) for span in used)


def _swapped(address: str) -> str:
    """Swaps 10/8 with 11/8, keeping addresses distinct. A shorter prefix has both or neither."""
    interface = ip_interface(address)
    if interface.version == 6 or interface.network.prefixlen < 8:
        return address
    first, _, rest = address.partition(".")
    return f"{_SWAPPED.get(int(first), first)}.{rest}"


def _intent(intent: FabricIntent) -> Manifest:
    """Reduces an intent to what an engineer would write, even if it came from a cluster."""
    data = _manifest(intent)
    spec = {key: data["spec"][key] for key in ("fabric", "profile") if key in data["spec"]}
    members = [{k: m[k] for k in ("node", "nics") if k in m} for m in data["spec"]["members"]]
    return data | {"spec": spec | {"members": members}}


def _manifest(resource: Resource) -> Manifest:
    data = resource.as_given()
    kept = {k: v for k, v in data["metadata"].items() if k in ("name", "namespace", "labels")}
    return data | {"metadata": kept}
