"""The kind of cable or optics that a link of a given length needs."""

from typing import NamedTuple


class Medium(NamedTuple):
    name: str
    reach_meters: float
    is_optical: bool = True


MEDIA = (
    Medium("copper", 2, is_optical=False),
    Medium("linear optics", 50),
    Medium("DSP optics", 500),
    Medium("FR", 2_000),
    Medium("LR", 10_000),
    Medium("coherent ZR", 120_000),
    Medium("coherent ZR+ on a line system", float("inf")),
)


def medium_for(meters: float) -> Medium:
    """Returns the cheapest medium that reaches."""
    return next(medium for medium in MEDIA if meters <= medium.reach_meters)
