"""What ECMP hashes, and how. SONiC can change these settings, but never remove one."""

from collections.abc import Container

from railwright.common.text import listed
from railwright.compiler.device import Device
from railwright.compiler.problems import Provisional, of_setting
from railwright.configdb.config import Edits, Entry, Key, items_of, lookup, merged

HASH = Key("SWITCH_HASH", "GLOBAL")
FIELDS, ALGORITHM = "ecmp_hash", "ecmp_hash_algorithm"
PERMANENT = {FIELDS, ALGORITHM, "lag_hash", "lag_hash_algorithm"}
FIELD_LIST = "HASH|NATIVE_HASH_FIELD_LIST"

# RoCEv2 has one destination port, so the source port is all that tells queue pairs apart.
# The ingress port keeps successive tiers from making the same choice for every flow.
DEFAULT_FIELDS = ["IN_PORT", "SRC_IP", "DST_IP", "IP_PROTOCOL", "L4_SRC_PORT", "L4_DST_PORT"]

_SETTINGS = {
    FIELDS: ("hashFields", "ECMP_HASH_CAPABLE", FIELD_LIST),
    ALGORITHM: ("hashAlgorithm", "ECMP_HASH_ALGORITHM_CAPABLE", "ECMP_HASH_ALGORITHM"),
}


def compile_hashing(device: Device, dialects: Container[str] = ()) -> tuple[Edits, list[str]]:
    """The edits, and what cannot be done. The fields in `dialects` are left to them."""
    asked = device.fabric.balancing
    fields: Entry = {}
    unsupported = []
    wanted: dict[str, str | list[str] | None] = {
        FIELDS: [*(asked.hash_fields or ())],
        ALGORITHM: asked.hash_algorithm,
    }
    for name, value in wanted.items():
        if name in dialects:
            continue
        if value and (problem := _obstacle(device, name, value)):
            unsupported.append(of_setting(f"balancing.{_SETTINGS[name][0]}", problem))
        elif value := value or _unasked(device, name):
            fields[name] = value
    return merged(device.found, HASH, fields) if fields else {}, unsupported


def usable_default(device: Device) -> list[str]:
    """SONiC ignores the whole list if the ASIC lacks one field."""
    absent = lacked(device, FIELD_LIST, DEFAULT_FIELDS)
    return [field for field in DEFAULT_FIELDS if field not in absent]


def lacked(device: Device, capability: str, values: list[str]) -> list[str]:
    """Those of `values` that the switch leaves out of a list. `N/A` is a list that it lacks."""
    has = device.facts.capabilities.get(capability, "N/A")
    return [] if has == "N/A" else [value for value in values if value not in items_of(has)]


def irremovable(device: Device, key: Key, fields: list[str]) -> str:
    """Why Adopt may not write these fields of an entry from which SONiC removes nothing."""
    found = lookup(device.found, key)
    absent = [name for name in fields if name not in (found or {})]
    if device.fabric.qos == "Managed" or (found is not None and not absent):
        return ""
    what = f"{key} {', '.join(absent)}".strip()
    return Provisional(
        f"qos: Adopt adds nothing that SONiC cannot remove, such as {what}; "
        "set that once on the switch yourself, or set qos to Managed"
    )


def _obstacle(device: Device, name: str, value: str | list[str]) -> str:
    _, capable, choices = _SETTINGS[name]
    if device.facts.capabilities.get(capable) == "false":
        return f"the switch says that {capable} is false; remove the setting"
    if absent := lacked(device, choices, items_of(value)):
        has = device.facts.capabilities[choices].replace(",", ", ")
        hint = f"choose from {has}" if has else "remove the setting"
        return f"the switch does not have {listed(absent)}; {hint}"
    return irremovable(device, HASH, [name])


def _unasked(device: Device, name: str) -> str | list[str] | None:
    if name == FIELDS and device.fabric.qos == "Managed":
        usable = usable_default(device)
        return None if _obstacle(device, name, usable) else usable
    now = (lookup(device.found, HASH) or {}).get(name)
    was = (device.original(HASH) or {}).get(name)
    # Going from Managed to Adopt keeps the switch as it is, and that includes our default.
    return was if now not in (was, usable_default(device)) else None
