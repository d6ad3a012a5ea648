"""Which tenants' VRFs a fabric can use, and what keeps it from using the others."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from railwright.api.base import FieldPath, Ref
from railwright.api.errors import FieldError
from railwright.api.reasons import Reason
from railwright.api.tenant import Tenant, TenantFabric
from railwright.common.text import counted
from railwright.topology.cabling import Cabling, PortId, SwitchPorts
from railwright.topology.owners import owner_for

_PRIVATE_ASNS = range(4_200_000_000, 4_294_967_295)
_USE_ACLS = "set the Fabric's isolation.backend to Acl"


class TenantVrf(NamedTuple):
    name: str
    vlan: int | None
    """The tag of its sub-interfaces between switches. A Managed underlay always has one."""


def asn_in(vrf: str, asn: int | None) -> int | None:
    """Returns a switch's AS number in a VRF.

    Each VRF has numbers of its own. So while a tag passes from one tenant to another, a link whose
    ends have it in different VRFs gets no session, and no route crosses between the two.
    """
    if vrf == "default" or asn is None:
        return asn
    return _PRIVATE_ASNS[(asn + _checksum(vrf)) % len(_PRIVATE_ASNS)]


@lru_cache(maxsize=1 << 12)
def _checksum(vrf: str) -> int:
    return crc32(vrf.encode())


class _Room(NamedTuple):
    """How many tenants' sub-interfaces one switch can have."""

    tenants: int
    switch: str
    links: int
    budget: int


class _Survey(NamedTuple):
    links: int
    """A port channel counts once."""
    refusals: list[tuple[FieldPath, str, str]]
    """Each field that VRFs cannot serve, with the problem and a hint."""
    bgp_hosts: list[PortId]


class VrfCheck:
    """A tenant whose VRF is invalid gets none, and no other tenant is affected."""

    def __init__(self, cabling: Cabling, tenants: Iterable[Tenant]) -> None:
        self.errors: list[FieldError] = []
        self.sound: dict[str, TenantVrf] = {}
        """The valid VRFs, by owner. There are none unless the back end is `Vrf`."""
        self.stalled: dict[str, str] = {}
        """The switches that cannot have VRFs as they are declared, each with the reason."""
        self.unsound: set[PortId] = set()
        """The host ports that cannot move into one."""
        self._cabling, self._fabric = cabling, cabling.fabric
        self._is_managed = self._fabric.spec.underlay == "Managed"
        self._taken: dict[str | int | None, str] = {}
        """The tenant that has each VRF name and each VLAN ID."""
        if self._fabric.spec.isolation.backend != "Vrf":
            return
        if cabling.is_scale_up:
            self._refuse_scale_up()
            return
        self._room = min(filter(None, map(self._check_switch, cabling.switches)), default=None)
        # Check Ready tenants first, so that a clash is reported on the one just edited.
        for tenant in sorted(tenants, key=lambda tenant: not tenant.is_ready):
            self._check_tenant(tenant)

    def _refuse_scale_up(self) -> None:
        problem = "a VRF would join all of a tenant's scale-up domains"
        path, reason = ("spec", "isolation", "backend"), Reason.NEEDS_ACL_BACKEND
        self.errors.append(FieldError(self._fabric.ref, path, problem, "set it to Acl", reason))
        self.stalled = dict.fromkeys(self._cabling.switches, "its Fabric is invalid")

    def _check_switch(self, name: str) -> _Room | None:
        cabling, ports = self._cabling, self._cabling.ports_on[name]
        survey = cabling.memo.get(("VRFs", name), _survey, ports, self._is_managed)
        self.unsound.update(survey.bgp_hosts)
        for path, problem, hint in survey.refusals:
            words = problem, f"{hint}, or {_USE_ACLS}", Reason.NEEDS_ACL_BACKEND
            self.errors.append(FieldError(Ref("Switch", name), ("spec", *path), *words))
            self.stalled[name] = "it has a validation error"
        platform = cabling.platform(name)
        if not (self._is_managed and survey.links and platform):
            return None
        budget = platform.sub_interface_budget
        return _Room(budget // survey.links, name, survey.links, budget)

    def _check_tenant(self, tenant: Tenant) -> None:
        for index, own in enumerate(tenant.spec.fabrics):
            if own.name != self._fabric.name or not own.vrf:
                continue
            if found := self._clash(own) or self._lack_of_room():
                field, problem, hint, reason = found
                path = ("spec", "fabrics", index, field)
                self.errors.append(FieldError(tenant.ref, path, problem, hint, reason))
            elif tenant.spec.scope == "Tenant":
                self.sound[owner_for(tenant.name)] = TenantVrf(own.vrf, own.vlan)
                self._taken |= dict.fromkeys((own.vrf, own.vlan), tenant.name)

    def _clash(self, own: TenantFabric) -> tuple[str, str, str, Reason] | None:
        """Returns the field at fault, its problem, a hint and the reason, or None."""
        hint, reason = "give each tenant its own", Reason.INVALID_VRF
        if other := self._taken.get(own.vrf):
            return "vrf", f"{own.vrf} is the VRF of Tenant {other}", hint, reason
        if not self._is_managed:
            return None
        if own.vlan is None:
            hint = f"add the VLAN ID that is to carry {own.vrf} between the switches"
            return "vlan", "is missing, and the underlay is Managed", hint, reason
        if other := self._taken.get(own.vlan):
            return "vlan", f"{own.vlan} is the VLAN of Tenant {other}", hint, reason
        return None

    def _lack_of_room(self) -> tuple[str, str, str, Reason] | None:
        room = self._room
        if room is None or len(self.sound) < room.tenants:
            return None
        problem = (
            f"Fabric {self._fabric.name} has room for {counted(room.tenants, 'VRF')}: each takes "
            f"{counted(room.links, 'sub-interface')} on {room.switch}, which may have {room.budget}"
        )
        hint = "remove a tenant, or raise the Platform's subInterfaceBudget if its ASIC has more"
        return "vrf", problem, hint, Reason.TOO_MANY_VRFS


def _survey(own: SwitchPorts, is_managed: bool) -> _Survey:
    ports = own.spec.ports
    links = {port.link for port in ports if port.peer.switch}
    bgp_hosts = [port for port in own.hosts if own.by_name[port.name].bgp]
    return _Survey(len(links), [*_refusals(own, is_managed=is_managed)], bgp_hosts)


def _refusals(own: SwitchPorts, *, is_managed: bool) -> Iterator[tuple[FieldPath, str, str]]:
    if own.spec.chassis and (is_managed or own.hosts):
        problem = "SONiC's chassis routes between its cards only in the default VRF"
        yield ("chassis",), problem, "use fixed switches"
    seen = set[str]()
    for index, port in enumerate(own.spec.ports):
        if port.bgp and port.peer.node:
            problem = "a host's BGP session would keep its port from moving between VRFs"
            yield ("ports", index, "bgp"), problem, "remove it"
        elif not (is_managed and port.peer.switch) or port.link in seen:
            continue
        elif port.unnumbered:
            problem = "VRF-lite needs a sub-interface on each link, and SONiC's must be numbered"
            yield ("ports", index, "unnumbered"), problem, "give the link addresses"
        elif port.interface:
            problem = f"VRF-lite tags each link itself, so {port.link} must be routed untagged"
            yield ("ports", index, "interface"), problem, "remove it"
        seen.add(port.link)
