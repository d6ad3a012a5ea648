"""Works out from one read of a leaf which VRF each of its host interfaces is in."""

from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import replace

from railwright.configdb.config import (
    NO_FIELDS,
    Config,
    Entry,
    Key,
    Originals,
    entries,
    lookup,
)
from railwright.configdb.facts import DEFAULT_ROUTER, Interfaces
from railwright.configdb.interfaces import ROUTED, VRF_NAME, interface_key, vrf_in
from railwright.isolation.prefixes import subnet_in
from railwright.isolation.vrf.history import VrfHistory
from railwright.isolation.vrf.interfaces import HostInterface, Progress
from railwright.isolation.vrf.return_routes import found_return_routes
from railwright.isolation.vrf.routers import Routers
from railwright.topology.identity import memberships
from railwright.topology.topology import Topology


class Locator:
    """Makes the `HostInterface`s of one read."""

    def __init__(
        self,
        topology: Topology,
        switch: str,
        history: VrfHistory,
        reported: Interfaces,
        config: Config,
        originals: Originals,
        ports: Mapping[str, list[str]],
    ) -> None:
        self._history, self._config, self._originals = history, config, originals
        self._ports, self._vrfs = ports, history.vrfs
        self._declared = topology.ports_on[switch].by_name
        self._is_backend = topology.fabric.spec.isolation.backend == "Vrf"
        self._is_managed = topology.fabric.spec.underlay == "Managed"
        self._prefixes = {prefix for used in self._vrfs.values() for prefix in used.prefixes}
        self._present = defaultdict[str, dict[Key, Entry]](dict)
        for key, entry in entries(config, *ROUTED):
            self._present[key.head][key] = entry
        self._removed = defaultdict[str, dict[Key, Entry]](dict)
        for key, entry in history.removed.items():
            self._removed[key.head][key] = entry
        self.routes = found_return_routes(config)
        self._reported = reported
        self._routers = Routers(reported.vrfs, reported.routers or {}, ports)

    def interface(
        self, name: str, last: HostInterface | None, sent: set[str] | None, moved: Container[str]
    ) -> HostInterface | None:
        """Returns None for one that is not routed, and never was by us."""
        key, present = interface_key(name), self._present[name]
        configured = vrf_in(present[key]) if key in present else None
        vrf = configured if configured is None or configured in self._vrfs else ""
        if key not in (own := self._own(name, is_in_vrf=bool(vrf))):
            return None
        seen = {configured, self._reported.vrfs.get(name), *self._routers.vrfs_of(name)}
        possible = seen.union(sent or ()).intersection(self._vrfs)
        progress = Progress.PENDING if sent is not None else self._progress(name, configured)
        is_in_default = (self._reported.routers or {}).get(name) == DEFAULT_ROUTER
        is_bare = present.keys() == {key} and self._reported.vrfs.get(name, vrf) == vrf
        if is_flushing := bool(vrf) and is_in_default and is_bare and name in moved:
            progress = Progress.PENDING
        if progress != Progress.DONE and last:
            possible |= last.possible
        if vrf == "" and not possible and name not in self._history.interfaces:
            progress = Progress.DONE  # Its state is the site's business, as it is with ACLs.
        routes = self.routes.get(name, {}) if name in self._history.interfaces or vrf else {}
        present = present | {key: entry for key, entry in routes.items() if entry is not None}
        ports, vrfs = tuple(self._ports[name]), frozenset(filter(None, possible))
        one = HostInterface(name, ports, vrf, vrfs, self._found_in(key), progress, own, present)
        if vrf is None and sent is None and is_in_default and name not in self._reported.vrfs:
            heard = (ip for interface, ip in self._reported.neighbours if interface == name)
            return replace(one, pinned_by=min(heard, default=""))
        return replace(one, is_flushing=True) if is_flushing else one

    def _found_in(self, key: Key) -> str:
        """Under a Managed underlay, the tenants' VRFs are Railwright's own."""
        first = vrf_in(self._originals.get(key, lookup(self._config, key)))
        is_there = first in self._vrfs and first in self._config.get("VRF", ())
        return first if is_there and not self._is_managed else ""

    def _progress(self, name: str, configured: str | None) -> Progress:
        reported, routers = self._reported, self._routers
        if reported.routers is None:
            return Progress.PENDING
        if configured is None:
            is_left = name in reported.vrfs or name in reported.routers
            return Progress.PENDING if is_left else Progress.DONE
        if reported.vrfs.get(name, configured) != configured:
            return Progress.WRONG
        if routers.contradicts(name, configured):
            return Progress.WRONG
        is_there = name in reported.vrfs and routers.confirms(name, configured)
        addresses = (key.name for key in self._present[name] if key.name != name)
        is_whole = is_there and reported.addresses.issuperset(addresses)
        return Progress.DONE if is_whole else Progress.PENDING

    def _own(self, name: str, *, is_in_vrf: bool) -> dict[Key, Entry]:
        key, present = interface_key(name), self._present[name]
        port = self._declared.get(self._ports[name][0])
        declared = [interface_key(name, a) for a in port.addresses] if port else []
        own = self._removed[name] | (present if key in present else {})
        if is_in_vrf:
            own = {k: e for k, e in own.items() if k in declared or not self._is_tenants(k)}
            own[key] = self._unbound(key, own[key])
        elif not own and declared and self._was_left_removed(name):
            own = dict.fromkeys([key, *declared], NO_FIELDS)
        return own

    def _is_tenants(self, key: Key) -> bool:
        span = subnet_in(key.name)
        return span is not None and any(prefix.holds(span) for prefix in self._prefixes)

    def _unbound(self, key: Key, entry: Entry) -> Entry:
        """Returns the entry in the VRF that the site had it in, unless that is a tenant's."""
        entry = {field: value for field, value in entry.items() if field != VRF_NAME}
        first = vrf_in(self._originals.get(key))
        is_sites = first not in self._vrfs and first in self._config.get("VRF", ())
        return entry | {VRF_NAME: first} if is_sites else entry

    def _was_left_removed(self, name: str) -> bool:
        """Whether it may have booted with a configuration saved in the middle of a move."""
        is_ours = self._is_backend and name in self._history.interfaces
        return (
            is_ours
            and interface_key(name).table == "INTERFACE"
            and (name not in memberships(self._config))
        )
