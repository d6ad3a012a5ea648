"""nftables chains for what the ASIC routes, decapsulates or traps, and for caclmgrd's rules."""

from collections.abc import Iterable, Iterator, Sequence
from ipaddress import ip_network

from railwright.lab.packets.derive.acls import DROPPED
from railwright.lab.packets.derive.asic import Asic
from railwright.lab.packets.derive.interfaces import with_link_local_neighbours
from railwright.lab.packets.derive.matches import one_of
from railwright.lab.packets.derive.tunnels import overlays
from railwright.lab.packets.errors import CannotExpress
from railwright.lab.packets.nftables import Chain, Ruleset
from railwright.lab.packets.packet import VXLAN_PORT
from railwright.lab.twin.caclmgrd import Rule
from railwright.lab.twin.config import Config, lookup, text

DECAPSULATORS = ("tunl0", "sit0", "ip6tnl0")
"""Linux's catch-all tunnels: IPv4 in IPv4, IPv6 in IPv4, and either in IPv6."""
_IP_IN_IP = "meta l4proto { 4, 41 }"
_OVERLAYS = {"VXLAN": f"udp dport {VXLAN_PORT}", "NVGRE": "meta l4proto 47"}
_SSH_PORT, _BGP_PORT, _GNMI_PORT = 22, 179, 8080


def login_ports(config: Config) -> set[int]:
    given = (text(lookup(config, table, "gnmi"), "port") for table in ("GNMI", "TELEMETRY"))
    gnmi, telemetry = (int(port) if port.isdecimal() else 0 for port in given)
    return {_SSH_PORT, gnmi or _GNMI_PORT, telemetry} - {0}


def cpu_chains(
    config: Config, asic: Asic, ip_in_ip_ends: Sequence[str], iptables: Iterable[Rule]
) -> Ruleset:
    # A packet in a VRF arrives twice: at its interface, and then at the VRF's device.
    routed = sorted({*asic.vrfs, *asic.vrfs.values()} - {""})
    arriving = [
        f"iifname != {one_of(['lo', 'eth0', *DECAPSULATORS, *routed], quoted=True)} drop",
        # The last rule does not know a VRF's addresses, and caclmgrd admits replies by their state.
        *(f"tcp {end} {_BGP_PORT} accept" for end in ("sport", "dport")),
        # Connection tracking would reassemble fragments, which an ASIC never does.
        "fib daddr type != local notrack",
    ]
    unwrapped = [
        *(f"{_to(end)} {_IP_IN_IP} accept" for end in ip_in_ip_ends),
        f"{_IP_IN_IP} drop",
        *(f"{_to(o.local)} {_OVERLAYS[o.kind]} accept" for o in overlays(config)),
        *(f"{match} drop" for match in _OVERLAYS.values()),
    ]
    local = [*unwrapped, *(" ".join(_words(rule)) for rule in iptables)]
    # Linux resolves any link-local next hop. An ASIC installs no route via one that it lacks.
    resolved = one_of(["lo", *with_link_local_neighbours(config)], quoted=True)
    routing = [f"{DROPPED} drop", f"rt ip6 nexthop fe80::/10 oifname != {resolved} drop"]
    if dead := asic.dead_ends(config):
        routing.append(f"oifname {one_of(dead, quoted=True)} drop")
    return {
        ("inet", "arriving"): Chain(arriving, "prerouting priority -450"),
        ("inet", "to_cpu"): Chain(local, "input priority 0"),
        ("inet", "routing"): Chain(routing, "forward priority 0"),
        ("bridge", "bridging"): Chain([f"{DROPPED} drop"], "forward priority 0"),
    }


def _to(address: str) -> str:
    return f"{'ip6' if ':' in address else 'ip'} daddr {address}"


def _words(rule: Rule) -> Iterator[str]:
    family = "ip" if rule.version == 4 else "ip6"
    if rule.target not in ("ACCEPT", "DROP"):
        raise CannotExpress(f"the control-plane action {rule.target}", "use ACCEPT or DROP")
    yield f"meta nfproto ipv{rule.version}"
    if rule.interface:
        names = rule.interface.removeprefix("!")
        yield f'iifname {"!= " * (names != rule.interface)}"{names}"'
    for side, prefix in (("saddr", rule.source), ("daddr", rule.destination)):
        if prefix:
            yield f"{family} {side} {ip_network(prefix, strict=False)}"
    if rule.protocol:
        yield f"meta l4proto { {'tcp': 6, 'udp': 17, 'icmp': 1, 'icmpv6': 58}[rule.protocol] }"
    if rule.ports:
        yield f"th dport >= {rule.ports[0]} th dport <= {rule.ports[1]}"
    if rule.icmp_type is not None:
        yield f"{rule.protocol} type {rule.icmp_type}"
    if rule.tcp_flags:
        value, _, mask = rule.tcp_flags.partition("/")
        yield f"@th,104,8 & {int(mask or 'ff', 16)} == {int(value, 16)}"
    if rule.established:
        yield "ct state established,related"
    if rule.last_hop:
        yield "ip ttl < 2" if rule.version == 4 else "ip6 hoplimit < 2"
    yield rule.target.lower()
