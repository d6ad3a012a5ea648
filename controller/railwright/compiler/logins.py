"""The control-plane ACLs by which a switch refuses logins from hosts.

An owner's subnets hold the switch's own addresses, and some ASICs deliver to the CPU despite a
drop, so the isolation tables cannot do this alone.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from railwright.api.faults import listed
from railwright.compiler.acl import DESTINATION, LINK_LOCAL, SOURCE, SPACES
from railwright.compiler.device import Device
from railwright.configdb.config import OURS, Config, Edits, Entry, Key, edited, entries
from railwright.configdb.control_plane import (
    CONTROL_PLANE,
    SSH_PORT,
    ControlRule,
    control_rules,
    gnmi_ports,
)
from railwright.fabric.addresses import AddressSet, Span, subnet

_SUFFIXES = {4: "", 6: "6"}
_SSH, _OTHER = "SSH", "OTHER"
_TABLES = {
    f"{OURS}{name}{suffix}"
    for name in (_SSH, "GNMI", "TELEMETRY", _OTHER)
    for suffix in _SUFFIXES.values()
}
_EVERY_SERVICE = ["SSH", "SNMP", "ANY"]
"""A line card's ASIC forwards SSH and SNMP to its host, where ANY does not apply."""
_LOOPBACKS = "LOOPBACK_INTERFACE"
_ACCEPT = f"{OURS}ACCEPT"
# caclmgrd sorts priorities as text, so all have four digits.
_FIRST_PRIORITY, _ACCEPT_PRIORITY = 9999, "1000"


def compile_logins(device: Device, underlay: Edits) -> Edits:
    """caclmgrd's first rule shuts out all that no rule accepts, so where the site has none, one
    more table accepts everyone but the hosts."""
    if device.topology.mode_of(device.name) == "Audit":
        return {}
    hosts = _host_addresses(device).prefixes()
    edits: Edits = {key: None for key, _ in entries(device.found) if is_login_entry(key)}
    edits |= _tables(_SSH, ["SSH"], hosts)
    for name, port in gnmi_ports(device.found).items():
        edits |= _tables(name, ["EXTERNAL_CLIENT"], hosts, L4_DST_PORT=str(port))
    if not any(_site_rules(device.found)):
        edits |= _tables(_OTHER, _EVERY_SERVICE, hosts)
        for version, suffix in _SUFFIXES.items():
            key = Key("ACL_RULE", f"{OURS}{_OTHER}{suffix}|{_ACCEPT}")
            edits[key] = _rule(_ACCEPT_PRIORITY, "ACCEPT", SPACES[version])
            edits[Key("ACL_TABLE", key.head)] = _table(_EVERY_SERVICE)
        edits |= _loopback_drops(
            edited(device.found, {k: e for k, e in underlay.items() if k.table == _LOOPBACKS})
        )
    return edits


def _loopback_drops(config: Config) -> Edits:
    """caclmgrd drops all that is sent to a loopback, but only after the rule that accepts."""
    addresses = (name.partition("|")[2] for name in config.get(_LOOPBACKS, ()))
    edits: Edits = {}
    for number, span in enumerate(sorted(_spans(addresses))):
        key = Key("ACL_RULE", f"{OURS}{_OTHER}{_SUFFIXES[span.version]}|{OURS}LOOPBACK_{number}")
        rule = _rule(str(int(_ACCEPT_PRIORITY) + 1 + number), "DROP", SPACES[span.version])
        edits[key] = rule | {DESTINATION[span.version]: str(Span(span.first, span.first))}
    return edits


def _tables(name: str, services: list[str], hosts: list[Span], **matches: str) -> Edits:
    edits: Edits = {}
    for version, suffix in _SUFFIXES.items():
        table = f"{OURS}{name}{suffix}"
        for number, prefix in enumerate(p for p in hosts if p.version == version):
            edits[Key("ACL_TABLE", table)] = _table(services)
            rule = _rule(str(_FIRST_PRIORITY - number), "DROP", prefix)
            edits[Key("ACL_RULE", f"{table}|{OURS}HOSTS_{number}")] = rule | matches
    return edits


