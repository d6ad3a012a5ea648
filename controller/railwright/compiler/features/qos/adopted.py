"""Shared profiles under `qos: Adopt`: the switch's own WRED profiles, edited in place.

Giving a class a profile of its own would rebind queues, which takes ports down. So classes that
share a profile are tuned as one. Buffer profiles are left alone: a daemon writes most of them.
"""

from collections import defaultdict
from dataclasses import dataclass

from railwright.api.fabric import TrafficClass
from railwright.api.profile import TrafficProfileSpec
from railwright.common.text import listed
from railwright.compiler.device import Device
from railwright.compiler.features.qos import shared_profiles
from railwright.compiler.features.qos.shared_profiles import SharedWredProfile
from railwright.configdb.config import Entry, Key
from railwright.topology.qos import PortQos


@dataclass(frozen=True)
class AdoptedProfile(SharedWredProfile):
    original: Entry

    def tuned(self, profile: TrafficProfileSpec | None) -> Entry:
        fields = super().tuned(profile)
        return fields if profile and profile.ecn else {f: self.original[f] for f in fields}


def adopted_profiles(device: Device) -> tuple[dict[Key, AdoptedProfile], dict[str, str]]:
    """Returns the shared profiles, and for each class, the class as which it is tuned."""
    users: dict[Key, list[tuple[TrafficClass, int]]] = defaultdict(list)
    fixed = set()
    for port in device.ports:
        qos = PortQos(device.found, port)
        for c in device.fabric.lossless_classes:
            name = _wred_profile(device, port, qos, c)
            if shared_profiles.is_fixed(device, port):
                fixed.add(name)
            elif name and str(c.pfc_priority) in qos.paused:
                users[Key("WRED_PROFILE", name)].append((c, device.speed(port)))
    leaders: dict[str, TrafficClass] = {}
    for sharing in users.values():
        joined = {leaders.setdefault(c.name, c).name: leaders[c.name] for c, _ in sharing}
        first = min(joined.values(), key=lambda c: c.pfc_priority)
        leaders = {name: first if was.name in joined else was for name, was in leaders.items()}
    adopted = {}
    for key, sharing in users.items():
        original = device.original(key) or {}
        colours = tuple(c for c in shared_profiles.editable_colours(device) if _marks(original, c))
        if colours and not key.ours and key.name not in fixed:
            slowest = min(speed for _, speed in sharing)
            adopted[key] = AdoptedProfile(leaders[sharing[0][0].name], slowest, colours, original)
    return adopted, {name: leader.name for name, leader in leaders.items()}


def still_pausing(device: Device) -> list[str]:
    """Reports lossy links on which the switch's own QoS still has PFC on."""
    lossy = [p for p in device.ports if device.is_lossy(p)] if device.fabric.qos == "Adopt" else []
    if ports := listed(port for port in lossy if PortQos(device.found, port).paused):
        return [f"PFC is on for lossy {ports}; turn it off there, or set qos to Managed"]
    return []


def _wred_profile(device: Device, port: str, qos: PortQos, c: TrafficClass) -> str:
    queue = qos.queue(c.dscp)
    if queue != str(c.pfc_priority):
        return ""
    prefix, index = device.system_ports.get(port, port), c.pfc_priority
    ranges = (f"{low}-{high}" for low in range(index + 1) for high in range(index, 8))
    bound = (device.found.get("QUEUE", {}).get(f"{prefix}|{key}", {}) for key in (queue, *ranges))
    return next((str(entry["wred_profile"]) for entry in bound if "wred_profile" in entry), "")


def _marks(profile: Entry, colour: str) -> bool:
    """Whether a colour is enabled. Editing one that is not is an error in some vendors' SAI."""
    fields = (f"{colour}_{name}" for name in ("min_threshold", "max_threshold", "drop_probability"))
    return (
        profile.get("ecn", "ecn_none") != "ecn_none"
        and profile.get(f"wred_{colour}_enable") == "true"
        and all(field in profile for field in fields)
    )
