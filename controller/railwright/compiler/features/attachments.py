"""The underlay's port channels, VLANs and sub-interfaces, and what a port leaves to change form.

A template may write these tables for other ports, so they are not reserved. The underlay has the
entries that attach a declared port, or once did.
"""

from collections.abc import Iterable

from railwright.api.switch import Port
from railwright.compiler.device import Device
from railwright.configdb.config import (
    NO_FIELDS,
    Config,
    Edits,
    Entry,
    Key,
    edited,
    entries,
    items_of,
    lookup,
    merged,
)
from railwright.configdb.interfaces import (
    CHANNEL_MEMBERS,
    GROUPS,
    LINK_TABLES,
    MEMBERS,
    ROUTED,
    SUB_INTERFACES,
    VLAN_MEMBERS,
    VRF_NAME,
    group_key,
    interface_key,
    is_vlan,
    member_of,
    parent_of,
    tag_of,
)
from railwright.topology.addresses import AddressSet, subnet
from railwright.topology.headroom import PORT_MTU
from railwright.topology.identity import routed_subnets


def edits_for(device: Device) -> Edits:
    """Returns the groups and memberships, and removes every address that a declared port has."""
    found = device.found
    edits: Edits = {key: None for key, _ in entries(found, "INTERFACE") if key.head in device.ports}
    if not (device.topology.ports_on[device.name].interfaces or found.keys() & LINK_TABLES):
        return edits
    ports, wanted = _attached(device), Edits()
    for port in ports:
        wanted |= _joining(found, port)
    left = _memberships_left(device, ports, wanted)
    names = {name for port in ports for name in (port.link, port.routed_by)}
    names |= _emptied(found, left | wanted)
    edits |= left | {key: None for key, _ in entries(found, *ROUTED) if key.head in names}
    return edits | _sub_interfaces_left(found, ports, names) | wanted


def why_overlapping(device: Device) -> str:
    """Finds an interface that would keep a subnet of a declared port's. SONiC would add neither."""
    if not device.found.keys() & LINK_TABLES:
        return ""
    rest = edited(device.found, edits_for(device))
    declared = AddressSet.of(subnet(a) for port in device.ports.values() for a in port.addresses)
    for name, spans in routed_subnets(rest, ROUTED[1:]).items():
        is_in_vrf = VRF_NAME in (lookup(rest, interface_key(name)) or ())
        if not is_in_vrf and (taken := [*filter(declared.overlaps, spans)]):
            hint = f"declare the ports of {name}, renumber, or remove that address"
            return f"{name} has {min(taken)}, which overlaps a declared port's subnet; {hint}"
    return ""


def sub_interface(name: str, found: Entry) -> Entry:
    """A short name, such as `Eth8.100`, does not stand for the tag, so that has a field."""
    is_short = not name.startswith(parent_of(name))
    return {"admin_status": "up", **({"vlan": tag_of(name)} if is_short else {}), **found}


def saved_for_links(device: Device) -> set[Key]:
    """Returns the saved entries of these tables that are a declared port's, and no template's."""
    saved = [key for key in device.originals if key.table in LINK_TABLES]
    ports = _attached(device) if saved else []
    names = {name for port in ports for name in (port.name, port.link, port.routed_by)}
    # No template removes an entry, so these stay removed once their port leaves the Switch.
    own = {key for key in saved if device.originals[key] is not None and _is_gone(device, key)}
    for table in MEMBERS:  # In this order, since a port channel can be in a VLAN.
        own |= {key for key in saved if key.table == table and member_of(key) in names}
        names |= {key.head for key in own}
    others = (key for key in saved if key.table != VLAN_MEMBERS)
    return own.union(key for key in others if key.head in names)


def _is_gone(device: Device, key: Key) -> bool:
    return lookup(device.found, key) is None


def _attached(device: Device) -> list[Port]:
    """Returns the ports whose form is declared. An external peer's may be left to the site."""
    return [
        p for p in device.ports.values() if p.addresses or p.unnumbered or p.routed_by != p.name
    ]


