"""Makes a Fabric, its Switches and their Platforms from the switches' own configurations."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from railwright.api.base import Ref
from railwright.api.errors import FieldError, InvalidInput
from railwright.api.scalars import RELEASES
from railwright.api.switch import PLACEHOLDER
from railwright.common.errors import UserError
from railwright.common.grouping import group_by
from railwright.common.text import listed
from railwright.configdb.invalid import foreign_errors
from railwright.importers.cover import cover
from railwright.importers.switches.classes import learn_classes
from railwright.importers.switches.destinations import propose_services
from railwright.importers.switches.port_table import platform_for
from railwright.importers.switches.ports import PortLister
from railwright.importers.switches.roles import declared_role
from railwright.importers.switches.survey import Survey, is_label, whole
from railwright.importers.switches.tenants import draft_tenants
from railwright.importers.switches.wiring import LOOPBACK, Wiring
from railwright.manifests.draft import Draft
from railwright.manifests.loading import Loaded
from railwright.topology.addresses import AddressSet, Span, host_part, subnet
from railwright.topology.cabling import PortId
from railwright.topology.inventory import Inventory

_MOST_PREFIXES, _MOST_ALLOWED = 32, 16
_UNROUTED = ("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "100::/64")
_PROTECTED = ("isolation", "protectedPrefixes")


def import_switches(
    surveys: Sequence[Survey], fabric: str, external: Sequence[str] = ()
) -> list[Draft]:
    """Drafts resources that are valid as they are. Raises UserError if that is impossible."""
    if problems := [*_problems(surveys)]:
        raise UserError("\n".join(problems))
    wiring = Wiring({survey.name: survey for survey in surveys}, _trusted(surveys, external))
    while True:
        drafts, loaded = _drafts(fabric, wiring), Loaded()
        for draft in drafts:
            loaded.add(draft.resource)
        if not (errors := loaded.errors or Inventory(loaded.resources).errors):
            return drafts
        # Each round leaves out the interfaces that validation refuses, in validation's words.
        if not (attached := [*_at_attached_ports(errors, drafts, wiring)]):
            raise InvalidInput(errors)
        for port, error in attached:
            wiring.reject(port, f"{port.name}'s {error.path[3]}: {error.problem}", error.hint)


def _drafts(fabric: str, wiring: Wiring) -> list[Draft]:
    surveys = [*wiring.surveys.values()]
    lister, managements = PortLister(wiring), Counter(map(_management_address, surveys))
    switches = [_switch(survey, fabric, wiring, lister, managements) for survey in surveys]
    head = _fabric(fabric, wiring)
    return [head, *draft_tenants(head, switches, wiring), *switches, *_platforms(surveys)]


def _at_attached_ports(
    errors: Sequence[FieldError], drafts: Sequence[Draft], wiring: Wiring
) -> Iterator[tuple[PortId, FieldError]]:
    """Yields the errors at ports that have a port channel or an interface, or are unnumbered."""
    ports = {draft.name: draft.spec["ports"] for draft in drafts if draft.kind == "Switch"}
    for error in errors:
        match error.ref, error.path:
            case Ref("Switch", name), ("spec", "ports", int(index), _, *_):
                port = PortId(name, ports[name][index]["name"])
                if wiring.wires[port].attachment:
                    yield port, error


def _problems(surveys: Sequence[Survey]) -> Iterator[str]:
    names = Counter(survey.name for survey in surveys)
    yield from (f"{name} is given twice; leave one out" for name in names if names[name] > 1)
    for survey in surveys:
        if not survey.ports:
            yield f"{survey.name}: PORT has no front-panel port; give the whole configuration"
        elif not is_label(survey.hwsku, 128):
            yield f"{survey.name}: DEVICE_METADATA|localhost has no usable hwsku; add it"
        elif str(survey.metadata.get("asic_name", "asic0")).lower() != "asic0":
            problem = "it is one of a line card's several ASICs, which import does not read"
            yield f"{survey.name}: {problem}; leave it out, and write a Switch with spec.chassis"
        elif survey.hostname != survey.name and survey.hostname in names:
            problem = f"it calls itself {survey.hostname}, as another switch is named"
            yield f"{survey.name}: {problem}; rename one of the files, or leave one out"


def _trusted(surveys: Sequence[Survey], patterns: Sequence[str]) -> set[PortId]:
    """Matches `--external` against `SWITCH:PORT` or configured neighbours, never LLDP's."""
    trusted: set[PortId] = set()
    for pattern in patterns:
        matching = {
            PortId(survey.name, member)
            for survey in surveys
            for port in survey.ports
            if _matches(pattern, survey, port)
            for member in survey.interfaces.ports_under(survey.interfaces.link(port))
        }
        if not matching:
            hint = "give SWITCH:PORT, or a neighbour's name from a `Refused:` comment"
            raise UserError(f"--external {pattern} matches no port; {hint}")
        trusted |= matching
    return trusted


