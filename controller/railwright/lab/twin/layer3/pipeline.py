"""Joins the daemons, and lets them advance one task at a time or all the way."""

from random import Random
from typing import Any

from railwright.lab.twin import links
from railwright.lab.twin.config import Changes, Config
from railwright.lab.twin.layer3.intfmgr import InterfaceManager
from railwright.lab.twin.layer3.orchagent import Orchagent
from railwright.lab.twin.layer3.tasks import Tasks
from railwright.lab.twin.layer3.zebra import Hop, RouteKey, local_routes
from railwright.lab.twin.meters import is_polled


class Pipeline:
    def __init__(self, shuffle: Random | None) -> None:
        self.asic = Orchagent()
        self.kernel = InterfaceManager(self.asic)
        self._shuffle = shuffle
        self._daemons: list[Tasks[Any, Any]] = [*self.kernel.tasks, *self.asic.tasks]
        self._config: Config = {}
        # What neighsyncd and fpmsyncd have passed on.
        self._neighbours: dict[tuple[str, str], bool] = {}
        self._routes: dict[RouteKey, tuple[Hop, ...]] = {}
        self._routes_as_of: object = None

    @property
    def is_busy(self) -> bool:
        """Whether a daemon has a task, even one that must wait."""
        self._synchronise()
        return any(self._daemons)

    def notice(self, config: Config, changes: Changes) -> None:
        self._config = config
        self.kernel.notice(config, changes)
        if self.kernel.neighbours:
            self.kernel.keep_neighbours_on(
                links.interfaces_up(config, links.live_ports(config, ()))
            )
        if ("FLEX_COUNTER_TABLE", "RIF") in changes and is_polled(config, "RIF"):
            self.asic.start_naming()

    def step(self) -> bool:
        """Does one task. Returns False if there is none, or all must wait."""
        self._synchronise()
        busy = [tasks for tasks in self._daemons if tasks]
        if self._shuffle:
            self._shuffle.shuffle(busy)
        return any(tasks.step(self._shuffle) for tasks in busy)

    def catch_up(self) -> None:
        while self.is_busy and sum(tasks.sweep() for tasks in self._daemons):
            pass

    def _synchronise(self) -> None:
        kernel = self.kernel
        if kernel.neighbours != self._neighbours.keys():
            old, self._neighbours = self._neighbours, dict.fromkeys(sorted(kernel.neighbours), True)
            self.asic.neighbour_tasks.add_difference(old, self._neighbours)
        if (as_of := (kernel.changes, self._config.get("STATIC_ROUTE"))) != self._routes_as_of:
            routes = local_routes(self._config, kernel.vrfs, kernel.addresses)
            self.asic.route_tasks.add_difference(self._routes, routes)
            self._routes, self._routes_as_of = routes, as_of
