"""How a fabric spreads traffic over equal paths."""

from railwright.api.base import Model


class Balancing(Model):
    pass
