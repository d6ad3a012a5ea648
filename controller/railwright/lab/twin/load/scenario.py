"""Traffic scenarios: what hosts send, and hardware faults. Faults are causes, not symptoms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

End = tuple[str, str]
"""A switch and one of its ports. A host is identified by the port that it is cabled to."""

# More peers than this make no difference to the links' load.
_MOST_PEERS = 16


@dataclass(frozen=True)
class Cable:
    one: End
    other: End | None
    """None if the cable leads to a host."""
    meters: float = 2.0


@dataclass(frozen=True)
class Job:
    """A set of synchronised transfers, which all go at the pace of the slowest."""

    name: str
    pairs: Sequence[tuple[End, End]]
    gbps: float | None = None
    """Each sender's total rate over its pairs. By default, 80% of its port's speed."""
    dscp: int = 26
    queue_pairs: int = 8
    """Per pair. Each has its own UDP source port and an equal share of the bytes."""


def ring(*rings: Sequence[End]) -> list[tuple[End, End]]:
    """Pairs each port with the next in its ring."""
    return [
        (port, ports[(place + 1) % len(ports)])
        for ports in rings
        if len(ports) > 1
        for place, port in enumerate(ports)
    ]


def all_to_all(ports: Sequence[End]) -> list[tuple[End, End]]:
    """Pairs each port with every other, or with an even sample of them if there are many."""
    others = len(ports) - 1
    peers = min(others, _MOST_PEERS)
    return [
        (port, ports[(place + 1 + peer * others // peers) % len(ports)])
        for place, port in enumerate(ports)
        for peer in range(peers)
    ]


def incast(senders: Iterable[End], receiver: End) -> list[tuple[End, End]]:
    return [(sender, receiver) for sender in senders if sender != receiver]


@dataclass(frozen=True)
class Fault:
    port: End


class PauseStorm(Fault):
    """The NIC on the port pauses its lossless priorities continuously."""


@dataclass(frozen=True)
class SlowNic(Fault):
    """The NIC on the port is limited to `gbps` each way, as behind a narrow PCIe link."""

    gbps: float


class IgnoresPauses(Fault):
    """Whatever is cabled to the port keeps sending when the port pauses it."""


@dataclass(frozen=True)
class WrongDscp(Fault):
    """The host on the port marks all its traffic with `dscp`."""

    dscp: int = 0


@dataclass(frozen=True)
class LongCable(Fault):
    """The port's cable has this real length, whatever length its headroom was sized for."""

    meters: float


class LinkDown(Fault):
    """The port's link is down at both ends."""


class SessionDown(Fault):
    """The link is up, and the BGP session over it is not."""


@dataclass(frozen=True)
class SkewedHash(Fault):
    """Where the port is one of several next hops, this share of hash values selects it."""

    share: float = 0.9


@dataclass(frozen=True)
class LinkErrors(Fault):
    """This share of the frames that arrive at the port are corrupt."""

    share: float = 1e-4


HOST_FAULTS = (PauseStorm, SlowNic, WrongDscp)
"""The faults that need a host on their port."""


@dataclass(frozen=True)
class Scenario:
    jobs: Sequence[Job] = ()
    faults: Sequence[Fault] = ()
    seed: int = 0
    """Seeds the ECMP hash, and how often each healthy NIC pauses."""