def _matches(pattern: str, survey: Survey, port: str) -> bool:
    name = f"{survey.name}:{port}" if ":" in pattern else survey.configured_neighbour(port).name
    return bool(name) and fnmatchcase(name.lower(), pattern.lower())


def _fabric(name: str, wiring: Wiring) -> Draft:
    draft = Draft("Fabric", name)
    # Jobs tune only leaves, so the other tiers are likelier to hold the defaults.
    surveys = sorted(wiring.surveys.values(), key=lambda s: wiring.roles.of(s.name) == "Leaf")
    for owner, prefix in sorted({p for s in surveys for p in s.in_force.tenant_prefixes}):
        draft.todo(
            f"give Tenant {owner} the prefix {prefix}, which its rules name; "
            "the host ports' addresses in it are left out"
        )
    draft.spec = {
        "mode": "Observe",
        "qos": "Adopt",
        "underlay": "External",
        "classes": learn_classes(draft, surveys),
        "isolation": {"protectedPrefixes": [*map(str, _protected(draft, wiring))]},
    }
    if allow := _allowed(draft, surveys):
        draft.spec["isolation"]["allow"] = allow
    propose_services(draft, wiring)
    return draft


def _allowed(draft: Draft, surveys: Sequence[Survey]) -> list[dict[str, Any]]:
    passing: dict[tuple[str, int], set[str]] = defaultdict(set)
    for survey in surveys:
        for protocol, port in survey.in_force.allowed:
            if port is None or (protocol != "ICMP" and whole(port, 1, 65535)):
                passing[protocol, port or 0].add(survey.name)
    leaves = {survey.name for survey in surveys if survey.isolated}
    allow: list[dict[str, Any]] = []
    for protocol, port in sorted(passing)[:_MOST_ALLOWED]:
        if others := sorted(leaves - passing[protocol, port]):
            words = f"confirm this, which {listed(others)} did not allow"
            draft.todo(words, "isolation", "allow", len(allow))
        allow.append({"protocol": protocol} | ({"port": port} if port else {}))
    if len(passing) > _MOST_ALLOWED:
        words = f"the switches allow more, and {_MOST_ALLOWED} is the most"
        draft.todo(words, "isolation", "allow")
    return allow


def _protected(draft: Draft, wiring: Wiring) -> list[Span]:
    hosts = wiring.subnets("host")
    others = AddressSet.of(span for span, _ in wiring.subnets_of_others())
    in_force = wiring.protected
    fits = not hosts - in_force and not in_force & wiring.subnets("external")
    if fits and 0 < len(in_force.prefixes()) <= _MOST_PREFIXES:
        draft.todo("confirm these, which Railwright's rules on the switches protect", *_PROTECTED)
        return in_force.prefixes()
    if not hosts:
        draft.todo("a placeholder, since no host port was found; give the hosts'", *_PROTECTED)
        return [min(map(subnet, _UNROUTED), key=lambda span: any(others.within(span)))]
    draft.todo("confirm that every host lies in these, and no shared service", *_PROTECTED)
    refused = (wire for wire in wiring.wires.values() if wire.refusal)
    others = (others | AddressSet.of(span for wire in refused for span in wire.addresses)) - hosts
    if len(prefixes := cover(hosts, others)) <= _MOST_PREFIXES:
        return prefixes
    links = wiring.subnets("link") | wiring.subnets("loopback")
    if len(prefixes := cover(hosts, others - links)) <= _MOST_PREFIXES:
        words = "hosts lie between links or loopbacks, so these take some in: hosts will lose them"
        draft.todo(words, *_PROTECTED)
        return prefixes
    raise UserError(
        f"The host subnets lie between others, so it takes {len(prefixes)} prefixes to protect "
        f"them ({listed(prefixes)}), and a Fabric may have {_MOST_PREFIXES}; "
        "number the hosts from ranges of their own"
    )


