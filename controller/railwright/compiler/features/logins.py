"""The control-plane ACLs by which a switch refuses logins from hosts.

An owner's subnets contain the switch's own addresses, and some ASICs deliver to the CPU despite a
deny rule, so the isolation tables cannot do this alone.
"""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from railwright.common.text import listed
from railwright.compiler.acl import DESTINATION, LINK_LOCAL, SOURCE, SPACES
from railwright.compiler.device import Device
from railwright.compiler.features.underlay import UNDERLAY
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb import control_plane
from railwright.configdb.config import OURS, Config, Edits, Entry, Key, edited, entries, lookup
from railwright.configdb.control_plane import SSH_PORT, ControlRule, control_rules, login_ports
from railwright.topology.addresses import AddressSet, Span, spans_in
from railwright.topology.chassis import namespace_of
from railwright.topology.topology import Topology

_SUFFIXES = {4: "", 6: "6"}
OTHER = {version: f"{OURS}OTHER{suffix}" for version, suffix in _SUFFIXES.items()}
"""The tables that accept everyone but the hosts."""
CARD = f"{OURS}CARD"
"""The table that lists the sources whose SSH a line card's ASIC forwards to the card."""
_TABLE_NAME = re.compile(rf"{OURS}(CARD|SSH|GNMI|TELEMETRY|OTHER|\d+_TCP)6?")
_LOOPBACKS = "LOOPBACK_INTERFACE"
# caclmgrd sorts priorities as text, so all have four digits.
_FIRST_PRIORITY, _LAST_PRIORITY = 9999, "1000"


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    edits = _edits(device, so_far.features.get(UNDERLAY.stage, {}))
    static = so_far.with_stage(LOGINS.stage, edits)
    return replace(static, open_logins=_why_still_open(device, edits))


def _edits(device: Device, underlay: Edits) -> Edits:
    if device.topology.mode_of(device.name) == "Audit":
        return {}
    found = entries(device.found, "ACL_TABLE", "ACL_RULE")
    edits: Edits = {key: None for key, _ in found if is_login_entry(key)}
    gnmi = control_plane.gnmi_ports(device.found)
    servers = {port: name for name, port in reversed(gnmi.items())}
    for port in login_ports(device.found):
        refused = _refused(device, port)
        if port != SSH_PORT:
            name = servers.get(port, f"{port}_TCP")
            edits |= _dropping(device, name, "EXTERNAL_CLIENT", refused, L4_DST_PORT=str(port))
        elif _is_on_card(device):
            edits |= _card_ssh(device, refused)
        else:
            edits |= _dropping(device, "SSH", "SSH", refused)
    return edits if any(_site_rules(device.found)) else edits | _accepting(device, underlay)


def _dropping(device: Device, name: str, service: str, hosts: AddressSet, **matches: str) -> Edits:
    edits: Edits = {}
    for version, suffix in _SUFFIXES.items():
        rules = [_rule("DROP", prefix) | matches for prefix in _of_version(hosts, version)]
        edits |= _table(device.found, f"{OURS}{name}{suffix}", [service], rules)
    return edits


def _accepting(device: Device, underlay: Edits) -> Edits:
    """Accepts all but the hosts, since any rule makes caclmgrd drop what no rule accepts.

    caclmgrd also drops what is sent to a loopback, but only after the rules, so these do that
    first.
    """
    config = edited(device.found, {k: e for k, e in underlay.items() if k.table == _LOOPBACKS})
    loopbacks = sorted(spans_in(name.partition("|")[2] for name in config.get(_LOOPBACKS, ())))
    hosts, edits = _refused(device, SSH_PORT), Edits()
    for version, name in OTHER.items():
        anyone = SPACES[version]
        rules = [_rule("DROP", prefix) for prefix in _of_version(hosts, version)]
        for first, _ in (span for span in loopbacks if span.version == version):
            rules.append(_rule("DROP", anyone) | {DESTINATION[version]: str(Span(first, first))})
        last = {"PRIORITY": _LAST_PRIORITY, **_rule("ACCEPT", anyone)}
        edits |= {Key("ACL_TABLE", name): table_entry("ANY")}
        edits |= _table(device.found, name, ["ANY"], rules)
        edits |= {Key("ACL_RULE", f"{name}|{OURS}ACCEPT"): last}
    return edits


def _card_ssh(device: Device, hosts: AddressSet) -> Edits:
    """Accepts SSH to a line card from all but the hosts.

    A card's ASIC forwards SSH despite any deny rule, from the sources that one SSH table accepts.
    Which table is undefined, so there must be no second: not the site's, nor one for IPv6.
    """
    theirs = {rule.service for rule in _site_rules(device.found)}
    if "SSH" in theirs:
        return {}
    # On 202505, caclmgrd fails on a card that has rules, but none for either of these.
    services = [service for service in ("SSH", "SNMP") if service not in theirs]
    others = (AddressSet.of([SPACES[4]]) - hosts).prefixes()
    return _table(device.found, CARD, services, [_rule("ACCEPT", p) for p in others])


