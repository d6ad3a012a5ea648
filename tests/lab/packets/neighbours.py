"""ARP and neighbour discovery as a host may write them, and what a leaf learns from them."""

import json
import struct
from ipaddress import ip_address

from railwright.lab.packets.packet import ICMPV6, Packet

REQUEST, REPLY = 1, 2
ROUTER_SOLICITATION, SOLICITATION, ADVERTISEMENT = 133, 135, 136


def _packed(mac):
    return bytes.fromhex(mac.replace(":", ""))


def arp(operation, mac, source, target):
    header = struct.pack("!HHHBBH", 0x0806, 1, 0x0800, 6, 4, operation)
    ends = _packed(mac) + ip_address(source).packed + bytes(6) + ip_address(target).packed
    return b"\xff" * 6 + _packed(mac) + header + ends


def discovery(kind, mac, source, target=None, *, to=None):
    """It goes to the target's solicited-node group, unless it says where."""
    about = ip_address(target).packed if target else b""
    to = ip_address(to) if to else ip_address("ff02::1:ff00:0") + int.from_bytes(about[-3:])
    option = bytes([2 if kind == ADVERTISEMENT else 1, 1]) + _packed(mac)
    group = f"33:33:{to.packed[-4:].hex(':')}" if to.is_multicast else None
    return Packet(
        source, str(to), ICMPV6, icmp_type=kind, ttl=255, payload=about + option, mac=group
    )


def learned(lab, switch):
    """The port and address of each entry that neighsyncd would pass on to the ASIC."""
    entries = json.loads(lab.run(switch, "ip", "-json", "neighbour", "show"))
    resolved = (entry for entry in entries if "lladdr" in entry)
    return {(e["dev"], e["dst"]) for e in resolved if not ip_address(e["dst"]).is_link_local}


def forget_all(lab):
    lab.network.forget_neighbours()
    for nic in lab.network.nics.values():
        lab.kernel.ip(nic.namespace, ["neighbour flush to all"])
