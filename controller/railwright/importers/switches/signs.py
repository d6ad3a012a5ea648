"""Clues in one switch's configuration to what is at the far end of a port.

A name can stop a port being treated as a host's, but never makes it trusted. LLDP is not used here,
since a host could then escape isolation by what it advertises.
"""

import re

from railwright.importers.switches.survey import Survey, is_same_name
from railwright.topology.addresses import AddressSet

_SERVER_TYPE = re.compile("server|host|smartcable", re.IGNORECASE)
_ROUTER_TYPE = re.compile(".*(router|hub|switch|firewall)", re.IGNORECASE)
_SWITCH_PORT = re.compile(r"(Ethernet|Eth|Et|etp|swp|ethernet-|[egx][et]-|\w*GigE)[0-9]|[0-9]+/")
_HOST = re.compile("gpu|host|server|srv|node|worker|compute|[dh]gx", re.IGNORECASE)


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?<![a-z])({pattern})s?(?![a-z])", re.IGNORECASE)


_SWITCH = _words("(super)?spine|leaf|tor|switch|sw")
_ROUTER = _words("uplink|router|core|border|edge|fabric")
_APPLIANCE = _words("firewall|fw|storage|nas")


def is_typed_as_server(survey: Survey, port: str) -> bool:
    return _SERVER_TYPE.fullmatch(survey.configured_neighbour(port).type) is not None


def _is_typed_as_router(survey: Survey, port: str) -> bool:
    return _ROUTER_TYPE.fullmatch(survey.configured_neighbour(port).type) is not None


def is_surely_a_router(survey: Survey, port: str) -> bool:
    """Goes by the neighbour's type, unless a name disagrees: recabled ports keep old types."""
    described, colon, _ = survey.description(port).partition(":")
    if colon and not is_same_name(survey.configured_neighbour(port).name, described.strip()):
        return False
    is_host = any(_HOST.search(text) and not _SWITCH.search(text) for text in _texts(survey, port))
    return _is_typed_as_router(survey, port) and not is_host


def is_called_a_host(survey: Survey, port: str) -> bool:
    """Whether its names suggest a host: `gpu-11 uplink` does, and `gpu-leaf-3` does not."""
    if is_typed_as_server(survey, port):
        return True
    named = [text for text in _texts(survey, port) if _HOST.search(text) or _SWITCH.search(text)]
    return bool(named) and not _is_typed_as_router(survey, port) and not _SWITCH.search(named[0])


def names_a_nic(survey: Survey, port: str) -> bool:
    """Whether it names a host's NIC: `n7:eth1` does, unlike `spine-1:eth1` or `n7:Ethernet0`."""
    neighbour = survey.configured_neighbour(port)
    return bool(neighbour.name and neighbour.port) and not _called_otherwise(survey, port)


def seems_a_router(survey: Survey, port: str) -> bool:
    text = " ".join(_texts(survey, port))
    return bool(
        _is_typed_as_router(survey, port)
        or _SWITCH_PORT.match(survey.configured_neighbour(port).port)
        or _SWITCH.search(text)
        or _ROUTER.search(text)
    )


def sign_against_host(survey: Survey, port: str) -> str:
    """Returns why a port may not face a host, or "". BGP is no reason: many hosts run it."""
    own, protected = AddressSet.of(survey.addresses_of(port)), survey.in_force.protected
    if _called_otherwise(survey, port):
        return "its names suggest something else"
    if survey.has_default_route(port):
        return "a default route leads through it"
    if own and protected and not own & protected:
        return "its subnet is outside what Railwright's rules protect"
    return ""


def _called_otherwise(survey: Survey, port: str) -> bool:
    return seems_a_router(survey, port) or any(map(_APPLIANCE.search, _texts(survey, port)))


def _texts(survey: Survey, port: str) -> list[str]:
    """Returns the port's names and descriptions, the most specific first."""
    session = survey.session(port)
    name, description = survey.configured_neighbour(port).name, survey.description(port)
    return [name, description, session.group if session else ""]
