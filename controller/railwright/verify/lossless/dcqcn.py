"""Computes DCQCN's steady state when several senders fill one port.

This is the fixed point of the fluid model in Zhu et al., "ECN or Delay" (CoNEXT 2016), and the code
keeps the paper's symbols. It does not model the transient, or whether a long feedback delay
prevents convergence.
"""

import math
from functools import lru_cache

from railwright.api.profile import Dcqcn

_HALVINGS = 50
_ADDITIVE_MBPS_PER_GBPS = 1
"""The paper's 40 Mb/s is for a 40G port. Unscaled, it would understate a faster port's queue."""


@lru_cache(maxsize=4096)
def marking_probability(flows: int, speed_gbps: int, sender: Dcqcn) -> float:
    """Returns the share of packets that must be marked for rate cuts to cancel rate increases.

    Solved by bisection, because the paper's closed form is 20% to 40% too high.
    """
    packets_per_megabit = 1e6 / 8 / sender.packet_bytes
    rate = 1000 * speed_gbps * packets_per_megabit / flows
    step = (sender.additive_mbps or _ADDITIVE_MBPS_PER_GBPS * speed_gbps) * packets_per_megabit
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if _slows(middle, rate, step, sender) else (middle, high)
    return high


def _slows(p: float, rate: float, step: float, sender: Dcqcn) -> bool:
    """Whether a flow slows down at marking probability `p`. Rates are in packets a second."""

    def unmarked(packets: float) -> float:
        return math.exp(packets * math.log1p(-p))

    def marked(packets: float) -> float:
        return -math.expm1(packets * math.log1p(-p))

    tau = sender.notification_microseconds / 1e6
    a, alpha = marked(tau * rate), marked(sender.alpha_microseconds / 1e6 * rate)
    # The packets until the byte counter fires, and until the timer does.
    runs = sender.increase_bytes / sender.packet_bytes, sender.increase_microseconds / 1e6 * rate
    b, d = (p * unmarked(run) / marked(run) for run in runs)
    c, e = (unmarked(sender.fast_recovery_steps * run) for run in runs)
    return a * a * alpha > tau * tau * step * rate * (b + d) * (b * c + d * e)


def queue_bytes(probability: float, low: int, high: int, most_marked: float) -> int:
    """Returns the queue depth at which an ECN ramp from `low` to `high` marks `probability`.

    Above `high` every packet is marked, so if the ramp cannot mark enough, the queue oscillates
    around `high` and grows no further.
    """
    return round(low + min(probability / most_marked, 1) * (high - low))
