"""How a switch's ports are grouped into port channels, VLANs and sub-interfaces."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from railwright.common.grouping import multimap
from railwright.configdb.config import Config, entries, natural
from railwright.configdb.interfaces import VRF_NAME, interface_key


class Interfaces:
    def __init__(self, config: Config, ports: Collection[str], routed: Iterable[str]) -> None:
        """`routed` are the interfaces that have an address, even if only a link-local one."""
        self._config, self._ports = config, ports
        rows = [key for key, _ in entries(config, "VLAN_MEMBER", "PORTCHANNEL_MEMBER")]
        self._members = multimap((key.head, key.name.partition("|")[2]) for key in rows)
        self._channels = {
            key.name.partition("|")[2]: key.head
            for key in rows
            if key.table == "PORTCHANNEL_MEMBER"
        }
        vlans = (key.head for key in rows if key.table == "VLAN_MEMBER")
        subinterfaces = (key.head for key, _ in entries(config, "VLAN_SUB_INTERFACE"))
        routed = {*routed}

        def rank(name: str) -> tuple[object, ...]:
            return name not in routed, bool(self.vrf(name)), natural(name)

        self._over: dict[str, list[str]] = defaultdict(list)
        for name in sorted({*routed, *vlans, *subinterfaces}, key=rank):
            for port in self.ports_under(name):
                self._over[port].append(name)

    def link(self, port: str) -> str:
        """Returns the port's port channel, or else the port itself."""
        return self._channels.get(port, port)

    def over(self, port: str) -> list[str]:
        """Returns every interface that routes or bridges what the port receives."""
        return self._over.get(port, [])

    def routed_by(self, port: str) -> str:
        """Returns the port's interface. Of several, it prefers a routed one in the default VRF."""
        return next(iter(self.over(port)), self.link(port))

    def ports_under(self, interface: str) -> list[str]:
        """Returns the physical ports of a VLAN, port channel, sub-interface or port."""
        # `Eth4.10` is short for `Ethernet4.10`, and `Po1.10` for `PortChannel1.10`.
        parent = re.sub(r"^Eth(?=\d)", "Ethernet", interface.partition(".")[0])
        names = self._members.get(re.sub(r"^Po(?=\d)", "PortChannel", parent), [parent])
        ports = (port for name in names for port in self._members.get(name, [name]))
        return sorted({port for port in ports if port in self._ports}, key=natural)

    def is_one_link(self, interface: str) -> bool:
        """Whether it has one neighbour, unlike a VLAN with several members."""
        return len({*map(self.link, self.ports_under(interface))}) == 1

    def vrf(self, interface: str) -> str:
        """Returns the interface's VRF, or "" for the default one."""
        table, name = interface_key(interface)
        vrf = str(self._config.get(table, {}).get(name, {}).get(VRF_NAME) or "")
        return "" if vrf == "default" else vrf

    def is_stretched(self, vlan: str) -> bool:
        """Whether VXLAN bridges the VLAN to other switches."""
        maps = entries(self._config, "VXLAN_TUNNEL_MAP")
        return any(entry.get("vlan") == vlan for _, entry in maps)
