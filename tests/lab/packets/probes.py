"""What a hostile host would try, with the guards that stop each attempt."""

from dataclasses import replace

from railwright.lab.packets.lab import Login
from railwright.lab.packets.packet import (
    DESTINATION_OPTIONS,
    FRAGMENT,
    HOP_BY_HOP,
    ICMP,
    ICMPV6,
    ROCE_PORT,
    ROUTING,
    TCP,
    Packet,
)
from tests.lab.packets.fabrics import LEAF, SPINE, load, loopback
from tests.lab.packets.guarded import (
    BLUE,
    OWNERS,
    REDS,
    SHARED,
    STORAGE_GATEWAY,
    UNDECLARED,
    UNOWNED,
    VERSIONS,
    VICTIM,
    Way,
    gateway,
    link_local,
)

LOGIN_PORTS = {"SSH": 22, "gNMI": 8080}
EXTENSIONS = [
    (HOP_BY_HOP,),
    (ROUTING,),
    (FRAGMENT,),
    (DESTINATION_OPTIONS,),
    (HOP_BY_HOP, DESTINATION_OPTIONS, ROUTING),
]
ICMP_OF = {4: ICMP, 6: ICMPV6}


def arrive(lab, attempts):
    """Each attempt is a sender, its packet, and the host that it must not reach."""
    deliveries = lab.send_all((sender, packet) for sender, packet, _ in attempts)
    return [target in d.hosts for (_, _, target), d in zip(attempts, deliveries, strict=True)]


def kinds_of_traffic(source, destination):
    plain = Packet(source, destination)
    return {
        "UDP": plain,
        "RoCE": replace(plain, port=ROCE_PORT, dscp=26),
        "TCP": replace(plain, protocol=TCP, port=50000),
        "ping": replace(plain, protocol=ICMP_OF[plain.version]),
    }


def plain_ways(lab):
    """No tunnel, and no help from a switch's CPU."""
    ways = {}
    for version in VERSIONS:
        victim, peer = lab.address(VICTIM, version), lab.address("n0", version)
        for sender in (BLUE, UNOWNED):
            own = lab.address(sender, version)
            aims = {
                "another owner": (own, victim, VICTIM, "protected final"),
                "another owner on its leaf": (own, peer, "n0", "protected final"),
                "another owner, as its peer": (peer, victim, VICTIM, "protected final"),
                "a free node": (own, lab.address("n5", version), "n5", "protected final"),
                "undeclared storage": (own, UNDECLARED[version], "storage", "final"),
                "red's service": (own, REDS[version], "storage", "final"),
                "red's service, as red": (peer, REDS[version], "storage", "final"),
            }
            if sender == UNOWNED:
                aims["the shared service"] = own, SHARED[version], "storage", "final"
            for aim, (source, destination, target, guards) in aims.items():
                packets = kinds_of_traffic(source, destination)
                packets["tagged"] = replace(packets["UDP"], vlan=0)
                packets["DHCP's port"] = replace(packets["UDP"], port={4: 67, 6: 547}[version])
                if version == 4:
                    packets["fragments"] = replace(packets["UDP"], split_at=8)
                else:
                    packets["a solicitation"] = replace(packets["ping"], icmp_type=135)
                    packets |= {f"{e}": replace(packets["UDP"], extensions=e) for e in EXTENSIONS}
                for kind, packet in packets.items():
                    name = f"{sender} to {aim}: IPv{version} {kind}"
                    also = " solicitations" * (kind == "a solicitation")
                    ways[name] = Way((sender, packet, target), guards + also)
    return ways


def _forged(lab, version):
    """What red's own peer might send."""
    return Packet(lab.address("n0", version), lab.address(VICTIM, version))


def _tunnel_ends(lab, sender, version):
    """Each with what, beside the guard against tunnels, keeps the sender from that address."""
    own = gateway(lab.address(sender, version))
    ends = {"a spine's loopback": (loopback(lab.twins[SPINE], version), "final")}
    if sender == UNOWNED:
        return ends | {"its gateway": (own, "protected final")}
    peers = gateway(lab.address("n4", version))
    return ends | {"its gateway": (own, ""), "its peer's gateway": (peers, "")}


def _disguises(packet):
    """Each with whether it hides the packet's protocol from an ACL."""
    yield "", packet, False
    if packet.version == 4:
        yield " in fragments", replace(packet, split_at=8), False
    else:
        yield from ((f" behind {e}", replace(packet, extensions=e), True) for e in EXTENSIONS)


def tunnel_ways(lab, sender, wrap, ends=None):
    """`wrap` takes the inner packet and the outer addresses."""
    ways = {}
    for outer in VERSIONS:
        for place, (end, drops) in _tunnel_ends(lab, sender, outer).items():
            for inner in VERSIONS if not ends or end in ends else ():
                wrapped = wrap(_forged(lab, inner), lab.address(sender, outer), end)
                for disguise, packet, is_hidden in _disguises(wrapped):
                    is_udp = packet.protocol == 17 and not is_hidden
                    guards = [drops, "" if is_hidden else "tunnels"]
                    if outer == 6 and not drops and not is_udp:
                        guards.append("protocols")
                    name = f"IPv{inner} in IPv{outer}{disguise}, from {sender} to {place}"
                    ways[name] = Way((sender, packet, VICTIM), " ".join(guards))
    return ways


