"""Managed QoS as a whole, compiled once for all the switches whose QoS inputs are equal.

QoS is most of the static configuration, and rarely differs within a tier. The modules are given
only the inputs that are compared, so one that came to need more would fail on every switch, and not
on some.
"""

from dataclasses import replace
from typing import NamedTuple

from railwright.compiler.device import METADATA, Device
from railwright.compiler.features.qos import buffers, maps, shared_profiles, voq, watchdog
from railwright.compiler.features.qos.budget import over_budget
from railwright.compiler.features.qos.leftovers import PROFILES, unused
from railwright.compiler.features.qos.shared_profiles import SharedProfiles
from railwright.compiler.markers import is_marker
from railwright.compiler.recent import Recent
from railwright.configdb.config import NO_FIELDS, Config, Edits, Key
from railwright.configdb.limits import PORT_BOUND

_TABLES = (
    *PROFILES,
    *PORT_BOUND,
    *("BUFFER_POOL", "CABLE_LENGTH", "DEFAULT_LOSSLESS_BUFFER_PARAMETER", "PFC_WD"),
)


class Lossless(NamedTuple):
    """The result, which is shared between switches and so must not be mutated."""

    problem: str
    edits: Edits
    shared_profiles: SharedProfiles


_recent = Recent[Lossless]()


def compile_lossless(device: Device) -> Lossless:
    if device.platform.voq or device.spec.chassis or "SYSTEM_PORT" in device.found:
        return _compile(device)  # Its queue keys contain its host name, so nothing is shared.
    own = _only_qos(device)
    inputs = _declared(device), own.facts, own.found, own.originals
    return _recent.get(inputs, lambda: _compile(own))


def _only_qos(device: Device) -> Device:
    whole, model = device.found, device.metadata.get("buffer_model", "")
    found: Config = {table: whole[table] for table in _TABLES if table in whole}
    schedulers = found.get("SCHEDULER", {}).items()
    found |= {
        METADATA.table: {METADATA.name: {"buffer_model": model}},
        "PORT": dict.fromkeys(whole.get("PORT", {}), NO_FIELDS),
        "SCHEDULER": {n: e for n, e in schedulers if not is_marker(Key("SCHEDULER", n))},
    }
    originals = {key: was for key, was in device.originals.items() if key.table in _TABLES}
    facts = replace(device.facts, capabilities={}, rule_capacity=None)
    return Device(device.topology, device.name, found, originals, facts)


def _declared(device: Device) -> object:
    """Returns all that QoS reads from the resources."""
    headroom = device.topology.headroom_inputs(device.name)
    return headroom, device.spec.sonic_version, device.hardware, device.fabric


def _compile(device: Device) -> Lossless:
    if problem := buffers.lacking(device) or over_budget(device):
        return Lossless(problem, {}, {})
    remote_shared_profiles, remote_queues = voq.remote_queues(device)
    tunable = {**remote_shared_profiles, **shared_profiles.shared_profiles_of(device)}
    wanted = (
        shared_profiles.compile_shared_profiles(device, tunable)
        | maps.compile_qos(device)
        | buffers.compile_buffers(device)
        | watchdog.compile_watchdog(device)
        | remote_queues
    )
    return Lossless("", unused(device, wanted) | wanted, tunable)
