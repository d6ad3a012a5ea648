"""Steers traffic round a spine, by whichever means its routing daemon has."""

from typing import NamedTuple

from railwright.compiler.device import METADATA, keeps_frr_files, runs_frrcfgd
from railwright.compiler.markers import DRAINED, INERT
from railwright.configdb.config import Config, Edits, Key, Originals, lookup, merged


class Lever(NamedTuple):
    key: Key
    field: str

    def is_pulled(self, config: Config) -> bool:
        return (lookup(config, self.key) or {}).get(self.field) == "true"


_TRAFFIC_SHIFT = Lever(Key("BGP_DEVICE_GLOBAL", "STATE"), "tsa_enabled")
_GRACEFUL_SHUTDOWN = Lever(Key("BGP_GLOBALS", "default"), "graceful_shutdown")


def lever_of(config: Config) -> Lever | None:
    """Only bgpcfgd acts on TSA. Neither acts where the site keeps FRR's own files."""
    metadata = lookup(config, METADATA) or {}
    if keeps_frr_files(metadata):
        return None
    if runs_frrcfgd(metadata):
        return _GRACEFUL_SHUTDOWN if lookup(config, _GRACEFUL_SHUTDOWN.key) else None
    return _TRAFFIC_SHIFT if "BGP_NEIGHBOR" in config else None


def is_drained(config: Config) -> bool:
    lever = lever_of(config)
    return lever is not None and lever.is_pulled(config)


def withdraws_routes(config: Config) -> bool:
    """A graceful shutdown only makes its routes the last resort."""
    return lever_of(config) == _TRAFFIC_SHIFT


def next_to_drain(config: Config) -> Edits:
    """The marker goes first and alone, so that a drain without one is always an engineer's."""
    lever = lever_of(config)
    if lever is None or lever.is_pulled(config):
        return {}
    if lookup(config, DRAINED) is None:
        return {DRAINED: INERT}
    return merged(config, lever.key, {lever.field: "true"})


def next_to_undrain(config: Config, originals: Originals) -> Edits:
    lever = lever_of(config)
    if lookup(config, DRAINED) is None:
        return {}
    if lever is None or not lever.is_pulled(config):
        return {DRAINED: None}
    entry = {f: v for f, v in (lookup(config, lever.key) or {}).items() if f != lever.field}
    if lever == _GRACEFUL_SHUTDOWN and lever.field not in (originals.get(lever.key) or {}):
        return {lever.key: entry}
    # bgpcfgd acts on the values that it is given, and not on a field that has gone.
    return {lever.key: entry | {lever.field: "false"}}
