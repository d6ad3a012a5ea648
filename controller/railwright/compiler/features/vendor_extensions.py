"""Load balancing that upstream SONiC has not merged, from templates that a Platform declares.

A template is rendered with `active` false for what stands on the switch, and with it true for
what a job's mode adds.
"""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, get_args

from railwright.api.balancing import Balancing, DialectName, HashField
from railwright.api.platform import Dialect, PlatformSpec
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
"""Marks a dialect's entries, so that they are found even once no Platform declares it."""

_TEMPLATES = Path(__file__).parents[2] / "templates" / "dialects"
_FILES = {"Flowlet": "adaptive", "Packet": "adaptive", "QueuePair": "queue-pair"}

Fields = dict[Key, Entry]


@dataclass
class Spoken:
    """The dialects in use on one switch, as the fields that they set."""

    standing: Fields = field(default_factory=dict)
    modes: dict[LoadBalancing, Fields] = field(default_factory=dict)
    unsupported: list[str] = field(default_factory=list)

    @property
    def following_jobs(self) -> set[Key]:
        return {key for fields in self.modes.values() for key in fields}


def spoken(device: Device) -> Spoken:
    result = Spoken()
    for name in device.fabric.balancing.dialects:
        if name == "QueuePair" or device.spec.role == "Leaf":
            try:
                _add(result, device, name)
            except UserError as error:
                result.unsupported.append(of_setting(f"balancing.dialects: {name}", *error.args))
    return result


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    used = spoken(device)
    edits = _static_edits(device, used, so_far.features.get("hashing", {}))
    static = so_far.with_stage(VENDOR_EXTENSIONS.stage, edits or None, used.unsupported)
    return replace(static, balancing=_modes(device, used))


def _static_edits(device: Device, used: Spoken, hashed: Edits) -> Edits:
    """What does not follow jobs. It shares an entry with hashing, so it builds on `hashed`."""
    edits = _left_over(device, used)
    edits |= {key: _over(device, key, fields) for key, fields in used.standing.items()}
    shared = hashed.get(HASH) or lookup(device.found, HASH) or {}
    wanted = _without_dialects(device, shared) | used.standing.get(HASH, {})
    return edits | ({HASH: wanted} if wanted != shared or HASH in edits else {})


def _modes(device: Device, used: Spoken) -> dict[LoadBalancing, Edits]:
    """Returns, for each mode that the switch has, the entries that put it there from any other."""
    hashed: Edits = {key: _original(device, key) for key in sorted(used.following_jobs)}
    # What a mode refers to goes along if it is not there yet, so that the Set is valid alone.
    absent = {k: f for k, f in used.standing.items() if k.ours and lookup(device.found, k) is None}
    result: dict[LoadBalancing, Edits] = {"Hash": hashed}
    for mode, wanted in used.modes.items():
        result[mode] = hashed | {k: _over(device, k, f) for k, f in (absent | wanted).items()}
    return result


def keys_of(device: Device) -> set[Key]:
    """The entries that the dialects in use may write, in any mode."""
    used = spoken(device)
    return used.standing.keys() | used.following_jobs


def tables_of(platform: PlatformSpec) -> set[str]:
    """The tables that its dialects add. Raises UserError if a template is faulty."""
    return {key.table for key in _sample(platform)} - {HASH.table}


def hash_fields_of(platform: PlatformSpec) -> set[str]:
    """What its dialects add to SWITCH_HASH: lists, and packet fields. Raises as `tables_of`."""
    entry = _sample(platform).get(HASH, {})
    return {*entry, *_hashed(entry)} - {*switch_hash.PERMANENT, *get_args(HashField)}


def _hashed(entry: Entry) -> list[str]:
    return sorted({name for value in entry.values() if isinstance(value, list) for name in value})


def _declared(device: Device, name: DialectName) -> Dialect | None:
    return next((dialect for dialect in device.platform.dialects if dialect.name == name), None)


def _add(used: Spoken, device: Device, name: DialectName) -> None:
    dialect = _declared(device, name)
    if dialect is None:
        raise UserError(
            f"upstream SONiC lacks it, and the Platform for {device.spec.hwsku} does not declare "
            "it; if the image has it, add it to that Platform's dialects"
        )
    data = _data(device)
    standing = _render(dialect, data, active=False)
    active = {} if name == "QueuePair" else _render(dialect, data, active=True)
    added = {key: fields for key, fields in active.items() if key not in standing}
    if problem := _obstacle(device, standing | added):
        raise UserError(problem)
    if name != "QueuePair":
        if not any(port.peer.switch for port in device.ports.values()):
            raise UserError("the leaf has no link to another Switch; declare its uplinks")
        if not added or HASH in added or active != standing | added:
            raise UserError(
                "its template must add whole entries of its own when active, and change no others"
            )
    for key, fields in (standing | added).items():
        stands = used.standing.get(key, fields if key in standing else None)
        if stands != standing.get(key) or (key in standing and key in used.following_jobs):
            raise UserError(f"another dialect writes {key} differently; make the templates agree")
    used.standing |= standing
    if name != "QueuePair":
        used.modes[name] = added


