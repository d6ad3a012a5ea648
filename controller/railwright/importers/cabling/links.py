"""Merges rows that list the same cable, and gives every switch port its addresses."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from ipaddress import ip_interface, ip_network
from itertools import count

from railwright.common.errors import UserError
from railwright.common.grouping import group_by
from railwright.configdb.config import natural
from railwright.importers.cabling import values
from railwright.importers.cabling.cables import ATTACHMENT, Cable, End, parsed
from railwright.importers.cabling.problems import Problems, quoted
from railwright.topology.addresses import AddressSet, subnet

UNKNOWN_NIC = "unknown"
_SPARE_RANGES = ("10.128.0.0/9", "100.64.0.0/10", "240.0.0.0/8")


@dataclass(slots=True)
class Link:
    """A cable, from the point of view of one switch port."""

    near: End
    far: End
    cable: Cable
    addresses: tuple[str, ...]
    attachment: dict[str, str]
    """Its `portChannel` and `interface`, where it has them."""
    is_numbered_here: bool = False
    """Whether its addresses are placeholders."""

    @property
    def link(self) -> str:
        return self.attachment.get("portChannel", self.near.port)

    @property
    def routed_by(self) -> str:
        return self.attachment.get("interface", self.link)


def name_nics(ends: Iterable[End], problems: Problems) -> None:
    """Names NICs, undoing only a spreadsheet's capitalisation: Linux has names like `enP2p1s0`."""
    unnamed = count()
    for end in ends:
        nic, device = end.label.text, end.device
        is_exact = device.attributes["role"] and device.cell.text == device.name
        if not (is_exact or re.fullmatch(r"[-\w .:/@#]*", nic, re.ASCII)):
            problems.add(end.label, f"{quoted(nic)} is not a NIC's name", "write it like eth0")
        is_capitalised = nic.isupper() or nic in (nic.capitalize(), nic.title())
        end.port = nic.lower() if is_capitalised and not is_exact else nic
        end.port = end.port or f"{UNKNOWN_NIC}-{next(unnamed)}"


def distinct(cables: Iterable[Cable], problems: Problems) -> Iterator[Cable]:
    """Yields each cable once, merging repeated rows and reporting ports with two cables."""
    on: dict[tuple[object, ...], Cable] = {}
    for cable in cables:
        if _place(cable.ends[0]) == _place(cable.ends[1]):
            problems.of_row(cable.row, "both ends are the same port", "correct one")
            continue
        ends = [end for end in cable.ends if end.device.kind != "External"]
        # A node's NICs on two fabrics may have the same name.
        keys = [(*_place(e), e.device.kind == "Host" and cable.facts.get("fabric")) for e in ends]
        taken = [(end, on[key]) for end, key in zip(ends, keys, strict=True) if key in on]
        if not taken:
            on |= dict.fromkeys(keys, cable)
            yield cable
        elif {*map(_place, taken[0][1].ends)} == {*map(_place, cable.ends)}:
            _merge(taken[0][1], cable, problems)
        else:
            for end, other in taken:
                there = problems.where(other.row)
                problem = f"{end.device.name} {end.port} has another cable in {there}"
                problems.add(end.label, problem, "correct one")


def _place(end: End) -> tuple[object, str]:
    return end.device, end.port


def _merge(first: Cable, second: Cable, problems: Problems) -> None:
    def disagree(fact: str, here: object, there: object) -> None:
        problem = f"it gives the {fact} {here} to the cable that has {there}"
        problems.of_row(second.row, f"{problem} in {problems.where(first.row)}", "correct one")

    for fact, value in second.facts.items():
        if first.facts.setdefault(fact, value) != value:
            disagree(fact, value, first.facts[fact])
    for end in second.ends:
        same = next(other for other in first.ends if _place(other) == _place(end))
        same.addresses = same.addresses or end.addresses
        if end.addresses and same.addresses and end.addresses.text != same.addresses.text:
            disagree("address", quoted(end.addresses.text), quoted(same.addresses.text))
        for name, cell in end.attachment.items():
            if (known := same.attachment.setdefault(name, cell)).text.lower() != cell.text.lower():
                disagree(name, quoted(cell.text), quoted(known.text))


def links_of(cable: Cable, problems: Problems) -> Iterator[Link]:
    given = [
        (end.addresses and parsed(end.addresses, values.addresses, problems)) or ()
        for end in cable.ends
    ]
    for side, (near, far) in enumerate((cable.ends, cable.ends[::-1])):
        if near.device.kind != "Switch":
            continue
        addresses = given[side] or tuple(filter(None, map(_facing, given[1 - side])))
        if far.addresses and len(addresses) < len(given[1 - side]) and not given[side]:
            problem = f"{quoted(far.addresses.text)} does not give the switch's own address"
            problems.add(far.addresses, problem, "add a column for that")
        names = {f: parsed(cell, ATTACHMENT[f], problems) for f, cell in near.attachment.items()}
        yield Link(near, far, cable, addresses, {f: name for f, name in names.items() if name})


def share_addresses(links: list[Link]) -> None:
    """Gives an interface's addresses to all its ports on one switch, as one row is enough."""
    given = {link.routed_by: link.addresses for link in links if link.addresses}
    for link in links:
        link.addresses = link.addresses or given.get(link.routed_by, ())


def _facing(address: str) -> str:
    """Returns the other address of a point-to-point subnet, or "" for a larger subnet."""
    own = ip_interface(address)
    network = own.network
    is_small = network.num_addresses <= (4 if own.version == 4 else 2)
    others = [host for host in network.hosts() if host != own.ip] if is_small else []
    return f"{others[0]}/{network.prefixlen}" if len(others) == 1 else ""


def number_hosts(links: list[Link], used: AddressSet) -> None:
    """Assigns placeholder addresses from a free range, node by node as `design` does."""
    free = [span for span in _SPARE_RANGES if not any(used.within(subnet(span)))]
    if not free:
        raise UserError("Some host ports have no address, and no range is free; give every one")
    first = ip_network(free[0]).network_address
    links.sort(key=lambda link: natural(f"{link.far.device.name} {link.far.port}"))
    offset = 0
    for ports in group_by(links, lambda link: (link.near.device, link.routed_by)).values():
        # A wider subnet also loses its first and last addresses, and the switch has one.
        hosts = len({port.link for port in ports})
        bits = 1 if hosts == 1 else (hosts + 2).bit_length()
        offset += -offset % 2**bits
        for port in ports:
            port.addresses = (f"{first + offset + (hosts > 1)}/{32 - bits}",)
            port.is_numbered_here = True
        offset += 2**bits
