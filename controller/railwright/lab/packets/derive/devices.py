"""Translates a switch's ports, port channels, VLANs, VRFs and tunnels into Linux devices."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from zlib import crc32

from railwright.lab.packets.derive.tables import ROUTED, refuse_other_fields, rows
from railwright.lab.packets.derive.tunnels import overlays
from railwright.lab.packets.errors import CannotExpress
from railwright.lab.packets.packet import VXLAN_PORT
from railwright.lab.packets.steps import Step, step
from railwright.lab.twin.config import Config, lookup, text
from railwright.lab.twin.links import parent_of

MTU = 9100
BOND = "bond mode 802.3ad miimon 100 xmit_hash_policy layer3+4"
UNTAGGED = 0
_CHANNEL_FIELDS = ("admin_status", "description", "fast_rate", "lacp_key", "min_links", "mtu")
_GUEST_ONLY = ("bond", "vlan", "vrf", "gretap", "ip6gretap", "erspan", "ip6erspan")


@dataclass
class Devices:
    """A switch's Linux devices: its ports, which exist from the start, and those added later."""

    mac: str
    ports: Collection[str]
    added: dict[str, Step] = field(default_factory=dict)
    needing_guest: list[str] = field(default_factory=list)
    channels: dict[str, str] = field(default_factory=dict)
    """The port channel of each member."""
    stacked: dict[str, dict[int, str]] = field(default_factory=dict)
    """The VLANs and sub-interfaces on each port or port channel, by tag."""

    def __contains__(self, name: str) -> bool:
        return name in self.ports or name in self.added

    def add(self, name: str, kind: str, *, link: str = "", master: str = "") -> None:
        """Adds a device. It is up, unless it is on a `link`, which may be down."""
        options = f"{f'link {link}' if link else 'up'} {f'master {master}' if master else ''}"
        command = f"link add name {name} address {self.mac} {options} type {kind}"
        self.added[name] = step(command, f"link del dev {name}", self.added.get(link))
        if kind.split()[0] in _GUEST_ONLY:
            self.needing_guest.append(name)

    def interfaces_on(self, port: str) -> dict[int, str]:
        """Returns the interfaces that a port carries, by tag."""
        link = self.channels.get(port, port)
        return {UNTAGGED: link} | self.stacked.get(link, {})


def ports_used(config: Config) -> set[str]:
    """Returns the ports that must exist even without a cable, because they are configured."""
    names = {key[0] for key, _ in rows(config, "INTERFACE")}
    names |= {parent_of(key[0]) for key, _ in rows(config, "VLAN_SUB_INTERFACE")}
    return names & config.get("PORT", {}).keys()


def erspan_device(session: str) -> str:
    return f"mirror{crc32(session.encode()):08x}"


def links(
    config: Config, devices: Devices, live: Collection[str], vrfs: Iterable[str]
) -> list[Step]:
    """Returns the steps that set up every link, and adds the new devices to `devices`."""
    for name in sorted({*config.get("VRF", ()), *vrfs} - {""}):
        # The table's number must not depend on which other VRFs there are.
        devices.add(name, f"vrf table {1000 + crc32(name.encode()) // 4}")
    for name in config.get("VLAN", ()):
        devices.add(name, "bridge mcast_snooping 0")
    channels = [*_port_channels(config, devices)]
    steps = [*devices.added.values(), *channels]
    for port in sorted(devices.ports):
        bond = devices.added.get(devices.channels.get(port, ""))
        if not bond:
            mtu = text(lookup(config, "PORT", port), "mtu") or MTU
            steps.append(step(f"link set dev {port} mtu {mtu}"))
        if port in live:
            steps.append(step(f"link set dev {port} up", f"link set dev {port} down", bond))
    steps += _vlan_members(config, devices)
    for (name, *_), entry in rows(config, "VLAN_SUB_INTERFACE"):
        if name not in devices and (link := parent_of(name)) in devices:
            tag = int(text(entry, "vlan") or name.partition(".")[2])
            devices.add(name, f"vlan id {tag}", link=link)
            devices.stacked.setdefault(link, {})[tag] = name
    _add_tunnels(config, devices)
    return [*steps, *devices.added.values(), *_raise_tagged(devices, live)]


