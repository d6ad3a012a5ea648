"""Translates a switch's interfaces, addresses and neighbours into `ip` commands."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from ipaddress import ip_interface
from zlib import crc32

from railwright.lab.packets.derive.tables import refuse_other_fields, rows
from railwright.lab.packets.derive.tunnels import overlays
from railwright.lab.packets.errors import CannotExpress
from railwright.lab.packets.packet import VXLAN_PORT
from railwright.lab.packets.steps import Step, step
from railwright.lab.twin.config import Config, Entry, items, text

MTU = 9100
_ROUTED = ("INTERFACE", "VLAN_INTERFACE", "VLAN_SUB_INTERFACE", "LOOPBACK_INTERFACE")
_LINK_LOCAL = "ipv6_use_link_local_only"
# `nat_zone` does nothing without the NAT tables, which the lab rejects.
_FIELDS = ("admin_status", "family", "grat_arp", "nat_zone", "proxy_arp", "scope", "vlan")


@dataclass
class Devices:
    """A switch's Linux devices: its ports, which exist from the start, and those added later."""

    mac: str
    ports: Collection[str]
    added: dict[str, Step] = field(default_factory=dict)

    def __contains__(self, name: str) -> bool:
        return name in self.ports or name in self.added

    def add(self, name: str, kind: str, *, link: str = "", master: str = "") -> None:
        options = f"{f'link {link}' if link else ''} {f'master {master}' if master else ''}"
        command = f"link add name {name} address {self.mac} {options} up type {kind}"
        self.added[name] = step(command, f"link del dev {name}")


def routed(config: Config) -> list[str]:
    """Returns the interfaces that have a router interface in the ASIC."""
    return sorted({key[0] for table in _ROUTED for key, _ in rows(config, table)})


def with_link_local_neighbours(config: Config) -> list[str]:
    """Returns the interfaces whose link-local neighbours neighsyncd passes to the ASIC."""
    tables = ("INTERFACE", "VLAN_INTERFACE")
    found = ((key, entry) for table in tables for key, entry in rows(config, table))
    return [key[0] for key, entry in found if not key[1:] and text(entry, _LINK_LOCAL) == "enable"]


def proxies(config: Config) -> set[str]:
    found = rows(config, "VLAN_INTERFACE")
    return {key[0] for key, entry in found if text(entry, "proxy_arp") == "enabled"}


def ports_used(config: Config) -> set[str]:
    """Returns the ports that must exist even without a cable, because they are configured."""
    names = {key[0] for key, _ in rows(config, "INTERFACE")}
    names |= {_parent(key[0]) for key, _ in rows(config, "VLAN_SUB_INTERFACE")}
    return names & config.get("PORT", {}).keys()


def erspan_device(session: str) -> str:
    return f"mirror{crc32(session.encode()):08x}"


def links(config: Config, devices: Devices, live: Collection[str]) -> list[Step]:
    """Returns the steps that set up every link, and adds the new devices to `devices`."""
    steps = []
    for port in sorted(devices.ports):
        mtu = text(config.get("PORT", {}).get(port), "mtu") or MTU
        steps.append(step(f"link set dev {port} mtu {mtu}"))
        if port in live:
            steps.append(step(f"link set dev {port} up", f"link set dev {port} down"))
    for name in config.get("VLAN", ()):
        devices.add(name, "bridge mcast_snooping 0")
    steps += devices.added.values()
    for key, entry in rows(config, "VLAN_MEMBER"):
        vlan, port = key
        if vlan not in devices or port not in devices:
            continue
        if text(entry, "tagging_mode") == "tagged":
            number = vlan.removeprefix("Vlan")
            name = f"e{port.removeprefix('Ethernet')}.{number}"
            devices.add(name, f"vlan id {number}", link=port, master=vlan)
        else:
            enslave = f"link set dev {port} master {vlan}"
            steps.append(step(enslave, f"link set dev {port} nomaster"))
    _add_routed(config, devices)
    _add_tunnels(config, devices)
    return [*steps, *devices.added.values()]


