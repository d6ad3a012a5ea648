"""A switch's simulated time, which advances only while traffic is simulated."""

from collections.abc import Callable


class Clock:
    def __init__(self) -> None:
        self.seconds = 0.0
        self.epoch_ns: int | None = None
        """The Unix time of second 0. While it is None, the gNMI server uses the real clock."""
        self.listeners: set[Callable[[], object]] = set()
        """Called when time has passed, and at a restart."""

    def wake(self) -> None:
        for listener in list(self.listeners):
            listener()
