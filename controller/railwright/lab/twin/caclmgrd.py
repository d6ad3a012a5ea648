"""Simulates caclmgrd, which builds the iptables INPUT chain that protects the switch's CPU."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from ipaddress import ip_address, ip_network

from railwright.lab.twin.config import Changes, Config, Entry, items, lookup, text

_SERVICES = {
    "NTP": (["udp"], (123, 123)),
    "SNMP": (["tcp", "udp"], (161, 161)),
    "SSH": (["tcp"], (22, 22)),
    "EXTERNAL_CLIENT": (["tcp"], None),
    "ANY": ([""], (0, 0)),
}
_ADDRESSED = ("LOOPBACK_INTERFACE", "VLAN_INTERFACE", "PORTCHANNEL_INTERFACE", "INTERFACE")
_ICMP = {4: ("icmp", (8, 0, 3, 11)), 6: ("icmpv6", (128, 129, 1, 3, 135, 136, 133, 134))}
_SYN = 0x02


@dataclass(frozen=True)
class Rule:
    """One iptables or ip6tables rule. An empty field matches anything."""

    version: int
    target: str = "ACCEPT"
    protocol: str = ""
    source: str = ""
    destination: str = ""
    interface: str = ""
    """A leading `!` matches every other interface."""
    ports: tuple[int, int] | None = None
    """The first and the last destination port."""
    icmp_type: int | None = None
    tcp_flags: str = ""
    """As `value/mask`."""
    established: bool = False
    last_hop: bool = False
    """Matches only a TTL below 2."""


class ControlPlane:
    """Rebuilds the chain when an ACL changes but, like caclmgrd, not when an address does."""

    def __init__(self) -> None:
        self._built_from: Config = {}
        self._login_chain: list[Rule] = []
        """The chain without its many rules for the switch's own addresses."""
        self.has_crashed = False
        """caclmgrd looks up the table of each changed rule, and crashes if the table is gone."""

    @property
    def chain(self) -> list[Rule]:
        """The first match decides. A packet that matches no rule is accepted."""
        return input_chain(self._built_from)

    def notice(self, config: Config, changes: Changes) -> None:
        tables = [
            lookup(config, "ACL_TABLE", name)
            for name in {key.partition("|")[0] for table, key in changes if table == "ACL_RULE"}
        ]
        self.has_crashed |= bool(self._login_chain) and None in tables
        is_due = any(text(table, "type") == "CTRLPLANE" for table in tables)
        if is_due or not self._login_chain or any(table == "ACL_TABLE" for table, _ in changes):
            self._built_from = config
            self._login_chain = input_chain({t: config[t] for t in config.keys() - _ADDRESSED})

    def accepts(
        self,
        source: str,
        port: int,
        *,
        protocol: str = "tcp",
        interface: str = "eth0",
        ttl: int = 64,
    ) -> bool:
        """Whether a new connection is accepted, assuming that no rule matches its destination."""
        sender = ip_address(source)
        matching = (
            rule
            for rule in self._login_chain
            if rule.version == sender.version
            and rule.protocol in ("", protocol)
            and not (rule.established or rule.destination or (rule.last_hop and ttl > 1))
            and (not rule.source or sender in ip_network(rule.source, strict=False))
            and (not rule.ports or rule.ports[0] <= port <= rule.ports[1])
            and _is_on(rule.interface, interface)
            and _admits_syn(rule.tcp_flags)
        )
        return next((rule.target == "ACCEPT" for rule in matching), True)


def _is_on(wanted: str, interface: str) -> bool:
    return not wanted or (wanted.removeprefix("!") == interface) != wanted.startswith("!")


def _admits_syn(flags: str) -> bool:
    value, _, mask = flags.partition("/")
    return not flags or int(value, 16) == _SYN & int(mask or "ff", 16)


def input_chain(config: Config) -> list[Rule]:
    configured = [*_configured(config)]
    chain = [Rule(4, source="127.0.0.1", interface="lo"), Rule(6, source="::1", interface="lo")]
    for version, (icmp, types) in _ICMP.items():
        chain.append(Rule(version, established=True))
        chain += (Rule(version, protocol=icmp, icmp_type=number) for number in types)
        chain += (Rule(version, protocol="udp", ports=dhcp) for dhcp in ((67, 68), (546, 547)))
        chain.append(Rule(version, protocol="tcp", ports=(179, 179), interface="!eth0"))
    chain += [*configured, *_own_addresses(config)]
    for version, (icmp, _) in _ICMP.items():
        traceroute = Rule(version, protocol=icmp, last_hop=True)
        chain.append(traceroute)
        chain += (replace(traceroute, protocol=p, ports=(1025, 65535)) for p in ("udp", "tcp"))
    return [*chain, Rule(4, "DROP"), Rule(6, "DROP")] if configured else chain


def _own_addresses(config: Config) -> Iterator[Rule]:
    """Yields deny rules for the switch's addresses. caclmgrd assumes each is its subnet's first."""
    for table in _ADDRESSED:
        for address in filter(None, (key.partition("|")[2] for key in config.get(table, ()))):
            try:
                network = ip_network(address, strict=False)
            except ValueError:
                continue
            first = next(iter(network.hosts())) if table == "VLAN_INTERFACE" else network[0]
            yield Rule(network.version, "DROP", destination=str(first))


def _configured(config: Config) -> Iterator[Rule]:
    for name, table in sorted(config.get("ACL_TABLE", {}).items()):
        if text(table, "type") == "CTRLPLANE":
            found = config.get("ACL_RULE", {}).items()
            own = sorted(pair for pair in found if pair[0].startswith(f"{name}|"))
            rules = [{field.upper(): value for field, value in rule.items()} for _, rule in own]
            for service in filter(_SERVICES.__contains__, items(table.get("services", []))):
                yield from _of_service(service, [rule for rule in rules if "PRIORITY" in rule])


def _of_service(service: str, rules: list[Entry]) -> Iterator[Rule]:
    protocols, ports = _SERVICES[service]
    version, ranked = 0, {}
    for rule in rules:
        ranked[text(rule, "PRIORITY")] = rule
        own = 6 if rule.keys() & {"SRC_IPV6", "DST_IPV6"} else 0
        own = own or (4 if rule.keys() & {"SRC_IP", "DST_IP"} else 0)
        version = version or own
        given = text(rule, "L4_DST_PORT") or text(rule, "L4_DST_PORT_RANGE")
        if service == "EXTERNAL_CLIENT" and given:
            ports = int(given.split("-")[0]), int(given.split("-")[-1])
        if own and own != version:
            del ranked[text(rule, "PRIORITY")]
    for _, rule in sorted(ranked.items(), reverse=True) if version and ports else ():
        for protocol in protocols if "PACKET_ACTION" in rule else ():
            yield Rule(
                version,
                text(rule, "PACKET_ACTION"),
                protocol,
                text(rule, "SRC_IPV6") or text(rule, "SRC_IP"),
                text(rule, "DST_IPV6") or text(rule, "DST_IP"),
                text(rule, "IN_PORTS"),
                None if ports == (0, 0) else ports,
                tcp_flags=text(rule, "TCP_FLAGS") if protocol == "tcp" else "",
            )
