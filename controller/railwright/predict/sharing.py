"""Shares each link: by weight between traffic classes, and by offered load within a class."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from railwright.api.fabric import TrafficClass
from railwright.predict.wiring import Floats, Ints

_MOST_CELLS, _FEWEST_OUTCOMES, _MOST_OUTCOMES = 1 << 16, 8, 512
_ROUNDING_GBPS = 1e-6


class OfferedLoad(NamedTuple):
    """One sender's Gb/s on some links, with a row for each hash outcome, or one for all."""

    priority: int
    links: Ints
    pressure: Floats
    """The rate if only its NICs limited it. A queue serves senders in this proportion."""
    demand: Floats
    """The rate if it were alone on the fabric, which it never exceeds."""
    mean: Floats
    """The mean pressure over all outcomes."""


class BackgroundLoad:
    """A sum of offered loads, whose size depends on the fabric and not on the number of jobs."""

    def __init__(self, links: int, under: "BackgroundLoad | None" = None) -> None:
        """With `under`, it holds changes on top of that load and leaves it unmodified."""
        fitting = min(max(_MOST_CELLS // max(links, 1), _FEWEST_OUTCOMES), _MOST_OUTCOMES)
        self.outcomes: int = under.outcomes if under else fitting
        self.mean: Floats = np.zeros(links)
        """By link, the pressure of all classes, including that of `under`."""
        if under:
            self.mean[: len(under.mean)] = under.mean
        self._under = under
        self._totals: dict[int, Floats] = {}

    def add(self, offer: OfferedLoad, sign: int = 1) -> None:
        if offer.priority not in self._totals:
            self._totals[offer.priority] = np.zeros((len(self.mean), 2, self.outcomes))
        both = np.array([offer.pressure, offer.demand]).transpose(2, 0, 1)
        self._totals[offer.priority][offer.links] += sign * both
        self.mean[offer.links] += sign * offer.mean

    def on(self, links: Ints) -> dict[int, Floats]:
        """Returns each priority's pressure and demand, by link and outcome."""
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
    """Returns the Gb/s available to a job with this pressure, by outcome and link."""
    loads = {p: np.where(o > _ROUNDING_GBPS, o, 0).transpose(1, 2, 0) for p, o in others.items()}
    competing = {p: demand for p, (_, demand) in loads.items() if p != priority}
    served = _class_share(capacity, priority, competing, [*classes])
    turns = np.arange(len(pressure))
    served = np.atleast_2d(served).take(turns, 0, mode="wrap")
    if priority not in loads:
        return served
    pressing, demand = loads[priority].take(turns, 1, mode="wrap")
    fair = served * pressure / np.maximum(pressure + pressing, _ROUNDING_GBPS)
    return np.asarray(np.maximum(fair, served - demand))


def _class_share(
    capacity: Floats, priority: int, competing: dict[int, Floats], classes: list[TrafficClass]
) -> Floats:
    """Serves strict classes first. DWRR then redistributes whatever a class does not use."""
    weights = {c.pfc_priority: c.weight for c in classes if not c.strict}
    weights[0] = max(100 - sum(weights.values()), 1)
    ahead = (p for p in competing if p not in weights and (priority in weights or p > priority))
    left = np.maximum(capacity - sum(competing[p] for p in ahead), 0)
    if priority not in weights:
        return left
    weighted = [(weights[p], demand) for p, demand in competing.items() if p in weights]
    level = left / (weights[priority] + sum(weight for weight, _ in weighted))
    for _ in weighted:
        classified = [(weight, demand, demand <= level * weight) for weight, demand in weighted]
        taken = sum(demand * is_met for _, demand, is_met in classified)
        unmet = sum(weight * ~is_met for weight, _, is_met in classified)
        level = (left - taken) / (weights[priority] + unmet)
    return level * weights[priority]
