"""Chooses each network's tiers and planes, or finds the nearest request that can be met."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from ipaddress import IPv4Network
from itertools import islice
from typing import Any

from railwright.api import limits
from railwright.common.errors import UserError
from railwright.design.addressing import AddressPlan, plan_addresses
from railwright.design.boxes import Catalogue
from railwright.design.buffering import judge_long_haul, within_buffers
from railwright.design.network import Network
from railwright.design.request import Impossible, Request, TooLarge
from railwright.design.requirements import Requirements
from railwright.design.shape import Shape, shape_of
from railwright.topology.longhaul import Assessment

MOST_GPUS_BY_PLANES = 100_000
"""Above this, only the widest breakout fits in two tiers, and it leaves no room to grow."""
WEIGH_SCHEDULED_GPUS = 32_000
_PLANES = (1, 2, 4)
_MOST_CHANGES = 6
_ANY_SHAPE: dict[str, Any] = dict.fromkeys(("tiers", "planes", "radix"))


@dataclass(frozen=True)
class Solution:
    """The design of one network."""

    plan: AddressPlan
    unused_ports: str
    """Why some ports are left unused, if buffers are the cause."""
    verdict: Assessment | None
    outgrew: Network | None = None
    """The preferred two-tier network, if it was too small."""

    @property
    def shape(self) -> Shape:
        return self.plan.shape

    @property
    def network(self) -> Network:
        return self.plan.shape.network


@dataclass(frozen=True)
class Design:
    request: Request
    solutions: list[Solution]
    """The backend comes first."""
    nic_gbps: int
    sprays_in_switch: bool


class Refusal(UserError):
    def __init__(self, reason: str, nearest: list[Request]) -> None:
        offers = "".join(f"\n  {request.command}" for request in nearest)
        super().__init__(f"{reason}.\nThe nearest possible:{offers}" if offers else f"{reason}.")
        self.reason, self.nearest = reason, nearest


def design(request: Request, catalogue: Catalogue) -> Design:
    try:
        return _design(Requirements(request, catalogue))
    except Impossible as obstacle:
        nearest = dict.fromkeys(_nearest(request, obstacle, catalogue))
        raise Refusal(str(obstacle), [*nearest]) from None


def alternatives(chosen: Design, catalogue: Catalogue) -> Iterator[Solution]:
    """Yields other backends for the same GPUs: at other depths and, if large, of chassis."""
    request, network = chosen.request, chosen.solutions[0].network
    needs = Requirements(replace(request, tiers=None), catalogue)
    planes = dict.fromkeys((request.planes or 1, *_PLANES))
    for tiers in (tiers for tiers in (1, 2, 3) if tiers != network.tiers):
        counts = planes if tiers > 1 else [network.planes]
        with suppress(Impossible):
            yield _first(needs, needs.backend, [(tiers, count) for count in counts])
    is_large = (request.grow_to or request.gpus) >= WEIGH_SCHEDULED_GPUS
    for hwsku in catalogue.chassis if is_large and not needs.is_scheduled else ():
        free: dict[str, Any] = dict.fromkeys(("tiers", "planes", "radix", "layout", "nic_gbps"))
        needs = Requirements(replace(request, hwsku=hwsku, **free), catalogue)
        with suppress(Impossible):
            yield _first(needs, needs.backend, _backend_options(needs))


def _design(needs: Requirements) -> Design:
    request = needs.request
    needs.check()
    solutions = [_first(needs, needs.backend, _backend_options(needs))]
    if request.frontend:
        solutions.append(_first(needs, needs.frontend, [(2,), (3,)]))
    if request.scale_up_links:
        solutions.append(_solve(needs.scale_up(), request))
    return Design(request, solutions, needs.nic_gbps, needs.sprays_in_switch)


def _backend_options(needs: Requirements) -> list[tuple[int, ...]]:
    """Returns the possible tiers and planes, in order of preference."""
    request = needs.request
    depths = [request.tiers] if request.tiers else range(1 if needs.is_scheduled else 2, 4)
    if request.planes:
        return [(tiers, request.planes) for tiers in depths]
    # A later site's addresses depend on the number of planes, so it must not change unasked.
    planes = _PLANES if request.sites == 1 else _PLANES[:1]
    is_very_large = (request.grow_to or request.gpus) > MOST_GPUS_BY_PLANES and not request.tiers
    return [(t, p) for t in depths for p in planes if not (is_very_large and t == 2 and p > 1)]


def _first(
    needs: Requirements, network_for: Callable[..., Network], options: list[tuple[int, ...]]
) -> Solution:
    """Returns the first option that works.

    It skips options with too few ports, or with impossible planes that the user did not request.
    Any other obstacle is raised, for the user to decide.
    """
    ruled_out: list[Impossible] = []
    outgrown: dict[int, TooLarge] = {}
    outgrew = None
    for tiers, *rest in options:
        try:
            network = network_for(tiers, *rest)
        except Impossible as obstacle:  # The hardware or another option rules it out.
            ruled_out.append(obstacle)
            continue
        try:
            return replace(_solve(network, needs.request), outgrew=outgrew)
        except TooLarge as obstacle:
            if obstacle.instead:
                raise
            outgrown.setdefault(tiers, obstacle)
            if tiers == 2 and not outgrew:
                outgrew, _ = within_buffers(network)
        except Impossible:
            if not outgrown or network.planes == (needs.request.planes or 1):
                raise
    raise outgrown[max(outgrown)] if outgrown else ruled_out[0]


def _solve(network: Network, request: Request) -> Solution:
    network, unused_ports = within_buffers(network)
    shape = shape_of(network)
    ports = network.copies * sum(sum(load) for tier in shape.built for load in tier.values())
    if ports > limits.PORTS:
        raise TooLarge(f"{network.name} would have {ports:,} ports, of {limits.PORTS:,} at most")
    plan = plan_addresses(shape, IPv4Network(request.addresses), is_final=bool(request.grow_to))
    return Solution(plan, unused_ports, judge_long_haul(shape))


def _changes(
    obstacle: Impossible, request: Request, catalogue: Catalogue
) -> Iterator[dict[str, Any]]:
    yield from obstacle.instead
    if isinstance(obstacle, TooLarge):
        yield from ({option: None} for option in _ANY_SHAPE)
        if most := _most_gpus(request, catalogue):
            yield {"gpus": min(most, request.gpus), "grow_to": request.grow_to and most}
        else:
            yield _ANY_SHAPE


def _most_gpus(request: Request, catalogue: Catalogue) -> int:
    def is_too_many(gpus: int) -> bool:
        try:
            _design(Requirements(replace(request, gpus=gpus, grow_to=None), catalogue))
        except Impossible as obstacle:
            return isinstance(obstacle, TooLarge)
        return False

    step = request.gpus_per_step
    sizes = range(step, request.grow_to or request.gpus, step)
    return bisect_left(sizes, True, key=is_too_many) * step


def _nearest(
    request: Request, obstacle: Impossible, catalogue: Catalogue, changes_left: int = _MOST_CHANGES
) -> Iterator[Request]:
    """Yields a feasible request for each way round the obstacle, with any further changes."""
    for change in _changes(obstacle, request, catalogue) if changes_left else ():
        if (changed := replace(request, **change)) == request:
            continue
        try:
            _design(Requirements(changed, catalogue))
        except Impossible as further:
            # Each way of making room is offered alone, and only if it makes enough.
            is_still_large = isinstance(obstacle, TooLarge) and isinstance(further, TooLarge)
            if change in (*obstacle.instead, _ANY_SHAPE) or not is_still_large:
                yield from islice(_nearest(changed, further, catalogue, changes_left - 1), 1)
        else:
            yield changed
