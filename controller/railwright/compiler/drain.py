"""Drains traffic from a spine, by whichever means its routing daemon has."""

from typing import NamedTuple

from railwright.compiler.device import keeps_frr_files, runs_frrcfgd
from railwright.compiler.markers import DRAINED, INERT
from railwright.configdb.config import Config, Edits, Key, Originals, lookup, merged, metadata_of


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


def is_drained(config: Config) -> bool:
    control = drain_field(config)
    return control is not None and control.is_set(config)


def withdraws_routes(config: Config) -> bool:
    """Whether draining withdraws routes. A graceful shutdown only makes them the last resort."""
    return drain_field(config) == _TRAFFIC_SHIFT


def next_to_drain(config: Config) -> Edits:
    """Returns a drain's next Set. The marker goes first, so an unmarked drain is a person's."""
    control = drain_field(config)
    if control is None or control.is_set(config):
        return {}
    if lookup(config, DRAINED) is None:
        return {DRAINED: INERT}
    return merged(config, control.key, {control.field: "true"})


def next_to_undrain(config: Config, originals: Originals) -> Edits:
    control = drain_field(config)
    if lookup(config, DRAINED) is None:
        return {}
    if control is None or not control.is_set(config):
        return {DRAINED: None}
    entry = {f: v for f, v in (lookup(config, control.key) or {}).items() if f != control.field}
    if control == _GRACEFUL_SHUTDOWN and control.field not in (originals.get(control.key) or {}):
        return {control.key: entry}
    # bgpcfgd ignores a removed field, so it must be set to false.
    return {control.key: entry | {control.field: "false"}}
