"""Port channels to hosts: each is one NIC, whose flows are hashed over its working members."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from railwright.predict.wiring import Flags, Floats, Ints, Wiring


class Bond(NamedTuple):
    """One direction of a port channel that has several working members."""

    links: Ints
    flows: int


def spread_over_members(wiring: Wiring, is_up: Flags, ends: Floats, flows: Floats) -> list[Bond]:
    """Shares out in `ends` each port channel's load, which is given on one of its links."""
    bonds = []
    for link in np.flatnonzero(ends).tolist() if wiring.bonds else ():
        links = 2 * np.array(wiring.bonds.get(link // 2, ()), np.intp) + link % 2
        if len(links := links[is_up[links]]) > 1:
            ends[links] = ends[link] / len(links)
            bonds.append(Bond(links, int(flows[link])))
    return bonds


def bond_deviations(
    bonds: list[Bond], ends: Floats, links: Ints, outcomes: int, rng: Generator
) -> Floats:
    """Returns each link's load above its mean, by outcome. `links` is sorted, and has them all."""
    above = np.zeros((outcomes, len(links)))
    for members, flows in bonds:
        width = len(members)
        drawn = rng.multinomial(flows, [1 / width] * width, outcomes)
        above[:, np.searchsorted(links, members)] = ends[members] * (drawn * width / flows - 1)
    return above
