"""Drafts each switch's ports with their peers, and comments on those that must be left out."""

from collections.abc import Iterator
from typing import Any

from railwright.api.base import as_name
from railwright.api.switch import PLACEHOLDER
from railwright.common.grouping import group_by
from railwright.common.text import listed
from railwright.compiler.device import keeps_frr_files, runs_frrcfgd
from railwright.configdb.config import entries
from railwright.importers.switches.survey import Survey, is_label, whole
from railwright.importers.switches.wiring import Wire, Wiring
from railwright.manifests.draft import Draft
from railwright.topology.cabling import PortId
from railwright.topology.platforms import built_in

_UNKNOWN = "unknown"
_BGP = "bgp keeps its host's session up: filter its routes, or it can announce others' addresses"
_BGPCFGD = (
    "bgpcfgd sets up no unnumbered session; in DEVICE_METADATA, set frr_mgmt_framework_config to "
    "true, or docker_routing_config_mode to split if frr.conf is your own"
)


class PortLister:
    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._nics: dict[tuple[str, str], PortId] = {}

    def ports_of(self, draft: Draft, survey: Survey) -> list[dict[str, Any]]:
        ports: list[dict[str, Any]] = []
        idle, given = [], _cable_lengths(survey)
        lengths = _lengths_by_headroom(survey) | given
        for name, entry in survey.ports.items():
            port = PortId(survey.name, name)
            wire = self._wiring.wires.get(port)
            if wire is None:
                idle += [name] if entry.get("admin_status") == "up" else []
            elif wire.refusal:
                far = survey.neighbour(name).name or survey.description(name)
                label = f"{name} ({far})" if far else name
                draft.comment("Refused", f"{label}: {wire.refusal}", "ports")
            else:
                peer, question = self._peer(survey, port, wire)
                has_bgp = wire.kind == "host" and survey.speaks_bgp(name)
                asked = [question, survey.lldp_conflict(name), *wire.notes, _BGP * has_bgp]
                if notes := [*filter(None, asked)]:
                    draft.todo("; ".join(notes), "ports", len(ports))
                fields = {
                    "name": name,
                    "addresses": [*wire.addresses.values()],
                    **wire.attachment,
                    "speedGbps": survey.speed(name),
                    "cableMeters": lengths.get(name),
                    "bgp": has_bgp,
                    "peer": peer,
                }
                ports.append({field: value for field, value in fields.items() if value})
        if idle:
            words = f"up, but left out for having no address and no neighbour: {listed(idle, 1024)}"
            draft.todo(words, "ports")
        if unmeasured := [port["name"] for port in ports if port["name"] not in given]:
            words = f"for qos: Managed, give the true cableMeters of {listed(unmeasured)}"
            draft.todo(words, "ports")
        if any("node" in port["peer"] for port in ports):
            draft.todo("give each host's rail, if the Fabric is to have rails: Same", "ports")
        runs_bgpcfgd = not (runs_frrcfgd(survey.metadata) or keeps_frr_files(survey.metadata))
        if runs_bgpcfgd and any("unnumbered" in port for port in ports):
            draft.todo(_BGPCFGD, "ports")
        for words in _shared_vlans(survey.name, ports):
            draft.todo(words, "ports")
        return ports

    def _peer(self, survey: Survey, port: PortId, wire: Wire) -> tuple[dict[str, str], str]:
        """Returns the port's peer, and a TODO about it."""
        neighbour = survey.neighbour(port.name)
        if wire.kind == "link":
            far = self._wiring.links.far_ends[port]
            return {"switch": far.switch, "port": far.name}, ""
        if wire.kind == "external":
            label = neighbour.name if is_label(neighbour.name, 253) else _UNKNOWN
            return {"external": label}, "confirm that it is trusted: no isolation applies to it"
        link = survey.interfaces.link(port.name)
        # A port channel has one node, which only some of its members may name.
        members = map(survey.neighbour, survey.interfaces.ports_under(link))
        named = neighbour.name or next((member.name for member in members if member.name), "")
        node, nic = as_name(named), neighbour.port
        question = "confirm that these are the node's name in Kubernetes and its NIC"
        if not node or not is_label(nic, 64):
            question = "give the NIC, and confirm the node" if node else "give the node and NIC"
            nic = f"{_UNKNOWN}-{len(self._nics)}" if node else _UNKNOWN
        if neighbour.is_lldp_only:
            question += ", as LLDP has them"
            if switch := self._wiring.links.named_switch(port):
                question = f"give the node and NIC: by LLDP it is {switch}, which does not see it"
                node = ""
        if node and (other := self._nics.setdefault((node, nic), port)) != port:
            question, node = f"give the node and NIC: {other} names {node} {nic} too", ""
        if wire.is_guess and survey.session(port.name):
            node = ""  # Enforcing would cut an uplink, and a placeholder stops that.
            question = f"give the node and NIC of its BGP peer {neighbour.name}".rstrip()
        if wire.is_guess:
            question += ", or make it external, since nothing says that it faces a host"
        # No real node has this name, so no job is granted the port by mistake.
        placeholder = f"{link.lower()}.{port.switch[:200].rstrip('.-')}{PLACEHOLDER}"
        if link != port.name and not node:
            nic = f"{_UNKNOWN}-{port.name.lower()}"
        return {"node": node or placeholder, "nic": nic}, question


def _shared_vlans(switch: str, ports: list[dict[str, Any]]) -> Iterator[str]:
    hosts = (port for port in ports if "node" in port["peer"] and "interface" in port)
    for vlan, members in group_by(hosts, lambda port: port["interface"]).items():
        if (nodes := len({port["peer"]["node"] for port in members})) > 1:
            yield (
                f"{vlan} bridges {nodes} nodes, so they have one owner at a time; "
                "to share them among owners, see `railwright split-vlan`"
            )


def _cable_lengths(survey: Survey) -> dict[str, int]:
    return {
        port: meters
        for _, entry in entries(survey.config, "CABLE_LENGTH")
        for port, length in entry.items()
        if (meters := whole(str(length).removesuffix("m"), 1, 1_000_000))
    }


def _lengths_by_headroom(survey: Survey) -> dict[str, int]:
    """Infers lengths from the vendor's headroom rows, since such ports are listed as `0m`."""
    platform, profiles = built_in().get(survey.hwsku), survey.config.get("BUFFER_PROFILE", {})
    headroom = platform.buffers.headroom if platform else []
    rows = group_by(headroom, lambda row: (row.speed_gbps, str(row.xoff)))
    lengths = {}
    for key, entry in entries(survey.config, "BUFFER_PG"):
        profile = profiles.get(str(entry.get("profile")), {})
        speed = survey.speed(key.port) if key.port in survey.ports else None
        if speed and (fitting := rows.get((speed, str(profile.get("xoff"))))):
            exact = [row for row in fitting if str(row.size) == profile.get("size")]
            lengths[key.port] = min(row.cable_meters for row in exact or fitting)
    return lengths
