"""Splits a base change into Sets that are each valid alone and end well inside the time limit."""

from dataclasses import dataclass

from railwright.api.faults import listed
from railwright.compiler.base import PROFILES, Base
from railwright.configdb.config import Config, Edits, Entry, Key, missing, natural
from railwright.configdb.limits import PORT_BOUND, interrupted

# The updater's sort is quadratic in live ports: 8 take about a minute, and 32 outlast the 600 s
# that the gNMI server waits.
PORTS_PER_SET = 8


@dataclass(frozen=True)
class Section:
    """What one concern still lacks on one switch."""

    name: str
    edits: Edits
    needs_reload: str
    interrupts: frozenset[str]

    def first_set(self) -> Edits:
        phase = min(_phase(key, entry) for key, entry in self.edits.items())
        edits = {key: entry for key, entry in self.edits.items() if _phase(key, entry) == phase}
        if phase != _BINDINGS:
            return edits
        ports = sorted({key.port for key in edits}, key=natural)[:PORTS_PER_SET]
        return {key: entry for key, entry in edits.items() if key.port in ports}


_PORTS, _DEFINITIONS, _BINDINGS, _LEFTOVERS = range(4)


def _phase(key: Key, entry: Entry | None) -> int:
    if key.table == "PORT":
        return _PORTS  # Alone, since the buffer daemon reacts to it by writing CONFIG_DB.
    if key.table in PORT_BOUND or (key.table == "PFC_WD" and key.name != "GLOBAL"):
        return _BINDINGS
    return _LEFTOVERS if entry is None and key.table in PROFILES else _DEFINITIONS


def unfinished(base: Base, config: Config) -> list[Section]:
    sections = []
    for name, wanted in base.sections.items():
        edits = missing(config, wanted)
        reasons = [
            f"DEVICE_METADATA {field} is read only at start-up"
            for field in base.modes.get(name, ())
        ]
        if base.updater:
            reasons += base.updater.needs_reload(config, edits)
        if edits or reasons:
            interrupts = frozenset(interrupted(config, edits))
            sections.append(Section(name, edits, listed(reasons, 2), interrupts))
    return sections
