"""How a port is attached, and whether a host there can be isolated."""

from typing import Any

from railwright.common.text import listed
from railwright.importers.switches.survey import Survey
from railwright.topology.addresses import host_part, subnet

MOST_ADDRESSES = 4


def attachment_of(survey: Survey, port: str) -> dict[str, Any]:
    """Returns the port's `portChannel` and `interface`, where it has them."""
    link, interface = survey.interfaces.link(port), survey.interfaces.routed_by(port)
    fields = {"portChannel": link * (link != port), "interface": interface * (interface != link)}
    return {field: name for field, name in fields.items() if name}


def why_not_isolated(survey: Survey, port: str) -> str:
    """Returns what stops a host's port being isolated, with a remedy, or ""."""
    interfaces, addresses = survey.interfaces, survey.addresses_of(port)
    interface = interfaces.routed_by(port)
    it = "it" if interface == port else interface
    if len(several := interfaces.over(port)) > 1:
        return f"it carries {listed(several)}, and a host port has one interface; remove the others"
    if interfaces.is_stretched(interface):
        return f"VXLAN bridges {interface} to other switches; remove its VXLAN_TUNNEL_MAP entry"
    if not addresses:
        return f"{it} has no address, so the host's is unknown; give {it} a subnet, such as a /31"
    if len(addresses) > MOST_ADDRESSES:
        return f"{it} has {len(addresses)} subnets; keep {MOST_ADDRESSES} at most"
    for span, address in addresses.items():
        if span.first == span.last:
            return f"{address} leaves no address for the host; use a /31 or /127"
        is_edge = subnet(host_part(address)).first in span
        if span.version == 4 and span.last - span.first > 1 and is_edge:
            return f"{address} is its subnet's network or broadcast address; give it another"
    return ""
