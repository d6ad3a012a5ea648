"""The SWITCH_HASH entry and the capability checks that the load-balancing features share."""

from railwright.compiler.device import Device
from railwright.compiler.problems import Provisional
from railwright.configdb.config import Key, items_of, lookup

HASH = Key("SWITCH_HASH", "GLOBAL")
FIELDS, ALGORITHM = "ecmp_hash", "ecmp_hash_algorithm"
PERMANENT = {FIELDS, ALGORITHM, "lag_hash", "lag_hash_algorithm"}
FIELD_LIST = "HASH|NATIVE_HASH_FIELD_LIST"

# RoCEv2 has one destination port, so the source port is all that tells queue pairs apart.
# The ingress port keeps successive tiers from making the same choice for every flow.
DEFAULT_FIELDS = ["IN_PORT", "SRC_IP", "DST_IP", "IP_PROTOCOL", "L4_SRC_PORT", "L4_DST_PORT"]


def usable_default(device: Device) -> list[str]:
    """Returns the default fields that the ASIC has. SONiC ignores a list with any other."""
    absent = lacked(device, FIELD_LIST, DEFAULT_FIELDS)
    return [field for field in DEFAULT_FIELDS if field not in absent]


def lacked(device: Device, capability: str, values: list[str]) -> list[str]:
    """Returns the values that a capability list omits. None are missing if it is `N/A`."""
    has = device.facts.capabilities.get(capability, "N/A")
    return [] if has == "N/A" else [value for value in values if value not in items_of(has)]


def irremovable(device: Device, key: Key, fields: list[str]) -> str:
    """Returns why `qos: Adopt` may not add these fields, which SONiC could never remove."""
    found = lookup(device.found, key)
    absent = [name for name in fields if name not in (found or {})]
    if device.fabric.qos == "Managed" or (found is not None and not absent):
        return ""
    what = f"{key} {', '.join(absent)}".strip()
    return Provisional(
        f"qos: Adopt adds nothing that SONiC cannot remove, such as {what}; "
        "set that once on the switch yourself, or set qos to Managed"
    )