def _joining(found: Config, port: Port) -> Edits:
    edits: Edits = {}
    if channel := port.port_channel:
        key = group_key(channel)
        edits[key] = {"admin_status": "up", **(lookup(found, key) or {}), "mtu": str(PORT_MTU)}
        member = Key(CHANNEL_MEMBERS, f"{channel}|{port.name}")
        edits[member] = lookup(found, member) or NO_FIELDS
    if is_vlan(vlan := port.routed_by):
        edits |= merged(found, group_key(vlan), {"vlanid": tag_of(vlan)})
        member = Key(VLAN_MEMBERS, f"{vlan}|{port.link}")
        edits[member] = lookup(found, member) or {"tagging_mode": "untagged"}
    return edits


def _memberships_left(device: Device, ports: list[Port], wanted: Edits) -> Edits:
    """Returns those that the ports do not declare, and those added for a port since removed."""
    names = {name for port in ports for name in (port.name, port.link)}
    # A trunk that does not lead to a host may carry the site's other VLANs too.
    trunks = {port.link for port in ports if is_vlan(port.routed_by) and not port.peer.node}
    left: Edits = {}
    for table in MEMBERS:
        for key, entry in entries(device.found, table):
            is_kept = member_of(key) in trunks and entry.get("tagging_mode") == "tagged"
            is_dropped = group_key(key.head) in wanted and device.original(key) is None
            if key not in wanted and (is_dropped or (member_of(key) in names and not is_kept)):
                left[key] = None
        left |= _rest_of_channels(device, left, wanted)
        names |= _emptied(device.found, left | wanted)
    return left


def _rest_of_channels(device: Device, left: Edits, wanted: Edits) -> Edits:
    """Empties a port channel once no declared port is in it, since its far end has gone too."""
    members = [key for key, _ in entries(device.found, CHANNEL_MEMBERS) if key not in left]
    kept = {key.head for key in members if member_of(key) in device.ports}
    ended = {key.head for key in left} - kept - {key.name for key in wanted}
    return {key: None for key in members if key.head in ended}


def _emptied(found: Config, memberships: Edits) -> set[str]:
    """Returns the port channels and VLANs that these edits leave with no member."""
    staying = {key.head for key, _ in entries(edited(found, memberships), *MEMBERS)}
    return {key.head for key, entry in memberships.items() if entry is None} - staying


def _sub_interfaces_left(found: Config, ports: list[Port], names: set[str]) -> Edits:
    """Returns those of links that change form, and a host's unless it is on a routed port.

    A link that leads to no host keeps those in VRFs.
    """
    declared = {name for port in ports for name in (port.name, port.link)}
    changing = [port for port in ports if lookup(found, interface_key(port.routed_by)) is None]
    hosts = (p for p in (*changing, *(p for p in ports if p.routed_by != p.name)) if p.peer.node)
    whole = (names - declared).union(*((port.name, port.link) for port in hosts))
    in_default_vrf = {name for port in changing for name in (port.name, port.link)}
    table = found.get(SUB_INTERFACES, {})
    return {
        key: None
        for key, _ in entries(found, SUB_INTERFACES)
        if (parent := parent_of(key.head)) in whole
        or (parent in in_default_vrf and VRF_NAME not in table.get(key.head, ()))
    }


def unused_groups(device: Device, edits: Edits) -> Edits:
    """Removes the groups that declared ports have left, unless something names them after these."""
    if not device.found.keys() & GROUPS:
        return {}
    former = {key.head for key in (*edits, *saved_for_links(device)) if key.table in MEMBERS}
    if not device.fabric.overlays:
        added = (key for key, was in device.originals.items() if was is None)
        former.update(key.name for key in added if key.table in GROUPS)
    unused = {n for n in former if group_key(n) not in edits and not _is_gone(device, group_key(n))}
    if unused:
        unused -= _named_in(edited(device.found, edits), map(group_key, unused))
    return dict.fromkeys(map(group_key, sorted(unused)))


def _named_in(config: Config, ignored: Iterable[Key]) -> set[str]:
    """Returns whatever the entries may name. Railwright's own tables unbind an empty group."""
    names: set[str] = set()
    for key, entry in entries(edited(config, dict.fromkeys(ignored))):
        if not key.ours:
            names.update(key.name.split("|"), *map(items_of, entry.values()), [parent_of(key.head)])
    return names
