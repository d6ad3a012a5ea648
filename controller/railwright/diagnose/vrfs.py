"""Finds a port of the job that is in the wrong VRF, and links that do not carry the job's VRF."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from railwright.common.grouping import group_by
from railwright.configdb.config import Config, entries
from railwright.configdb.facts import DEFAULT_ROUTER
from railwright.configdb.interfaces import VRF_NAME, interface_key, parent_of
from railwright.diagnose.evidence import PathView, Reading
from railwright.diagnose.findings import Cause, Finding
from railwright.topology.cabling import PortId

_WIDE = 800
"""The priority of the permit that is safe only in a tenant's VRF."""
_APPLY = "run `railwright apply`, or see this Switch's status"
_BIND = "bind its interface to that VRF with `config interface vrf bind`, and add its addresses"
_REBIND = (
    "remove the interface, wait until it has left the ASIC and add it again, "
    "as SONiC ignores an edit of vrf_name"
)


class _Fault(NamedTuple):
    evidence: str
    remedy: str


def check_vrfs(view: PathView) -> Iterator[Finding]:
    faults = misplaced(view)
    for (_, fault), (first, *rest) in group_by(faults, lambda p: (p.switch, faults[p])).items():
        yield Finding(Cause.WRONG_VRF, first, *fault, also=tuple(rest))


def misplaced(view: PathView) -> dict[PortId, _Fault]:
    configured, wanted, faults = _configured(view), vrf_of_job(view), {}
    is_ours = view.job.claim.owner in view.topology.vrfs
    whose = "its tenant's is" if is_ours else "the job's other ports are in"
    actual = {leaf: _actual(view.readings[leaf]) for leaf in {port.switch for port in configured}}
    for port, vrf in configured.items():
        in_use = actual[port.switch].get(view.topology.ports[port].routed_by, vrf)
        if vrf != wanted:
            evidence = f"it is in {_named(vrf)}, and {whose} {_named(wanted)}"
            faults[port] = _Fault(evidence, _APPLY if is_ours else _BIND)
        elif in_use != wanted:
            evidence = f"CONFIG_DB has it in {_named(vrf)}, but it forwards in {_named(in_use)}"
            faults[port] = _Fault(evidence, _REBIND)
    return faults


def vrf_of_job(view: PathView) -> str:
    """Returns the VRF that the job's ports should be in, or "" for the default one."""
    found = Counter(_configured(view).values())
    tenants = view.topology.vrfs.get(view.job.claim.owner)
    # A job that began under the ACL back end stays in the default VRF until it ends.
    if tenants and (any(found) or any(_has_wide_permit(view, port) for port in view.job.hosts)):
        return tenants.name
    return max(found, key=found.__getitem__, default="")


def carriers(view: PathView, vrf: str) -> set[PortId]:
    """Returns the ports on the job's path that have a sub-interface in a VRF, as in VRF-lite."""
    links = {
        (switch, parent_of(key.name))
        for switch, config in (view.configs.items() if vrf else ())
        for key, entry in entries(config, "VLAN_SUB_INTERFACE")
        if entry.get(VRF_NAME) == vrf and entry.get("admin_status") != "down"
    }
    return {p for p in view.job.links if (p.switch, view.topology.ports[p].link) in links}


def _has_wide_permit(view: PathView, port: PortId) -> bool:
    """Whether Railwright lets it send to all the protected prefixes, which only a VRF contains."""
    return any(
        rule.name.startswith("RW_") and rule.priority == _WIDE and port.name in (rule.ports or ())
        for table in view.tables(port.switch)
        for rule in table.rules
    )


def _configured(view: PathView) -> dict[PortId, str]:
    return {
        port: _vrf_in(view.configs[port.switch], view.topology.ports[port].routed_by)
        for port in view.job.hosts
        if port.switch in view.configs
    }


def _vrf_in(config: Config, interface: str) -> str:
    table, name = interface_key(interface)
    return str(config.get(table, {}).get(name, {}).get(VRF_NAME, ""))


def _actual(reading: Reading) -> dict[str, str]:
    """Returns each interface's VRF by the ASIC's tables, or else by STATE_DB."""
    if not reading.interfaces:
        return {}
    vrfs, routers = dict(reading.interfaces.vrfs), reading.interfaces.routers or {}
    for router, names in group_by(routers, routers.__getitem__).items():
        # No table names the ASIC's routers, so each goes by the VRF of most of its interfaces.
        votes = Counter(vrf for name in names if (vrf := vrfs.get(name)))
        leading = max(votes, key=votes.__getitem__, default="")
        for name in names:
            if router == DEFAULT_ROUTER:
                vrfs[name] = ""
            elif votes[vrfs.get(name, "")] < votes[leading]:
                vrfs[name] = leading
    return vrfs


def _named(vrf: str) -> str:
    return vrf or "the default VRF"
