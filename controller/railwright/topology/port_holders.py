"""Who has each host port, and who is in whose way, as far as the intents tell."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from railwright.api.intent import FabricIntent
from railwright.topology.cabling import PortId
from railwright.topology.claims import held_ports, member_ports
from railwright.topology.topology import Topology


class Want(NamedTuple):
    intent: FabricIntent
    ports: frozenset[PortId]


def wants_of(intents: Iterable[FabricIntent], topology: Topology) -> list[Want]:
    """Of jobs and dedicated nodes. Idle nodes are no tenant's."""
    return [
        Want(intent, frozenset(() if intent.has_ended else member_ports(intent, topology)[0]))
        for intent in intents
        if intent.spec.standing != "Idle"
    ]


def holders(wants: Iterable[Want], topology: Topology) -> dict[PortId, FabricIntent]:
    """A refused intent has only the ports on its record.

    In a handover both record the port, and the one that has stopped wanting it still has it.
    Nothing is recorded on a leaf that is only observed, so there the older claim stands.
    """
    best: dict[PortId, tuple[tuple[bool, bool, bool, str], FabricIntent]] = {}
    observed = {name for name in topology.switches if topology.mode_of(name) == "Observe"}
    for intent, wanted in wants:
        held, is_ready = held_ports(intent), intent.is_ready
        for port in held | {p for p in wanted if is_ready or p.switch in observed}:
            rank = (
                not is_ready,
                port not in held,
                port in wanted,
                intent.metadata.creation_timestamp,
            )
            if port not in best or rank < best[port][0]:
                best[port] = rank, intent
    return {port: intent for port, (_, intent) in best.items()}


def in_the_way(wants: list[Want], topology: Topology) -> Mapping[str, list[str]]:
    """For each intent that is not Ready, other owners' intents that have ports which it wants."""
    if not (waiting := [want for want in wants if not want.intent.is_ready]):
        return {}
    holder_of, found = holders(wants, topology), {}
    for intent, wanted in waiting:
        others = (holder_of[port] for port in wanted if port in holder_of)
        if keys := {other.ref.key for other in others if _are_rivals(intent, other)}:
            found[intent.ref.key] = sorted(keys)
    return found


def _are_rivals(one: FabricIntent, other: FabricIntent) -> bool:
    if one.status.owner and other.status.owner:
        return one.status.owner != other.status.owner
    return one.metadata.namespace != other.metadata.namespace
