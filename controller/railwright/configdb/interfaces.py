"""Where CONFIG_DB keeps each kind of routed interface.

An interface has one entry under its name, which holds its VRF, and one for each address.
"""

from railwright.configdb.config import Key

VRF_NAME = "vrf_name"
"""The field that binds an interface to a VRF. SONiC reads it only when the interface is added."""

ROUTED = ("INTERFACE", "PORTCHANNEL_INTERFACE", "VLAN_INTERFACE", "VLAN_SUB_INTERFACE")


def interface_key(interface: str, address: str = "") -> Key:
    """Returns the key of a port, port channel, VLAN or sub-interface, or of an address on it."""
    if "." in interface:
        table = "VLAN_SUB_INTERFACE"
    elif interface.startswith("PortChannel"):
        table = "PORTCHANNEL_INTERFACE"
    else:
        table = "VLAN_INTERFACE" if interface.startswith("Vlan") else "INTERFACE"
    return Key(table, f"{interface}|{address}" if address else interface)
