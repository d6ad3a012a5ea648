"""What other traffic leaves of each link: by weight between classes, and by load within one."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from railwright.api.fabric import TrafficClass
from railwright.predict.wiring import Floats, Ints

_MOST_CELLS, _FEWEST_OUTCOMES, _MOST_OUTCOMES = 1 << 16, 8, 512
_ROUNDING_GBPS = 1e-6


class Offer(NamedTuple):
    """One sender's Gb/s on some links, with a row for each hash outcome, or one for all."""

    priority: int
    links: Ints
    pressure: Floats
    """If only its NICs held it back. A queue serves those in it in this proportion."""
    demand: Floats
    """If it were alone on the fabric. It never takes more."""
    mean: Floats
    """Of the pressure, over all outcomes."""


class Crowd:
    """A sum of offers, so that its size is the fabric's however many jobs there are."""

    def __init__(self, links: int, under: "Crowd | None" = None) -> None:
        """One that lies over another changes it without touching it."""
        fitting = min(max(_MOST_CELLS // max(links, 1), _FEWEST_OUTCOMES), _MOST_OUTCOMES)
        self.outcomes: int = under.outcomes if under else fitting
        self.mean: Floats = np.zeros(links)
        """By link, the pressure of all classes, with that of the crowd under it."""
        if under:
            self.mean[: len(under.mean)] = under.mean
        self._under = under
        self._totals: dict[int, Floats] = {}

    def add(self, offer: Offer, sign: int = 1) -> None:
        if offer.priority not in self._totals:
            self._totals[offer.priority] = np.zeros((len(self.mean), 2, self.outcomes))
        both = np.array([offer.pressure, offer.demand]).transpose(2, 0, 1)
        self._totals[offer.priority][offer.links] += sign * both
        self.mean[offer.links] += sign * offer.mean

    def on(self, links: Ints) -> dict[int, Floats]:
        """By priority: for each link, pressure and demand by outcome."""
        found = self._under.on(links) if self._under else {}
        is_known = (links < len(self.mean))[:, None, None]
        for priority, totals in self._totals.items():
            found[priority] = found.get(priority, 0) + totals.take(links, 0, mode="clip") * is_known
        return found


def available(
    capacity: Floats,
    pressure: Floats,
    priority: int,
    others: dict[int, Floats],
    classes: Iterable[TrafficClass],
) -> Floats:
    """By outcome and link, the Gb/s that a job with this pressure can have."""
    crowd = {p: np.where(o > _ROUNDING_GBPS, o, 0).transpose(1, 2, 0) for p, o in others.items()}
    rivals = {p: demand for p, (_, demand) in crowd.items() if p != priority}
    served = _class_share(capacity, priority, rivals, [*classes])
    turns = np.arange(len(pressure))
    served = np.atleast_2d(served).take(turns, 0, mode="wrap")
    if priority not in crowd:
        return served
    pressing, demand = crowd[priority].take(turns, 1, mode="wrap")
    fair = served * pressure / np.maximum(pressure + pressing, _ROUNDING_GBPS)
    return np.asarray(np.maximum(fair, served - demand))


def _class_share(
    capacity: Floats, priority: int, rivals: dict[int, Floats], classes: list[TrafficClass]
) -> Floats:
    """Strict classes go first. DWRR then shares out again whatever a class does not use."""
    weights = {c.pfc_priority: c.weight for c in classes if not c.strict}
    weights[0] = max(100 - sum(weights.values()), 1)
    ahead = (p for p in rivals if p not in weights and (priority in weights or p > priority))
    left = np.maximum(capacity - sum(rivals[p] for p in ahead), 0)
    if priority not in weights:
        return left
    weighted = [(weights[p], demand) for p, demand in rivals.items() if p in weights]
    level = left / (weights[priority] + sum(weight for weight, _ in weighted))
    for _ in weighted:
        content = [(weight, demand, demand <= level * weight) for weight, demand in weighted]
        taken = sum(demand * is_met for _, demand, is_met in content)
        hungry = sum(weight * ~is_met for weight, _, is_met in content)
        level = (left - taken) / (weights[priority] + hungry)
    return level * weights[priority]