def _add_routed(config: Config, devices: Devices) -> None:
    for table in _ROUTED:
        for key, entry in rows(config, table):
            refuse_other_fields(f"{table}|{'|'.join(key)}", entry, [*_FIELDS, _LINK_LOCAL])
            name = key[0]
            if table != "INTERFACE" and text(entry, "admin_status") == "down":
                raise CannotExpress(f"that {name} is shut down")
            if table == "VLAN_SUB_INTERFACE" and name not in devices and _parent(name) in devices:
                number = text(entry, "vlan") or name.partition(".")[2]
                devices.add(name, f"vlan id {number}", link=_parent(name))


def _parent(sub_interface: str) -> str:
    return "Ethernet" + sub_interface.partition(".")[0].removeprefix("Ethernet").removeprefix("Eth")


def _add_tunnels(config: Config, devices: Devices) -> None:
    for kind, local, remote, segment, vlan in overlays(config):
        ends = f"local {local}" + (f" remote {remote}" if remote else "")
        if kind == "VXLAN":
            device = f"vxlan id {segment} {ends} dstport {VXLAN_PORT} nolearning"
        else:
            device = f"{'ip6' * (':' in local)}gretap key {segment << 8} {ends}"
        devices.add(f"{kind.lower()}{segment}", device, master=vlan)
    own = {key[1].partition("/")[0] for t in _ROUTED for key, _ in rows(config, t) if key[1:]}
    for name, session in config.get("MIRROR_SESSION", {}).items():
        if text(session, "type") != "SPAN":
            source, collector = text(session, "src_ip"), text(session, "dst_ip")
            # Linux sends only from one of its own addresses.
            ends = f"remote {collector}" + (f" local {source}" if source in own else "")
            key = crc32(name.encode()) % 1024
            kind = f"{'ip6' * (':' in collector)}erspan seq key {key} {ends} ttl 64"
            devices.add(erspan_device(name), kind)


def addresses(keys: Iterable[str], devices: Devices, tunnel_ends: Iterable[str]) -> Iterator[Step]:
    """Yields the steps that add addresses. `keys` are intfmgrd's, as `interface|address`."""
    own = set()
    for name, address in sorted(key.split("|") for key in keys):
        device = "lo" if name.startswith("Loopback") else name
        if device == "lo" or device in devices:
            own.add(ip_interface(address).ip)
            place = f"{ip_interface(address)} dev {device}"
            yield step(f"address add {place}", f"address del {place}", devices.added.get(device))
    for end in tunnel_ends:
        if ip_interface(end).ip not in own:
            yield step(f"route add local {end} dev lo", f"route del local {end} dev lo")


def neighbours(config: Config, up: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """Yields each static neighbour's interface, address and MAC address."""
    for key, entry in rows(config, "NEIGH"):
        if not text(entry, "neigh"):
            raise CannotExpress(f"NEIGH|{'|'.join(key)}, which has no MAC address")
        if key[0] in up:
            yield key[0], key[1], text(entry, "neigh").replace("-", ":")


def host_route(interface: str, address: str, mac: str) -> Step:
    """Adds a neighbour with a host route, as an ASIC does even if no subnet contains it."""
    place = f"{address} dev {interface}"
    return step(
        f"neighbour replace {place} lladdr {mac} nud permanent\nroute replace {place}",
        # Without `table all`, `ip` would leave IPv6 routes.
        f"route flush table all type unicast {place}\nneighbour flush to {place} nud permanent",
    )


def listed_ports(entry: Entry, name: str, devices: Devices) -> list[str]:
    """Returns the ports in a field that exist in the lab. An uncabled port carries nothing."""
    return [port for port in map(str.strip, items(entry.get(name, []))) if port in devices]
