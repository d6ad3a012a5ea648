"""Which intent has each host port, and which intents block others, from the intents alone."""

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
    """Returns the ports that each job and dedicated claim wants. Idle claims are left out."""
    return [
        Want(intent, frozenset(() if intent.has_ended else member_ports(intent, topology)[0]))
        for intent in intents
        if intent.spec.standing != "Idle"
    ]


def holders(wants: Iterable[Want], topology: Topology) -> dict[PortId, FabricIntent]:
    """Returns the intent that has each port. One that is not Ready has only its allocated ports.

    In a handover both intents record the port, and the one that no longer wants it still has it.
    Nothing is recorded on a leaf that is only observed, so there the older claim wins.
    """
    best: dict[PortId, tuple[tuple[bool, bool, bool, str], FabricIntent]] = {}
    observed = {name for name in topology.switches if topology.mode_of(name) == "Observe"}
    for intent, wanted in wants:
        held, is_ready = held_ports(intent), intent.is_ready
        created = intent.metadata.creation_timestamp
        for port in held | {p for p in wanted if is_ready or p.switch in observed}:
            rank = not is_ready, port not in held, port in wanted, created
            if port not in best or rank < best[port][0]:
                best[port] = rank, intent
    return {port: intent for port, (_, intent) in best.items()}


def in_the_way(wants: list[Want], topology: Topology) -> Mapping[str, list[str]]:
    """Maps each intent that is not Ready to the other owners' intents that have its ports."""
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