def _switch(
    survey: Survey, fabric: str, wiring: Wiring, lister: PortLister, managements: Counter[str]
) -> Draft:
    draft = Draft("Switch", survey.name)
    role, release = wiring.roles.of(survey.name), _release(draft, survey)
    if role != declared_role(survey):
        draft.todo("confirm this, which is guessed from the cabling", "role")
    namesakes = [s.name for s in wiring.surveys.values() if s.hostname == survey.hostname != ""]
    if len(namesakes) > 1:
        draft.todo(f"{listed(namesakes)} have one hostname; confirm that they are distinct")
    loopback = wiring.wires[PortId(survey.name, LOOPBACK)]
    for note in loopback.notes:
        draft.todo(note, "loopbacks")
    fields = {
        "fabric": fabric,
        "role": role,
        "hwsku": survey.hwsku,
        "sonicVersion": release,
        "management": _management(draft, survey, managements),
        "asn": survey.asn,
        "loopbacks": [*loopback.addresses.values()],
        "ports": lister.ports_of(draft, survey),
    }
    draft.spec = {field: value for field, value in fields.items() if value is not None}
    for error in foreign_errors(survey.stored, release):
        draft.comment("Invalid", error)
    return draft


def _release(draft: Draft, survey: Survey) -> str:
    """Returns the release. If in doubt it picks the older, whose GCU accepts the least."""
    if survey.branch in RELEASES:
        return survey.branch
    schema = str(survey.config.get("VERSIONS", {}).get("DATABASE", {}).get("VERSION"))
    hint = re.fullmatch("version_(20[0-9]{4})_[0-9]+", schema)
    branch = survey.branch or (hint[1] if hint else "")
    if survey.branch:
        words = f"it runs {branch}, and Railwright knows only {listed(RELEASES)}"
    else:
        source = "its database's" if hint else "a guess"
        words = f"confirm this with `show version`; it is {source}"
    draft.todo(words, "sonicVersion")
    return max((release for release in RELEASES if release <= branch), default=RELEASES[0])


def _management_address(survey: Survey) -> str:
    addresses = survey.addresses.get("eth0", {})
    return host_part(addresses[min(addresses)]) if addresses else ""


def _management(draft: Draft, survey: Survey, addresses: Counter[str]) -> dict[str, Any]:
    if survey.management:
        return survey.management.model_dump(by_alias=True, exclude_defaults=True)
    address = _management_address(survey)
    if address and addresses[address] == 1:
        draft.todo("confirm this address, which is eth0's, and the gNMI port", "management")
        return {"address": address}
    clash = f"; eth0's {address} is another switch's too" if address else ""
    draft.todo(f"give the switch's address{clash}", "management")
    return {"address": f"{survey.name[:245].rstrip('.-')}{PLACEHOLDER}"}


def _platforms(surveys: Sequence[Survey]) -> Iterator[Draft]:
    by_hwsku = group_by(surveys, lambda survey: survey.hwsku)
    seen = Counter[str]()
    for draft in filter(None, map(platform_for, by_hwsku.values())):
        seen[draft.name] += 1
        draft.name += f"-{seen[draft.name]}" if seen[draft.name] > 1 else ""
        yield draft
