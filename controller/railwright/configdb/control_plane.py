"""A switch's control-plane ACLs, as caclmgrd turns them into iptables rules.

Within a table the first match decides. The order of the tables is not defined. Once there is any
rule at all, a new connection that no rule accepts is dropped, unless it comes from a neighbour
to a port above 1024.
"""

from collections.abc import Iterator
from typing import NamedTuple

from railwright.configdb.config import Config, Entry, entries, items_of, whole

CONTROL_PLANE = "CTRLPLANE"
SSH_PORT = 22
_REST_PORTS = (8081, 8090)
_ANYONE = {4: "0.0.0.0/0", 6: "::/0"}
_ALL_PORTS = range(65536)
_SERVICES = {
    "SSH": (("tcp",), range(SSH_PORT, SSH_PORT + 1)),
    "SNMP": (("tcp", "udp"), range(161, 162)),
    "NTP": (("udp",), range(123, 124)),
    "ANY": (("tcp", "udp"), _ALL_PORTS),
    "EXTERNAL_CLIENT": (("tcp",), range(0)),  # Its rules give the port.
}
_ADDRESS_FIELDS = {6: ("SRC_IPV6", "DST_IPV6"), 4: ("SRC_IP", "DST_IP")}


class ControlRule(NamedTuple):
    name: str
    """`table|rule`."""
    service: str
    version: int
    protocols: tuple[str, ...]
    ports: range
    action: str
    source: str
    """The source prefix as the rule spells it, or "" for any."""
    is_narrowed: bool
    """Whether it also matches on a destination, an interface or TCP flags."""

    @property
    def table(self) -> str:
        return self.name.partition("|")[0]

    def applies_to(self, protocol: str, port: int) -> bool:
        return protocol in self.protocols and port in self.ports


def gnmi_ports(config: Config) -> dict[str, int]:
    """Returns each gNMI server's TCP port, by the table that configures it."""
    given = {name: config.get(name, {}).get("gnmi", {}) for name in ("GNMI", "TELEMETRY")}
    ports = {name: port for name, entry in given.items() if (port := whole(entry.get("port")))}
    return {"GNMI": 8080} | ports


def login_ports(config: Config) -> dict[int, str]:
    """Returns the TCP ports that give control of the switch, with the service at each."""
    given = items_of(config.get("SSH_SERVER", {}).get("POLICIES", {}).get("ports"))
    ports = dict.fromkeys(sorted({SSH_PORT, *filter(None, map(whole, given))}), "SSH")
    if "enabled" in str(config.get("FEATURE", {}).get("restapi", {}).get("state")):
        ports |= dict.fromkeys(_REST_PORTS, "REST API")
    return ports | dict.fromkeys(gnmi_ports(config).values(), "gNMI")


def forwarded_ssh(config: Config) -> set[str]:
    """Returns the sources whose SSH a line card's ASIC may forward to the card despite any rule.

    caclmgrd takes the sources that its last SSH table accepts. In an IP version with none, it takes
    all.
    """
    tables: dict[str, list[ControlRule]] = {}
    for rule in (rule for rule in control_rules(config) if rule.service == "SSH"):
        tables.setdefault(rule.table, []).append(rule)
    sources: set[str] = set()
    for rules in tables.values() or [[]]:
        accepts = [rule for rule in rules if rule.action == "ACCEPT"]
        for version, anyone in _ANYONE.items():
            sources |= {r.source for r in accepts if r.version == version and r.source} or {anyone}
    return sources


def control_rules(config: Config) -> Iterator[ControlRule]:
    """Yields the rules that caclmgrd installs, in order within each table."""
    for name, table in config.get("ACL_TABLE", {}).items():
        if table.get("type") == CONTROL_PLANE:
            rules = {
                key.name: {field.upper(): value for field, value in rule.items()}
                for key, rule in entries(config, "ACL_RULE")
                if key.head == name
            }
            for service in items_of(table.get("services")):
                yield from _of_service(service, rules) if service in _SERVICES else ()


def _of_service(service: str, found: dict[str, Entry]) -> Iterator[ControlRule]:
    protocols, ports = _SERVICES[service]
    found = {name: found[name] for name in sorted(found) if "PRIORITY" in found[name]}
    # The first address decides the table's IP version, and the last port is that of every rule.
    if not (version := next(filter(None, map(_version, found.values())), None)):
        return
    if not ports:
        ports = next(filter(None, map(_ports, reversed(found.values()))), ports)
    # Priorities sort as text, and a rule replaces another that has the same.
    ranked = {str(rule["PRIORITY"]): name for name, rule in found.items()}
    source, destination = _ADDRESS_FIELDS[version]
    for _, name in sorted(ranked.items(), reverse=True):
        rule = found[name]
        if ports and "PACKET_ACTION" in rule and _version(rule) in (None, version):
            action, prefix = str(rule["PACKET_ACTION"]), str(rule.get(source, ""))
            is_narrowed = any(map(rule.get, (destination, "IN_PORTS", "TCP_FLAGS")))
            yield ControlRule(name, service, version, protocols, ports, action, prefix, is_narrowed)


def _version(rule: Entry) -> int | None:
    return next((v for v, fields in _ADDRESS_FIELDS.items() if any(map(rule.get, fields))), None)


def _ports(rule: Entry) -> range:
    low, _, high = str(rule.get("L4_DST_PORT", rule.get("L4_DST_PORT_RANGE"))).partition("-")
    first, last = whole(low), whole(high or low)
    if first is None or last is None:
        return range(0)
    return range(first, last + 1) if last else _ALL_PORTS
