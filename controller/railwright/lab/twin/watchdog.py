"""Simulates the PFC watchdog: which queues it watches, and when it detects or clears a storm."""

from collections.abc import Iterable
from dataclasses import dataclass

from railwright.lab.twin.config import Changes, Config, Entry, integer, lookup, numbers, text


@dataclass(slots=True)
class Watch:
    action: str = "drop"
    detection_seconds: float = 0.0
    restoration_seconds: float = 0.0
    is_stormed: bool = False
    detected: int = 0
    restored: int = 0
    dropped_packets: float = 0.0
    # How long the queue's pause state has disagreed with `is_stormed`.
    waited: float = 0.0

    def seconds_left(self) -> float:
        timer = self.restoration_seconds if self.is_stormed else self.detection_seconds
        return max(timer - self.waited, 0.0)

    def flip(self) -> None:
        self.is_stormed, self.waited = not self.is_stormed, 0.0
        self.detected += self.is_stormed
        self.restored += not self.is_stormed

    def fields(self) -> tuple[tuple[str, str], ...]:
        """Returns the watchdog's fields for the queue's hash in COUNTERS."""
        entry = {
            "PFC_WD_STATUS": "stormed" if self.is_stormed else "operational",
            "PFC_WD_ACTION": self.action,
            "PFC_WD_QUEUE_STATS_DEADLOCK_DETECTED": str(self.detected),
            "PFC_WD_QUEUE_STATS_DEADLOCK_RESTORED": str(self.restored),
        }
        if self.detected:
            entry["PFC_WD_QUEUE_STATS_TX_DROPPED_PACKETS"] = str(int(self.dropped_packets))
        return tuple(entry.items())


class Watchdog:
    """Like orchagent, reads `pfcwd_sw_enable` only when a port's PFC_WD entry is written."""

    def __init__(self) -> None:
        self.queues: dict[tuple[str, int], Watch] = {}
        # Entries of ports with no priority to watch, which orchagent keeps retrying.
        self._retried: dict[str, Entry] = {}

    def notice(self, config: Config, changes: Changes) -> None:
        for (table, port), timers in changes.items():
            if table == "PFC_WD" and timers is None:
                self._retried.pop(port, None)
                self.queues = {q: watch for q, watch in self.queues.items() if q[0] != port}
            elif table == "PFC_WD" and timers is not None and port != "GLOBAL":
                self._retried[port] = timers
        for port in [*self._retried]:
            if indices := numbers(lookup(config, "PORT_QOS_MAP", port), "pfcwd_sw_enable"):
                self._register(port, indices, self._retried.pop(port))

    def _register(self, port: str, indices: Iterable[int], timers: Entry) -> None:
        """Starts watching queues. One that is already watched keeps its state and action."""
        for index in indices:
            watch = self.queues.setdefault((port, index), Watch(text(timers, "action") or "drop"))
            watch.detection_seconds = integer(timers, "detection_time", 200) / 1000
            # With no restoration time, a queue stays stormed.
            restoration = integer(timers, "restoration_time", 0) or float("inf")
            watch.restoration_seconds = restoration / 1000
