"""The PFC watchdog, which drops the packets of a queue that stays paused."""

import math

from railwright.compiler.device import Device
from railwright.configdb.config import Edits, Entry, Key, lookup, merged, whole

_LONGEST_POLL_MS = 1000


def compile_watchdog(device: Device) -> Edits:
    edits = device.cleared("PFC_WD")
    if not device.fabric.lossless_classes or not device.ports:
        return edits
    # SONiC's own default: polling more ports takes longer.
    timer = min(200 * math.ceil(len(device.platform.ports) / 32), _LONGEST_POLL_MS)
    shared = Key("PFC_WD", "GLOBAL")
    if (poll := whole((lookup(device.found, shared) or {}).get("POLL_INTERVAL"))) is not None:
        timer = max(timer, poll)
    else:
        edits |= merged(device.found, shared, {"POLL_INTERVAL": str(timer)})
    entry: Entry = {"action": "drop", "detection_time": str(timer), "restoration_time": str(timer)}
    return edits | {Key("PFC_WD", port): entry for port in device.pausing_ports}
