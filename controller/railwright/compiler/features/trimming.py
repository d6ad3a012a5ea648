"""Packet trimming: a full lossy queue forwards a packet's headers instead of dropping it."""

from railwright.api.balancing import Trimming
from railwright.compiler.device import Device
from railwright.compiler.features.qos.buffers import DISCARD_ACTION, lossy_queue_profile
from railwright.compiler.features.switch_hash import irremovable, lacked
from railwright.compiler.problems import Provisional, of_setting
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.config import Edits, Entry, Key, entries, items_of, lookup, merged, whole
from railwright.configdb.limits import PROFILE_LISTS

TRIMMING = Key("SWITCH_TRIMMING", "GLOBAL")
_FIELDS = ("size", "dscp_value", "queue_index")


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    stage, asked = PACKET_TRIMMING.stage, device.fabric.balancing.trimming
    if asked is None:
        return so_far.with_stage(stage, _turned_off(device) or None)
    is_managed = device.fabric.qos == "Managed"
    profiles = lossy_queue_profile(device) if is_managed else _adopted_profiles(device)
    problem = _pauses(device, asked) or _incapable(device, asked) or _obstacle(device, profiles)
    if problem:
        return so_far.with_stage(stage, None, [of_setting("balancing.trimming", problem)])
    values = (asked.size_bytes, asked.dscp, "dynamic" if asked.queue is None else asked.queue)
    edits = merged(device.found, TRIMMING, dict(zip(_FIELDS, map(str, values), strict=True)))
    edits |= {key: (entry or {}) | {DISCARD_ACTION: "trim"} for key, entry in profiles.items()}
    return so_far.with_stage(stage, edits)


def _pauses(device: Device, asked: Trimming) -> str:
    """Rejects a lossless DSCP or queue. The next switch classifies trimmed packets by DSCP."""
    for c in device.fabric.lossless_classes:
        if asked.dscp == c.dscp or asked.queue == c.pfc_priority:
            what = f"DSCP {c.dscp}" if asked.dscp == c.dscp else f"queue {asked.queue}"
            return (
                f"{what} is that of lossless class {c.name}, so a lossy queue's overflow "
                "would pause that class; use a lossy class's"
            )
    return ""


def _incapable(device: Device, asked: Trimming) -> str:
    capabilities = device.facts.capabilities
    says = capabilities.get("SWITCH_TRIMMING_CAPABLE")
    if says == "false":
        return "the switch says that it cannot trim; remove the setting"
    if says != "true" and not device.platform.trimming:
        hint = "if it can, set trimming in its Platform"
        return Provisional(f"{device.spec.hwsku} is not known to trim; {hint}")
    if lacked(device, "SWITCH|PACKET_TRIMMING_DSCP_RESOLUTION_MODE", ["DSCP_VALUE"]):
        return "the switch cannot give trimmed packets one DSCP; remove the setting"
    mode, hint = ("DYNAMIC", "set") if asked.queue is None else ("STATIC", "remove")
    if lacked(device, "SWITCH|PACKET_TRIMMING_QUEUE_RESOLUTION_MODE", [mode]):
        return f"the switch has no {mode.lower()} choice of queue; {hint} trimming.queue"
    queues = whole(capabilities.get("SWITCH|NUMBER_OF_UNICAST_QUEUES"))
    if queues is not None and asked.queue is not None and asked.queue >= queues:
        return f"the switch has {queues} queues; lower trimming.queue"
    return ""


def _obstacle(device: Device, profiles: Edits) -> str:
    if not profiles:
        hint = "give them one, or set qos to Managed"
        return Provisional(f"no lossy queue has a buffer profile of its own; {hint}")
    for key, entry in entries(device.found, "BUFFER_PG", *PROFILE_LISTS):
        for name in items_of(entry.get("profile") or entry.get("profile_list")):
            if Key("BUFFER_PROFILE", name) in profiles:
                return Provisional(
                    f"SONiC trims only by a profile that is for queues alone, and {key} uses "
                    f"{name}; give the lossy queues a profile of their own"
                )
    needs = {TRIMMING: [*_FIELDS]} | {key: [DISCARD_ACTION] for key in profiles}
    return next(filter(None, (irremovable(device, *need) for need in needs.items())), "")


def _adopted_profiles(device: Device) -> Edits:
    """Returns the profiles of the declared ports' lossy queues that no lossless queue shares."""
    lossy: set[str] = set()
    lossless: set[str] = set()
    for key, entry in entries(device.found, "BUFFER_QUEUE"):
        maps = lookup(device.found, Key("PORT_QOS_MAP", device.port_of(key))) or {}
        ends = _numbers(key.name.rpartition("|")[2].split("-")) or [0]
        pausing = _numbers(items_of(maps.get("pfc_enable")))
        if any(ends[0] <= priority <= ends[-1] for priority in pausing):
            lossless.update(items_of(entry.get("profile")))
        elif device.port_of(key) in device.ports:
            lossy.update(items_of(entry.get("profile")))
    found = entries(device.found, "BUFFER_PROFILE")
    return {key: entry for key, entry in found if key.name in lossy - lossless}


def _turned_off(device: Device) -> Edits:
    """Turns trimming off. No setting can be removed, so the profiles are set to drop."""
    edits: Edits = {}
    for key, entry in entries(device.found, "BUFFER_PROFILE"):
        was: Entry = {} if key.ours else device.original(key) or {}
        if entry.get(DISCARD_ACTION) == "trim" and was.get(DISCARD_ACTION) != "trim":
            edits[key] = entry | {DISCARD_ACTION: "drop"}
    if was := device.originals.get(TRIMMING) or {}:
        edits |= merged(device.found, TRIMMING, {f: was[f] for f in _FIELDS if f in was})
    return edits


def _numbers(texts: list[str]) -> list[int]:
    return [number for number in map(whole, texts) if number is not None]


PACKET_TRIMMING = Feature(
    stage="trimming",
    compile=_compile,
    tables=(TRIMMING.table,),
    setting="spec.balancing",
    fabric_fields=("balancing", "qos", "classes"),
)
