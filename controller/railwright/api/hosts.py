"""The hosts' side of a fabric."""

from railwright.api.base import Model


class Hosts(Model):
    pass
