"""Checks whether redundant switches can take over from one that is to be interrupted or drained."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from railwright.compiler import drain
from railwright.planner.static.feature_changes import FeatureChange
from railwright.planner.switches.paths import Path, sessions_by_port
from railwright.planner.switches.view import SwitchView
from railwright.topology.topology import Topology


@dataclass(frozen=True)
class Partners:
    """A switch's redundant partners. Each needs paths as good as the switch's own.

    The comparison is relative because not every link runs BGP. A session whose state cannot be read
    counts as up on the switch, and as down on a partner.
    """

    topology: Topology
    """The whole fabric, since a host's leaves are in several planes."""
    views: Mapping[str, SwitchView]
    elsewhere: Mapping[str, Mapping[str, Path]]
    """The paths of the available partners that another shard writes."""
    switch: str
    interrupting: Collection[str]
    """The switches that a batch is interrupting, or is about to."""

    def objection(self, feature: FeatureChange) -> str:
        """Returns why it may not be interrupted: half the switches that serve a peer must stay."""
        now, after = self.views[self.switch].paths, feature.paths_after
        # No partner has to replace a path that the change is meant to remove.
        lasting = {port: min(path, after.get(port, Path.DOWN)) for port, path in now.items()}
        for served, total, out in self._groups(self._affected(feature), lasting):
            if out and len(out) + 1 > total // 2:
                return f"{min(out)}, which also serves {served}, is unavailable to it"
        return ""

    def cut_off(self) -> str:
        """Returns a host or switch that would have no path without this switch, if there is one."""
        redundancy, spec = self.topology.redundancy, self.topology.switches[self.switch].spec
        everything = [*redundancy.served_by[self.switch]]
        if spec.role == "Leaf" and self.switch in redundancy.gateways:
            # Draining it only clears its uplinks. Its hosts are reached through its chassis.
            hosts = {port.peer.node or port.peer.external for port in spec.ports}
            everything = [served for served in everything if served not in hosts]
        groups = self._groups(everything, self.views[self.switch].paths)
        return next((served for served, total, out in groups if len(out) + 1 == total), "")

    def _affected(self, feature: FeatureChange) -> Iterable[str]:
        """Returns the peers on the interrupted ports. Anything else, an uplink too, affects all."""
        served_by = self.topology.redundancy.served_by[self.switch]
        behind = {port.lower(): served for served, ports in served_by.items() for port in ports}
        for port, peers in sessions_by_port(feature.config).items():
            behind |= dict.fromkeys(peers, behind[port.lower()]) if port.lower() in behind else {}
        named = [behind.keys() & what.lower().split("|") for what in feature.interrupts]
        if feature.direct or not all(named):
            return served_by
        return sorted({behind[name] for names in named for name in names})

    def _groups(
        self, affected: Iterable[str], paths: Mapping[str, Path]
    ) -> Iterator[tuple[str, int, list[str]]]:
        """Yields each served peer, how many switches serve it, and which others are unavailable."""
        redundancy = self.topology.redundancy
        theirs = {name: self._paths_of(name) for name in redundancy.partners(self.switch)}
        for served in affected:
            if own := self._best(self.switch, served, paths):
                others = redundancy.providers[served] - {self.switch}
                out = [n for n in others if self._best(n, served, theirs[n]) < own]
                yield served, len(others) + 1, out

    def _best(self, switch: str, served: str, paths: Mapping[str, Path]) -> Path:
        ports = self.topology.redundancy.served_by[switch][served]
        return max([paths.get(port, Path.DOWN) for port in ports])

    def _paths_of(self, partner: str) -> Mapping[str, Path]:
        if self.topology.switches[partner].spec.state != "Active" or partner in self.interrupting:
            return {}
        view = self.views.get(partner)
        return available_paths(view) if view else self.elsewhere.get(partner, {})


def available_paths(view: SwitchView) -> Mapping[str, Path]:
    """Returns the paths that a switch offers as a partner."""
    is_known = view.was_read and view.reports_health and not view.read_error
    is_avoided = view.flapped or drain.is_default_vrf_drained(view.config)
    return view.sure_paths if is_known and not is_avoided else {}
