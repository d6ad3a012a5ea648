"""Whether others can stand in for a switch that is to be interrupted or drained."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum

from railwright.compiler import drain
from railwright.configdb.limits import is_up
from railwright.fabric.addresses import host_part
from railwright.fabric.topology import PortId, Topology
from railwright.plan.view import SwitchView


class _Path(IntEnum):
    DOWN = 0
    LINK = 1
    ROUTED = 2


@dataclass(frozen=True)
class Partners:
    topology: Topology
    views: Mapping[str, SwitchView]
    switch: str
    interrupting: Collection[str]
    """The switches that a batch is interrupting, or is about to."""

    def objection(self) -> str:
        """Why the switch may not be interrupted: half of those that serve anything must stay."""
        for served, total, out in self._groups():
            if out and len(out) + 1 > total // 2:
                return f"{min(out)}, which also serves {served}, is unavailable to it"
        return ""

    def cut_off(self) -> str:
        """Something that would have no other way without the switch, if anything."""
        return next((served for served, total, out in self._groups() if len(out) + 1 == total), "")

    def _groups(self) -> Iterator[tuple[str, int, list[str]]]:
        """Each thing that it serves now, how many could, and which of the others do not.

        A partner is held to what the switch itself has, since not every link runs BGP.
        """
        redundancy = self.topology.redundancy
        available = {*filter(self._is_available, redundancy.partners(self.switch))}
        for served in redundancy.served_by[self.switch]:
            if own := self._path(self.switch, served):
                others = redundancy.providers[served] - {self.switch}
                out = [n for n in others if n not in available or self._path(n, served) < own]
                yield served, len(others) + 1, out

    def _is_available(self, switch: str) -> bool:
        view = self.views.get(switch)
        return (
            self.topology.switches[switch].spec.state == "Active"
            and switch not in self.interrupting
            and view is not None
            and view.was_read
            and not (view.read_error or view.flapped or drain.is_drained(view.config))
        )

    def _path(self, switch: str, served: str) -> _Path:
        ports = self.topology.redundancy.served_by[switch][served]
        return max(self._path_through(PortId(switch, port)) for port in ports)

    def _path_through(self, port: PortId) -> _Path:
        view, far = self.views[port.switch], self.topology.far_end(port)
        if not is_up(view.config, port.name) or port.name in view.dead:
            return _Path.DOWN
        addresses = self.topology.ports[far].addresses if far else ()
        peers = {port.name.lower(), *(host_part(address).lower() for address in addresses)}
        return _Path.ROUTED if peers & view.peers - view.dead else _Path.LINK
