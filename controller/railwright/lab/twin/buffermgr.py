"""Simulates buffermgrd (traditional model), which also writes BUFFER_PG and BUFFER_PROFILE."""

from collections.abc import Mapping
from itertools import groupby

from railwright.lab.twin.asics import is_nvidia
from railwright.lab.twin.config import Changes, Config, Entry, is_up, lookup, metadata, text
from railwright.lab.twin.release import Release

HeadroomRows = Mapping[tuple[str, str], Mapping[str, str]]
"""A profile's fields by speed and cable length, such as ("400000", "5m")."""

_POOL = "ingress_lossless_pool"
_COLUMNS = ("size", "xon", "xoff", "dynamic_th", "xon_offset")


def parse_headroom_rows(lookup_ini: str) -> HeadroomRows:
    """Reads the text of a hwsku's pg_profile_lookup.ini."""
    rows = (line.partition("#")[0].split() for line in lookup_ini.splitlines())
    return {(row[0], row[1]): dict(zip(_COLUMNS, row[2:], strict=False)) for row in rows if row}


class BufferManager:
    def __init__(self, release: Release, rows: HeadroomRows) -> None:
        self._release = release
        self._rows = rows

    def react(self, before: Config, after: Config, changes: Changes) -> Changes:
        """Returns what the daemon writes in response to the changes."""
        ports: list[str] = []
        for (table, key), entry in changes.items():
            old = lookup(before, table, key)
            if table == "PORT" or (
                table == "PORT_QOS_MAP" and text(old, "pfc_enable") != text(entry, "pfc_enable")
            ):
                ports.append(key)
            elif table == "CABLE_LENGTH" and self._release.follows_cable_length:
                ports += [port for port in entry or () if text(old, port) != text(entry, port)]
        writes: Changes = {}
        for port in dict.fromkeys(ports):
            writes |= self._lossless_groups(after, port)
        return {at: entry for at, entry in writes.items() if entry != lookup(after, *at)}

    def _lossless_groups(self, config: Config, name: str) -> Changes:
        port = lookup(config, "PORT", name)
        lengths = (text(cables, name) for cables in config.get("CABLE_LENGTH", {}).values())
        length = next(filter(None, lengths), "0m")
        priorities = text(lookup(config, "PORT_QOS_MAP", name), "pfc_enable")
        if port is None or length == "0m" or not priorities:
            return {}
        speed = text(port, "speed")
        profile = f"pg_lossless_{speed}_{length}_profile"
        groups = [("BUFFER_PG", f"{name}|{run}") for run in _runs(priorities)]
        if not is_up(port) and is_nvidia(metadata(config, "hwsku")):
            return {pg: None for pg in groups if text(lookup(config, *pg), "profile") == profile}
        row = self._rows.get((speed, length))
        if row is None or lookup(config, "BUFFER_POOL", _POOL) is None:
            return {}
        # The daemon never corrects an existing profile, but it overwrites the groups' bindings.
        generated: Entry = {"pool": _POOL, **row}
        entry = lookup(config, "BUFFER_PROFILE", profile) or generated
        writes: Changes = {("BUFFER_PROFILE", profile): entry}
        return writes | {pg: {"profile": profile} for pg in groups}


def _runs(priorities: str) -> list[str]:
    """Joins consecutive priorities into ranges: 2,3,4,6 gives 2-4 and 6."""
    ordered = sorted({int(word) for word in priorities.split(",") if word.isdecimal()})
    runs = ([p for _, p in run] for _, run in groupby(enumerate(ordered), lambda n: n[1] - n[0]))
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
