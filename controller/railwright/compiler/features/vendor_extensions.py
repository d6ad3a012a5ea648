"""Vendor extensions: load balancing that upstream SONiC lacks, from a Platform's templates.

A template is rendered with `active` false for its static entries, and with `active` true for those
that a job's load-balancing mode adds.
"""

from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, get_args

from railwright.api.balancing import Balancing, ExtensionName, HashField
from railwright.api.platform import PlatformSpec, VendorExtension
from railwright.api.profile import LoadBalancing
from railwright.api.switch import Peer
from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.compiler.device import Device
from railwright.compiler.features import switch_hash
from railwright.compiler.features.switch_hash import HASH
from railwright.compiler.problems import of_setting
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.config import Edits, Entry, Key, entries, items_of, lookup

PREFIX = "RW_LB_"
"""Starts the names of an extension's entries, so they are found after it is undeclared."""

_TEMPLATES = Path(__file__).parents[2] / "templates" / "dialects"
_FILES = {"Flowlet": "adaptive", "Packet": "adaptive", "QueuePair": "queue-pair"}

Fields = dict[Key, Entry]


@dataclass
class InUse:
    """The extensions in use on one switch, as the fields that they set."""

    static: Fields = field(default_factory=dict)
    modes: dict[LoadBalancing, Fields] = field(default_factory=dict)
    unsupported: list[str] = field(default_factory=list)

    @property
    def per_job(self) -> set[Key]:
        return {key for fields in self.modes.values() for key in fields}

    @property
    def keys(self) -> set[Key]:
        """The entries that they may write, in any mode."""
        return self.static.keys() | self.per_job


def in_use(device: Device) -> InUse:
    result = InUse()
    for name in device.fabric.balancing.dialects:
        if name == "QueuePair" or device.spec.role == "Leaf":
            try:
                _add(result, device, name)
            except UserError as error:
                result.unsupported.append(of_setting(f"balancing.dialects: {name}", *error.args))
    return result


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    used = in_use(device)
    edits = _static_edits(device, used, so_far.features.get("hashing", {}))
    static = so_far.with_stage(VENDOR_EXTENSIONS.stage, edits or None, used.unsupported)
    return replace(static, balancing=_modes(device, used))


def _static_edits(device: Device, used: InUse, hashed: Edits) -> Edits:
    """Returns the edits that no job changes. One entry is shared with hashing's, in `hashed`."""
    edits = _leftovers(device, used)
    edits |= {key: _over(device, key, fields) for key, fields in used.static.items()}
    shared = hashed.get(HASH) or lookup(device.found, HASH) or {}
    wanted = _without_extensions(device, shared) | used.static.get(HASH, {})
    return edits | ({HASH: wanted} if wanted != shared or HASH in edits else {})


def _modes(device: Device, used: InUse) -> dict[LoadBalancing, Edits]:
    """Returns, for each mode that the switch has, the entries that put it there from any other."""
    hashed: Edits = {key: _original(device, key) for key in sorted(used.per_job)}
    # Include what a mode refers to if it is absent, so that the Set is valid alone.
    absent = {k: f for k, f in used.static.items() if k.ours and lookup(device.found, k) is None}
    result: dict[LoadBalancing, Edits] = {"Hash": hashed}
    for mode, wanted in used.modes.items():
        result[mode] = hashed | {k: _over(device, k, f) for k, f in (absent | wanted).items()}
    return result


def tables_of(platform: PlatformSpec) -> set[str]:
    """Returns the tables that its extensions add. Raises UserError if a template is invalid."""
    return {key.table for key in _sample(platform)} - {HASH.table}


def hash_fields_of(platform: PlatformSpec) -> set[str]:
    """Returns the lists and packet fields that its extensions add to SWITCH_HASH."""
    entry = _sample(platform).get(HASH, {})
    return {*entry, *_hashed(entry)} - {*switch_hash.PERMANENT, *get_args(HashField)}


def _hashed(entry: Entry) -> list[str]:
    return sorted({name for value in entry.values() if isinstance(value, list) for name in value})


def _declared(device: Device, name: ExtensionName) -> VendorExtension | None:
    return next((each for each in device.platform.dialects if each.name == name), None)


def _add(used: InUse, device: Device, name: ExtensionName) -> None:
    extension = _declared(device, name)
    if extension is None:
        raise UserError(
            f"upstream SONiC lacks it, and the Platform for {device.spec.hwsku} does not declare "
            "it; if the image has it, add it to that Platform's dialects"
        )
    data = _data(device)
    static = _render(extension, data, active=False)
    active = {} if name == "QueuePair" else _render(extension, data, active=True)
    added = {key: fields for key, fields in active.items() if key not in static}
    if problem := _obstacle(device, static | added):
        raise UserError(problem)
    if name != "QueuePair":
        if not any(port.peer.switch for port in device.ports.values()):
            raise UserError("the leaf has no link to another Switch; declare its uplinks")
        if not added or HASH in added or active != static | added:
            raise UserError(
                "its template must add whole entries of its own when active, and change no others"
            )
    for key, fields in (static | added).items():
        existing = used.static.get(key, fields if key in static else None)
        if existing != static.get(key) or (key in static and key in used.per_job):
            raise UserError(f"another extension writes {key} differently; make the templates agree")
    used.static |= static
    if name != "QueuePair":
        used.modes[name] = added


