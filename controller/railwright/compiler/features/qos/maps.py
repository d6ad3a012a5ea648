"""Classification, scheduling and PFC: a class's priority is its traffic class and its queue."""

from collections.abc import Iterable

from railwright.compiler.device import Device
from railwright.compiler.features.qos.shared_profiles import wred_profile_key
from railwright.configdb.config import Edits, Entry, Key

MAP = "RW_CLASSES"
LOSSY_MAP = "RW_LOSSY"
DEFAULT_SCHEDULER = "RW_DEFAULT"
PRIORITIES = range(8)


def compile_qos(device: Device) -> Edits:
    return device.cleared("QUEUE") | _maps(device) | _schedulers(device) | _bindings(device)


def _map(pairs: Iterable[tuple[int, int]]) -> Entry:
    return {str(source): str(result) for source, result in pairs}


def _maps(device: Device) -> Edits:
    by_dscp = {c.dscp: c.pfc_priority for c in device.fabric.classes}
    lossless = {c.pfc_priority for c in device.fabric.lossless_classes}
    groups = _map((p, p if p in lossless else 0) for p in PRIORITIES)
    edits: Edits = {}
    if lossless and device.platform.maps_pfc_to_groups:
        pausing = _map((p, p) for p in sorted(lossless))
        edits[Key("PFC_PRIORITY_TO_PRIORITY_GROUP_MAP", MAP)] = pausing
    if any(device.is_lossy(port) for port in device.ports):
        edits[Key("TC_TO_PRIORITY_GROUP_MAP", LOSSY_MAP)] = _map((p, 0) for p in PRIORITIES)
    return edits | {
        Key("DSCP_TO_TC_MAP", MAP): _map((dscp, by_dscp.get(dscp, 0)) for dscp in range(64)),
        Key("TC_TO_QUEUE_MAP", MAP): _map((p, p) for p in PRIORITIES),
        Key("TC_TO_PRIORITY_GROUP_MAP", MAP): groups,
        Key("MAP_PFC_PRIORITY_TO_QUEUE", MAP): _map((p, p) for p in PRIORITIES),
    }


def _schedulers(device: Device) -> Edits:
    classes = device.fabric.classes
    rest = max(100 - sum(c.weight for c in classes if not c.strict), 1)
    edits: Edits = {Key("SCHEDULER", DEFAULT_SCHEDULER): {"type": "DWRR", "weight": str(rest)}}
    for c in classes:
        edits[Key("SCHEDULER", _scheduler(c.pfc_priority))] = (
            {"type": "STRICT"} if c.strict else {"type": "DWRR", "weight": str(c.weight)}
        )
    return edits


def _scheduler(priority: int) -> str:
    return f"RW_Q{priority}"


def _bindings(device: Device) -> Edits:
    schedulers = {c.pfc_priority: _scheduler(c.pfc_priority) for c in device.fabric.classes}
    lossless = [c.pfc_priority for c in device.fabric.lossless_classes]
    fields = ("dscp_to_tc_map", "tc_to_queue_map", "tc_to_pg_map", "pfc_to_queue_map")
    maps: Entry = dict.fromkeys(fields, MAP)
    lossy_maps = maps | {"tc_to_pg_map": LOSSY_MAP}
    if lossless:
        # The watchdog covers its own list, not pfc_enable.
        maps |= dict.fromkeys(("pfc_enable", "pfcwd_sw_enable"), ",".join(map(str, lossless)))
        maps |= {"pfc_to_pg_map": MAP} if device.platform.maps_pfc_to_groups else {}
    edits: Edits = {}
    for port in device.ports:
        edits[Key("PORT_QOS_MAP", port)] = lossy_maps if device.is_lossy(port) else maps
        for queue in PRIORITIES:
            entry: Entry = {"scheduler": schedulers.get(queue, DEFAULT_SCHEDULER)}
            if queue in lossless:
                entry["wred_profile"] = wred_profile_key(device, port, queue).name
            edits[Key("QUEUE", device.queue(port, queue))] = entry
    return edits
