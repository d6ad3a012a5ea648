"""Shared profiles: the few WRED and buffer profiles that are bound once and edited in place.

Rebinding a queue takes its port down, while editing its profile does not. GCU's cost grows with
each profile edited, so ports share them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from railwright.api.fabric import TrafficClass
from railwright.api.platform import HeadroomRow
from railwright.api.profile import Ecn, TrafficProfileSpec
from railwright.compiler.device import Device
from railwright.configdb.config import Edits, Entry, Key, lookup
from railwright.topology.checks import LARGEST_THRESHOLD
from railwright.topology.headroom import bytes_in_flight

_COLOURS = ("green", "yellow", "red")


def is_threshold(field: str) -> bool:
    return field.startswith((*_COLOURS, "dynamic_th"))


def is_fixed(device: Device, port: str) -> bool:
    """Whether jobs may not tune the port: what suits a job's leaves would starve a long link."""
    return device.is_lossy(port) or device.is_long(port)


def wred_profile_key(device: Device, port: str, priority: int) -> Key:
    length = f"_{_kilometres(device, port)}KM" if is_fixed(device, port) else ""
    return Key("WRED_PROFILE", f"RW_Q{priority}_{device.speed(port)}G{length}")


def buffer_profile_key(device: Device, port: str, priority: int) -> Key:
    """Names a profile after its sizes, which no Set can edit. On 202505 a name needs a digit."""
    row, kind = device.headroom(port), "_LONG" * is_fixed(device, port)
    return Key("BUFFER_PROFILE", f"RW_PG{priority}{kind}_{row.xoff}_{row.size}")


def _kilometres(device: Device, port: str) -> int:
    return math.ceil(device.cable_meters(port) / 1000)


@dataclass(frozen=True)
class SharedWredProfile:
    traffic_class: TrafficClass
    speed_gbps: int
    colours: tuple[str, ...]
    """The colours whose thresholds this release lets a Set edit."""

    def entry(self) -> Entry:
        enabled = {f"wred_{colour}_enable": "true" for colour in _COLOURS}
        return {"ecn": "ecn_all", **enabled, **self._thresholds(self.traffic_class.ecn, _COLOURS)}

    def tuned(self, profile: TrafficProfileSpec | None) -> Entry:
        return self._thresholds((profile and profile.ecn) or self.traffic_class.ecn, self.colours)

    def _thresholds(self, ecn: Ecn, colours: tuple[str, ...]) -> Entry:
        low, high = ecn.bytes_at(self.speed_gbps)
        values = {"min_threshold": low, "max_threshold": high, "drop_probability": ecn.mark_percent}
        return {f"{colour}_{name}": str(v) for colour in colours for name, v in values.items()}


@dataclass(frozen=True)
class SharedBufferProfile:
    traffic_class: TrafficClass
    row: HeadroomRow
    pool: str

    def entry(self) -> Entry:
        row = self.row
        sizes = {"size": row.size, "xon": row.xon, "xoff": row.xoff, "xon_offset": row.xon_offset}
        given = {name: str(size) for name, size in sizes.items() if size is not None}
        return {"pool": self.pool, **given, **self.tuned(None)}

    def tuned(self, profile: TrafficProfileSpec | None) -> Entry:
        source = (profile and profile.pfc) or self.traffic_class.pfc or self.row
        return {"dynamic_th": str(source.alpha_log2)}


@dataclass(frozen=True)
class FixedWredProfile(SharedWredProfile):
    ecn: Ecn

    def entry(self) -> Entry:
        return super().entry() | self._thresholds(self.ecn, _COLOURS)

    def tuned(self, profile: TrafficProfileSpec | None) -> Entry:
        return self._thresholds(self.ecn, self.colours)


class FixedBufferProfile(SharedBufferProfile):
    def tuned(self, profile: TrafficProfileSpec | None) -> Entry:
        return super().tuned(None)


SharedProfiles = Mapping[Key, SharedWredProfile | SharedBufferProfile]


def editable_colours(device: Device) -> tuple[str, ...]:
    return _COLOURS if device.gcu.edits_all_colours else _COLOURS[:1]


def _marks_by_fixed_colour(device: Device) -> bool:
    """The VOQ platforms are Broadcom's DNX, which marks by the red thresholds alone."""
    return device.platform.voq and not device.gcu.edits_all_colours


def why_ecn_is_fixed(device: Device) -> str:
    """Returns why no Set can change this switch's ECN thresholds, or ""."""
    gcu = device.gcu
    if _marks_by_fixed_colour(device):
        cause = "edits only the green thresholds, and DNX (Jericho, Qumran) marks by the red"
    elif not (gcu.edits_all_colours or gcu.knows_asic):
        cause = f"does not list {device.spec.hwsku}"
    else:
        return ""
    return f"ECN cannot be tuned, since the GCU of {gcu.release} {cause}"


def shared_profiles_of(device: Device) -> SharedProfiles:
    colours = editable_colours(device)
    shared_profiles: dict[Key, SharedWredProfile | SharedBufferProfile] = {}
    for c in device.fabric.lossless_classes:
        for port in device.ports:
            speed, fixed = device.speed(port), is_fixed(device, port)
            wred = SharedWredProfile(c, speed, colours)
            if fixed:
                wred = FixedWredProfile(c, speed, colours, _long_ecn(device, port, c.ecn))
            shared_profiles[wred_profile_key(device, port, c.pfc_priority)] = wred
            if not device.is_lossy(port):
                kind = FixedBufferProfile if fixed else SharedBufferProfile
                profile = kind(c, device.headroom(port), device.platform.buffers.lossless_pool)
                shared_profiles[buffer_profile_key(device, port, c.pfc_priority)] = profile
    return shared_profiles


def _long_ecn(device: Device, port: str, usual: Ecn) -> Ecn:
    """Raises a long link's thresholds: senders react a round trip late, and the queue would empty.

    A seventh of the bytes in flight is DCTCP's rule. Marking must still end within the port's share
    of the buffer, or a drop or a pause could come first.
    """
    speed, buffers = device.speed(port), device.platform.buffers
    flight = int(bytes_in_flight(speed, 1000 * _kilometres(device, port)))
    low, high = usual.bytes_at(speed)
    stated = (pool.size for pool in buffers.pools if pool.name == buffers.lossless_pool)
    pool = device.pool_bytes(buffers.lossless_pool, "size") or next(stated, 0)
    share = pool // len(device.platform.ports) or high
    high = min(max(high, flight // 2), share, LARGEST_THRESHOLD)
    low = min(max(low, flight // 7), high // 2)
    return usual.model_copy(update={"min": str(low), "max": str(high)})


def compile_shared_profiles(device: Device, shared_profiles: SharedProfiles) -> Edits:
    """Creates the shared profiles. An existing one keeps its thresholds, which tuning owns."""
    edits: Edits = {}
    for key, profile in shared_profiles.items():
        fresh, found = profile.entry(), lookup(device.found, key) or {}
        thresholds = [field for field in fresh if is_threshold(field)]
        # All or none, or a minimum that was kept could end up above a fresh maximum.
        whole = all(field in found for field in thresholds)
        if _marks_by_fixed_colour(device):  # Tuning cannot set red, so it follows the class here.
            whole &= all(found.get(f) == fresh[f] for f in thresholds if f.startswith("red"))
        edits[key] = fresh | {field: found[field] for field in thresholds if whole}
    return edits
