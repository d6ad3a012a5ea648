"""Drafts resources from a sheet, with a TODO for everything that the sheet does not say."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from railwright.api.scalars import RELEASES
from railwright.api.switch import PLACEHOLDER
from railwright.common.grouping import group_by
from railwright.common.text import listed
from railwright.configdb.config import natural
from railwright.importers.cabling import values
from railwright.importers.cabling.cables import Device, parsed, single_value
from railwright.importers.cabling.links import UNKNOWN_NIC, Link, number_hosts, share_addresses
from railwright.importers.cabling.panels import UNKNOWN_HWSKU, FrontPanels, Hardware
from railwright.importers.cabling.problems import Problems
from railwright.importers.cover import cover
from railwright.importers.services import peer_candidate, propose
from railwright.manifests.draft import Draft
from railwright.topology.addresses import AddressSet, spans_in, subnet

Json = dict[str, Any]

_CLASSES = [
    {"name": "rdma", "dscp": 26, "pfcPriority": 3, "lossless": True},
    {"name": "cnp", "dscp": 48, "pfcPriority": 6, "strict": True},
]
_PARSERS: Json = {"fabric": str, "site": values.name, "plane": int, "chassis": values.chassis}
_GUESSES = {
    "role": "confirm this, which is guessed from the cabling and the name",
    "hwsku": "give the true hwsku; this one is a guess that has these ports",
    "ports": "these were named from that hwsku's aliases; if it is another, import with --hwsku",
    "breakout": "confirm this, which is guessed from the ports",
    "chassis": "confirm the chassis and the slot; each ASIC of the card is a Switch",
}


class SheetSwitch(NamedTuple):
    """A switch in the sheet. It becomes one Switch for each of its ASICs."""

    name: str
    spec: Json
    hardware: Hardware
    address: str
    guesses: list[str]
    links: list[Link]

    @property
    def card(self) -> str:
        chassis = self.spec.get("chassis")
        return f"{chassis['name']}-lc{chassis['slot']}" if chassis else self.name


class SwitchWriter:
    def __init__(self, fabric: str, panels: FrontPanels, problems: Problems) -> None:
        self._fabric = fabric
        self._panels = panels
        self._problems = problems

    def box(
        self, switch: Device, role: str, is_guess: bool, hardware: Hardware, links: list[Link]
    ) -> SheetSwitch:
        attributes: Json = {
            fact: parsed(cell, reader, self._problems)
            for fact, reader in _PARSERS.items()
            if (cell := single_value(switch, fact, self._problems))
        }
        spec = {"fabric": self._fabric, "role": role, **attributes, "hwsku": hardware.hwsku}
        spec |= {"breakout": hardware.breakout} if hardware.breakout > 1 else {}
        management = single_value(switch, "management", self._problems)
        address = management.text.lower().partition("/")[0] if management else ""
        guesses = [*["role"] * is_guess, *hardware.doubts]
        links.sort(key=lambda link: natural(link.near.port))
        share_addresses(links)
        spec = {field: value for field, value in spec.items() if value}
        return SheetSwitch(switch.name, spec, hardware, address, guesses, links)

    def drafts(self, boxes: Sequence[SheetSwitch]) -> Iterator[tuple[Draft, list[Link]]]:
        parts = [part for box in boxes for part in self._by_asic(box)]
        for part in parts:
            for link in part.links:
                link.near.switch = part.name
        users = Counter(address for address, _ in {(part.address, part.card) for part in parts})
        for part in parts:
            yield self._draft(part, is_own=users[part.address] == 1), part.links

    def _by_asic(self, box: SheetSwitch) -> Iterator[SheetSwitch]:
        platform = self._panels.platforms.get(box.hardware.hwsku)
        if "chassis" in box.spec or not platform or platform.asics == 1:
            yield box
            return
        links = defaultdict(list)
        for link in box.links:
            port = self._panels.port(box.hardware, link.near.port)
            links[port.asic if port else 0].append(link)
        for asic in sorted(links):
            chassis = {"name": box.name.partition(".")[0], "slot": 1, "asic": asic}
            spec = box.spec | {"chassis": chassis}
            name, guesses = f"{box.name}-asic{asic}", [*box.guesses, "chassis"]
            yield box._replace(name=name, spec=spec, guesses=guesses, links=links[asic])

    def _draft(self, box: SheetSwitch, *, is_own: bool) -> Draft:
        draft = Draft("Switch", box.name)
        for field in box.guesses:
            draft.todo(_GUESSES[field], field)
        draft.todo("confirm this with `show version`; it is a guess", "sonicVersion")
        address = box.address
        if not (address and is_own):
            clash = f"; {address} is another switch's too" if address else ""
            draft.todo(f"give the switch's address{clash}", "management")
            address = f"{box.card[:245].rstrip('.-')}{PLACEHOLDER}"
        draft.spec = box.spec | {
            "sonicVersion": RELEASES[0],
            "management": {"address": address},
            "ports": [*map(_port, box.links)],
        }
        self._add_port_todos(draft, box.links)
        return draft

    def _add_port_todos(self, draft: Draft, links: list[Link]) -> None:
        hosts = [link for link in links if link.far.device.kind == "Host"]
        if made_up := [h.near.port for h in hosts if h.is_numbered_here]:
            words = f"the addresses are placeholders on {listed(made_up)}; give the true ones"
            draft.todo(words, "ports")
        if unmeasured := [link.near.port for link in links if "length" not in link.cable.facts]:
            words = f"for qos: Managed, give the true cableMeters of {listed(unmeasured)}"
            draft.todo(words, "ports")
        if any("rail" not in link.cable.facts for link in hosts):
            draft.todo("give each host's rail, if the Fabric is to have rails: Same", "ports")
        for index, far in enumerate(link.far for link in links):
            if far.device.kind == "External" and not _is_called_external(far.device):
                draft.todo("confirm that it is trusted: no isolation applies to it", "ports", index)
            elif far.device.kind == "Host" and far.port.startswith(UNKNOWN_NIC):
                draft.todo("give the NIC, or make it external", "ports", index)


def _is_called_external(device: Device) -> bool:
    return any("external" in device.attributes[fact] for fact in ("role", "type", "column"))


def _port(link: Link) -> Json:
    far, facts = link.far, link.cable.facts
    peer: Json = {"external": far.device.name}
    if far.device.kind == "Switch":
        peer = {"switch": far.switch, "port": far.port}
    elif far.device.kind == "Host":
        peer = {"node": far.device.name, "nic": far.port}
        peer |= {fact: facts[fact] for fact in ("rail", "domain") if fact in facts}
    fields = {
        "name": link.near.port,
        "addresses": [*link.addresses],
        **link.attachment,
        "unnumbered": facts.get("unnumbered"),
        "speedGbps": facts.get("speed"),
        "cableMeters": facts.get("length"),
        "lossy": facts.get("lossy"),
        "peer": peer,
    }
    return {field: value for field, value in fields.items() if value}


def fabric_drafts(boxes: Sequence[SheetSwitch]) -> list[Draft]:
    members = group_by(boxes, lambda box: box.spec["fabric"])
    return [_fabric(name, members[name]) for name in sorted(members)]


def _fabric(name: str, boxes: Sequence[SheetSwitch]) -> Draft:
    """Drafts a Fabric, and gives a placeholder address to each host port that lacks one."""
    draft, links = Draft("Fabric", name), [link for box in boxes for link in box.links]
    draft.todo("add a Tenant for each team, with its namespaces; the sheet knows of none")
    hosts = [link for link in links if link.far.device.kind == "Host"]
    others = _subnets([link for link in links if link.far.device.kind != "Host"])
    if unnumbered := [link for link in hosts if not link.addresses]:
        number_hosts(unnumbered, others | _subnets(hosts))
    if hosts:
        draft.todo("confirm that the hosts have their nodes' names in Kubernetes, and their NICs'")
    draft.todo("give the classes that the switches have; these are common ones", "classes")
    words = "confirm that every host lies in these, and no shared service"
    if unnumbered or not hosts:
        words = "a placeholder, since the sheet lacks host addresses; give the hosts' ranges"
    draft.todo(words, "isolation", "protectedPrefixes")
    protected = [*map(str, cover(_subnets(hosts), others))] or ["192.0.2.0/24"]
    draft.spec = {
        "mode": "Observe",
        "qos": "Adopt",
        "underlay": "External",
        "classes": _CLASSES,
        "isolation": {"protectedPrefixes": protected},
    }
    found = (
        peer_candidate(link.far.device.name, subnet(address), f"{box.name} {link.near.port}")
        for box in boxes
        for link in box.links
        if link.far.device.kind == "External"
        for address in link.addresses
    )
    between = [link for link in links if link.far.device.kind == "Switch"]
    management = AddressSet.of(spans_in(box.address for box in boxes))
    barred = {"a link between switches": _subnets(between)}
    propose(draft, found, barred, {"a management network": management})
    return draft


def _subnets(links: list[Link]) -> AddressSet:
    return AddressSet.of(subnet(address) for link in links for address in link.addresses)


def unknown_platform(boxes: Sequence[SheetSwitch]) -> Draft:
    draft = Draft("Platform", UNKNOWN_HWSKU)
    draft.todo("a placeholder, since no known hwsku has these ports; see `import platform`")
    names = sorted({link.near.port for box in boxes for link in box.links}, key=natural)
    ports = [{"name": name, "lanes": [n], "speedGbps": 400} for n, name in enumerate(names)]
    draft.spec = {"hwsku": UNKNOWN_HWSKU, "ruleBudget": 1, "buffers": {}, "ports": ports}
    return draft
