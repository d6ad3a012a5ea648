"""Shares bandwidth: a port among its queues by scheduler, and a queue among its queue pairs."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

_K = TypeVar("_K")
_TIE = 1 + 1e-6


@dataclass
class Use:
    """The load that one job puts on one queue at full speed."""

    rate: float = 0.0
    queue_pairs: float = 0.0


@dataclass(eq=False)
class Link:
    """One direction of a cable."""

    capacity: float
    weights: dict[int, int | None] = field(default_factory=dict)
    """Each queue's scheduler weight. None is strict priority."""
    uses: dict[int, dict[str, Use]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(Use))
    )
    """By queue, then by job."""

    def load(self, queue: int, paces: Mapping[str, float]) -> float:
        return sum(use.rate * paces[job] for job, use in self.uses[queue].items())

    def grants(self, paces: Mapping[str, float]) -> dict[tuple[int, str], float]:
        """Returns the reduced pace of each queue and job that the link cannot serve in full."""
        wanted = {queue: self.load(queue, paces) for queue in self.uses}
        left, served = self.capacity, {}
        if sum(wanted.values()) <= left * _TIE:
            return {}
        for queue in sorted((q for q in wanted if self.weights[q] is None), reverse=True):
            served[queue] = min(wanted[queue], left)
            left -= served[queue]
        weighted = {q: (wanted[q], float(w)) for q, w in self.weights.items() if w is not None}
        served |= _fair_shares(left, weighted)
        grants = {}
        for queue, uses in self.uses.items():
            asked = {job: (use.rate * paces[job], use.queue_pairs) for job, use in uses.items()}
            for job, rate in _fair_shares(served[queue], asked).items():
                if rate * _TIE < asked[job][0]:
                    grants[queue, job] = rate / uses[job].rate
        return grants


def share_out(
    links: list[Link], most: Mapping[str, float]
) -> tuple[dict[str, float], dict[tuple[Link, int], float]]:
    """Returns each job's pace, and the share of traffic that each bottleneck queue holds back.

    The slowest job is settled first, and the bandwidth that it cannot use goes to the others.
    """
    paces = dict(most)
    excess: dict[tuple[Link, int], float] = {}
    while granted := {link: grants for link in links if (grants := link.grants(paces))}:
        links = list(granted)
        lowest = min(pace for grants in granted.values() for pace in grants.values())
        for link, grants in granted.items():
            for (queue, job), pace in grants.items():
                if pace <= lowest * _TIE:
                    paces[job] = lowest
                    excess.setdefault((link, queue), 1 - pace / most[job])
    return paces, excess


def _fair_shares(capacity: float, asked: Mapping[_K, tuple[float, float]]) -> dict[_K, float]:
    """Shares capacity by weighted max-min fairness. `asked` has each rate and weight."""
    shares, weights = {}, sum(weight for _, weight in asked.values())
    for key, (rate, weight) in sorted(asked.items(), key=lambda item: item[1][0] / item[1][1]):
        shares[key] = min(rate, max(capacity, 0.0) * weight / max(weights, weight))
        capacity, weights = capacity - shares[key], weights - weight
    return shares
