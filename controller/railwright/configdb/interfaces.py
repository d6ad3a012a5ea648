"""Where CONFIG_DB keeps each kind of routed interface.

An interface has one entry under its name, which holds its VRF, and one for each address. A port
channel or VLAN is a group: it also has an entry of its own, and one for each member.
"""

import re
from collections import defaultdict

from railwright.configdb.config import Config, Entry, Key, entries

VRF_NAME = "vrf_name"
"""The field that binds an interface to a VRF. SONiC reads it only when the interface is added."""

SUB_INTERFACES = "VLAN_SUB_INTERFACE"
ROUTED = ("INTERFACE", "PORTCHANNEL_INTERFACE", "VLAN_INTERFACE", SUB_INTERFACES)
GROUPS = ("PORTCHANNEL", "VLAN")
CHANNEL_MEMBERS, VLAN_MEMBERS = MEMBERS = ("PORTCHANNEL_MEMBER", "VLAN_MEMBER")
"""Their keys are `PortChannel1|Ethernet0` and `Vlan40|PortChannel1`."""
LINK_TABLES = frozenset((*GROUPS, *MEMBERS, *ROUTED)) - {"INTERFACE"}
"""The tables that a switch with only routed ports lacks."""

_SHORT_FORM = re.compile(r"^(Eth|Po)(?=\d)")
_LONG_FORMS = {"Eth": "Ethernet", "Po": "PortChannel"}


def interface_key(interface: str, address: str = "") -> Key:
    """Returns the key of a port, port channel, VLAN or sub-interface, or of an address on it."""
    if "." in interface:
        table = SUB_INTERFACES
    elif interface.startswith("PortChannel"):
        table = "PORTCHANNEL_INTERFACE"
    else:
        table = "VLAN_INTERFACE" if is_vlan(interface) else "INTERFACE"
    return Key(table, f"{interface}|{address}" if address else interface)


def vrf_in(entry: Entry | None) -> str:
    """Returns the VRF that an interface's own entry names, or "" for the default one."""
    return str((entry or {}).get(VRF_NAME, ""))


def short_form(name: str) -> str:
    """Returns a sub-interface's name as in `Eth8.100` or `Po1.100`."""
    return name.replace("Ethernet", "Eth").replace("PortChannel", "Po")


def group_key(name: str) -> Key:
    return Key("VLAN" if is_vlan(name) else "PORTCHANNEL", name)


def member_of(key: Key) -> str:
    """Returns the port or port channel that a membership's key names."""
    return key.name.partition("|")[2]


def is_vlan(interface: str) -> bool:
    return interface.startswith("Vlan")


def parent_of(interface: str) -> str:
    """Returns the port or port channel of a sub-interface, as in `Eth8.100`, or else ""."""
    parent = interface.rpartition(".")[0]
    return parent and _SHORT_FORM.sub(lambda short: _LONG_FORMS[short[0]], parent)


def tag_of(interface: str) -> str:
    """Returns the number that ends the name of a VLAN or sub-interface."""
    return interface.rpartition(".")[2].removeprefix("Vlan")


def ports_under(config: Config) -> dict[str, list[str]]:
    """Returns the physical ports of each port channel, VLAN and sub-interface that has any."""
    ports: dict[str, list[str]] = defaultdict(list)
    channels = config.get("PORTCHANNEL", {})

    def of_link(link: str) -> list[str]:
        return ports.get(link, [] if link in channels else [link])

    for key, _ in entries(config, *MEMBERS):
        ports[key.head] += of_link(member_of(key))
    for name in {key.head: None for key, _ in entries(config, SUB_INTERFACES)}:
        ports[name] += of_link(parent_of(name))
    return {name: own for name, own in ports.items() if own}


def attached_ports(config: Config) -> set[str]:
    """Returns the ports that are routed, in a group or under a sub-interface. No other forwards."""
    routed = config.get("INTERFACE", {}).keys() & config.get("PORT", {}).keys()
    return routed.union(*ports_under(config).values())
