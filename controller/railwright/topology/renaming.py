"""Two Switches that describe one switch, as they do while it is being renamed."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping

from railwright.api.errors import FieldError
from railwright.api.reasons import Reason
from railwright.api.switch import Switch


def oldest_first(switches: Iterable[Switch]) -> list[Switch]:
    return sorted(switches, key=lambda switch: switch.metadata.creation_timestamp)


def lowest_address(switch: Switch) -> str:
    """Returns an address that two Switches share if they have the same ports and addresses."""
    return min((address for port in switch.spec.ports for address in port.addresses), default="")


def superseded(switches: Collection[Switch], lowest: Mapping[str, str]) -> dict[str, Switch]:
    """Maps each ignored Switch's name to the Switch in force: the older, until it is deleted.

    `lowest` has each one's `lowest_address`, so that few need their ports compared.
    """
    sharing = Counter(lowest.values())
    if len(sharing) == len(switches) and not any(map(_is_deleted, switches)):
        return {}
    first: dict[Hashable, Switch] = {}
    kept: dict[str, Switch] = {}
    forwarding = oldest_first(switch for switch in switches if switch.spec.forwards)
    for switch in sorted(forwarding, key=lambda s: (_is_deleted(s), not s.status.rules)):
        spec = switch.spec
        ports = spec.ports if sharing[lowest[switch.name]] > 1 else ()
        routed = (port for port in ports if port.addresses)
        cabling = frozenset((p.name, p.peer.node, p.peer.nic, *p.addresses) for p in routed)
        by_cabling = spec.fabric, cabling or switch.name
        by_address = spec.fabric, spec.management.endpoint, str(spec.chassis)
        # A shared address alone may be a mistake in either, until one of them is deleted.
        other = first.get(by_cabling) or (first.get(by_address) if _is_deleted(switch) else None)
        if other and _may_be_ignored(switch, other):
            kept[switch.name] = other
        else:
            first.setdefault(by_cabling, switch)
            if not _is_deleted(switch):
                first.setdefault(by_address, switch)
    return kept


def _may_be_ignored(switch: Switch, other: Switch) -> bool:
    """Whether `switch` may be ignored. One edited to match another may still have rules."""
    if not _is_deleted(switch):
        return not switch.status.rules
    is_newer = other.metadata.creation_timestamp >= switch.metadata.creation_timestamp
    return is_newer or _is_deleted(other) or not switch.status.rules


def duplicate_errors(switches: Iterable[Switch], kept: dict[str, Switch]) -> Iterator[FieldError]:
    for switch in switches if kept else ():
        if (other := kept.get(switch.name)) and not _is_deleted(switch):
            problem = f"Switch {other.name} has the same ports and addresses, so this is left out"
            hint = f"to rename it {switch.name}, delete {other.name}; otherwise correct one"
            yield FieldError(switch.ref, ("spec", "ports"), problem, hint, Reason.SAME_SWITCH)


def new_names(set_aside: Iterable[Switch], kept: dict[str, Switch]) -> dict[str, str]:
    return {old.name: kept[old.name].name for old in filter(_is_deleted, set_aside)}


def moved_from(set_aside: Iterable[Switch], kept: dict[str, Switch]) -> dict[str, list[str]]:
    """Maps a Switch to the deleted Switches whose cabling it has, at another address."""
    found: dict[str, list[str]] = {}
    for old in filter(_is_deleted, set_aside):
        new = kept[old.name]
        if new.spec.management.endpoint != old.spec.management.endpoint:
            found.setdefault(new.name, []).append(old.name)
    return found


def _is_deleted(switch: Switch) -> bool:
    return switch.metadata.deletion_timestamp is not None