def _table(found: Config, table: str, services: list[str], rules: list[Entry]) -> Edits:
    """Names each rule after its content and keeps its priority, so that none is ever edited."""
    taken = {rule.get("PRIORITY") for key, rule in entries(found, "ACL_RULE") if key.head == table}
    free = (text for text in map(str, count(_FIRST_PRIORITY, -1)) if text not in taken)
    edits: Edits = {Key("ACL_TABLE", table): table_entry(*services)} if rules else {}
    for rule in rules:
        digest = hashlib.sha256(" ".join(map(str, rule.values())).encode()).hexdigest()[:12]
        key = Key("ACL_RULE", f"{table}|{OURS}{rule['PACKET_ACTION']}_{digest}")
        kept = str((lookup(found, key) or {}).get("PRIORITY", ""))
        is_sound = len(kept) == len(_LAST_PRIORITY) and kept > _LAST_PRIORITY
        edits[key] = {"PRIORITY": kept if is_sound else next(free), **rule}
    return edits


def table_entry(*services: str) -> Entry:
    return {
        "policy_desc": "Railwright refuses logins from hosts",
        "type": control_plane.CONTROL_PLANE,
        "stage": "ingress",
        "services": [*services],
    }


def _rule(action: str, source: Span) -> Entry:
    return {"PACKET_ACTION": action, SOURCE[source.version]: str(source)}


def _of_version(addresses: AddressSet, version: int) -> list[Span]:
    return [prefix for prefix in addresses.prefixes() if prefix.version == version]


def _is_on_card(device: Device) -> bool:
    spec = device.spec
    return bool(spec.chassis and namespace_of(spec, device.topology.platform(device.name)))


def _management(device: Device) -> Iterable[Span]:
    networks = [key.partition("|")[2] for key in device.found.get("MGMT_INTERFACE", ())]
    return spans_in([*networks, device.spec.management.address])


def _refused(device: Device, port: int) -> AddressSet:
    """Returns the protected prefixes, less the management network and what the site accepts.

    A site's rule that is wider than those prefixes was not written for the hosts, so they stay
    refused.
    """
    protected, in_use = device.topology.protected, device.topology.in_use
    spared = AddressSet.of(span for span in _management(device) if not any(in_use.within(span)))
    for _, source, accepted in _accepts(device.found, port):
        spared |= accepted if source in protected else accepted - in_use
    whole, parts = protected.prefixes(), (protected - spared).prefixes()
    hosts = (part for part in parts if part in whole or any(in_use.within(part)))
    return AddressSet.of([*hosts, LINK_LOCAL])


def _site_rules(config: Config) -> Iterable[ControlRule]:
    tables = config.get("ACL_TABLE", {}).items()
    theirs = {name: table for name, table in tables if not _TABLE_NAME.fullmatch(name)}
    return control_rules(config | {"ACL_TABLE": theirs})


def _accepts(config: Config, port: int) -> Iterable[tuple[str, Span, AddressSet]]:
    """Yields each site rule that accepts, its source, and the part that no earlier rule drops."""
    decided: dict[str, AddressSet] = {}
    for rule in (rule for rule in _site_rules(config) if rule.applies_to("tcp", port)):
        for source in spans_in([rule.source]) if rule.source else [SPACES[rule.version]]:
            sources, above = AddressSet.of([source]), decided.get(rule.table, AddressSet())
            if rule.action == "ACCEPT":
                yield rule.name, source, sources - above
            elif not rule.is_narrowed:
                decided[rule.table] = above | sources


def _why_still_open(device: Device, edits: Edits) -> str:
    """Returns why hosts can still log in. Tables have no order, so a site's accept may win."""
    if not any(_site_rules(device.found)) and not _is_on_card(device):
        return ""
    hosts, config = device.topology.in_use, device.found
    near = hosts | AddressSet.of([LINK_LOCAL] * bool(device.topology.host_ports(device.name)))
    accepts = (found for port in login_ports(config) for found in _accepts(config, port))
    if names := listed(sorted({name for name, _, accepted in accepts if accepted & near})):
        return f"the site's {names} accepts logins from hosts' addresses; narrow it"
    sources = control_plane.forwarded_ssh(edited(config, edits)) if _is_on_card(device) else ()
    if forwarded := hosts & AddressSet.of(spans_in(sources)):
        problem = f"its card takes SSH from hosts in {forwarded.prefixes()[0]}"
        return f"{problem}; SONiC narrows that only to what a card's one SSH table accepts"
    return ""


def depends_on_hosts(topology: Topology, switch: str, found: Config) -> bool:
    """Whether the switch's logins depend on which of the protected addresses are in use."""
    device = Device(topology, switch, found)
    is_protected = any(any(topology.protected.within(span)) for span in _management(device))
    return is_protected or _is_on_card(device) or any(_site_rules(found))


def is_login_entry(key: Key) -> bool:
    return key.table in ("ACL_TABLE", "ACL_RULE") and bool(_TABLE_NAME.fullmatch(key.head))


# It shares the ACL tables with isolation, which reserves them.
LOGINS = Feature(stage="logins", compile=_compile, can_refuse=False, fabric_fields=("isolation",))
