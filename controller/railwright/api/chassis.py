"""The position of one ASIC in a modular system."""

from pydantic import Field

from railwright.api.base import Label, Model
from railwright.api.scalars import Address


class Chassis(Model):
    name: Label
    """The chassis's name. Its ASICs forward to each other over its internal scheduled fabric."""
    slot: int = Field(default=1, ge=1, le=64)
    """The line card's slot. A card's ASICs share its management address."""
    asic: int = Field(default=0, ge=0, le=15)
    """The ASIC's number on that card. This Switch manages that ASIC's CONFIG_DB."""
    hostname: str | None = Field(
        default=None, pattern=r"^[A-Za-z0-9][-A-Za-z0-9_.]*$", max_length=63
    )
    """The card's host name, as in `SYSTEM_PORT`. Defaults to `NAME-lcSLOT`."""
    inband_addresses: list[Address] = Field(default=[], max_length=2)
    """Its iBGP addresses under `underlay: Managed`. By default, derived from slot and ASIC."""

    @property
    def card(self) -> tuple[str, int]:
        return self.name, self.slot

    @property
    def card_name(self) -> str:
        return self.hostname or f"{self.name}-lc{self.slot}"
