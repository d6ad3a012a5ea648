"""ECMP's hash fields and algorithm. SONiC can change these settings, but never remove one."""

from collections.abc import Container

from railwright.common.text import listed
from railwright.compiler.device import Device
from railwright.compiler.features import switch_hash, vendor_extensions
from railwright.compiler.features.switch_hash import ALGORITHM, FIELD_LIST, FIELDS, HASH
from railwright.compiler.problems import of_setting
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.config import Edits, Entry, items_of, lookup, merged

_SETTINGS = {
    FIELDS: ("hashFields", "ECMP_HASH_CAPABLE", FIELD_LIST),
    ALGORITHM: ("hashAlgorithm", "ECMP_HASH_ALGORITHM_CAPABLE", "ECMP_HASH_ALGORITHM"),
}


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    extended = vendor_extensions.in_use(device).static.get(HASH, {})
    edits, unsupported = compile_hashing(device, extended)
    return so_far.with_stage(HASHING.stage, edits or None, unsupported)


def compile_hashing(device: Device, extended: Container[str] = ()) -> tuple[Edits, list[str]]:
    """Returns the edits and what is unsupported. It skips the fields in `extended`."""
    asked = device.fabric.balancing
    fields: Entry = {}
    unsupported = []
    wanted: dict[str, str | list[str] | None] = {
        FIELDS: [*(asked.hash_fields or ())],
        ALGORITHM: asked.hash_algorithm,
    }
    for name, value in wanted.items():
        if name in extended:
            continue
        if value and (problem := _obstacle(device, name, value)):
            unsupported.append(of_setting(f"balancing.{_SETTINGS[name][0]}", problem))
        elif value := value or _default(device, name):
            fields[name] = value
    return merged(device.found, HASH, fields) if fields else {}, unsupported


def _obstacle(device: Device, name: str, value: str | list[str]) -> str:
    _, capable, choices = _SETTINGS[name]
    if device.facts.capabilities.get(capable) == "false":
        return f"the switch says that {capable} is false; remove the setting"
    if absent := switch_hash.lacked(device, choices, items_of(value)):
        has = device.facts.capabilities[choices].replace(",", ", ")
        hint = f"choose from {has}" if has else "remove the setting"
        return f"the switch does not have {listed(absent)}; {hint}"
    return switch_hash.irremovable(device, HASH, [name])


def _default(device: Device, name: str) -> str | list[str] | None:
    if name == FIELDS and device.fabric.qos == "Managed":
        usable = switch_hash.usable_default(device)
        return None if _obstacle(device, name, usable) else usable
    now = (lookup(device.found, HASH) or {}).get(name)
    was = (device.original(HASH) or {}).get(name)
    # Going from Managed to Adopt keeps the switch as it is, and that includes our default.
    return was if now not in (was, switch_hash.usable_default(device)) else None


HASHING = Feature(
    stage="hashing",
    compile=_compile,
    tables=(HASH.table,),
    setting="spec.balancing",
    fabric_fields=("balancing", "qos"),
)