def _port_channels(config: Config, devices: Devices) -> Iterator[Step]:
    for name, entry in config.get("PORTCHANNEL", {}).items():
        refuse_other_fields(f"PORTCHANNEL|{name}", entry, _CHANNEL_FIELDS)
        devices.add(name, BOND)
        yield step(f"link set dev {name} mtu {text(entry, 'mtu') or MTU}", "", devices.added[name])
    for (name, port), _ in rows(config, "PORTCHANNEL_MEMBER"):
        if name in devices and port in devices:
            devices.channels[port] = name
            # Linux takes a member only while it is down, and then brings it up.
            down = f"link set dev {port} down"
            join = f"{down}\nlink set dev {port} master {name}\n{down}"
            yield step(join, f"link set dev {port} nomaster", devices.added[name])


def _vlan_members(config: Config, devices: Devices) -> Iterator[Step]:
    for (vlan, link), entry in rows(config, "VLAN_MEMBER"):
        if vlan not in devices or link not in devices:
            continue
        if text(entry, "tagging_mode") == "tagged":
            tag = int(vlan.removeprefix("Vlan"))
            devices.add(_tagged_member(link, tag), f"vlan id {tag}", link=link, master=vlan)
        else:
            tag, enslave = UNTAGGED, f"link set dev {link} master {vlan}"
            yield step(enslave, f"link set dev {link} nomaster", devices.added.get(link))
        devices.stacked.setdefault(link, {})[tag] = vlan


def _tagged_member(link: str, tag: int) -> str:
    return f"{link.replace('Ethernet', 'e').replace('PortChannel', 'p')}.{tag}"


def _raise_tagged(devices: Devices, live: Collection[str]) -> Iterator[Step]:
    for link, stacked in devices.stacked.items():
        for tag, name in stacked.items():
            if tag != UNTAGGED and (link in live or link in devices.added):
                device = name if "." in name else _tagged_member(link, tag)
                yield step(f"link set dev {device} up", "", devices.added[device])


def _add_tunnels(config: Config, devices: Devices) -> None:
    for kind, local, remote, segment, vlan in overlays(config):
        ends = f"local {local}" + (f" remote {remote}" if remote else "")
        if kind == "VXLAN":
            device = f"vxlan id {segment} {ends} dstport {VXLAN_PORT} nolearning"
        else:
            device = f"{'ip6' * (':' in local)}gretap key {segment << 8} {ends}"
        devices.add(f"{kind.lower()}{segment}", device, master=vlan)
    own = {key[1].partition("/")[0] for t in ROUTED for key, _ in rows(config, t) if key[1:]}
    for name, session in config.get("MIRROR_SESSION", {}).items():
        if text(session, "type") != "SPAN":
            source, collector = text(session, "src_ip"), text(session, "dst_ip")
            # Linux sends only from one of its own addresses.
            ends = f"remote {collector}" + (f" local {source}" if source in own else "")
            key = crc32(name.encode()) % 1024
            kind = f"{'ip6' * (':' in collector)}erspan seq key {key} {ends} ttl 64"
            devices.add(erspan_device(name), kind)


def members(names: Iterable[str], devices: Devices) -> list[str]:
    """Returns the lab's ports among these, and those of any port channel among them."""
    names = [*map(str.strip, names)]
    if vlan := next((name for name in names if name.startswith("Vlan")), None):
        raise CannotExpress(f"an ACL or a mirror on {vlan}", "bind it to ports or port channels")
    return [p for p in sorted(devices.ports) if p in names or devices.channels.get(p) in names]