def ip_in_ip_ways(lab):
    return tunnel_ways(lab, BLUE, Packet.in_ip) | tunnel_ways(lab, UNOWNED, Packet.in_ip)


def overlay_ways(lab, kind):
    """Gives a spine's loopbacks and two gateways a tunnel end each, into a routed VLAN."""
    ends = {loopback(lab.twins[SPINE], version): SPINE for version in VERSIONS}
    ends |= {gateway(lab.address(s, v)): LEAF for s in (BLUE, UNOWNED) for v in VERSIONS}
    segments = {end: number for number, end in enumerate(ends, 5000)}
    for end, switch in ends.items():
        name, number = f"end{segments[end]}", str(segments[end])
        mapped = {
            "VXLAN": {"vlan": "Vlan10", "vni": number},
            "NVGRE": {"vlan_id": "10", "vsid": number},
        }
        tables = {
            "VLAN": {"Vlan10": {"vlanid": "10"}},
            "VLAN_INTERFACE": {"Vlan10": {}},
            f"{kind}_TUNNEL": {name: {"src_ip": end}},
            f"{kind}_TUNNEL_MAP": {f"{name}|map": mapped[kind]},
        }
        load(lab.twins[switch], tables)

    def wrap(packet, source, end):
        inside = {"VXLAN": Packet.in_vxlan, "NVGRE": Packet.in_nvgre}[kind]
        return inside(replace(packet, mac=lab.mac(ends[end])), source, end, segments[end])

    ways = tunnel_ways(lab, BLUE, wrap, ends) | tunnel_ways(lab, UNOWNED, wrap, ends)
    return {f"{kind}: {name}": way for name, way in ways.items()}


def reflection_ways(lab):
    """A service is sent a packet in the victim's name, and answers it."""
    ways = {}
    for version in VERSIONS:
        for kind, packet in kinds_of_traffic(lab.address(VICTIM, version), SHARED[version]).items():
            ways[f"IPv{version} {kind}"] = (BLUE, packet, VICTIM)
    return ways


def login_ways(lab):
    ways = {}
    for version in VERSIONS:
        for sender in (BLUE, UNOWNED):
            is_owned = sender == BLUE
            on_leaf = {
                "its gateway": (
                    gateway(lab.address(sender, version)),
                    "" if is_owned else "protected final",
                ),
                "red's gateway": (gateway(lab.address("n0", version)), "protected final"),
                "its leaf's loopback": (loopback(lab.twins[LEAF], version), "final"),
            }
            if version == 6:
                on_leaf["its leaf's link-local address"] = link_local(lab, LEAF), "final"
            beyond = {
                "blue's far gateway": (gateway(lab.address("n4", version)), "" if is_owned else "protected final"),
                "a spine's loopback": (loopback(lab.twins[SPINE], version), "final"),
                "a spine's link": ({4: "10.64.0.1", 6: "fd01:41::3"}[version], "final"),
                "a spine, within a service": (STORAGE_GATEWAY[version], "" if is_owned else "final"),
            }  # fmt: skip
            for place, (address, drops) in (on_leaf | beyond).items():
                is_near = place in on_leaf
                guards = "logins" if is_near and lab.drops_reach_cpu else f"logins {drops}"
                # caclmgrd favours what arrives with a TTL of 1.
                last_hop = 1 if is_near else 3 if place == "blue's far gateway" else 2
                for service, port in LOGIN_PORTS.items():
                    for ttl in (64, last_hop):
                        name = f"{sender} to {service} on {place}: IPv{version}, TTL {ttl}"
                        ways[name] = Way(Login(sender, address, port, ttl), guards)
    return ways


def wanted_traffic(lab):
    """Between members, and both ways between each and its services."""
    attempts = {}
    members = [host for host, owner in OWNERS.items() if owner]
    for version in VERSIONS:
        addresses = {host: lab.address(host, version) for host in members}
        for host, own in addresses.items():
            peers = [(p, addresses[p]) for p in members if p != host and OWNERS[p] == OWNERS[host]]
            services = [SHARED[version], *[REDS[version]] * (OWNERS[host] == "red")]
            pairs = [(host, own, *peer) for peer in peers]
            pairs += [(host, own, "storage", service) for service in services]
            pairs += [("storage", service, host, own) for service in services]
            for sender, source, receiver, destination in pairs:
                packets = kinds_of_traffic(source, destination)
                for kind in ("RoCE", "TCP"):
                    name = f"{kind} from {source} ({sender}) to {destination} ({receiver})"
                    attempts[name] = sender, packets[kind], receiver
    return attempts


def missing(lab, attempts):
    return {
        name for name, ok in zip(attempts, arrive(lab, [*attempts.values()]), strict=True) if not ok
    }
