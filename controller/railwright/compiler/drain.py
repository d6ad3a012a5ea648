"""Drains traffic from a spine, by whichever means its routing daemon has."""

from typing import NamedTuple

from railwright.compiler.device import keeps_frr_files, runs_frrcfgd
from railwright.compiler.markers import DRAINED, INERT
from railwright.configdb.config import (
    Config,
    Edits,
    Entry,
    Key,
    Originals,
    lookup,
    merged,
    metadata_of,
)
from railwright.configdb.vrfs import marked_vrfs
from railwright.topology.topology import Topology


class DrainField(NamedTuple):
    key: Key
    field: str

    def is_set(self, config: Config) -> bool:
        return (lookup(config, self.key) or {}).get(self.field) == "true"


_TRAFFIC_SHIFT = DrainField(Key("BGP_DEVICE_GLOBAL", "STATE"), "tsa_enabled")
_GRACEFUL_SHUTDOWN = DrainField(Key("BGP_GLOBALS", "default"), "graceful_shutdown")


def drain_field(config: Config) -> DrainField | None:
    """Returns the field that drains this switch, if it has one.

    Only bgpcfgd acts on TSA, and neither daemon acts if the site keeps FRR's own files.
    """
    metadata = metadata_of(config)
    if keeps_frr_files(metadata):
        return None
    if runs_frrcfgd(metadata):
        return _GRACEFUL_SHUTDOWN if lookup(config, _GRACEFUL_SHUTDOWN.key) else None
    return _TRAFFIC_SHIFT if "BGP_NEIGHBOR" in config else None


def drain_fields(config: Config) -> list[DrainField]:
    """Returns that field, and then the same field of each VRF's own BGP instance."""
    control = drain_field(config)
    if control != _GRACEFUL_SHUTDOWN:
        return [control] if control else []
    table, vrfs = control.key.table, sorted(config[control.key.table].keys() - {control.key.name})
    return [control, *(control._replace(key=Key(table, vrf)) for vrf in vrfs)]


def _needed(topology: Topology, config: Config) -> list[DrainField]:
    """Returns the fields that a drain sets. A VRF that is no tenant's is left to the site."""
    controls = drain_fields(config)
    tenants = marked_vrfs(config).union(vrf.name for vrf in topology.vrfs.values())
    return controls[:1] + [control for control in controls[1:] if control.key.name in tenants]


def is_default_vrf_drained(config: Config) -> bool:
    control = drain_field(config)
    return control is not None and control.is_set(config)


def is_drained(topology: Topology, config: Config) -> bool:
    controls = _needed(topology, config)
    return bool(controls) and all(control.is_set(config) for control in controls)


def left_by_hand(topology: Topology, config: Config) -> list[Key]:
    """Returns the instances that a person's drain has missed. They are that person's to set."""
    if not is_default_vrf_drained(config) or lookup(config, DRAINED) is not None:
        return []
    return [control.key for control in _needed(topology, config) if not control.is_set(config)]


def withdraws_routes(config: Config) -> bool:
    """Whether draining withdraws routes. A graceful shutdown only makes them the last resort."""
    return drain_field(config) == _TRAFFIC_SHIFT


def next_to_drain(topology: Topology, config: Config) -> Edits:
    """Returns a drain's next Set. The marker goes first, so an unmarked drain is a person's."""
    unset = [control for control in _needed(topology, config) if not control.is_set(config)]
    if not unset or left_by_hand(topology, config):
        return {}
    if lookup(config, DRAINED) is None:
        return {DRAINED: INERT}
    edits: Edits = {}
    for control in unset:
        edits |= merged(config, control.key, {control.field: "true"})
    return edits


def with_new_instances_drained(config: Config, edits: Edits) -> Edits:
    """Keeps a VRF that is added during Railwright's drain from drawing traffic to the switch."""
    if lookup(config, DRAINED) is None or not _GRACEFUL_SHUTDOWN.is_set(config):
        return edits
    table, field = _GRACEFUL_SHUTDOWN.key.table, _GRACEFUL_SHUTDOWN.field
    new = (key for key in edits if key.table == table and lookup(config, key) is None)
    return edits | {key: entry | {field: "true"} for key in new if (entry := edits[key])}


def next_to_undrain(topology: Topology, config: Config, originals: Originals) -> Edits:
    """Returns the next Set. A VRF that the site had drained before stays so.

    The default VRF is last, since without its original the others' must have been lost too.
    """
    if lookup(config, DRAINED) is None:
        return {}
    main = drain_field(config)
    controls = [control for control in drain_fields(config) if control.is_set(config)]
    is_unrecorded = main in controls and controls[0].key not in originals
    presumed = _needed(topology, config) if is_unrecorded else []
    vrfs = [c for c in controls if c != main and (c in presumed or _was_unset(c, originals))]
    due = vrfs or [control for control in controls if control == main]
    return {control.key: _lifted(control, config, originals) for control in due} or {DRAINED: None}


def _was_unset(control: DrainField, originals: Originals) -> bool:
    return control.key in originals and (originals[control.key] or {}).get(control.field) != "true"


def _lifted(control: DrainField, config: Config, originals: Originals) -> Entry:
    entry = {f: v for f, v in (lookup(config, control.key) or {}).items() if f != control.field}
    if control != _TRAFFIC_SHIFT and control.field not in (originals.get(control.key) or {}):
        return entry
    # bgpcfgd ignores a removed field, so it must be set to false.
    return entry | {control.field: "false"}
