"""The virtual output queues that one ASIC of a chassis keeps for the other ASICs' ports.

A packet is queued and marked on its ingress ASIC. Only scheduling happens on the egress ASIC.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from weakref import WeakKeyDictionary

from railwright.api.platform import PlatformSpec
from railwright.api.switch import Port
from railwright.common.text import listed
from railwright.compiler.device import Device
from railwright.compiler.features.qos import buffers, maps, shared_profiles
from railwright.compiler.features.qos.shared_profiles import SharedWredProfile
from railwright.compiler.problems import Provisional
from railwright.configdb.config import OURS, Config, Edits, Key
from railwright.topology.topology import Topology

_Queues = tuple[dict[Key, SharedWredProfile], Edits]
_derived: WeakKeyDictionary[Topology, dict[tuple[str, ...], _Queues]] = WeakKeyDictionary()
"""A cache. Similar ASICs need the same queues for another's ports, so compile them once."""


@dataclass(frozen=True, kw_only=True)
class _Remote(Device):
    """Another ASIC's ports, with the buffers of the ASIC that holds their queues."""

    home: Device

    @cached_property
    def platform(self) -> PlatformSpec:
        return self.home.platform

    @cached_property
    def system_ports(self) -> dict[str, str]:
        return self.home.remote_ports[self.name]

    @cached_property
    def ports(self) -> dict[str, Port]:
        """The ports that are in SYSTEM_PORT, which a Planned card's need not be yet."""
        return {port.name: port for port in self.spec.ports if port.name in self.system_ports}


def why_not_voq(device: Device) -> str:
    """Returns why the switch's virtual output queues cannot be compiled, or ""."""
    is_voq = device.metadata.get("switch_type") == "voq"
    if not device.platform.voq:
        return "it is a VOQ switch; set voq in its Platform" if is_voq else ""
    if not is_voq or device.ports.keys() - device.system_ports.keys():
        hint = "start from its stock configuration (--current)"
        return Provisional(f"its ports are not in SYSTEM_PORT; {hint}")
    if not device.spec.chassis and len(device.asic_ports) > 1:
        hint = "give each a Switch with spec.chassis, or set qos to Adopt"
        return f"it is one ASIC of several; {hint}"
    for name, known in device.remote_ports.items():
        spec = device.topology.switches[name].spec
        absent = [port.name for port in spec.ports if port.name not in known]
        if absent and spec.state != "Planned":
            prefix = device.system.declared[name].prefix
            return (
                f"its SYSTEM_PORT, which SONiC reads only at start-up, lacks {listed(absent, 1)} "
                f"of {name} ({prefix}); correct that Switch's chassis.hostname, or load the "
                "output of `railwright render --current` with `config reload`"
            )
    return ""


def remote_queues(device: Device) -> _Queues:
    """Returns the WRED profiles and the bindings that the other ASICs' ports need here."""
    if not device.remote_ports:
        return {}, {}
    profiles = device.found.get("BUFFER_PROFILE", {})
    stock = {name: entry for name, entry in profiles.items() if not name.startswith(OURS)}
    found: Config = {"BUFFER_POOL": device.found.get("BUFFER_POOL", {}), "BUFFER_PROFILE": stock}
    home = (device.spec.hwsku, str(len(device.platform.ports)), device.gcu.release, str(found))
    derived = _derived.setdefault(device.topology, {})
    needed: dict[Key, SharedWredProfile] = {}
    edits = device.cleared("QUEUE", "BUFFER_QUEUE", ports=device.declared_remotely)
    for name, ports in device.remote_ports.items():
        if (seen := (name, *home, *ports.values())) not in derived:
            remote = _Remote(device.topology, name, found, facts=device.facts, home=device)
            derived[seen] = _queues_of(remote)
        needed |= derived[seen][0]
        edits |= derived[seen][1]
    return needed, edits


def _queues_of(remote: Device) -> _Queues:
    """Returns the remote ASIC's own queue bindings, without the schedulers."""
    profiles = shared_profiles.shared_profiles_of(remote)
    wred = {key: each for key, each in profiles.items() if isinstance(each, SharedWredProfile)}
    marked: Edits = {
        key: {"wred_profile": entry["wred_profile"]}
        for key, entry in maps.compile_qos(remote).items()
        if key.table == "QUEUE" and entry and "wred_profile" in entry
    }
    return wred, marked | _as_ranges(buffers.compile_buffers(remote))


def _as_ranges(edits: Edits) -> Edits:
    """Merges BUFFER_QUEUE entries into ranges, since a large chassis has thousands."""
    by_port = defaultdict(list)
    for key, entry in edits.items():
        if key.table == "BUFFER_QUEUE" and entry:
            port, _, queue = key.name.rpartition("|")
            by_port[port].append((queue, entry))
    ranges: Edits = {}
    for port, queues in by_port.items():
        for entry, run in groupby(queues, key=lambda pair: pair[1]):
            first, *rest = (queue for queue, _ in run)
            span = f"{first}-{rest[-1]}" if rest else first
            ranges[Key("BUFFER_QUEUE", f"{port}|{span}")] = entry
    return ranges