def _table(services: list[str]) -> Entry:
    described = "Railwright refuses logins from hosts"
    return {
        "policy_desc": described,
        "type": CONTROL_PLANE,
        "stage": "ingress",
        "services": services,
    }


def _rule(priority: str, action: str, source: Span) -> Entry:
    return {"PRIORITY": priority, "PACKET_ACTION": action, SOURCE[source.version]: str(source)}


def _host_addresses(device: Device) -> AddressSet:
    """The protected prefixes. Of one that also holds management, only the parts with hosts."""
    topology = device.topology
    networks = [key.partition("|")[2] for key in device.found.get("MGMT_INTERFACE", ())]
    accepted = (rule.source for rule in _site_rules(device.found) if rule.action == "ACCEPT")
    spans = _spans([*networks, device.spec.management.address, *accepted])
    inside = [span for span in spans if any(topology.protected.within(span))]
    management = AddressSet.of(span for span in inside if not any(topology.in_use.within(span)))
    whole = topology.protected.prefixes()
    parts = (topology.protected - management).prefixes()
    hosts = (part for part in parts if part in whole or any(topology.in_use.within(part)))
    return AddressSet.of([*hosts, LINK_LOCAL])


def _spans(texts: Iterable[str]) -> Iterator[Span]:
    for text in texts:
        with suppress(ValueError):  # It is a host's name, or nothing.
            yield subnet(text)


def _site_rules(config: Config) -> Iterator[ControlRule]:
    return (rule for rule in control_rules(config) if rule.table not in _TABLES)


def why_still_open(device: Device) -> str:
    """The order of the tables is not defined, so no drop of ours overrules the site's accept."""
    rules, accepting = [*_site_rules(device.found)], set()
    for port in (SSH_PORT, *gnmi_ports(device.found).values()) if rules else ():
        undecided = dict.fromkeys((rule.table for rule in rules), _host_addresses(device))
        for rule in (rule for rule in rules if rule.applies_to("tcp", port)):
            source = AddressSet.of(_spans([rule.source]) if rule.source else [SPACES[rule.version]])
            if rule.action == "ACCEPT" and undecided[rule.table] & source:
                accepting.add(rule.name)
            elif not rule.is_narrowed:
                undecided[rule.table] -= source
    if not accepting:
        return ""
    return f"the site's {listed(sorted(accepting))} accepts logins from hosts' addresses; narrow it"


def is_login_entry(key: Key) -> bool:
    return key.table in ("ACL_TABLE", "ACL_RULE") and key.head in _TABLES


def adds_first_rule(config: Config, edits: Edits) -> bool:
    return not any(control_rules(config)) and any(control_rules(edited(config, edits)))


def managed_over(address: str, config: Config) -> int:
    """The IP version by which Railwright reaches the switch. For a name, the likelier one."""
    networks = (key.partition("|")[2] for key in config.get("MGMT_INTERFACE", ()))
    return min((span.version for span in [*_spans([address])] or _spans(networks)), default=4)


def first_login_edits(config: Config, edits: Edits, version: int = 4) -> Edits:
    """The part of them that can go next and keep `version` open, in any order of its moves.

    The first rule in either IP version shuts both, so the other follows in the very next Set.
    """
    own = {key: entry for key, entry in edits.items() if is_login_entry(key)}
    ends_all_rules = bool(own) and not any(control_rules(edited(config, own)))

    def turn(key: Key) -> int:
        is_accept = key.name.endswith(f"|{_ACCEPT}")
        is_ours = key.head == f"{OURS}{_OTHER}{_SUFFIXES[version]}"
        if key.table == "ACL_TABLE":
            # caclmgrd dies if it hears of a rule whose table has gone.
            return 7 if own[key] is None else 0
        if own[key] is not None:
            return (0 if is_ours else 1) if is_accept else 2
        if not is_accept:
            return 4
        return (6 if is_ours else 5) if ends_all_rules else 3

    first = min(map(turn, own), default=None)
    return {key: entry for key, entry in own.items() if turn(key) == first}