def _obstacle(device: Device, wanted: Fields) -> str:
    profiles = [key for key, _ in entries(device.found, "ARS_PROFILE") if not key.ours]
    if profiles and any(key.table == "ARS_PROFILE" for key in wanted):
        return f"a switch holds one ARS profile, and it has {profiles[0]}; remove that first"
    if HASH not in wanted:
        return ""
    if absent := switch_hash.lacked(device, switch_hash.FIELD_LIST, _hashed(wanted[HASH])):
        return f"the switch cannot hash on {listed(absent)}; remove the extension from its Platform"
    return switch_hash.irremovable(device, HASH, [*wanted[HASH]])


def _data(device: Device) -> dict[str, Any]:
    from railwright.compiler import templated  # Jinja2 is slow to import.

    settings = _settings(device.fabric.balancing, switch_hash.usable_default(device))
    return templated.variables(device) | settings


def _settings(asked: Balancing, default_fields: list[str]) -> dict[str, Any]:
    return {
        "hashFields": asked.hash_fields or default_fields,
        "flowletIdleMicroseconds": asked.flowlet_idle_microseconds,
    }


@cache
def _built_in(name: ExtensionName) -> str:
    return (_TEMPLATES / f"{_FILES[name]}.yaml.j2").read_text()


def _render(extension: VendorExtension, data: dict[str, Any], *, active: bool) -> Fields:
    from railwright.api.template_sandbox import TemplateError
    from railwright.compiler import templated

    source = extension.template or _built_in(extension.name)
    try:
        output = templated.written(source, data | {"dialect": extension.name, "active": active})
        for key in output.entries:
            if key != HASH:
                output.check_not_reserved(key, "remove it")
            if key.ours and not key.name.startswith(PREFIX):
                raise output.error(key, "is not named as an extension's", f"start it with {PREFIX}")
    except TemplateError as error:
        raise UserError(f"its template in the Platform: {error}") from None
    return output.entries


def _sample(platform: PlatformSpec) -> Fields:
    """Returns all that its extensions write, on a leaf with one port of each kind."""
    peers = Peer(node="n", nic="n", rail=0), Peer(switch="s", port="Ethernet0"), Peer(external="e")
    ports = [
        {"name": f"Ethernet{index}", "speedGbps": 400, "peer": asdict(peer)}
        for index, peer in enumerate(peers)
    ]
    data = {"name": "leaf", "role": "Leaf", "hwsku": platform.hwsku, "labels": {}, "ports": ports}
    data |= _settings(Balancing(), switch_hash.DEFAULT_FIELDS)
    fields: Fields = {}
    for extension in platform.dialects:
        fields |= _render(extension, data, active=True)
    return fields


def _references(entry: Entry | None) -> set[str]:
    names = (name for value in (entry or {}).values() for name in items_of(value))
    return {name for name in names if name.startswith(PREFIX)}


def _original(device: Device, key: Key) -> Entry | None:
    """Returns an entry's original. One that refers to ours came from `render`, so is None."""
    was = device.original(key)
    return None if key.ours or _references(was) else was


def _over(device: Device, key: Key, fields: Entry) -> Entry:
    return (_original(device, key) or {}) | fields


def _leftovers(device: Device, used: InUse) -> Edits:
    """Removes unwanted entries: bindings a Set before their targets, as a Set has no order."""
    tables = device.found.items()
    ours = [Key(table, name) for table, rows in tables for name in rows if name.startswith(PREFIX)]
    if not ours:
        return {}
    wanted = used.keys
    unwanted = [key for key in ours if key not in wanted]
    going = {key.name for key in unwanted}
    bindings = [
        key
        for key, entry in entries(device.found)
        if not key.ours and (names := _references(entry)) and (key not in wanted or names & going)
    ]
    return {key: _original(device, key) for key in bindings or unwanted}


def _without_extensions(device: Device, entry: Entry) -> Entry:
    """Returns SWITCH_HASH without an extension's fields, which the proposal makes removable."""
    extension = _declared(device, "QueuePair")
    if HASH not in device.originals or extension is None:
        return entry
    try:
        added = _render(extension, _data(device), active=False).get(HASH, {}).keys()
    except UserError:
        return entry  # `in_use` reports it, if the Fabric asks for the extension.
    was, removable = device.original(HASH) or {}, added - switch_hash.PERMANENT
    kept = {name: value for name, value in entry.items() if name not in removable}
    return kept | {name: value for name, value in was.items() if name in removable}


VENDOR_EXTENSIONS = Feature(stage="dialects", compile=_compile, fabric_fields=("balancing",))