def _obstacle(device: Device, wanted: Fields) -> str:
    profiles = [key for key, _ in entries(device.found, "ARS_PROFILE") if not key.ours]
    if profiles and any(key.table == "ARS_PROFILE" for key in wanted):
        return f"a switch holds one ARS profile, and it has {profiles[0]}; remove that first"
    if HASH not in wanted:
        return ""
    if absent := switch_hash.lacked(device, switch_hash.FIELD_LIST, _hashed(wanted[HASH])):
        return f"the switch cannot hash on {listed(absent)}; remove the dialect from its Platform"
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
def _built_in(name: DialectName) -> str:
    return (_TEMPLATES / f"{_FILES[name]}.yaml.j2").read_text()


def _render(dialect: Dialect, data: dict[str, Any], *, active: bool) -> Fields:
    from railwright.api.template_sandbox import TemplateError
    from railwright.compiler import templated

    source = dialect.template or _built_in(dialect.name)
    try:
        output = templated.written(source, data | {"dialect": dialect.name, "active": active})
        for key in output.entries:
            if key != HASH:
                output.check_not_reserved(key, "remove it")
            if key.ours and not key.name.startswith(PREFIX):
                raise output.error(key, "is not named as a dialect's", f"start it with {PREFIX}")
    except TemplateError as error:
        raise UserError(f"its template in the Platform: {error}") from None
    return output.entries


def _sample(platform: PlatformSpec) -> Fields:
    """Everything that its dialects write, on a leaf with one port of each kind."""
    peers = (
        Peer(node="n", nic="n", rail=0),
        Peer(switch="s", port="Ethernet0"),
        Peer(external="e"),
    )
    ports = [
        {"name": f"Ethernet{index}", "speedGbps": 400, "peer": peer.model_dump()}
        for index, peer in enumerate(peers)
    ]
    data = {"name": "leaf", "role": "Leaf", "hwsku": platform.hwsku, "labels": {}, "ports": ports}
    fields: Fields = {}
    for dialect in platform.dialects:
        fields |= _render(
            dialect, data | _settings(Balancing(), switch_hash.DEFAULT_FIELDS), active=True
        )
    return fields


def _references(entry: Entry | None) -> set[str]:
    names = (name for value in (entry or {}).values() for name in items_of(value))
    return {name for name in names if name.startswith(PREFIX)}


def _original(device: Device, key: Key) -> Entry | None:
    """An original that refers to our entries came from `render`, so there was none."""
    was = device.original(key)
    return None if key.ours or _references(was) else was


def _over(device: Device, key: Key, fields: Entry) -> Entry:
    return (_original(device, key) or {}) | fields


def _left_over(device: Device, used: Spoken) -> Edits:
    """Bindings go in a Set before what they refer to: a Set's order is not ours to choose."""
    tables = device.found.items()
    ours = [Key(table, name) for table, rows in tables for name in rows if name.startswith(PREFIX)]
    if not ours:
        return {}
    wanted = used.standing.keys() | used.following_jobs
    unwanted = [key for key in ours if key not in wanted]
    going = {key.name for key in unwanted}
    bindings = [
        key
        for key, entry in entries(device.found)
        if not key.ours and (names := _references(entry)) and (key not in wanted or names & going)
    ]
    return {key: _original(device, key) for key in bindings or unwanted}


def _without_dialects(device: Device, entry: Entry) -> Entry:
    """SWITCH_HASH without what a declared dialect added. The proposal lets those fields go."""
    dialect = _declared(device, "QueuePair")
    if HASH not in device.originals or dialect is None:
        return entry
    try:
        added = _render(dialect, _data(device), active=False).get(HASH, {}).keys()
    except UserError:
        return entry  # `spoken` reports it, if the Fabric asks for the dialect.
    was, removable = device.original(HASH) or {}, added - switch_hash.PERMANENT
    kept = {name: value for name, value in entry.items() if name not in removable}
    return kept | {name: value for name, value in was.items() if name in removable}


VENDOR_EXTENSIONS = Feature(stage="dialects", compile=_compile, fabric_fields=("balancing",))
