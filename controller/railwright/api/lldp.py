"""How a fabric's cabling is checked against its ports' LLDP neighbours."""

from typing import Literal

from railwright.api.base import Model


class Lldp(Model):
    action: Literal["Hold", "Report", "Disabled"] = "Hold"
    """`Hold` gives a miscabled host port to no new owner. `Disabled` does not read LLDP."""
    unknown_names: Literal["Ignore", "Miscabled"] = "Ignore"
    """How to treat a port whose LLDP neighbour is not a node or Switch of the fabric."""
    silence: Literal["Ignore", "Miscabled"] = "Ignore"
    """How to treat a port with no LLDP neighbour, while other ports of its switch have one."""

    @property
    def is_read(self) -> bool:
        return self.action != "Disabled"
