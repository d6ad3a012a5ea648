"""How long SONiC's updater would take.

The constants are fitted to runs of that updater against an in-memory database, on a 2.6 GHz
server core, for a 64-port leaf. A switch's own processor is likely to be slower.
"""

from collections.abc import Sequence

from railwright.lab.twin.config import Changes, Config, diff, is_up, lookup
from railwright.lab.twin.release import Release
from railwright.lab.twin.sorter import PORT_BOUND

MOVE_SECONDS = 1.0
"""202605 sleeps this long after a move. Earlier releases dump the database twice instead."""

SET_LIMIT_SECONDS = 600
"""The gNMI server waits this long for the updater."""


def sort_seconds(
    release: Release, config: Config, target: Config, moves: Sequence[Changes]
) -> float:
    live_ports = set()
    edited_fields = 0
    for (table, key), new in diff(config, target).items():
        port = key.partition("|")[0]
        if table in PORT_BOUND and is_up(lookup(config, "PORT", port)):
            live_ports.add(port)
        elif new is not None and (old := lookup(config, table, key)) is not None:
            edited_fields += sum(old.get(field) != new.get(field) for field in old | new)
    # Every port's changes are tried, and rejected, before each port goes down.
    flaps = 0.45 * len(live_ports) ** 2 + 1.5 * len(live_ports)
    per_move = 0.2 if release.batches_moves else 0.35
    return max(flaps, per_move * len(moves)) + 0.1 * edited_fields
