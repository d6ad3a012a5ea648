"""Slots: the few profiles that the base binds once and that jobs then edit in place.

Rebinding a queue takes its port down, while editing the profile behind it does not. The
updater's cost grows with each profile edited, so ports share them.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from railwright.api.fabric import TrafficClass
from railwright.api.platform import HeadroomRow
from railwright.api.profile import Ecn, TrafficProfileSpec
from railwright.compiler.device import Device
from railwright.configdb.config import Edits, Entry, Key, lookup

_COLOURS = ("green", "yellow", "red")


def is_threshold(field: str) -> bool:
    return field.startswith((*_COLOURS, "dynamic_th"))


def wred_slot(priority: int, speed_gbps: int) -> Key:
    return Key("WRED_PROFILE", f"RW_Q{priority}_{speed_gbps}G")


def buffer_slot(priority: int, row: HeadroomRow) -> Key:
    """Named after its sizes, which no Set can edit. On 202505 the name needs a digit."""
    return Key("BUFFER_PROFILE", f"RW_PG{priority}_{row.xoff}_{row.size}")


@dataclass(frozen=True)
class WredSlot:
    traffic_class: TrafficClass
    speed_gbps: int
    colours: tuple[str, ...]
    """Those that this release lets a Set edit."""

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
class BufferSlot:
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


Slots = Mapping[Key, WredSlot | BufferSlot]


def editable_colours(device: Device) -> tuple[str, ...]:
    return _COLOURS if device.updater.edits_all_colours else _COLOURS[:1]


def slots_of(device: Device) -> Slots:
    colours = editable_colours(device)
    slots: dict[Key, WredSlot | BufferSlot] = {}
    for c in device.fabric.lossless_classes:
        for port in device.ports:
            speed, row = device.speed(port), device.headroom(port)
            slots[wred_slot(c.pfc_priority, speed)] = WredSlot(c, speed, colours)
            pool = device.platform.buffers.lossless_pool
            slots[buffer_slot(c.pfc_priority, row)] = BufferSlot(c, row, pool)
    return slots


def compile_slots(device: Device, slots: Slots) -> Edits:
    """Creates the slots. Once one exists its thresholds are the live layer's business."""
    edits: Edits = {}
    for key, slot in slots.items():
        fresh, found = slot.entry(), lookup(device.found, key) or {}
        thresholds = [field for field in fresh if is_threshold(field)]
        # All or none, or a minimum that was kept could end up above a fresh maximum.
        whole = all(field in found for field in thresholds)
        edits[key] = fresh | {field: found[field] for field in thresholds if whole}
    return edits
